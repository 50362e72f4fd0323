"""The models behind `tf_tpp.PointProcess`. Importing this package does not import TensorFlow."""

PAPER_MODELS = ("nn", "const", "exp", "pc")
MODEL_NAMES = ("multiscale", *PAPER_MODELS, "poisson", "hawkes")  # that any events suit
VALUE_MODELS = ("etas",)  # that need one value on each event
ENCODERS = ("rnn", "gru", "lstm", "mlp", "linear")  # of the paper's models; the first is its own
# What `without=` can leave out of the default model: factors of its clock, blocks of its history, and two safeguards.
PARTS = (
    *("rhythm", "holidays", "cycles", "level", "outages", "shares"),
    *("own_rate", "drift", "last_gaps", "mean_gaps", "fading_counts", "age", "marks", "phases"),
    *("wary", "hedge"),
)
