"""The largest inputs that tf-tpp accepts. Past them it refuses at once, rather than run out of memory."""

from tf_tpp.errors import InputError

MAX_EVENTS = 50_000_000
MAX_MARKS = 20_000
MAX_SIMULATED_EVENTS = 50_000_000  # over all paths of one call
MAX_PATH_EVENTS = 1_000_000  # in one simulated path
MAX_PATHS = 20_000_000  # paths times sequences
MAX_MARK_PROBABILITIES = 200_000_000  # sequences times marks, in one prediction


def check_events(count: int) -> None:
    if count > MAX_EVENTS:
        raise InputError(
            f"There are more than {MAX_EVENTS:,} events, which is the limit. "
            "Keep fewer with --start and --end, or with --where."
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
            "probabilities, which is the limit. Predict for fewer sequences at a time, with --top or --where."
        )
