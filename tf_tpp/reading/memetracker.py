"""MemeTracker's phrase clusters: clusters, their phrases and each phrase's mentions, told apart by leading tabs."""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from tf_tpp.data.table import Row, RowError, Table, show, table_of

_NAMES = ["time", "phrase_id", "phrase", "cluster_id", "count", "type", "url"]
_PHRASE_THEN_MENTION = re.compile(
    r"^\t\d+\t\d+\t.*\t\d+\s*\n\t\t\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\t\d+\t[BM]\t", re.MULTILINE
)


def is_memetracker(head: str) -> bool:
    return bool(_PHRASE_THEN_MENTION.search(head))


def memetracker_table(open_text: Callable[[], TextIO]) -> Table:
    """One row per mention, and one sequence per phrase."""

    def rows() -> Iterator[Row]:
        cluster: str | None = None
        phrase: list[str] = []
        with open_text() as stream:
            for number, line in enumerate(stream, 1):
                cells = line.rstrip().split("\t")
                if line.startswith("\t\t") and len(cells) == 6 and phrase:
                    yield number, [cells[2], *phrase, *cells[3:]]
                elif cells[0].isdecimal() and len(cells) >= 4:
                    cluster, phrase = cells[-1], []
                elif cluster is None or cells == [""]:  # the description at the top, and blank lines
                    continue
                elif not cells[0] and len(cells) >= 5 and cells[1].isdecimal():
                    phrase = [cells[-1], " ".join(cells[3:-1]), cluster]
                else:
                    raise RowError(
                        number,
                        f"{show(line.strip())} is not a MemeTracker cluster, phrase or mention. "
                        "Correct the row or, if the file was cut short, get the whole of it.",
                    )

    return table_of("MemeTracker phrase clusters", _NAMES, rows, defaults={"time": "time", "sequence": "phrase_id"})
