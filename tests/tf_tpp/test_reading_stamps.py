"""A stamp accounts for all of its parts, in a file and in a frame alike."""

import io
from pathlib import Path

import pandas as pd
import pytest

from tf_tpp import Events, InputError, read_events

CASES = Path(__file__).parent / "cases"
SIX = {"time": "Year,Mo,Da,Ho,Mi,Se"}


@pytest.mark.parametrize(
    ("name", "options", "events", "first", "last", "notice"),
    [
        ("git_dates.txt", {}, 6, "2023-09-01 11:05:27+02:00", "2024-03-05 09:12:40+01:00", "several offsets"),
        ("syslog.log", {"year": 2023}, 6, "2023-03-30 23:58:10", "2023-04-02 05:09:58", "no year"),
        ("parts_and_clock.csv", {}, 5, "2024-01-03 09:15", "2024-03-02 06:30", ""),
        ("am_pm_apart.csv", {}, 5, "2024-01-03 09:15", "2024-01-05 18:30", ""),
        ("updated_at.csv", {}, 4, "2024-01-03", "2024-03-02", ""),
        ("comma_millis.log", {}, 6, "2024-05-06 08:00:01.120", "2024-05-06 08:05:40.256", ""),
        ("access_cut_line.log", {}, 6, "2024-06-03 09:15:02+02:00", "2024-06-05 00:04:51+02:00", ""),
        ("search_results.txt", {"where": "MAG>2"}, 4, "2021-02-03 04:15:07.2", "2021-06-28 08:27:44.9", "</PRE>"),
        ("blank_seconds.csv", SIX, 5, "1931-02-11 04:20", "1990-06-30 13:13:59.2", "2 stamps had blank parts"),
        ("float_parts.tsv", SIX, 5, "2021-03-02 05:10:07.25", "2021-05-06 23:50:01.5", ""),
        ("overflow_parts.csv", SIX, 5, "2021-03-02 05:10:07.25", "2021-05-06 15:01:01.5", "carried over"),
        ("unknown_magnitude.csv", {"where": "mag>=5"}, 3, "2022-03-01 04:10", "2022-03-21 16:00:05", "row 4: '不明'"),
        ("repairs.xes", {}, 5, "2024-02-05 09:10+01:00", "2024-02-09 12:05+01:00", ""),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_cases(read, name, options, events, first, last, notice, windows):
    text = (CASES / name).read_text(encoding="utf-8")
    found = read("\ufeff" + text.replace("\n", "\r\n") if windows else text, **options)
    times = found.to_frame()["time"]
    assert (len(found), times.min(), times.max()) == (events, pd.Timestamp(first), pd.Timestamp(last))
    assert notice in " ".join(found.notices)


def test_a_last_event_called_average_is_kept():
    assert read_events(CASES / "average_is_a_mark.csv").recorded.tolist() == [1.5, 2.5, 4.5, 5.5]


@pytest.fixture(params=["file", "frame"])
def either(request, read):
    """Reads rows, given with " / " between them, from a file or from the frame that pandas makes of it."""

    def either(rows, **options):
        text = rows.replace(" / ", "\n") + "\n"
        return read(text, **options) if request.param == "file" else Events(pd.read_csv(io.StringIO(text)), **options)

    return either


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("when,AM/PM / 2024-01-13 09:05,pm", {}, "2024-01-13 21:05"),
        ("date,time,ampm / 2024-01-13,12:05,AM", {"time": "date,time"}, "2024-01-13 00:05"),
        ("date,time / 2024-01-13,21:05", {"time": "date"}, "2024-01-13 21:05"),
        ("date,time / 2024-01-13,21:05", {"time": "time"}, "2024-01-13 21:05"),
        ("date,time / 2024-01-13,21:05", {"time": "date,"}, "2024-01-13"),
        ("date,time / 2024-01-13,21:05", {"time": "time,date"}, "2024-01-13 21:05"),
        ("date,time / 20240113,905", {"time": "date,time"}, "2024-01-13 09:05"),
        ("date,time,tz / 2024-01-13,21:05,+01:00", {}, "2024-01-13 21:05+01:00"),
        ("time,zone / 2024-01-13 21:05,EST", {}, "2024-01-13 21:05-05:00"),
        ("time,zone / 2024-01-13 21:05,north", {}, "2024-01-13 21:05"),
        ("time,timezone / 2024-01-13 21:05,Asia/Tokyo", {"timezone": "Asia/Tokyo"}, "2024-01-13 21:05+09:00"),
        ("time,millis / 2024-01-13 21:05:07,35", {}, "2024-01-13 21:05:07.035"),
        ("time,ms / 2024-01-13 21:05:07,35", {"time": "time,ms"}, "2024-01-13 21:05:07.035"),
        ("time,ms / 2024-01-13 21:05:07,35", {"time": "time"}, "2024-01-13 21:05:07"),
        ("time,latency_ms / 2024-01-13 21:05:07,35", {}, "2024-01-13 21:05:07"),
        ("time,usec / 1705179907,35", {"unit": "s"}, "2024-01-13 21:05:07.000035Z"),
        ("date,hour,minute / 2024-01-13,21,5", {}, "2024-01-13 21:05"),
        ("date,hour,minute,ampm / 2024-01-13,12,5,AM", {}, "2024-01-13 00:05"),
        ("year,date,time / 2024,Jan 13,21:05", {}, "2024-01-13 21:05"),
        ("Day,Month,Year,Time / 13,January,2024,21:05", {}, "2024-01-13 21:05"),
        ("yr,mo,dy,hr,mn,sec,mag / 2024,1,13,21,5,7.5,3", {}, "2024-01-13 21:05:07.5"),
        ("yr,mo,dy,hr,mn,sec,mag / 2024,1,13,21,5,7.5,3", {"time": "yr,mo,dy"}, "2024-01-13 21:05:07.5"),
        ("a,b,c,d / 2024,1,13,21", {"time": ["a", "b", "c", "d"]}, "2024-01-13 21:00"),
        ("Year,Mo,Da,Ho,Mi,Se / 1005,,,,, / 1117,1,3,15,15,", SIX, "1005-01-01"),
        ("a,b,c,d / 2024,1,13,21:05", {"time": "a,b,c,d"}, "2024-01-13 21:05"),
        ("date,duration / 2024-01-13,00:45:10", {}, "2024-01-13"),
        ("date,elapsed time / 2024-01-13,10:45:10", {"time": "date"}, "2024-01-13"),
        ("date,start_time,duration / 2024-01-13,21:05,01:30", {}, "2024-01-13 21:05"),
        ("date,year,month,day / 2024-01-13,2024,1,13", {}, "2024-01-13"),
        ("pickup,month,day,hour / 2024-01-13 21:05,1,13,21", {}, "2024-01-13 21:05"),
        ("pickup_time,updated_at / 2024-01-13 21:05,2024-06-01 10:00", {}, "2024-01-13 21:05"),
        ("when / 24-01-31 18:22 / 24-02-01 07:10", {"date_order": "ymd"}, "2024-01-31 18:22"),
        ("when / 30/01/24 18:22 / 31/01/24 07:10", {}, "2024-01-30 18:22"),
        ("when / 99-01-31 / 99-02-01", {}, "1999-01-31"),
        ("when / 20230501 / 20230502", {}, "2023-05-01"),
        ("when / 2024#013 21h05", {"date_format": "%Y#%j %Hh%M"}, "2024-01-13 21:05"),
        ("a,b / 240113,210507", {"time": "a,b", "date_format": "%y%m%d %H%M%S"}, "2024-01-13 21:05:07"),
        ("when / 12-31 23:59 / 01-01 00:01", {"date_format": "%m-%d %H:%M", "year": 2023}, "2023-12-31 23:59"),
    ],
)
def test_every_part_is_used(either, rows, options, expected):
    assert either(rows, **options).to_frame()["time"][0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("when / 24-01-31 18:22 / 24-02-01 07:10", {}, "--date-order ymd"),
        ("order_date,ship_time / 2024-01-13,2024-01-15 10:00", {}, "'ship_time', 'order_date'"),
        ("created_at,export_time / 2024-01-13 09:00,2024-06-01 10:00", {}, "'created_at', 'export_time'"),
        ("date,start,end / 2024-01-13,09:00,10:00", {}, "'date,start', 'date,end'"),
        ("date,finish / 2024-01-13,03:10:00", {}, "'date,finish', 'date'"),
        ("date,time / 2024-01-13,00:41:10 / 2024-01-14,00:39:02 / 2024-01-17,01:02:00", {}, "'date,time', 'date'"),
        ("date,time / 20240113,905", {}, "'date,time'"),
        ("date,dep_time / 2024-01-13,1030", {}, "'date,dep_time'"),
        ("date,time of day / 2024-01-13,9 PM", {}, "'date,time of day'"),
        ("Jahr,Monat,Tag,Uhrzeit / 2024,1,13,10:00", {}, "days in column 'Jahr'"),
        ("time,ms / 2024-01-13 21:05:07,35", {}, "--time 'time,ms'"),
        ("time,timezone / 2024-01-13 21:05,Asia/Tokyo", {}, "--timezone"),
        ("day,time / Mon,09:00 / Tue,10:00", {}, "days in column 'day'"),
        ("when,time / 13 janv. 2024,09:00 / 14 janv. 2024,10:00", {}, "--date-format"),
        ("month,day,time / 1,13,09:00", {}, "--year"),
        ("date,time,ampm / 2024-01-13,09:00,PM / 2024-01-14,09:00,", {}, "is not a date"),
        ("date,time,AM/PM / 2024-01-13,09:00,午後", {}, "is not a date"),
        ("Year,Mo,Da,Ho,Mi,Se / 2024,1,13,,5,7", SIX, "is not a date"),
        ("Year,Mo,Da,Ho,Mi,Se / 2024,2,30,1,5,7", SIX, "is not a date"),
        ("when / 2024-01-13", {"date_format": "yyyy-mm-dd"}, "strptime"),
        ("when / 2024-01-13", {"date_format": "%d.%m.%Y"}, "--date-format"),
    ],
)
def test_doubt_is_refused_with_the_option_that_settles_it(either, rows, options, message):
    with pytest.raises(InputError, match=message):
        either(rows, **options)
