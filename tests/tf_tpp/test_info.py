"""`tf-tpp info`, and what all commands share."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tf_tpp import InputError
from tf_tpp.cli import main
from tf_tpp.cli.output import print_json
from tf_tpp.files import check_output, write_csv, write_text

CALLS = "time,kind\n2024-01-01 10:00,a\n2024-01-01 10:00,b\n2024-01-01 10:01,a\n2024-01-01 10:05,c\n"


def info(content, *options):
    return CliRunner().invoke(main, ["info", "-", *options], input=content)


def test_json_goes_to_standard_output_and_notices_to_standard_error():
    result = info(CALLS, "--json", "--mark", "kind", "--where", "kind!=c")
    expected = {"events": 3, "sequences": 1, "marks": 2, "span": 60, "unit": "seconds", "ties": 1, "tick": 60}
    assert expected.items() <= json.loads(result.stdout).items()
    assert "left out 1 of 4 rows" in result.stderr


def test_text():
    assert "Events     4, from column 'time'" in info(CALLS).stdout


def test_a_long_hole_is_pointed_out():
    times = np.random.default_rng(0).exponential(size=1000).cumsum()
    assert json.loads(info("\n".join(map(str, times)), "--json").stdout)["holes"] == []
    times[600:] += 200
    (hole,) = json.loads(info("\n".join(map(str, times)), "--json").stdout)["holes"]
    assert (hole["from"], hole["to"]) == (times[599], times[600])


def test_bad_input_is_one_message_and_status_2():
    result = info("1\nx\n2\n", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: standard input, row 2:")
    assert result.stderr.count("\n") == 1


def test_info_does_not_import_tensorflow():
    command = [sys.executable, "-X", "importtime", "-m", "tf_tpp", "info", "-"]
    imports = subprocess.run(command, input=CALLS, capture_output=True, text=True, check=True).stderr
    assert "pandas" in imports
    assert not any(name in imports for name in ("tensorflow", "keras", "matplotlib"))


def test_json_never_holds_nan(capsys):
    print_json({"a": np.array([1, np.inf]), "b": np.float32("nan"), "c": [pd.NaT, pd.Timestamp("2024-01-01")]})
    assert capsys.readouterr().out == '{"a": [1.0, null], "b": null, "c": [null, "2024-01-01T00:00:00"]}\n'


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", pd.DataFrame({"=name": ["=1+1", "@a", "-x", "-1", "b"], "n": -1.5}))
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=name,n", "'=1+1,-1.5", "'@a,-1.5", "'-x,-1.5", "-1,-1.5", "b,-1.5"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    class Interrupts:
        def __str__(self):
            raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, pd.DataFrame({"a": ["new", Interrupts()]}))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_output_may_not_be_an_input_under_another_name(tmp_path):
    source, link = tmp_path / "events.csv", tmp_path / "link.csv"
    source.write_text(CALLS)
    link.symlink_to(source)
    check_output(tmp_path / "new.csv", source)
    for output, message in ((link, "also an input"), (tmp_path, "folder"), (tmp_path / "no" / "a.csv", "no folder")):
        with pytest.raises(InputError, match=message):
            check_output(output, source)


def test_a_failed_write_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(OSError, match=r"absent.page\.html"):
        write_text(tmp_path / "absent" / "page.html", "text")
