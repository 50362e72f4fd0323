"""A user's Keras layer, kept as its class and settings, so that each fit makes its own and a file can name it."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from tf_tpp.errors import InputError

# The parts of Keras that a layer's settings may name without the caller's leave: they are only numbers.
PLAIN_MODULES = {
    "keras.initializers": keras.initializers.Initializer,
    "keras.regularizers": keras.regularizers.Regularizer,
    "keras.constraints": keras.constraints.Constraint,
    "keras": keras.DTypePolicy,
    "keras.layers": keras.layers.InputLayer,
}
PLAIN_DATA = ("__tuple__", "__numpy__", "__keras_tensor__")


@contextmanager
def _in_float32() -> Iterator[None]:
    """Layers made inside are float32, like the models that hold them. The host's defaults return afterwards."""
    floatx, policy = keras.config.floatx(), keras.config.dtype_policy()
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")
    try:
        yield
    finally:
        keras.config.set_floatx(floatx)
        keras.config.set_dtype_policy(policy)


@dataclass(frozen=True, eq=False)
class OwnLayer:
    """`spec` is Keras's description of the layer, and `classes` are those that it may name."""

    spec: dict[str, Any]
    classes: tuple[type, ...]

    @classmethod
    def of(cls, layer: Any) -> Any:
        """Anything but a layer is returned as it is."""
        if isinstance(layer, type) and issubclass(layer, keras.layers.Layer):
            raise InputError(f"Give a layer, not its class: {layer.__name__}(...).")
        if not isinstance(layer, keras.layers.Layer):
            return layer
        try:
            own = cls(keras.saving.serialize_keras_object(layer), tuple(map(type, _with_inner(layer))))
            own.fresh()
        except Exception as error:  # the user's code may raise anything
            raise InputError(
                f"{type(layer).__name__} cannot be made again from its settings, as each fit must do. "
                f"Define get_config() to return the arguments of its __init__. Keras says: {error}"
            ) from error
        return own

    def fresh(self) -> keras.layers.Layer:
        """A new float32 layer with these settings, not yet built."""
        spec, known = copy.deepcopy(self.spec), {kind.__name__: kind for kind in self.classes}
        for named in _named(spec):
            config: Any = named.get("config")
            if named["class_name"] == "Sequential":  # it is built by its first call, which an input layer would forbid
                config["layers"] = [own for own in config["layers"] if own["class_name"] != "InputLayer"]
                config.pop("build_input_shape", None)
            if isinstance(config, dict) and "dtype" in config and named["class_name"] not in PLAIN_DATA:
                config["dtype"] = "float32"
            if named["class_name"] in known:
                named.update(module=None, registered_name=named["class_name"])
                named.pop("compile_config", None)
        with _in_float32(), keras.saving.custom_object_scope(known):
            return keras.saving.deserialize_keras_object(spec | {"build_config": None}, safe_mode=True)

    def stored(self) -> dict[str, Any]:
        """The spec, if loading could take it."""
        if any(named["class_name"] in ("function", "__lambda__") for named in _named(self.spec)):
            raise InputError(
                f"The settings of {self.spec['class_name']} hold a function, and a model file holds no code. "
                "Call the function inside a layer of your own, or use pickle."
            )
        return json.loads(json.dumps(self.spec))

    @classmethod
    def from_stored(cls, spec: dict[str, Any], classes: Sequence[type]) -> OwnLayer:
        """Refuses a spec that names anything but the `classes` and plain parts of Keras."""
        passed = {kind.__name__ for kind in classes}
        needed = dict.fromkeys([spec["class_name"], *(n["class_name"] for n in _named(spec) if not _is_plain(n))])
        if not needed.keys() <= passed:
            raise InputError(
                "This model has layers of its owner's, and no code that a file names is run. If you trust them, pass "
                f"their classes in Python: tf_tpp.load(path, layers=[{', '.join(ascii(n)[1:-1] for n in needed)}])."
            )
        return cls(spec, tuple(classes))


def layer_classes(layers: Any) -> list[type]:
    classes = list(layers) if isinstance(layers, list | tuple | set) else [layers]
    if wrong := [kind for kind in classes if not isinstance(kind, type)]:
        raise InputError(f"layers= takes a list of classes, such as [MyEncoder]; not a {type(wrong[0]).__name__}.")
    return classes


def tried(layer: keras.layers.Layer, given: str, *inputs: tf.Tensor) -> tf.Tensor:
    """The layer's output. This first call also builds it."""
    try:
        with _in_float32(), tf.GradientTape() as tape:
            output = layer(*inputs)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"{type(layer).__name__} must take {given}, but fails on them: {error}") from error
    if not tf.is_tensor(output):
        raise InputError(f"{type(layer).__name__} must return one tensor, not a {type(output).__name__}.")
    weights = layer.trainable_weights
    if idle := [w.path for w, slope in zip(weights, tape.gradient(output, weights), strict=True) if slope is None]:
        raise InputError(f"The weights {', '.join(idle)} do not bear on the output. Use them, or set trainable=False.")
    return output


def _with_inner(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    return [layer, *(inner for own in getattr(layer, "layers", ()) for inner in _with_inner(own))]


def _named(spec: Any) -> Iterator[dict[str, Any]]:
    """Every part of a spec that names a class or a function."""
    if isinstance(spec, dict) and "class_name" in spec:
        yield spec
    for part in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list | tuple) else ():
        yield from _named(part)


def _is_plain(named: dict[str, Any]) -> bool:
    name, module = named["class_name"], named.get("module")
    if name in PLAIN_DATA or module not in PLAIN_MODULES or named.get("registered_name") not in (None, name):
        return name in PLAIN_DATA
    kind = getattr(keras if module == "keras" else getattr(keras, module.removeprefix("keras.")), name, None)
    return isinstance(kind, type) and issubclass(kind, PLAIN_MODULES[module])
