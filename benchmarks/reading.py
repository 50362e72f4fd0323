"""Time and peak memory of `tf-tpp info` on large generated files, each in a fresh process.

    python benchmarks/reading.py [--folder DIR] [CASE ...]

The files take about 4 GB. With --folder they are kept there and reused.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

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
    "mixed-1m": Case(mixed, 1_000_000, "--sequence id --mark kind"),
    "mixed-4m": Case(mixed, 4_000_000, "--sequence id --mark kind", "4 times mixed-1m"),
}


def write(case: Case, path: Path) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(case.generate(case.rows, np.random.default_rng(0)))


def measure(case: Case, folder: Path) -> str:
    path = folder / f"{case.generate.__name__}-{case.rows}.txt"
    if not path.exists():  # in a process of its own: a child's peak memory starts from its parent's
        writer = get_context("spawn").Process(target=write, args=(case, path))
        writer.start()
        writer.join()
    command = [sys.executable, "-m", "tf_tpp", "info", str(path), "--json", *case.options.split()]
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        output.seek(0)
        facts = json.load(output)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{facts['source']['rows']:,} | {path.stat().st_size / 1e6:,.0f} MB | {facts['events']:,} | "
        f"{facts['sequences']:,} | {seconds:.1f} s | {peak / 1e9:.2f} GB | {case.target}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    print("| case | rows | file | events kept | sequences | time | peak memory | target |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.cases or CASES:
            print(f"| {name} | {measure(CASES[name], folder)} |", flush=True)


if __name__ == "__main__":
    main()
