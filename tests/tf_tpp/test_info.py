"""`tf-tpp info`."""

import json
import subprocess
import sys

import numpy as np
from click.testing import CliRunner

from tf_tpp.cli import main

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
