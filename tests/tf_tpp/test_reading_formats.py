"""Every format, the layouts of the paper's data sets, and the real files."""

import gzip
import json
import os
import pickle

import numpy as np
import pandas as pd
import pytest

from tf_tpp import InputError, read_events

FRAME = pd.DataFrame(
    {"time": pd.to_datetime(["2024-01-13 09:05:00.25", "2024-01-14 21:30:10.00"]), "id": [7, 8], "kind": ["NA", "b"]}
)
TEXT = FRAME.astype({"time": str})
RECORDS = TEXT.to_dict("records")


def save_array(path, array):
    with path.open("wb") as file:
        np.save(file, array)


def save_workbook(path, sheets):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)


WRITERS = {
    "csv": lambda path: FRAME.to_csv(path),
    "records": lambda path: TEXT.to_json(path, orient="records", indent=2),
    "lines": lambda path: TEXT.to_json(path, orient="records", lines=True),
    "split": lambda path: TEXT.to_json(path, orient="split"),
    "by column": lambda path: TEXT.to_json(path),
    "lists by column": lambda path: path.write_text(json.dumps(TEXT.to_dict("list"))),
    "rows as lists": lambda path: path.write_text(json.dumps([list(TEXT), *TEXT.values.tolist()])),
    "nested": lambda path: path.write_text(json.dumps({"n": 2, "features": [{"properties": r} for r in RECORDS]})),
    "xlsx": lambda path: save_workbook(path, {"Notes": pd.DataFrame({"About": ["Our events"]}), "Data": FRAME}),
    "parquet": lambda path: FRAME.astype({"kind": "category"}).to_parquet(path),
    "npy": lambda path: save_array(path, FRAME.to_records(index=False, column_dtypes={"kind": "U2"})),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("format", WRITERS)
def test_every_format_gives_the_same_events_and_is_refused_when_cut_short(tmp_path, format, zipped):
    path = tmp_path / "events"
    WRITERS[format](path)
    content = gzip.compress(path.read_bytes()) if zipped else path.read_bytes()
    path.write_bytes(content)
    frame = read_events(path, mark="kind", sequence="id", where="id>=7").to_frame()
    assert frame.values.tolist() == [["7", FRAME["time"][0], "NA"], ["8", FRAME["time"][1], "b"]]
    path.write_bytes(content[:-12])
    with pytest.raises(InputError, match=r"cut short|ends in the middle"):
        read_events(path)


def test_gzip_data_that_fail_their_checksum_are_called_damaged(tmp_path):
    content = bytearray(gzip.compress(b"1\n2\n"))
    content[-8] ^= 1  # the file ends with four bytes of checksum and four of length
    (tmp_path / "events.gz").write_bytes(content)
    with pytest.raises(InputError, match="gzip data are damaged"):
        read_events(tmp_path / "events.gz")


def test_a_pipe_is_read_like_a_file():
    reading, writing = os.pipe()
    with open(writing, "w") as stream:
        stream.write("0.5\n2\n")
    with open(reading):
        assert read_events(f"/dev/fd/{reading}").recorded.tolist() == [0.5, 2]


@pytest.mark.parametrize("array", [[0.5, 2.0], [[0.5, 2.0]], [[0.5], [2.0]], np.array([0.5, 2], ">f4")])
def test_a_bare_array(tmp_path, array):
    np.save(tmp_path / "times.npy", array)
    assert read_events(tmp_path / "times.npy").recorded.tolist() == [0.5, 2]


def test_a_bare_json_list(tmp_path):
    (tmp_path / "times.json").write_text("[0.5, 2]")
    assert read_events(tmp_path / "times.json").recorded.tolist() == [0.5, 2]


def test_parquet_keeps_its_zone_and_its_long_integers(tmp_path):
    path, local = tmp_path / "events.parquet", FRAME["time"].dt.tz_localize("Asia/Tokyo")
    pd.DataFrame({"time": local, "ns": [1700000000123456789, 1700000000123456790]}).to_parquet(path)
    assert read_events(path).timezone == "Asia/Tokyo"
    assert list(read_events(path).to_frame()["time"]) == list(local)
    assert read_events(path, time="ns", unit="ns").gaps[1] == pytest.approx(1e-9)


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = tmp_path / "book.xlsx"
    save_workbook(path, {"2023": pd.DataFrame({"time": [1, 2, 3]}), "2024": pd.DataFrame({"time": [4, 5, 6]})})
    with pytest.raises(InputError, match=r"'2023', '2024'.*--sheet"):
        read_events(path)
    assert read_events(path, sheet="2024").recorded.tolist() == [4, 5, 6]


def test_pickles_and_missing_files_are_refused(tmp_path):
    path = tmp_path / "events.dat"
    with pytest.raises(InputError, match=r"events\.dat: No such file"):
        read_events(path)
    path.write_bytes(pickle.dumps([1.0, 2.0]))
    with pytest.raises(InputError, match=r"pickle.*run any code.*to_csv"):
        read_events(path)
    save_array(path, np.array([[1.0], [2.0, 3.0]], object))
    with pytest.raises(InputError, match="pickles"):
        read_events(path)


def test_an_array_past_the_limit_is_refused_unread(tmp_path):
    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", np.int8, (50_000_001,))  # sparse on disk
    with pytest.raises(InputError, match="50,000,000 events"):
        read_events(tmp_path / "huge.npy")


@pytest.mark.parametrize("joint", [None, "\n"])
def test_easytpp_names_its_own_sequences_and_marks(tmp_path, joint):
    records = [
        {"dim_process": 2, "seq_idx": 0, "time_since_start": [0.0, 1.5], "type_event": [1, 0]},
        {"dim_process": 2, "seq_idx": 1, "time_since_start": [0.25], "type_event": [1]},
    ]
    (tmp_path / "train.json").write_text(joint.join(map(json.dumps, records)) if joint else json.dumps(records))
    frame = read_events(tmp_path / "train.json").to_frame()
    assert frame.values.tolist() == [["0", 0, "1"], ["0", 1.5, "0"], ["1", 0.25, "1"]]


def test_memetracker_recipe(tmp_path):
    path = tmp_path / "clust-qt08080902w3mfq5.txt.gz"
    text = (
        "format:\n<ClSz>\t<TotFq>\t<Root>\t<ClId>\n\t<QtFq>\t<Urls>\t<QtStr>\t<QtId>\n\t\t<Tm>\t<Fq>\t<UrlTy>\t<Url>\n\n"
        "2\t3\tyes we can\t1\n\t1\t1\tyes we\t11\n\t\t2008-08-20 10:00:00\t1\tM\thttp://a.example\n\n"
        '\t2\t2\t"yes we can\t12\n\t\t2008-08-18 14:23:05\t1\tB\thttp://b.example\n'
        "\t\t2008-08-18 14:24:06\t2\tM\thttp://c.example\n"
    )
    path.write_bytes(gzip.compress(text.encode()))
    assert read_events(path).sequence_names == ("11", "12")
    events = read_events(path, top=1, mark="type")
    assert (events.sequence_names, events.gaps[1], events.marks.tolist()) == (("12",), 61, [0, 1])


def test_lastfm_recipe(tmp_path):
    (tmp_path / "plays.tsv").write_text(
        'user_1\t2009-02-01T00:00:00Z\tf1b1\tBowie\t\t"Heroes\n'
        "user_1\t2009-01-05T10:00:00Z\t\tPrince\t\t1999\n"
        'user_2\t2009-01-31T23:59:59Z\tf1b1\t2Pac\ta7\tMix 12"\n'
        'user_2\t2009-01-01T00:10:00Z\tf1b1\t"Weird Al" Yankovic\ta7\tEat It\n'
    )
    events = read_events(tmp_path / "plays.tsv", sequence=1, mark=4, start="2009-01-01", end="2009-02-01", top=1)
    assert (events.sequence_names, events.mark_names) == (("user_2",), ('"Weird Al" Yankovic', "2Pac"))
    assert events.gaps.tolist() == [600, 31 * 86400 - 601]


def test_trades_recipe(tmp_path):
    (tmp_path / "trades.csv").write_text("timestamp,price\n1704186000000,1\n1704186000000,2\n1704186000251,1\n")
    events = read_events(
        tmp_path / "trades.csv", unit="ms", timezone="Europe/Paris", start="2024-01-02 10:00", tick=0.001
    )
    assert (events.ties, events.scored.all()) == (1, True)
    assert events.gaps.sum() == pytest.approx(0.2515, abs=0.0005)


@pytest.mark.parametrize(
    ("name", "options", "events", "tick"),
    [
        ("usgs_all_month.csv", {}, 11_413, 0.001),
        ("significant_earthquakes.csv", {}, 23_412, 1),
        ("sf_police_calls.csv", {}, 6_561, 60),
        ("nyc_taxi_trips_2019-03.csv", {"time": "tpep_pickup_datetime"}, 6_500, 1),
        ("glmcc_cell0.txt", {}, 10_510, 0.01),
        ("grasshopper_spike_times1.txt", {}, 929, 100),
        ("tideh_RT83.txt", {"time": 1}, 17_184, 1),
        ("taxi_test.json", {}, 14_820, 1 / 3600),
        ("easytpp_synthetic_data.json", {}, 299, 0),
    ],
)
def test_real_files(real_data, name, options, events, tick):
    found = read_events(real_data / name, **options)
    assert (len(found), found.tick) == (events, pytest.approx(tick))


def test_san_francisco_recipe(real_data):
    path = real_data / "sf_police_calls.csv"
    busiest = pd.read_csv(path)["Address"].value_counts()[:100]
    events = read_events(path, sequence="Address", top=100)
    assert sorted(np.diff(events.offsets)) == sorted(busiest)
