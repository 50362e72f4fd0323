"""MemeTracker's phrase clusters: clusters, their phrases and each phrase's mentions, told apart by leading tabs."""

from collections.abc import Iterator

from tf_tpp.data.table import OpenText, Row, Skipped, Table, show, table_of
from tf_tpp.errors import RowError

PHRASE_THEN_MENTION = r"(?m)^\t\d+\t\d+\t.*\t\d+\s*\n\t\t\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\t\d+\t[BM]\t"
_NAMES = ["time", "phrase_id", "phrase", "cluster_id", "count", "type", "url"]


def memetracker_table(open_text: OpenText) -> Table:
    """One row per mention, and one sequence per phrase."""

    def rows(skipped: Skipped) -> Iterator[Row]:
        cluster, phrase = "", list[str]()
        with open_text() as stream:
            for number, line in enumerate(stream, 1):
                cells = line.rstrip().split("\t")
                if line.startswith("\t\t") and len(cells) == 6 and phrase:
                    yield number, [cells[2], *phrase, *cells[3:]]
                elif cells[0].isdecimal() and len(cells) >= 4:
                    cluster, phrase = cells[-1], []
                elif not cluster or cells == [""]:
                    skipped.add("title" if any(cells) else "empty", (number, cells))
                elif not cells[0] and len(cells) >= 5 and cells[1].isdecimal():
                    phrase = [cells[-1], " ".join(cells[3:-1]), cluster]
                else:
                    fault = f"{show(line.strip())} is not a MemeTracker cluster, phrase or mention"
                    raise RowError(number, f"{fault}. Correct the row or, if the file was cut short, get all of it.")

    return table_of("MemeTracker phrase clusters", _NAMES, rows, time="time", sequence="phrase_id", count="none")
