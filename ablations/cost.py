"""How long a run should take, to start long runs first and to show the time left."""

from ablations.grid import OURS, PERCEPTRONS, Setting

# One core of a shared AMD EPYC. Only ratios matter while a study runs; `--dry-run` prints the seconds themselves.
FIXED_SECONDS = 0.8
SECONDS_PER_RNN_STEP = 2e-7  # per row and epoch, like the next two
SECONDS_PER_HEAD = 8e-7
SECONDS_PER_HIDDEN_WEIGHT = 8e-11
OUR_SECONDS = 0.012  # times the root of the number of events
ENCODER_COST = {"rnn": 1.0, "gru": 4.0, "lstm": 5.0, "mlp": 0.02, "linear": 0.0}
EPOCHS = {"tanh": 21, "relu": 3, "sigmoid": 50, "softplus": 50}  # typical, by activation
FEW_EPOCHS = 4  # at high learning rates, where the first stop rule ends most runs
PATIENT_EPOCHS = 25  # more than under the paper's rule


def expected_seconds(setting: Setting, events: int) -> float:
    if setting.model == OURS:
        return FIXED_SECONDS + OUR_SECONDS * events**0.5
    row = SECONDS_PER_HEAD + SECONDS_PER_RNN_STEP * setting.time_step * ENCODER_COST[setting.encoder]
    if setting.model == "nn" and setting.component not in PERCEPTRONS:
        row += SECONDS_PER_HIDDEN_WEIGHT * setting.units * (64 + (setting.layers - 1) * setting.units)
    epochs = FEW_EPOCHS if setting.learning_rate >= 0.05 else EPOCHS[setting.activation]
    epochs += PATIENT_EPOCHS if setting.stop_rule == "patient" else 0
    return FIXED_SECONDS + row * events * setting.train_size * epochs
