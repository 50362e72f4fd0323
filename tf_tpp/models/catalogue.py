"""The models by name: the class that holds each, and the function that fits it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tf_tpp.models.base import Fit, Model
from tf_tpp.models.etas import Etas, fit_etas
from tf_tpp.models.hawkes import Hawkes
from tf_tpp.models.hawkes_fit import fit_hawkes
from tf_tpp.models.hawkes_marked import MarkedExcitation, MarkedHawkes
from tf_tpp.models.multiscale.fit import fit_multiscale
from tf_tpp.models.multiscale.model import Multiscale
from tf_tpp.models.paper import model as paper
from tf_tpp.models.poisson import Poisson, fit_poisson


class Kind(NamedTuple):
    model: type[Model]
    fit: Callable[[Fit], tuple[Model, dict[str, Any]]]  # returns the model, and facts for its summary


def _paper(model: type[paper.PaperModel]) -> Kind:
    return Kind(model, partial(paper.fit_paper_model, model))


MODELS = {
    "multiscale": Kind(Multiscale, fit_multiscale),
    "nn": _paper(paper.Neural),
    "const": _paper(paper.Constant),
    "exp": _paper(paper.Exponential),
    "pc": _paper(paper.PiecewiseConstant),
    "poisson": Kind(Poisson, fit_poisson),
    "hawkes": Kind(Hawkes, fit_hawkes),
    "etas": Kind(Etas, fit_etas),
}


def model_class(name: str, settings: dict[str, Any]) -> type[Model]:
    """The class that takes the stored settings of the model with this name."""
    marked = name == "hawkes" and settings["blocks"][0]["name"] == MarkedExcitation.name
    return MarkedHawkes if marked else MODELS[name].model
