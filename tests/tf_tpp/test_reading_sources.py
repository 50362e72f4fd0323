"""Several files, folders, archives, open files, and the tables of other libraries."""

import gzip
import io
import json
import uuid
import zipfile

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from tf_tpp import Events, InputError, read_events
from tf_tpp.cli import main

TIMES = pd.to_datetime(["2024-01-02 09:05:00", "2024-02-01 21:30:10", "2024-03-13 00:00:07"])
FRAME = pd.DataFrame({"time": TIMES, "kind": ["a", "b", "a"]})
CSV = FRAME.to_csv(index=False)


def rows(events):
    return events.to_frame()[["time", "mark"]].values.tolist()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def months(tmp_path):
    """Only the last file shows that the day comes first."""
    for month, columns in enumerate((["time", "kind"], ["kind", "time"], ["time", "kind"])):
        FRAME[month : month + 1][columns].to_csv(tmp_path / f"{month}.csv", index=False, date_format="%d/%m/%Y %T")
    (tmp_path / "3.csv").write_text("time,kind\n")
    (tmp_path / "README.md").write_text("Events of 2024\n")
    (tmp_path / ".hidden").write_bytes(bytes(100))
    return tmp_path


def test_a_folder_a_list_a_pattern_and_a_zip(months, read):
    files = sorted(months.glob("*.csv"))
    for source in (months, files, str(months / "*.csv"), io.BytesIO(zipped({f.name: f.read_text() for f in files}))):
        assert rows(read_events(source, mark="kind")) == FRAME.values.tolist()
    assert len(read_events(months, sequence="file").sequence_names) == 3
    assert json.loads(CliRunner().invoke(main, ["info", *map(str, files), "--json"]).stdout)["events"] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,kind\n14/03/2024,a\nsoon,b\n15/03/2024,a\n", r"4\.csv, row 3"),
        ("time\n14/03/2024\n", r"4\.csv: .*'kind'"),
    ],
)
def test_a_fault_names_its_own_file(months, text, message):
    (months / "4.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_events(months, mark="kind")


def test_times_of_day_in_several_files_are_not_folded_into_one_day(tmp_path):
    (tmp_path / "monday.csv").write_text("time\n09:00\n10:00\n")
    (tmp_path / "tuesday.csv").write_text("time\n09:30\n10:30\n")
    with pytest.raises(InputError, match="--sequence file"):
        read_events(tmp_path)


def test_partitioned_parquet(tmp_path):
    FRAME.to_parquet(tmp_path / "run=1", partition_cols=["kind"])
    (tmp_path / "run=1" / "_SUCCESS").touch()
    assert rows(read_events(tmp_path / "run=1", mark="kind")) == FRAME.values.tolist()
    assert read_events(tmp_path / "run=1" / "kind=b", mark="kind").mark_names == ("b",)


def test_parquet_with_int96_stamps_and_binary_columns(tmp_path):
    ids = pa.array([uuid.UUID(int=2**127 + n).bytes for n in range(3)], pa.binary(16))
    columns = {"time": TIMES.tz_localize("UTC"), "id": pa.ExtensionArray.from_storage(pa.uuid(), ids), "raw": ids}
    pq.write_table(pa.table(columns), tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    events = read_events(tmp_path / "a", timezone="Asia/Tokyo", sequence="id", mark="raw")
    assert list(events.to_frame()["time"]) == list(TIMES.tz_localize("UTC"))
    assert len(events.sequence_names) == len(events.mark_names) == 3


@pytest.mark.parametrize(
    "stream",
    [
        io.StringIO(CSV),
        io.BytesIO(gzip.compress(CSV.encode())),
        io.BytesIO(zipped({"a/b.csv": CSV, "__MACOSX/b": "x"})),
    ],
)
def test_open_files(stream):
    assert rows(read_events(stream, mark="kind")) == FRAME.values.tolist()


@pytest.mark.parametrize("make", [pa.table, polars.from_pandas, lambda frame: frame.set_index("time")])
def test_tables(make):
    table = make(FRAME.assign(n=[1, None, 3], list=[[1], [], [2]], kind=FRAME["kind"].astype("category")))
    assert rows(Events(table, marks="kind")) == rows(read_events(table, mark="kind")) == FRAME.values.tolist()


@pytest.mark.parametrize(
    "times",
    [
        pd.DataFrame({"amount": [5.5, 1, 2]}, index=TIMES),
        pd.Series([5.5, 1, 2], index=TIMES),
        pa.array(TIMES),
        polars.Series(TIMES.to_numpy()),
        list(TIMES.strftime("%Y%m%d%H%M%S")),
        np.array(TIMES.strftime("%d %B %Y, %I:%M:%S %p"), "S"),
        list(TIMES.to_pydatetime()),
        np.ma.array(np.insert(TIMES.to_numpy(), 1, np.datetime64(0, "s")), mask=[0, 1, 0, 0]),
    ],
)
def test_dates_in_python(times):
    assert list(Events(times).to_frame()["time"]) == list(TIMES)


def test_masked_times_go_with_their_marks():
    times = np.ma.masked_equal([1.0, -999, 3], -999)
    assert rows(Events(times, marks=list("abc"))) == rows(Events([times], marks=[list("abc")])) == [[1, "a"], [3, "c"]]


@pytest.mark.parametrize("pairs", [[(1.5, "a"), (2.5, "b")], [(1, 0), (2, 1)], [[1.5, 0], [2.5, 1]], [[1, 0], [2, 1]]])
def test_pairs_are_not_taken_for_sequences(pairs):
    with pytest.raises(InputError, match="one event's fields"):
        Events(pairs)


def test_easytpp_as_converted_from_its_pickles(read):
    train = [[{"time_since_start": t, "type_event": int(t)} for t in times] for times in ([0.0, 1.5], [0.25])]
    events = read(json.dumps({"dim_process": 2, "train": train, "dev": [], "test": []}))
    assert events.to_frame().values.tolist() == [["0", 0, "0"], ["0", 1.5, "1"], ["1", 0.25, "0"]]


XES = """<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="no"/></global>
<trace><event><string key="concept:name" value="&a;"/><date key="time:timestamp" value="2024-01-02T09:05:00"/></event>
<string key="concept:name" value="late name"/></trace></log>"""


def test_xes_has_cases_and_activities(read):
    events = read(gzip.compress(XES.replace("&a;", "a &amp; b").encode()))
    assert events.to_frame().values.tolist() == [["late name", TIMES[0], "a & b"]]
    with pytest.raises(InputError, match="cut short"):
        read(XES.replace("&a;", "a")[:-20])


def test_entities_are_never_expanded(read):
    doctype = '<!DOCTYPE log [<!ENTITY a "b">]>'
    FRAME.to_excel(book := io.BytesIO())
    with zipfile.ZipFile(book) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = doctype.encode() + members["xl/worksheets/sheet1.xml"]
    for content in (doctype + XES, zipped(members)):
        with pytest.raises(InputError, match="entities are never expanded"):
            read(content)


@pytest.mark.parametrize("pack", [lambda data: gzip.compress(data, 1), lambda data: zipped({"a.csv": data})])
def test_an_archive_that_unpacks_past_the_limit_is_refused(read, pack):
    with pytest.raises(InputError, match="unpacks to more than"):
        read(pack(bytes(110_000_000)))


def test_archives_in_archives_come_to_an_end(read):
    content = CSV.encode()
    for _ in range(5):
        content = zipped({"again.zip": content})
    with pytest.raises(InputError, match="packed more than"):
        read(content)
