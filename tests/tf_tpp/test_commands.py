"""Every `tf-tpp` command but `info`, as a user calls it."""

import html
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tf_tpp.cli import main

MARKS = ["=1+1", "<b>$x^$"]


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def answer(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """Two sites, each with a call every ten minutes on average for 20 days, and a Poisson model of them."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 20 * 86400, 5760), "s")
    columns = {"When": when, "Site": rng.choice(["<i>$y^$", "south"], 5760), "Kind": rng.choice(MARKS, 5760)}
    pd.DataFrame(columns).to_csv("calls.csv", index=False)
    assert answer("fit calls.csv -o m.keras --model poisson --sequence site --mark kind")["events"] == 5760


NLL = 1 + np.log(600) + np.log(2)


def test_score_remembers_how_to_read_the_file():
    result = answer("score m.keras calls.csv --per-event out.csv")
    assert (result["events"], result["unit"]) == (5758, "seconds")
    assert (result["nll"], result["gain"]) == pytest.approx((NLL, 0), abs=0.005)
    table = pd.read_csv("out.csv")
    assert table.nll.mean() == pytest.approx(result["nll"], abs=1e-3)  # but for one unfinished wait
    assert set(table.time) <= set(pd.read_csv("calls.csv").When)
    assert "'=1+1" in set(table.mark)
    later = (pd.read_csv("calls.csv").When >= "2024-01-19").sum()
    assert answer("score m.keras calls.csv --after 2024-01-19")["events"] == later


def test_predict():
    first, second = answer("predict m.keras calls.csv --now 2024-01-25")["predictions"]
    assert {first["sequence"], second["sequence"]} == {"<i>$y^$", "south"}
    waits = [first[f"{name}_wait"] for name in ("low", "median", "high")]
    assert waits == pytest.approx(-600 * np.log([0.95, 0.5, 0.05]), rel=0.01)
    assert first["median_time"].startswith("2024-01-25T00:06:5")
    assert first["mark_probabilities"] == pytest.approx(dict.fromkeys(MARKS, 0.5), abs=0.02)
    assert "median wait is 6.9" in run("predict m.keras calls.csv --where site=south").stdout


def test_forecast():
    result = answer("forecast m.keras calls.csv --end 2024-01-21 --horizon 1D --every 6h -o out.csv --plot out.png")
    assert [row["mean_count"] for row in result["forecasts"]] == pytest.approx([144, 144], rel=0.02)
    assert result["total"]["low_count"] == pytest.approx(288 - 1.645 * 288**0.5, abs=4)
    assert [row["start"][11:16] for row in result["by_period"]] == ["00:00", "06:00", "12:00", "18:00"]
    assert len(pd.read_csv("out.csv")) == (1 + 2) * (1 + 4) * (1 + 2)
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert "already seen" in run("forecast m.keras calls.csv --horizon 1h --plot own.png").stderr


def test_backtest():
    result = answer("backtest calls.csv --sequence site --model poisson --horizon 1D --folds 5 --plot out.png")
    assert len(result["forecasts"]) == 10
    assert result["coverage"] >= 0.7


def test_backtest_by_period():
    line = "backtest calls.csv --model poisson --horizon 6h --every 2h --paths 100"
    result = answer(f"{line} -o out.csv --plot out.png")
    assert [(row["period"], row["forecasts"]) for row in result["by_period"]] == [(1, 30), (2, 30), (3, 30)]
    table = pd.read_csv("out.csv")
    assert table.period.isna().sum() == 30
    assert table.dropna(subset="period")[["loss", "baseline_loss"]].mean().to_dict() == pytest.approx(
        {name: result[name] for name in ("loss", "baseline_loss")}
    )
    assert run(f"{line} --folds 2").stdout.split()[:5] == ["period", "forecasts", "coverage", "loss", "baseline_loss"]


def test_check_writes_a_page_in_which_names_stay_text():
    Path("calls.csv").rename("<u>.csv")
    result = answer("check m.keras <u>.csv --where 'site!=south' -o page.html")
    assert result["ks_p"] > 0.01
    assert result["fitted_share"] > 0.9
    page = Path("page.html").read_text()
    assert "&lt;u&gt;.csv" in page
    assert not any(tag in page for tag in ("<u>", "<b>", "<i>"))


def test_the_check_page_records_the_filters_and_its_commands_run_in_a_shell():
    name, test = "-it's $(a) <b>.csv", "kind=='<b>$x^$'"
    Path("calls.csv").rename(name)
    answer(f"check m.keras {shlex.quote('./' + name)} --where {shlex.quote(test)} --after 2024-01-10 -o page.html")
    page = Path("page.html").read_text()
    assert "<b>" not in page
    facts = {key: html.unescape(value) for key, value in re.findall("<th>(.*?)</th><td>(.*?)</td>", page)}
    assert (facts["File"], facts["Of these, in the fit"]) == (name, "all")
    recorded = shlex.split(facts["Filters and options"])
    given = {"--sequence": "site", "--mark": "kind", "--where": test, "--after": "2024-01-10"}
    assert dict(zip(recorded[::2], recorded[1::2], strict=True)) == given

    script = html.unescape(re.findall("<pre>(.*?)</pre>", page, re.DOTALL)[-1]).replace("tf-tpp ", "show ")
    shell = subprocess.run(["sh", "-c", f'show() {{ printf "%s\\t" "$@"; echo; }}\n{script}'], capture_output=True)
    commands = [line.split("\t")[:-1] for line in shell.stdout.decode().splitlines()]
    assert [words[0] for words in commands] == ["compare", "fit", "check", "backtest", "forecast"]
    quicker = {"compare": "--models poisson", "backtest": "--folds 1"}
    answers = [answer(f"{shlex.join(words)} {quicker.get(words[0], '')}") for words in commands]
    assert (answers[1]["model"], answers[1]["marks"], answers[2]["fitted_share"]) == ("poisson", 1, 0)


def test_compare():
    result = answer("compare calls.csv --sequence site --mark kind --models Poisson,hawkes")
    assert result["test_events"] == 1152
    for row in result["models"].values():
        assert (row["nll"], row["gain"]) == pytest.approx((NLL, 0), abs=0.08)
        assert row["mae"] == pytest.approx(600 * np.log(2), rel=0.1)
    assert answer("compare calls.csv --models poisson --test calls.csv")["test_events"] == 5759


def test_simulated_events_can_be_read_and_scored():
    assert answer("simulate m.keras -n 2000 --sequences 4 -o new.csv") == {"events": 2000}
    assert "--forget" in run("score m.keras new.csv").stderr
    options = "--forget --sequence sequence --mark mark"
    assert options in run("simulate m.keras -n 4 --sequences 2 -o other.csv").stderr
    result = answer(f"score m.keras new.csv {options}")
    assert result["nll"] == pytest.approx(NLL, abs=0.08)
    answer("simulate s_poisson -n 5 -o five.csv --seed 3")
    np.testing.assert_allclose(pd.read_csv("five.csv").time, np.random.RandomState(3).exponential(size=5).cumsum())


def test_a_model_of_gaps_does_not_take_its_simulated_times_for_gaps():
    np.savetxt("gaps.txt", np.random.default_rng(0).exponential(size=2000))
    answer("fit gaps.txt --gaps --model poisson -o g.keras")
    answer("simulate g.keras -n 2000 -o new.csv")
    assert "times and not waits" in run("score g.keras new.csv").stderr
    assert answer("score g.keras new.csv --forget")["nll"] == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit calls.csv -o model.h5", "must end in .keras"),
        ("fit calls.csv -o nowhere/m.keras", "no folder"),
        ("fit calls.csv -o m.keras --model hawks", "hawkes"),
        ("fit calls.csv -o m.keras --end '2024-01-01 00:30'", "calls.csv: Too few events"),
        ("score calls.csv calls.csv", "calls.csv"),
        ("score m.keras calls.csv --per-event calls.csv", "also an input"),
        ("score m.keras calls.csv --after 2030-01-01", "calls.csv"),
        ("predict m.keras calls.csv --now tomorrow", "not a date"),
        ("forecast m.keras calls.csv --horizon 1M", "positive length of time"),
        ("forecast m.keras calls.csv --horizon 1D --plot m.keras", "also an input"),
        ("forecast m.keras calls.csv --horizon 1D --plot fan.doc", ".png"),
        ("forecast m.keras calls.csv --horizon 1000y --every 1h", "limit"),
        ("forecast m.keras calls.csv --horizon 1D --end 2024-01-05 --now 2024-01-08", "calls.csv: Observation ended"),
        ("predict m.keras calls.csv -o out.xlsx", "ends in .csv"),
        ("backtest calls.csv --horizon 15D", "shorter horizon"),
        ("backtest calls.csv --horizon 1D --every 1M", "positive length of time"),
        ("backtest calls.csv --horizon 1D --model poisson --steps 50", "no setting 'steps'"),
        ("compare calls.csv --validation calls.csv", "--test"),
        ("compare calls.csv --split sequence", "at least 2 sequences"),
        ("simulate hawkes3 -n 5 -o out.csv", "hawkes2"),
        ("simulate hawkes1 -n 99999999999 -o out.csv", "limit"),
        ("simulate m.keras -n 5 -o m.keras", "also an input"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)
    assert message in result.stderr.split("Error:")[1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_fresh_process_gives_the_same_numbers_and_no_noise_from_tensorflow():
    line = "score m.keras calls.csv --json"
    fresh = subprocess.run([sys.executable, "-m", "tf_tpp", *line.split()], capture_output=True, text=True, check=True)
    assert fresh.stdout == run(line).stdout
    assert all(text.startswith("Note: ") for text in fresh.stderr.splitlines())
