"""Whole studies in real processes: interrupted, resumed, and on a cluster."""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

from ablations.cli import main
from ablations.grid import DEFAULT, Run
from ablations.sources import Synthetic
from ablations.store import Study
from tf_tpp.errors import InputError
from tf_tpp.files import atomic_path


def workers_of(study):
    return [
        child for child in psutil.Process(study.process.pid).children() if "spawn_main" in " ".join(child.cmdline())
    ]


def wait_until_dead(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_study_ends_with_its_table_and_files(undisturbed):
    table = pd.read_csv(undisturbed.out / "results.csv")
    assert len(table) == 8
    assert (table.status == "ok").all()
    assert f"{table[table.model == 'nn'].std_mnll.mean():.3f}" in undisturbed.stdout
    assert f"--logdir {undisturbed.out / 'tensorboard'}" in undisturbed.stdout
    assert "absl" not in undisturbed.stderr
    assert set(pd.read_csv(undisturbed.out / "verdicts.csv").verdict) == {"not_tested"}
    result = json.loads(next(undisturbed.out.glob("runs/*-nn-*")).read_text())
    assert result["format"] == result["protocol"] == 1
    assert result["device"].startswith("CPU")
    assert "tensorflow" in result["versions"]
    assert "Using 1 worker on the CPU." in undisturbed.stderr
    assert result["onednn"] is True


def test_interruptions_lose_only_the_runs_in_flight(command, undisturbed, tmp_path):
    first = command(tmp_path, "--workers", "1")
    first.wait_for_results(1)
    workers = workers_of(first)
    os.killpg(first.process.pid, signal.SIGINT)  # Ctrl-C
    assert first.finish() == 130
    assert "Traceback" not in first.stderr
    kept = first.files()

    second = command(tmp_path, "--workers", "1")
    second.wait_for_results(len(kept) + 1)
    workers += workers_of(second)
    second.process.kill()
    assert len(workers) == 2
    wait_until_dead(workers)

    third = command(tmp_path, "--workers", "1")
    third.wait_for_results(len(second.files()) + 1)
    time.sleep(0.1)
    workers_of(third)[0].kill()
    assert third.finish() == 1
    assert "crashed" in third.stderr
    assert f"see {tmp_path / 'workers.log'}" in third.stderr
    assert len(third.files()) == 7

    last = command(tmp_path, "--workers", "2")
    assert last.finish() == 0
    assert kept.items() <= last.files().items()
    assert last.numbers() == undisturbed.numbers()


def test_a_cluster_gives_the_local_numbers_and_survives_a_killed_worker(command, undisturbed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    dask, private = (
        str(Path(sys.executable).with_name("dask")),
        ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    lines = [[dask, "scheduler", "--host", address, *private]]
    worker = [dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", *private]
    lines += [[*worker, "--no-nanny"], worker]
    hidden = {"stderr": subprocess.DEVNULL, "env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}}
    cluster = [subprocess.Popen(line, cwd=elsewhere, **hidden) for line in lines]
    try:
        study = command(tmp_path / "out", "--scheduler", address)
        study.wait_for_results(2)
        cluster[1].kill()
        assert len(study.files()) < 8
        assert study.finish() == 0, study.stderr
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert study.numbers() == undisturbed.numbers()
    assert {result["onednn"] for result in Study.open(study.out).load().values()} == {True}
    assert not list(elsewhere.rglob("*.json"))


def test_a_users_file_gets_a_report_in_which_its_name_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    minutes = np.random.default_rng(0).integers(0, 900, 600)  # unsorted, with many ties
    stamps = pd.Timestamp("2024-03-01") + pd.to_timedelta(minutes, "min")
    name = "=<b>$x^$"
    pd.DataFrame({"id": range(600), "at": stamps, "logged": stamps[::-1]}).to_csv(f"{name}.csv", index=False)
    options = ["--quick", "--data", f"{name}.csv", "--time", "at", "--axes", "models", "--models", "const"]
    result = CliRunner().invoke(main, [*options, "--workers", "1"])
    assert result.exit_code == 0, result.output
    out = tmp_path / "logs" / name
    table = pd.read_csv(out / "results.csv").set_index("model")
    assert table.mnll["const"] == pytest.approx(1 + np.log(90), abs=0.25)  # a Poisson process, in seconds
    assert table.std_mnll.to_dict() == pytest.approx({"const": table.mnll["const"] - table.mnll["nn"], "nn": 0})
    assert not table.process.iloc[0].startswith("=")
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "published" not in page.split("</style>")[1]
    assert not (out / "verdicts.csv").exists()

    Path(f"{name}.csv").write_text("\n".join(Path(f"{name}.csv").read_text().splitlines()[:-1]))
    assert "--out" in CliRunner().invoke(main, options).stderr


RUN = Run(DEFAULT, "hawkes2", 1)


def test_a_folder_takes_one_study_at_a_time_and_one_kind_of_results(tmp_path):
    study = Study(tmp_path, Synthetic(1000).identity)
    with study.claim(), pytest.raises(InputError, match="Another study is running"), study.claim():
        pass
    for other in (Study(tmp_path, Synthetic(2000).identity), Study(tmp_path, study.data, protocol=0)):
        with pytest.raises(InputError, match="--out"), other.claim():
            pass
    assert Study.open(tmp_path) == study


@pytest.mark.parametrize("name", ["results.csv", "tests.csv"])
def test_a_folder_of_the_users_own_files_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert CliRunner().invoke(main, ["--quick", "--out", str(tmp_path)]).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_only_a_studys_own_half_written_files_are_cleared(tmp_path):
    with atomic_path(tmp_path / "notes.txt") as leftover:
        leftover.touch()
    leftover.touch()  # as after a kill
    (theirs := tmp_path / ".download.partial").touch()
    with Study(tmp_path, Synthetic(1000).identity).claim():
        assert (leftover.exists(), theirs.exists()) == (False, True)


def test_an_export_overwrites_only_an_earlier_export(undisturbed, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    line = ["--report", "--out", str(undisturbed.out), "--export"]
    assert CliRunner().invoke(main, [*line, str(tmp_path)]).exit_code == 2
    assert (tmp_path / "README.md").read_text() == "mine"
    assert CliRunner().invoke(main, [*line, str(tmp_path / "new")]).exit_code == 0
    assert "![The four hazards" in (tmp_path / "new" / "README.md").read_text()


def test_damaged_and_foreign_results_are_left_out(tmp_path, capsys):
    ours, theirs = (Study(tmp_path / str(n), Synthetic(n).identity) for n in (1000, 2000))
    with ours.claim(), theirs.claim():
        ours.save(RUN, {"status": "ok", "mnll": np.nan})
        theirs.save(RUN, {"status": "ok", "mnll": 5.0})
    shutil.copy(theirs.path(RUN), ours.folder / "runs")
    ours.path(Run(DEFAULT, "hawkes2", 2)).write_text('{"format": 1, "proc')
    assert {run: result["mnll"] for run, result in ours.load().items()} == {RUN: None}
    assert capsys.readouterr().err.count("Leaving out") == 2


def test_a_full_disk_leaves_no_part_of_a_result(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    study = Study(tmp_path, Synthetic(1000).identity)
    with study.claim():
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space"):
            study.save(RUN, {"status": "ok"})
    assert not list((tmp_path / "runs").iterdir())
    result = CliRunner().invoke(main, ["--events", "1000", "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert "No space left on device. Finished runs are safe" in result.stderr
