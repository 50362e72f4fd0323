"""The model file: a Keras archive whose configuration is one versioned JSON record of plain data."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.files import atomic_path
from tf_tpp.models.base import Model, Plain
from tf_tpp.models.catalogue import model_class
from tf_tpp.models.migration import migrate
from tf_tpp.models.own_layer import OwnLayer

FORMAT = 2
MAX_BYTES = 2**28  # unpacked; several times the largest model


@keras.saving.register_keras_serializable(package="tf_tpp")
class ModelFile(keras.Model):
    """What Keras saves: the model that `record["model"]` and `record["settings"]` describe, with its weights."""

    def __init__(self, record: dict[str, Any], process: Model) -> None:
        super().__init__(name="tf_tpp")
        self.record = Plain(record)
        self.process = process
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {"format": FORMAT, "record": json.dumps(self.record.data, default=OwnLayer.stored)}

    @classmethod
    def from_config(cls, config: dict[str, Any], layers: Sequence[type] = ()) -> ModelFile:
        record = migrate(json.loads(config["record"]), config["format"])
        for part in (record["options"], record["settings"]):
            own = (name for name in ("encoder", "hazard") if isinstance(part.get(name), dict))
            part.update({name: OwnLayer.from_stored(part[name], layers) for name in own})
        return cls(record, model_class(record["model"], record["settings"])(**record["settings"]))


def taken_apart(model: Model) -> tuple[type[Model], dict[str, Any], list[np.ndarray]]:
    return type(model), model.settings.data, model.get_weights()


def put_together(kind: type[Model], settings: dict[str, Any], weights: list[np.ndarray]) -> Model:
    model = kind(**settings)
    model.set_weights(weights)
    return model


def write(path: Path, record: dict[str, Any], model: Model) -> None:
    if path.suffix != ".keras":
        raise InputError(f"A model file's name must end in .keras, which {path.name!r} does not.")
    try:
        with atomic_path(path) as temporary:
            ModelFile(record | {"settings": model.settings.data}, model).save(temporary)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def read(path: Path, layers: Sequence[type] = ()) -> tuple[dict[str, Any], Model]:
    """Only the record and the weights are read: a class that the file names is sought among the `layers` alone."""
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Make one with `tf-tpp fit`.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES or archive.testzip():
                raise zipfile.BadZipFile("too large, or a checksum fails")
            saved = json.loads(archive.read("config.json"))
        if saved["registered_name"] != keras.saving.get_registered_name(ModelFile):
            raise InputError(f"{path} is a Keras model, but not one of tf-tpp's. Make one with `tf-tpp fit`.")
        if saved["config"]["format"] > FORMAT:
            raise InputError(
                f"{path} was written by a newer tf-tpp, in format {saved['config']['format']}; "
                f"this one reads formats up to {FORMAT}. Upgrade tf-tpp."
            )
        file = ModelFile.from_config(saved["config"], layers)
        file.load_weights(path)
    except InputError:
        raise
    except Exception as error:  # a damaged archive can fail in zipfile, json, h5py or Keras, each in its own way
        raise damaged(path) from error
    return file.record.data, file.process


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a tf-tpp model file (whose name ends in .keras). "
        "Copy it again, or make a new one with `tf-tpp fit`."
    )
