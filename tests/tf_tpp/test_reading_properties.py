"""Seeded property tests of the reader."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tf_tpp import Events, InputError, read_events
from tf_tpp.files import write_csv
from tf_tpp.reading.summary import as_text, describe

quick = settings(
    max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
labels = st.text("ab ,;\t\n\"'=+-@é1", max_size=5) | st.sampled_from(["NA", "null", "007", "#tag", "2024-01-01"])
numbers = st.floats(-1e12, 1e12).map(lambda number: round(number, 9))
dates = st.integers(-(10**15), 4 * 10**15).map(lambda count: pd.Timestamp(count, unit="us"))


@quick
@given(
    st.sampled_from([numbers, dates]).flatmap(
        lambda times: st.dictionaries(times, st.tuples(labels, labels), min_size=1)
    )
)
def test_a_written_file_reads_back_equal(tmp_path, rows):
    sequences, marks = zip(*rows.values(), strict=True)
    written = Events(list(rows), sequences=sequences, marks=marks).to_frame()
    write_csv(tmp_path / "events.csv", written)
    read = read_events(tmp_path / "events.csv", time="time", mark="mark", sequence="sequence").to_frame()
    pd.testing.assert_frame_equal(read, written, check_exact=True)


@quick
@given(st.integers(0, 10**6), st.sampled_from([1e-3, 1 / 60, 1, 1000]), st.sampled_from([-50.5, 0, 1e4]))
def test_row_order_unit_and_origin_change_nothing(tmp_path, seed, unit, origin):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"time": rng.geometric(0.2, 300).cumsum(), "id": rng.integers(0, 3, 300)})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.assign(time=frame["time"] * unit + origin).sample(frac=1, random_state=rng).to_csv(tmp_path / "b.csv")
    plain, changed = (read_events(tmp_path / name, sequence="id") for name in ("a.csv", "b.csv"))
    assert plain.spread
    np.testing.assert_allclose(changed.gaps / unit, plain.gaps, atol=1e-6)


SAMPLES = [
    ('Title\ntime,kind\n2024-01-13T09:05:00Z,"a,b"\n2024-01-14T21:30:10.5Z,c\nTotal,2\n', {"mark": "kind"}),
    ("Date;Time;mag\n13/01/2024;9:05 PM;1,5\n14/01/2024;10:00 AM;2\n", {"where": "mag>1"}),
    ("# spikes\n1700000000.5 3\n1700000001.123456789\t4\n", {"time": 1, "unit": "s"}),
    ('wait\tid\n1\t"a\n2.5\tb"\n', {"gaps": True, "sequence": 2}),
    ('{"data": [{"time": 1, "a": {"b": [2]}}, {"time": 2.5, "a": null}]}', {}),
    ('["time", "kind"]\n[1, "a"]\n[2, "b"]\n', {"mark": 2}),
    (json.dumps([{"seq_idx": 0, "time_since_start": [0, 1.5], "type_event": [1, 0]}] * 2), {}),
    (
        "format:\n1\t2\tyes\t1\n\t2\t2\tyes\t11\n"
        + "\t\t2008-08-20 10:00:00\t1\tM\tu\n\t\t2008-08-21 10:00:01\t1\tB\tv\n",
        {},
    ),
]
PIECES = [*"\n\t ,;\"'#[]{}:.-/e09Té²\0", "", "nan", "1e999", "9" * 25, "null", "\r", "2024-01-01", "\ufffd"]


@pytest.mark.parametrize(("text", "options"), SAMPLES)
@quick
@given(st.lists(st.tuples(st.integers(0, 130), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=4))
def test_mangled_input_gives_sound_events_or_a_message(tmp_path, text, options, edits):
    for place, length, piece in edits:
        place %= len(text) + 1
        text = text[:place] + piece + text[place + length :]
    path = tmp_path / "mangled"
    path.write_bytes(text.encode())
    try:
        events = read_events(path, **options)
    except InputError as error:
        message = str(error)
    else:
        assert np.isfinite(events.times).all()
        assert (events.gaps[events.scored] > 0).all()
        message = as_text(describe(events))
    assert str(path) in message
