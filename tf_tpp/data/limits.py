"""The largest inputs that tf-tpp accepts. Past them it refuses at once, rather than run out of memory."""

from tf_tpp.errors import InputError, option

MAX_EVENTS = 50_000_000
MAX_MARKS = 20_000
MAX_COLUMNS = 5_000
MAX_JSON_CHARACTERS = 250_000_000  # in one document, which has to be in memory whole
MAX_UNPACKED_BYTES = 20_000_000_000  # from one gzip or zip file
MAX_PACKING = 200  # times smaller, above 100 MB; real and generated event files reach 25, and deflate at most 1,032
MAX_SIMULATED_EVENTS = 50_000_000  # over all paths of one call
MAX_PATH_EVENTS = 1_000_000  # in one simulated path
MAX_PATHS = 20_000_000  # paths times sequences
MAX_MARK_PROBABILITIES = 200_000_000  # sequences times marks, in one prediction
MAX_GENERATED_EVENTS = 10_000_000  # from one of the paper's processes
MAX_PERIODS = 10_000
MAX_FORECAST_ROWS = 2_000_000  # sequences times periods times marks
MAX_PLACE_HOURS = 50_000_000  # sequences times hours, for a model in which each has its own rhythm
MAX_FOLDS = 1000
MAX_COVARIATES, MAX_COVARIATE_CELLS = 100, 50_000_000  # columns of one table, and its rows times those


def check_events(count: int) -> None:
    if count > MAX_EVENTS:
        raise InputError(
            f"There are more than {MAX_EVENTS:,} events, which is the limit. "
            "Keep fewer with --where, or split the file."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"There are {count:,} columns, and the limit is {MAX_COLUMNS:,}. Put one event on each row.")


def check_covariates(columns: int, rows: int) -> None:
    if columns > MAX_COVARIATES or columns * rows > MAX_COVARIATE_CELLS:
        raise InputError(
            f"the table has more than {MAX_COVARIATES} columns or {MAX_COVARIATE_CELLS:,} cells, which is the limit. "
            "Keep the columns that may matter, or fewer rows."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > min(max(MAX_PACKING * packed, 100_000_000), MAX_UNPACKED_BYTES):
        raise InputError(
            f"it unpacks to more than {MAX_PACKING} times its size or more than {MAX_UNPACKED_BYTES / 1e9:.0f} GB, "
            "which is the limit. If you trust it, unpack it yourself."
        )


def check_marks(count: int) -> None:
    if count > MAX_MARKS:
        raise InputError(
            f"There are {count:,} kinds of mark, and the limit is {MAX_MARKS:,}. A mark is a category, "
            "not an id or a measurement: choose another column, or merge the rare kinds."
        )


def check_mark_probabilities(sequences: int, marks: int) -> None:
    if sequences * marks > MAX_MARK_PROBABILITIES:
        raise InputError(
            f"{sequences:,} sequences with {marks:,} marks each make more than {MAX_MARK_PROBABILITIES:,} "
            "probabilities, which is the limit. Predict for fewer sequences at a time."
        )


def check_place_hours(count: int) -> None:
    if count > MAX_PLACE_HOURS:
        raise InputError(
            f"This model gives each sequence a rhythm of its own, for up to {MAX_PLACE_HOURS:,} sequences times hours; "
            f"these have {count:,}. Keep fewer ({option('top')}, {option('start')}), or fit a model on these events."
        )


def check_forecast_size(periods: float, sequences: int, marks: int) -> None:
    if periods > MAX_PERIODS:
        raise InputError(
            f"The horizon has {periods:,.0f} periods; the limit is {MAX_PERIODS:,}. Lengthen {option('every')}."
        )
    if (rows := periods * sequences * max(marks, 1)) > MAX_FORECAST_ROWS:
        raise InputError(
            f"By sequence, period and mark this forecast has {rows:,.0f} rows; the limit is {MAX_FORECAST_ROWS:,}. "
            f"Lengthen {option('every')}, or keep fewer sequences ({option('top')}, {option('where')})."
        )
