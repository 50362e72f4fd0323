"""The largest inputs that tf-tpp accepts. Past them it refuses at once, rather than run out of memory."""

from tf_tpp.errors import InputError

MAX_EVENTS = 50_000_000
MAX_MARKS = 20_000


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
