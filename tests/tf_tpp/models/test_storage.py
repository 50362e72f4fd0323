import json
import subprocess
import sys
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import tf_tpp
from tests.tf_tpp.models.stored_cases import STORED, answers, events_for
from tf_tpp import InputError, PointProcess
from tf_tpp.models import storage


def test_a_saved_model_gives_the_same_numbers(any_model, marked_events, tmp_path):
    any_model.save(tmp_path / "model.keras")
    loaded = tf_tpp.load(tmp_path / "model.keras")
    assert loaded.score(marked_events).total == any_model.score(marked_events).total
    assert loaded.summary() == any_model.summary()
    assert loaded.fitted_share(marked_events) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["model.keras"]


def test_a_fresh_process_loads_it_and_so_does_keras_in_safe_mode(office_model, office_events, tmp_path):
    path = tmp_path / "model.keras"
    office_model.save(path)
    dates = office_events.from_time(office_events.times[:50]).astype(str).tolist()
    code = f"import tf_tpp; print(tf_tpp.load({str(path)!r}).score({dates}).nll)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert float(printed) == office_model.score(dates).nll
    weights = keras.saving.load_model(path, safe_mode=True).get_weights()
    for loaded, own in zip(weights, office_model._distribution.model.get_weights(), strict=True):
        np.testing.assert_array_equal(loaded, own)


def test_it_remembers_how_the_file_was_read(tmp_path):
    (tmp_path / "events.csv").write_text("at,kind,size\n1,a,3\n2.5,b,1\n4,a,5\n7,b,4\n")
    events = tf_tpp.read_events(tmp_path / "events.csv", time="at", mark="kind", where="size>2")
    PointProcess("poisson").fit(events).save(tmp_path / "model.keras")
    again = tf_tpp.read_events(tmp_path / "events.csv", **tf_tpp.load(tmp_path / "model.keras").reading)
    assert (again.recorded.tolist(), again.mark_names) == ([1, 4, 7], ("a", "b"))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.keras")), ids=lambda path: path.stem)
def test_stored_files_still_give_their_numbers_and_again_once_saved_anew(path, tmp_path):
    _, version, name = path.stem.split("_", 2)
    model, expected = tf_tpp.load(path), json.loads((STORED / f"format_{version}.json").read_text())[name]
    for stretch, found in answers(model, name).items():
        for what, values in found.items():
            np.testing.assert_allclose(values, expected[stretch][what], rtol=5e-4, err_msg=f"{what} at {stretch}")
    model.save(tmp_path / "again.keras")
    assert tf_tpp.load(tmp_path / "again.keras").score(events_for(name)).nll == model.score(events_for(name)).nll


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        config = json.loads(old.read("config.json"))
        change(config)
        for name in old.namelist():
            new.writestr(name, json.dumps(config) if name == "config.json" else old.read(name))
    return target


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = rewritten(STORED / "format_1_poisson.keras", tmp_path / "m.keras", lambda c: c["config"].update(format=99))
    with pytest.raises(InputError, match=r"newer tf-tpp.*Upgrade"):
        tf_tpp.load(path)


def test_a_foreign_model_is_refused_without_being_built(tmp_path, monkeypatch):
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save(tmp_path / "m.keras")
    monkeypatch.setattr(keras.Sequential, "from_config", lambda *_, **__: pytest.fail("built"))
    with pytest.raises(InputError, match="not one of tf-tpp's"):
        tf_tpp.load(tmp_path / "m.keras")


@pytest.mark.parametrize("key", ["settings", "vocabulary", "model"])
def test_a_record_with_a_part_missing_is_damaged(key, tmp_path):
    def drop(config):
        record = json.loads(config["config"]["record"])
        config["config"]["record"] = json.dumps({name: part for name, part in record.items() if name != key})

    with pytest.raises(InputError, match="damaged"):
        tf_tpp.load(rewritten(STORED / "format_1_hawkes.keras", tmp_path / "m.keras", drop))


def test_damaged_and_missing_files_get_one_message(tmp_path):
    whole, path = (STORED / "format_1_multiscale.keras").read_bytes(), tmp_path / "m.keras"
    with pytest.raises(InputError, match="no model file"):
        tf_tpp.load(path)
    middle = len(whole) * 3 // 4
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for content in (b"", b"time\n1\n2\n", whole[:middle], flipped):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"m\.keras is damaged"):
            tf_tpp.load(path)


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "m.keras"
    PointProcess.poisson(2).save(path)

    def fail(self, target):
        Path(target).write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage.ModelFile, "save", fail)
    with pytest.raises(InputError, match="No space left"):
        PointProcess.poisson(3).save(path)
    assert tf_tpp.load(path).summary()["parameters"] == {"rate": 2}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "words"), [("m.h5", r"\.keras"), ("absent/m.keras", "cannot be written")])
def test_an_unusable_target_is_refused(name, words, tmp_path):
    with pytest.raises(InputError, match=words):
        PointProcess.poisson(1).save(tmp_path / name)
