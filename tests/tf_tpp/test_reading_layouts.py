"""Random events in random layouts give their exact instants, or a refusal."""

import gzip
import io
import json
import random
import zipfile

import pandas as pd
import pytest

from tf_tpp import InputError, read_events

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%y-%m-%d", "%d/%m/%y", "%d-%b-%Y", "%b %d %Y"]
WORDS = ["ok", '"', "it's", "a,b", "x;y", "|", "12", "3.5", "#7", "Total", "10:30", "2019-07-01 08:00:00", "é"]


def stamp_columns(rng, times):
    """The stamps as text in one column or several, and the instants that this text stands for."""
    day, zone = rng.choice(DAYS), rng.choice([None, None, "+02:00", "-05:00"])
    twelve, milliseconds, split = rng.random() < 0.3, rng.random() < 0.4, rng.choice(["whole", "pair", "parts", "six"])
    times = times if milliseconds else times.floor("s")
    clock = times.strftime("%I:%M:%S" if twelve else "%H:%M:%S")
    clock += times.strftime(".%f").str[:4] if milliseconds else ""
    columns = {"date": times.strftime(day), "time": clock}
    if split in ("parts", "six"):
        columns = {"year": times.year, "month": times.month, "day": times.day, "time": clock}
    if split == "six":
        columns |= dict(zip(("hour", "minute", "second"), zip(*columns.pop("time").str.split(":"))))  # noqa: B905
    columns |= {"ampm": times.strftime("%p")} if twelve else {}
    columns |= {"offset": [zone] * len(times)} if zone else {}
    frame = pd.DataFrame(columns).astype(str)
    return frame.agg(" ".join, axis=1).to_frame("time") if split == "whole" else frame, times.tz_localize(zone)


def table(rng, times):
    frame, times = stamp_columns(rng, times)
    frame.insert(rng.choice([0, frame.shape[1]]), "note", [" ".join(rng.choices(WORDS, k=2)) for _ in times])
    if rng.random() < 0.3:
        frame["duration"] = [f"00:{rng.randrange(60):02}:{rng.randrange(60):02}" for _ in times]
    format = rng.choice([",", ",", ";", "\t", "json", "parquet"])
    if format == "parquet":
        return frame.to_parquet(), times, {}
    if format == "json":
        return frame.to_json(orient="records", lines=rng.random() < 0.5), times, {}
    above, below = rng.choice(["", "Our events\n\n", "# exported\n"]), rng.choice(["", "\n", "Source: ours\n"])
    return above + frame.to_csv(sep=format, index=False) + below, times, {}


def log(rng, times):
    line, zone, exact = rng.choice(
        [
            ("%b %e %H:%M:%S host app[1]:", None, False),
            ('10.0.0.1 - - [%d/%b/%Y:%H:%M:%S %z] "GET /"', "+02:00", False),
            ("%Y-%m-%d %H:%M:%S,{} INFO", None, True),
            ("[%Y-%m-%dT%H:%M:%S.{}%z]", "-05:00", True),
            ("%a %b %d %H:%M:%S %Y %z", "+01:00", False),
            (f"WARN {rng.choice(DAYS)} %I:%M:%S %p", None, False),
        ]
    )
    times = (times if exact else times.floor("s")).tz_localize(zone)
    lines = [[t.strftime(line).format(f"{t:%f}"[:3]), *rng.choices(WORDS, k=rng.randrange(6))] for t in times]
    text = "".join(" ".join(words) + "\n" + "\tat more.of(it)\n" * (rng.random() < 0.1) for words in lines)
    return text, times, {"year": times[0].year} if "%e" in line else {}


def xes(rng, times):
    event = '<event><string key="concept:name" value="a"/><date key="time:timestamp" value="{}"/></event>\n'
    times = times.tz_localize("+01:00")
    cases = ("".join(event.format(time.isoformat()) for time in times[case::2]) for case in range(2))
    return "<log>" + "".join(f"<trace>{case}</trace>" for case in cases) + "</log>", times, {}


def counts(rng, times):
    days = pd.date_range(times[0].floor("D"), periods=len(times) + 7)
    numbers, name = [rng.randrange(4) for _ in days], rng.choice(["y", "count", "births"])
    records = [{"date": f"{day:%F}", name: number} for day, number in zip(days, numbers, strict=True)]
    return json.dumps(records), days.repeat(numbers), rng.choice([{}, {"count": name}])


def saved(rng, content):
    if isinstance(content, str):
        content = (rng.choice(["", "\ufeff"]) + content.replace("\n", rng.choice(["\n", "\r\n"]))).encode()
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        members.writestr("events", content)
    return io.BytesIO(rng.choice([content, content, gzip.compress(content), archive.getvalue()]))


@pytest.mark.parametrize(("write", "trials", "least"), [(table, 40, 32), (log, 30, 25), (xes, 5, 5), (counts, 15, 4)])
def test_exact_instants_or_a_refusal(write, trials, least):
    accepted = 0
    for seed in range(trials):
        rng = random.Random(seed)
        start, span = rng.randrange(10**12, 17 * 10**11), rng.choice([10**7, 10**9, 10**10])
        times = pd.to_datetime(sorted(rng.sample(range(start, start + span), rng.choice([3, 12, 40]))), unit="ms")
        content, expected, options = write(rng, times)
        try:
            events = read_events(saved(rng, content), **options)
        except InputError as error:
            assert " --" in str(error), (seed, content)  # noqa: PT017
        else:
            assert sorted(events.to_frame()["time"]) == list(expected), (seed, content)
            accepted += 1
    assert accepted >= least  # refusing everything would not do
