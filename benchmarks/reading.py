"""Time and peak memory of `tf-tpp info` on large generated files, each in a fresh process.

Run: python -m benchmarks.reading. The files take about 4 GB.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from benchmarks import markdown
from benchmarks.measure import in_fresh_process, of_process
from tf_tpp.files import atomic_path

CHUNK = 200_000
Generator = Callable[[int, np.random.Generator], Iterator[str]]


def stamps(start: str, seconds: np.ndarray) -> pd.Series:
    return pd.Series(np.datetime64(start, "s") + seconds.astype("m8[s]")).astype(str).str.replace(" ", "T")


def numbered(prefix: str, numbers: np.ndarray) -> pd.Series:
    return prefix + pd.Series(numbers).astype(str)


def chunks(rows: int) -> Iterator[np.ndarray]:
    return (np.arange(first, min(first + CHUNK, rows)) for first in range(0, rows, CHUNK))


def calls(rows: int, rng: np.random.Generator) -> Iterator[str]:
    """The San Francisco download: newest first, whole minutes, 73,318 addresses of very unequal size."""
    yield (
        "Crime Id,Original Crime Type Name,Report Date,Call Date,Offense Date,Call Time,Call Date Time,Disposition,"
        "Address,City,State,Agency Id,Address Type,Common Location\n"
    )
    for row in chunks(rows):
        stamp = stamps("2016-03-31", (rows - row) * 40 // 60 * 60)
        day = stamp.str[:10] + "T00:00:00.000,"
        address = numbered("", (73_318 * rng.random(len(row)) ** 3).astype(int)) + " Block Of Market St"
        lines = numbered("", row) + ",Passing Call," + day + day + day + stamp.str[11:16] + "," + stamp + ".000,HAN,"
        yield "".join((lines + address + ',San Francisco,CA,1,Common Location,"Dolores Park, Sf"\n').tolist())


def lastfm(rows: int, rng: np.random.Generator) -> Iterator[str]:
    """Last.fm 1K: 992 users, newest first within each, no header, with empty ids and bare quotes."""
    per_user, uuid = rows // 992 + 1, "f1b1cf71-bd35-4e99-8624-24a6e15f133a"
    step = 4 * 365 * 86400 // per_user
    for row in chunks(rows):
        stamp = stamps("2005-06-01", (per_user - row % per_user) * step + rng.integers(0, step, len(row)))
        artist = numbered("Artist ", rng.integers(0, 170_000, len(row)))
        track = pd.Series([f"{uuid}\tA Song Of Usual Length", '\t"Heroes', f'{uuid}\tRemix (12" Version)'])
        tail = track.take(rng.integers(0, 3, len(row))).reset_index(drop=True)
        lines = numbered("user_", row // per_user) + "\t" + stamp + f"Z\t{uuid}\t" + artist + "\t" + tail + "\n"
        yield "".join(lines.tolist())


def memetracker(rows: int, rng: np.random.Generator) -> Iterator[str]:
    yield "format:\n<ClSz>\t<TotFq>\t<Root>\t<ClId>\n"
    yield "\t<QtFq>\t<Urls>\t<QtStr>\t<QtId>\n\t\t<Tm>\t<Fq>\t<UrlTy>\t<Url>\n"
    for row in chunks(rows):
        stamp = stamps("2008-08-01", np.sort(rng.integers(0, 180 * 86400, len(row)))).str.replace("T", " ")
        mentions = ("\t\t" + stamp + "\t1\tB\thttp://blog.example.com/2008/08/a-post-about-it.html\n").to_numpy()
        phrases = (8000 * rng.random(len(row)) ** 3).astype(int)
        order = np.argsort(phrases, kind="stable")
        for name, part in enumerate(np.split(mentions[order], np.flatnonzero(np.diff(phrases[order])) + 1), row[0]):
            yield f"\n1\t{len(part)}\tphrase {name}\t{name}\n\t{len(part)}\t{len(part)}\tphrase {name}\t{name}\n"
            yield "".join(part)


def mixed(rows: int, rng: np.random.Generator) -> Iterator[str]:
    """A tenth as many two-event sequences as rows, one sequence with all the rest, and 5,000 marks."""
    yield "time,id,kind\n"
    for row in chunks(rows):
        owner = numbered("id", np.where(row < rows // 5, 1 + row // 2, 0))
        kind = numbered("kind", rng.integers(0, 5000, len(row)))
        stamp = stamps("2020-01-01", 10 * row + rng.integers(0, 20, len(row)))
        yield "".join((stamp + "," + owner + "," + kind + "\n").tolist())


def access_log(rows: int, rng: np.random.Generator) -> Iterator[str]:
    """A web server's log in the combined format, with 250 clients."""
    for row in chunks(rows):
        stamp = pd.to_datetime(stamps("2024-01-01", 3 * row + rng.integers(0, 3, len(row)))).dt.strftime("%d/%b/%Y:%T")
        lines = numbered("192.0.2.", rng.integers(0, 250, len(row))) + " - - [" + stamp + ' +0100] "GET /page/'
        yield "".join((lines + numbered("", row) + ' HTTP/1.1" 200 512 "-" "Mozilla/5.0 (X11; Linux)"\n').tolist())


@dataclass(frozen=True)
class Case:
    generate: Generator
    rows: int
    options: str = ""
    target: str = ""


CASES = {
    "small": Case(calls, 100_000, target="about 1 s"),
    "calls": Case(calls, 3_021_421, "--sequence Address --top 100", "15 s, 1 GB"),
    "lastfm": Case(lastfm, 19_150_868, "--sequence 1 --start 2009-01-01 --end 2009-02-01 --top 100", "60 s, 2 GB"),
    "lastfm-whole": Case(lastfm, 19_150_868, "--sequence 1", "60 s, 2 GB"),
    "memetracker": Case(memetracker, 8_000_000, "--top 50"),
    "access-log": Case(access_log, 1_000_000, "--sequence 1"),
    "mixed-1m": Case(mixed, 1_000_000, "--sequence id --mark kind"),
    "mixed-4m": Case(mixed, 4_000_000, "--sequence id --mark kind", "4 times mixed-1m"),
}


def write(case: Case, path: Path) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(case.generate(case.rows, np.random.default_rng(0)))


def measure(case: Case, folder: Path) -> list[Any]:
    path = folder / f"{case.generate.__name__}-{case.rows}.txt"
    if not path.exists():
        in_fresh_process(write, case, path)
    cost, output = of_process([sys.executable, "-m", "tf_tpp", "info", path, "--json", *case.options.split()])
    facts = json.loads(output)
    counts = (f"{count:,}" for count in (facts["source"]["rows"], facts["events"], facts["sequences"]))
    return [f"{path.stat().st_size / 1e6:,.0f} MB", *counts, cost, case.target]


@click.command(help=__doc__)
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), help="Keep the files there, for reuse.")
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
def main(folder: Path | None, cases: tuple[str, ...]) -> None:
    markdown.header("case", "file", "rows", "events kept", "sequences", "cost", "target")
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in cases or CASES:
            markdown.row(name, *measure(CASES[name], folder))


if __name__ == "__main__":
    main()
