"""Which devices the workers get, on machines that a mock nvidia-smi describes."""

import subprocess
import sys

import psutil
import pytest

from ablations import devices
from ablations.devices import assign_devices
from ablations.pools import local_pool


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One of six cores, with a GPU in each compute mode given. The trial is a script, unless it is None."""

    def make(*modes, trial="true"):
        (tmp_path / "nvidia-smi").write_text(
            f"#!/bin/bash\nmodes=({' '.join(modes)})\ncase $1 in\n"
            '*=index) printf "%s\\n" "${!modes[@]}";;\n*=compute_mode) echo "${modes[$4]}";;\nesac\n'
        )
        (tmp_path / "nvidia-smi").chmod(0o755)
        if trial:
            monkeypatch.setattr(devices, "TRIAL", ["/bin/sh", "-c", trial])

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 6)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(12), raising=False)
    return make


def test_two_workers_share_each_gpu_and_see_no_other(machine, monkeypatch, tmp_path, capsys):
    machine("Default", "Default")
    assert assign_devices(None) == ["0", "1", "0", "1"]
    assert capsys.readouterr().err == "Using 2 workers on GPU 0, 2 workers on GPU 1.\n"
    with local_pool(assign_devices(2), tmp_path / "log") as pool:
        seen = [pool.submit(subprocess.getoutput, "echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER") for _ in range(2)]
        assert [future.result() for future in seen] == ["0 PCI_BUS_ID", "1 PCI_BUS_ID"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert assign_devices(None) == ["1", "1"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert assign_devices(None) == [""] * 6


@pytest.mark.parametrize(
    ("modes", "workers", "expected"),
    [
        (["Exclusive_Process"], None, "0"),
        (["Exclusive_Process"], 4, "0"),
        (["Exclusive_Process", "Default"], None, "011"),
        (["Exclusive_Process", "Default"], 4, "0111"),
        (["Exclusive_Process", "Default"], 1, "0"),
    ],
)
def test_a_gpu_in_exclusive_mode_gets_one_worker(machine, capsys, modes, workers, expected):
    machine(*modes)
    assert assign_devices(workers) == list(expected)
    assert "1 worker on GPU 0 (its exclusive mode" in capsys.readouterr().err


def test_a_gpu_that_fails_is_left_out_with_its_reason(machine, capsys):
    machine("Default", "Default", trial='[ $CUDA_VISIBLE_DEVICES = 1 ] || { echo "noise\nit is busy" >&2; exit 1; }')
    assert assign_devices(None) == ["1", "1"]
    assert "GPU 0, but TensorFlow cannot use it: it is busy\n" in capsys.readouterr().err


def test_a_gpu_that_hangs_is_left_out(machine, monkeypatch, capsys):
    machine("Default", trial=f"exec {sys.executable} -c 'import time; time.sleep(60)'")
    monkeypatch.setattr(devices, "TRIAL_SECONDS", 0.1)
    assert assign_devices(None) == [""] * 6
    assert "no answer" in capsys.readouterr().err


def test_every_core_works_when_tensorflow_does_not_find_the_listed_gpu(machine, monkeypatch, capsys):
    machine("Default", trial=None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    assert assign_devices(None) == [""] * 6
    said = capsys.readouterr().err
    assert "TensorFlow cannot use it: it finds no GPU" in said
    assert said.endswith("Using 6 workers on the CPU.\n")


def test_without_a_driver_workers_use_cores(machine, tmp_path):
    assert assign_devices(None) == [""] * 6
    machine()
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA-SMI has failed: no GPU driver'; exit 9")
    assert assign_devices(3) == [""] * 3
