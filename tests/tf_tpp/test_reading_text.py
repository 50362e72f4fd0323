"""Text files as people save them give the clean file's events."""

import numpy as np
import pandas as pd
import pytest

from tf_tpp import InputError
from tf_tpp.reading import delimited

CLEAN = "time,mag,kind\n2024-01-13 09:05:00,1.5,a\n2024-01-14 21:30:10,2.5,NA\n2024-02-01 00:00:07,3,a\n"
DATES = pd.to_datetime(["2024-01-13 09:05:00", "2024-01-14 21:30:10", "2024-02-01 00:00:07"])
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "whitespace": CLEAN.replace(" ", "T").replace(",", " \t "),
    "whitespace, also in the stamp": CLEAN.replace(",", " "),
    "R's row numbers": "time mag kind\n"
    + "".join(f'"{i}" "{r[:19]}" {r[20:].replace(",", " ")}' for i, r in enumerate(ROWS, 1)),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "names": CLEAN.replace("time,mag,kind", " TIME , Mag,Kind "),
    "quoted, with spaces": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "title and footer": "Quakes, by hand\n\n" + CLEAN + "\nSource: our own\n",
    "export details": "Exported,2024-03-01\nRows,3\n\n" + CLEAN,
    "comments": "# a\n" + HEADER + ROWS[0] + "# b, c, d, e\n#" + ROWS[0] + "".join(ROWS[1:]) + "# f\n",
    "commented header": "# " + CLEAN,
    "units": HEADER + "UTC,Mw,\n" + "".join(ROWS),
    "total": CLEAN + "Total,7,\n",
    "empty rows": HEADER + ROWS[0] + "\n,,\n  \n" + "".join(ROWS[1:]) + ",,\n",
    "joined files": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "reversed": HEADER + "".join(ROWS[::-1]),
    "trailing separators": HEADER + "".join(row.replace("\n", ",\n") for row in ROWS),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "two columns": CLEAN.replace("time", "date,time").replace(" ", ","),
    "hash ids": "id," + HEADER + "".join(f"#{i},{row}" for i, row in enumerate(ROWS)),
    "line break in a cell": "note," + HEADER + "".join(f'"one,\ntwo ""2""",{row}' for row in ROWS),
    "bare quotes": ("note," + HEADER + f'"one,{ROWS[0]}two,{ROWS[1]}12",{ROWS[2]}').replace(",", "\t"),
    "cp1252 in an unused column": ("place," + HEADER + "".join(f"Orléans,{row}" for row in ROWS)).encode("cp1252"),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_files_equal_the_clean_one(read, name):
    frame = read(SAVED[name], mark="kind", where="mag>1.25").to_frame()
    assert list(frame["time"]) == list(DATES)
    assert list(frame["mark"]) == ["a", "NA", "a"]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.000",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y, %I:%M:%S\u202f%p",
        "%d.%m.%Y %H:%M:%S",
        "%d-%b-%y %H:%M:%S",
        "%B %d, %Y at %I:%M:%S %p",
        "%a %b %d %H:%M:%S %Y",
        "%H:%M:%S %d/%m/%Y",
        "%Y%m%dT%H%M%S",
        "%Y%m%d%H%M%S",
        "%Y年%m月%d日 %H:%M:%S",
    ],
)
def test_date_spellings(read, spelling):
    assert list(read("\n".join(DATES.strftime(spelling))).to_frame()["time"]) == list(DATES)


@pytest.mark.parametrize(
    ("spelling", "zone"),
    [
        ("%Y-%m-%dT%H:%M:%SZ", "UTC"),
        ("%Y-%m-%d %H:%M:%S UTC", "UTC"),
        ("%Y-%m-%d %H:%M:%S%z", "Asia/Kolkata"),
        ("%Y-%m-%d %H:%M:%S-05", "America/New_York"),
        ("%a, %d %b %Y %H:%M:%S %Z", "America/New_York"),
        ("%a %b %d %H:%M:%S %z %Y", "Europe/Paris"),
        ("%d/%b/%Y:%H:%M:%S %z", "America/St_Johns"),
    ],
)
def test_zones(read, spelling, zone):
    local = DATES.tz_localize(zone)
    times = read("when\n" + "\n".join(local.strftime(spelling))).to_frame()["time"]
    assert [time.isoformat() for time in times] == [time.isoformat() for time in local]


def test_offsets_and_named_zones_across_a_clock_change(read):
    assert read("2024-03-10T01:30-05:00\n2024-03-10T03:30-04:00\n").gaps[1] == 3600
    assert read("2024-03-10 01:30\n2024-03-10 03:30\n", timezone="America/New_York").gaps[1] == 3600
    assert read("2024-03-10T06:30Z\n2024-03-10 03:30\n", timezone="America/New_York").gaps[1] == 3600


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("1700000000123456789\n1700000000123456790\n", "ns"),
        ("1700000000.123456789\n1700000000.12345679\n", "s"),
        ("1700000000123.456789\n1700000000123.456790\n", "ms"),
        ("2023-11-14T22:13:20.123456789Z\n2023-11-14T22:13:20.12345679Z\n", None),
    ],
)
def test_nanoseconds_survive(read, content, unit):
    times = read(content, unit=unit).to_frame()["time"]
    assert [time.value for time in times] == [1700000000123456789, 1700000000123456790]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("time\n0,5\n1,25\n", {}, [0.5, 1.25]),
        ("0,5\n1,25\n", {"decimal": ","}, [0.5, 1.25]),
        ("0,5\n1,25\n", {"separator": ",", "time": 2}, [5, 25]),
        ("time,n\n0,5\n1,25\n", {}, [0, 1]),
        ('time\n"999.5"\n"1,234.5"\n', {}, [999.5, 1234.5]),
        ("time;x\n999;0,5\n1.234;1,5\n", {}, [999, 1234]),
        ("−1.5\n+2e3\n", {}, [-1.5, 2000]),
        (",0\n0,0.5\n1,2.5\n", {}, [0.5, 2.5]),
        ("Spike times (ms)\n3\n7\n(2 rows)\n", {}, [3, 7]),
        ("kind,time\na,1\nb,2\nTotal events,2\n", {}, [1, 2]),
        ("kind,time\na,1.5\nb,2\na,4\nTotal,7.5\nMean,2.5\n", {}, [1.5, 2, 4]),
        ("firm,time\nBP,1.5\nBP,2\nShell,4\nTotal,3\nTotal,7.5\n", {}, [1.5, 2, 3, 4, 7.5]),
        ("film,time\nAlien,1.5\nHeat,2\nJaws,4\nTotal Recall,4.5\n", {}, [1.5, 2, 4, 4.5]),
        ("kind,time\na,1.5\nb,2\nc,4\nsum,9.5\n", {}, [1.5, 2, 4, 9.5]),
        ("kind,time\na,1.5\nb,2\nc,4.5\nAverage,2.67\n", {}, [1.5, 2, 4.5]),
        ("time,ok\n1,y\nsoon,n\nlater,n\nnever,n\n2,y\n", {"where": "ok==y"}, [1, 2]),
        ("kind,time\na,1.5\nb,2\naverage,5.5\nTotal,9\n", {}, [1.5, 2, 5.5]),
        ("#cats,1.5\n#dogs,2\nnews,4\n#cats,4.5\n", {}, [1.5, 2, 4, 4.5]),
        ("time\n09:30:00.5\n09:31:00\n", {}, [34200.5, 34260]),
        ("time\n0 days 00:00:01\n1 days 00:00:02\n25:00:00\n", {}, [1, 86402, 90000]),
        ("0.5 1.5 2 4\n", {}, [0.5, 1.5, 2, 4]),
        ("wait,id\n2,a\n1,b\n0.5,a\n", {"gaps": True, "sequence": "id"}, [2, 2.5, 1]),
        ("wait,id\n2,a\n1,b\n0.5,a\n", {"gaps": True, "where": "id==a"}, [2, 3.5]),
        ("time,id\n1,a\n,b\n3,c\n", {"where": "time!="}, [1, 3]),
        ("time,id\n1,7\n2,7.0\n3,8\n4,7\n", {"where": ["id=7", "time<4"]}, [1, 2]),
    ],
)
def test_numbers(read, content, options, expected):
    assert read(content, **options).recorded.tolist() == expected


@pytest.mark.parametrize(
    ("header", "row", "chosen"),
    [
        ("day,seen", "2024-01-01,2024-01-01 10:00", "seen"),
        ("updated,time", "2024-01-02 10:00,2024-01-01 10:00", "time"),
        ("updated,Date,Time", "2024-01-02 10:00,2024-01-01,10:00", "Date,Time"),
        ("Report Date,Call Date,Call Time", "2024-01-02,2024-01-01,10:00", "Call Date,Call Time"),
        ("id,date,response time", "1,2024-01-01,5.5", "date"),
        ("id,t,size", "1,2.5,3", "t"),
    ],
)
def test_the_column_of_times_is_chosen(read, header, row, chosen):
    assert read(f"{header}\n{row}\n").source["time"] == chosen


def test_a_date_in_six_columns(read):
    events = read("y,m,d,h,min,s\n2024,1,13,9,5,0\n2024,1,14,21,30,10\n2024,2,1,0,0,7.0\n", time="y,m,d,h,min,s")
    assert list(events.to_frame()["time"]) == list(DATES)


def test_top_counts_inside_the_window_and_every_row_is_accounted_for(read):
    content = "time,id,ok\n1,a,y\n2,a,y\n3,a,y\n5,b,y\n6,b,y\n7,a,y\n8,b,n\n9,b,y\n"
    events = read(content, sequence="id", where="ok==y", start=4, end=9, top=1)
    assert events.to_frame().values.tolist() == [["b", 5], ["b", 6]]
    assert (events.starts.tolist(), events.ends.tolist()) == ([4], [9])
    assert [events.source[key] for key in ("rows", "filtered", "outside_window", "outside_top")] == [8, 1, 4, 1]
    assert events.reading == {"sequence": "id", "where": ["ok==y"]}


def test_notices(read):
    gaps = "\n".join(map(str, np.random.default_rng(0).exponential(size=50)))
    assert "--gaps" in read(gaps).notices[0]
    assert read(gaps, gaps=True).scored.all()
    assert "1 rows were out of order" in read("1\n2\n4\n3\n5\n6\n7\n").notices[0]
    assert "--unit ms" in read("1700000000000\n1700000000500\n").notices[0]
    assert "row 5: 'Total 7'" in read(SAVED["total"]).notices[0]


def test_a_first_line_of_metadata_is_skipped_unless_the_user_says_otherwise(read):
    content = "500 7.74\n" + "".join(f"{time} 12\n" for time in range(60))
    assert (len(read(content, time=1)), len(read(content, time=1, skip=0))) == (60, 61)


def test_blocks_join_up_and_rows_keep_their_numbers(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 200)
    rows = [f'{time},"a\nb"\n' if time % 37 == 0 else f"{time},c\n" + "\n" * (time % 50 == 0) for time in range(400)]
    content = "time,kind\n" + "".join(rows)
    events = read(content + "The end\n", mark="kind")
    assert (events.recorded.tolist(), np.bincount(events.marks).tolist()) == (list(range(400)), [11, 389])
    with pytest.raises(InputError, match=f"row {content.splitlines().index('390,c') + 1}:"):
        read(content.replace("390,c", "x,c"))


def test_a_late_row_settles_the_order_of_day_and_month(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 2000)
    events = read("01/02/2024\n" * 1500 + "01/13/2024\n")
    assert (events.origin, events.reading) == (pd.Timestamp("2024-01-02"), {"date_order": "mdy"})


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "nothing in the file"),
        ("time,kind\n", {}, "no events"),
        (bytes(range(256)) * 4, {}, "neither UTF-8"),
        (CLEAN.encode("utf-16"), {}, "--encoding utf-16"),
        (CLEAN.replace("NA", "é").encode("cp1252"), {"mark": "kind"}, "row 3: .*--encoding cp1252"),
        (CLEAN, {"encoding": "runes"}, "--encoding"),
        ("<!DOCTYPE html>\n<p>1</p>", {}, "web page"),
        (CLEAN + "2024-02-02 1", {}, "row 5: the file ends in the middle"),
        ("id,time\n1,2024-01-01 10:00:00\n2,2024-01-02 10:00", {}, "row 3: the file ends in the middle"),
        (CLEAN.replace("1.5,", '1.5,"'), {}, "row 2: a quote"),
        (CLEAN.replace("2.5,", '2.5,"').replace(",3,a", ",3"), {}, "row 3: .*a quote"),
        (CLEAN.replace("2.5", "2,5"), {}, "row 3: there are 4 cells"),
        (CLEAN.replace("02-01", "02-30"), {}, "row 4: '2024-02-30 00:00:07'"),
        (CLEAN.replace("09:05", "29:05"), {}, "row 2: "),
        (CLEAN.replace("2024-01-14 21:30:10", ""), {}, "row 3: column 'time' is empty"),
        (CLEAN.replace("2024-02-01 00:00:07", ""), {}, "row 4: column 'time' is empty"),
        (CLEAN.replace("2024-01-13 09:05:00", ""), {}, "row 2: column 'time' is empty"),
        ("1\n2\nNaN\n", {}, "row 3: 'NaN'"),
        ("time\ninf\n2\n", {}, "row 2: 'inf'"),
        ("1\n２\n3\n", {}, "row 2: '２'"),
        ("1\nsoon\n2\n", {}, "row 2: 'soon'"),
        ("23:59\n00:01\n00:05\n", {}, "as if on a new day"),
        pytest.param(("1," * 5001 + "\n") * 2, {}, "5,001 columns", id="wide"),
        ("5\n5\n5\n", {}, "same time"),
        ("01/02/2024\n03/04/2024\n", {}, "row 1: .*--date-order dmy"),
        ("13/02/2024\n02/14/2024\n", {}, "row 2: .*day first"),
        ("2024-01-01T10:00+01:00\n2024-01-01T11:00\n", {}, "--timezone"),
        ("pickup_time,dropoff_time\n2024-01-01 10:00,2024-01-01 10:20\n", {}, "'pickup_time', 'dropoff_time'.*--time"),
        ("time;id\n1,234;a\n2,345;b\n", {}, "row 2: .*--decimal"),
        ("1,5\n2,7\n", {}, "--decimal , .*--separator"),
        ("1\n-2\n", {"gaps": True}, "row 2: a wait cannot be negative"),
        ("1700000000000\n", {"unit": "s"}, "row 1: .*--unit"),
        ("1700000000\n", {"unit": "s", "start": "1700000000000"}, "out of range for a Unix time in s"),
        ("09:30:00\n09:31:00\n", {"start": "09:31"}, "Give a number of seconds"),
        ('{"quakes": [1, 2]}', {"sheet": "quake"}, "no key 'quake' for --sheet. The keys are 'quakes'"),
        (CLEAN, {"mark": "type"}, "no column 'type' for --mark. The columns are 'time', 'mag', 'kind'"),
        (CLEAN, {"top": 2}, "needs --sequence"),
        (CLEAN, {"start": "2030-01-01"}, "no event lies"),
        (CLEAN, {"where": "mag>9"}, "none of the 3 rows"),
        (CLEAN, {"where": "print(1)"}, "not a comparison"),
        (CLEAN, {"where": "mag>1 and mag<3"}, "one number"),
        (CLEAN, {"where": "kind>1"}, "3 had no number for 'kind>1', from row 2: 'a'"),
    ],
)
def test_faults_name_the_file_the_row_and_the_fix(read, content, options, message):
    with pytest.raises(InputError, match=f"events.csv.*{message}"):
        read(content, **options)


@pytest.mark.parametrize("encoding", [None, "utf-8", "UTF8"])
def test_a_byte_order_mark_does_not_hide_the_first_time(read, encoding):
    assert read("1\n2\n4\n".encode("utf-8-sig"), encoding=encoding).times.tolist() == [1, 2, 4]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_by_name(read, encoding):
    assert read("time,kind\n1,é\n".encode(encoding), mark="kind", encoding=encoding).mark_names == ("é",)


def test_a_control_character_may_be_the_separator(read):
    content = "".join(f"{time}\x01a\n" for time in range(20_000))
    assert len(read(content, separator="\x01")) == 20_000


def test_reading_stops_at_the_limit_of_events(read, monkeypatch):
    monkeypatch.setattr("tf_tpp.data.limits.MAX_EVENTS", 100)
    monkeypatch.setattr(delimited, "BLOCK", 200)
    with pytest.raises(InputError, match="more than 100 events"):
        read("1\n" * 5000 + "a row that is never reached\n2\n")


def test_an_id_called_total_is_kept_when_it_comes_last_in_a_long_file(read):
    rows = [f"{firm},{time + 0.5}\n" for firm, count in (("Shell", 1500), ("Total", 30)) for time in range(count)]
    events = read("firm,time\n" + "".join(rows), sequence="firm")
    assert (events.sequence_names, np.diff(events.offsets).tolist()) == (("Shell", "Total"), [1500, 30])
    assert len(read("firm,time\n" + "".join(rows[:1500]) + "Total,1500\n")) == 1500


def test_sequences_that_a_window_leaves_out_are_counted(read):
    events = read("time,id\n1,a\n2,b\n5,a\n", sequence="id", start=3)
    assert [notice[:11] for notice in events.notices] == ["2 events ou", "1 sequences"]
