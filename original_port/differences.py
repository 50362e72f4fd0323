"""How the port departs from the notebook. `docs/port.md` and the `diff` page number these in this order."""

from original_port import NOTEBOOK_NAMES

GENERATORS = tuple(name for name in NOTEBOOK_NAMES if name.startswith("generate_"))

# The names that each difference concerns, and what it is.
DIFFERENCES: tuple[tuple[tuple[str, ...], str], ...] = (
    (GENERATORS, "Generators take `n`, the number of events; `score` is on the last 20% of them."),
    (
        ("generate_nonstationary_renewal", "generate_self_correcting"),
        "The non-stationary renewal and self-correcting generators solve for all events at once, from the same draws.",
    ),
    (
        ("HAZARD_const", "HAZARD_exp", "HAZARD_pc", "HAZARD_NN", "RNN_PP"),
        "The hazards and the RNN are Keras 3 layers, so `model` saves to a `.keras` file and loads in safe mode.",
    ),
    (("HAZARD_exp",), "Φ of the exponential hazard uses `expm1`, which keeps its digits for short waits."),
    (("HAZARD_NN",), "The hazard ∂Φ/∂τ is taken by `tf.GradientTape`, as TensorFlow 2 requires."),
    (
        ("HAZARD_NN", "NPP"),
        "`activation` chooses the hidden layers' activation, and `non_negative` lifts the constraint kernel by kernel.",
    ),
    (("RNN_PP",), "The RNN is written out as one matrix product a step: SimpleRNN's arithmetic, in less time."),
    (("NPP",), "`set_data` leaves NumPy's global generator alone; the notebook reseeds it to 0."),
    (
        ("NPP",),
        "Times that are not finite and strictly increasing, too few events, equal gaps throughout and an unknown "
        "`type_hazard` get a clear error.",
    ),
    (
        ("NPP",),
        "`set_data` takes `train_size`, or ready-made `Rows` in place of `T`; `NPP` takes an encoder or a hazard as an "
        "object. So the study's variants and many-sequence data use this one training loop.",
    ),
    (("NPP", "training"), "`seed` fixes the initial weights and the shuffling."),
    (
        ("NPP",),
        "`compile` also takes 'rmsprop' and 'nadam', as TensorFlow 1.15 defined them; Keras 3's own take other steps.",
    ),
    (
        ("NPP",),
        "`fit_eval` runs each epoch as one graph call instead of through Keras's `fit`, which is slower and, on arrays "
        "in Keras 3.16, visits the rows in the same order every epoch. It takes `callbacks`.",
    ),
    (
        ("NPP",),
        "A non-finite validation loss ends the run and keeps the best weights; with none finite yet it is a "
        "`FloatingPointError`. `stop_reason` says why a run ended.",
    ),
    (("NPP",), "A second `fit_eval` continues from the current weights, with a fresh `history` and stop state."),
    (("NPP",), "The median's bisection encodes each history once, not once a step."),
    (("NPP",), "`get_named_weights` and `set_named_weights` read and write the weights by name."),
    (("training",), "`training` also keeps the `time_step` that it picked."),
)
