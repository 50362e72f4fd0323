"""Logs: every line is an event, is counted, or stops the reading."""

import pandas as pd
import pytest

from tf_tpp import InputError, read_events
from tf_tpp.reading import delimited

TIMES = pd.to_datetime(["2023-12-30 09:05:01.120", "2023-12-31 21:30:10.035", "2024-01-01 00:00:07.900"])
MESSAGES = ['said "hello, 5', "retry at 2020-01-01 10:00:00; a|b", "it's\t1,5 # done"]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("{0:%Y-%m-%d %H:%M:%S},{1} INFO {2}", {}),
        ("{0:%Y-%m-%d %H:%M:%S},{1} - app - {2}", {}),
        ("{0:%Y-%m-%d %H:%M:%S}.{1} | INFO | {2}", {}),
        ("{0:%Y-%m-%d %H:%M:%S},{1}|INFO|{2}", {}),
        ("{0:%Y-%m-%d %H:%M:%S}.{1}, Info    CBS    {2}", {}),
        ("{0:%Y%m%d-%H:%M:%S}:{1}|Step|3000|{2}", {}),
        ("[{0:%a %b %d %H:%M:%S}.{1} {0:%Y}] [notice] {2}", {}),
        ("\x1b[32m{0:%Y/%m/%d %H:%M:%S}.{1}\x1b[0m {2}", {}),
        ("<34>1 {0:%Y-%m-%dT%H:%M:%S}.{1} host {2}", {}),
        ("1:M {0:%d %b %Y %H:%M:%S}.{1} * {2}", {}),
        ("api.log.1.2017-05-16_13:53:08 {0:%Y-%m-%d %H:%M:%S}.{1} 25 {2}", {}),
        ('level=info ts="{0:%Y-%m-%dT%H:%M:%S}.{1}" {2}', {}),
        ("{0:%b %d, %Y %I:%M:%S}.{1}\u202f{0:%p} org.App {2}", {}),
        ("{0:%b} {0.day:2} {0:%H:%M:%S}.{1} shed pumpd[41]: {2}", {"year": 2023}),
        ("{0:%y/%m/%d %H:%M:%S}.{1} INFO {2}", {"date_order": "ymd"}),
        ("I{0:%m%d %H:%M:%S}.{1} 1 main.go:3] {2}", {"date_format": "%m%d %H:%M:%S.%f", "year": 2023}),
    ],
)
@pytest.mark.parametrize("newest_first", [False, True])
def test_layouts(read, line, options, newest_first):
    lines = [line.format(time, f"{time:%f}"[:3], text) for time, text in zip(TIMES, MESSAGES, strict=True)]
    events = read("\n".join(lines[:: -1 if newest_first else 1]), **options)
    assert list(events.to_frame()["time"]) == list(TIMES)


def test_a_long_access_log_with_a_cut_line_is_read_whole_and_its_words_are_columns(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 50_000)
    times = pd.date_range("2024-06-03", periods=10_000, freq="7s", tz="Europe/Paris")
    lines = [
        f'10.0.0.{n % 3} - - [{time:%d/%b/%Y:%H:%M:%S %z}] "GET /a b HTTP/1.1" {200 + n % 2} 5 "-" "Kettle (x, y)"'
        for n, time in enumerate(times)
    ]
    lines[8898] = lines[8898][:-9]
    events = read("\n".join(lines), sequence=1, mark=7)
    assert sorted(events.to_frame()["time"]) == list(times)
    assert (events.sequence_names, events.mark_names) == (("10.0.0.0", "10.0.0.1", "10.0.0.2"), ("200", "201"))


@pytest.mark.parametrize("gap", [" ", "\t", " | "])
def test_a_late_line_may_have_more_words(read, gap):
    lines = [f"{time}{gap}ok" for time in pd.date_range("2024-01-01", periods=1200, freq="61s")]
    lines[1149] += f'{gap}and{gap}"more'
    assert len(read("\n".join(lines))) == 1200


def test_lines_without_a_stamp_are_counted(read):
    trace = 'Traceback:\n  File "a.py"\nValueError: 2020-01-01 10:00:00 is too early\n\n'
    events = read("started\n" + "".join(f"{time} ERROR no\n" + trace * (time.day == 31) for time in TIMES))
    assert list(events.to_frame()["time"]) == list(TIMES)
    assert events.source["skipped"] == {"unstamped": 4, "empty": 1}
    assert "row 1: 'started'" in " ".join(events.notices)


@pytest.mark.parametrize("title", ["Report made by us on 2020-01-01 00:00:00", "# as of 2020-01-01 00:00:00"])
@pytest.mark.parametrize("rows", ["1.5\n2.5\n4\n", "".join(f"a user {time} up\n" for time in TIMES)])
def test_a_stamp_in_a_title_is_no_event(read, title, rows):
    assert len(read(f"{title}\n{rows}")) == 3


def test_a_banner_with_a_comma_is_no_header(read):
    assert read("Oven, model X\n2024-05-06 08:00:01,120 INFO a\n2024-05-06 08:00:01,870 INFO b\n").gaps[1] == 0.75


@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_line_with_words_among_bare_stamps(read, place):
    assert len(read("".join(f"{time}{' up again' * (n == place)}\n" for n, time in enumerate(TIMES)))) == 3


def test_git_log(read):
    entry = "commit {0:040x}\nAuthor: A <a@example.org>\nDate:   {1:%a %b %d %H:%M:%S %Y} +0100\n\n    {2}\n\n"
    events = read("".join(entry.format(n, time, "Date: 2020-01-01 10:00") for n, time in enumerate(TIMES[::-1])))
    assert list(events.to_frame()["time"]) == list(TIMES.floor("s").tz_localize("+01:00"))


def test_the_year_is_that_of_the_first_line_even_if_it_is_filtered_out(read):
    events = read("Dec 31 23:00:00 a x\nJan  1 01:00:00 b x y\n", year=2023, where="4==b")
    assert events.origin == pd.Timestamp("2024-01-01 01:00")


def test_rotated_logs_without_years(tmp_path):
    (tmp_path / "syslog").write_text("Jan  3 10:00:00 a b\nJan  9 10:00:00 a\n")
    (tmp_path / "syslog.1").write_text("Dec 27 10:00:00 a b\nJan  2 10:00:00 a\n")
    days = read_events(tmp_path, year=2023).to_frame()["time"].dt.strftime("%F")
    assert list(days) == ["2023-12-27", "2024-01-02", "2024-01-03", "2024-01-09"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Mar 30 23:58:10 shed up\n", {}, "--year"),
        ("Feb 29 23:58:10 shed up\n", {"year": 2023}, "29 February"),
        ("Jun 1 10:00:00 a\nJun 2 10:00:00 a b\nJun 3 10:00:00 a\nMar 1 10:00:00 a\n", {"year": 2023}, "step back"),
        ("2024-01-13 10:00:00 a\n2024-13-45 10:00:00 a b\n", {}, "row 2"),
        ("2024-01-13 10:00:00 a\n2024-01-1x 10:00:00 a b\n2024-01-15 10:00:00 a\n", {}, "row 2"),
        ("03-17 16:13:38.811 17 D up\n03-18 16:13:39.811 17 D up\n", {}, "--date-format"),
        ("2024-01-13 10:00:00 2024-01-13 11:00:00 a\n", {}, "--time"),
        ("2024-01-13 10:00:00,200\n2024-01-13 10:00:09,404\n", {}, "--decimal , .*--separator ,"),
    ],
)
def test_faults(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
