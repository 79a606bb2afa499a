"""Predictors by name."""

from __future__ import annotations

import json
from typing import Any

from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike
from dgl_slr.methods.baselines.autoencoder import GAE, VGAE
from dgl_slr.methods.baselines.buddy import BUDDY
from dgl_slr.methods.baselines.complex import ComplEx
from dgl_slr.methods.baselines.diffusion import Katz, RootedPageRank, SimRank
from dgl_slr.methods.baselines.ncn import NCN
from dgl_slr.methods.baselines.neighborhood import AdamicAdar, CommonNeighbors, ResourceAllocation
from dgl_slr.methods.baselines.node2vec import Node2Vec
from dgl_slr.methods.baselines.subgraph import LGLP, NRI, SEAL
from dgl_slr.methods.baselines.typed_paths import TypedPaths
from dgl_slr.methods.slr.predictor import SLR
from dgl_slr.methods.slrgnn import SLRGNNPredictor
from dgl_slr.predictors import saving, storage
from dgl_slr.predictors.base import Predictor

_CLASSES: tuple[type[Predictor], ...] = (
    SLR,
    SLRGNNPredictor,
    SEAL,
    LGLP,
    NRI,
    GAE,
    VGAE,
    Node2Vec,
    Katz,
    RootedPageRank,
    SimRank,
    CommonNeighbors,
    AdamicAdar,
    ResourceAllocation,
    NCN,
    BUDDY,
    ComplEx,
    TypedPaths,
)
METHODS = {method.name: method for method in _CLASSES}

# Commands and comparisons set these for all methods at once.
_COMMON_SETTINGS = ("seed", "device", "progress")


def make_predictor(name: str, **settings: Any) -> Predictor:
    """Build a predictor from the name of its method.

    Parameters
    ----------
    name : str
        A key of `predictors.METHODS`, such as "slr", "seal" or "resource-allocation".
    **settings
        Arguments for the method's constructor. `help(predictors.METHODS[name])` describes them.

    Returns
    -------
    Predictor
        Not yet fitted.

    Examples
    --------
    >>> make_predictor("katz", decay=0.5)
    Katz(decay=0.5, seed=0, device='auto', progress=True)
    """
    one_of("method", name, METHODS)
    for setting in settings:
        one_of(f"a setting of {name}", setting, METHODS[name].setting_names())
    return METHODS[name](**settings)


def parse_method(text: str, **common: Any) -> Predictor:
    """Build a predictor from a method's name and any settings after colons.

    Parameters
    ----------
    text : str
        Such as "seal:hops=1:lr=0.01". A value is a number, true, false or none, or else is taken as text.
    **common
        `seed`, `device` and `progress`, which `text` must not set.

    Returns
    -------
    Predictor
        Not yet fitted.

    Examples
    --------
    >>> parse_method("katz:decay=0.5", seed=3)
    Katz(decay=0.5, seed=3, device='auto', progress=True)
    """
    name, *assignments = text.strip().split(":")
    settings = {}
    for assignment in assignments:
        setting, equals_sign, value = assignment.partition("=")
        if not equals_sign or setting in _COMMON_SETTINGS:
            raise InputError(f"{text!r} must be a method and its own settings, such as seal:hops=1")
        settings[setting] = _parse_value(value)
    return make_predictor(name, **settings, **common)


def _parse_value(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return text


def load(
    path: PathLike, *, method: type[Predictor] | None = None, device: str = "auto", progress: bool = True
) -> Predictor:
    """Open a model that `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path
        The model file.
    method : subclass of Predictor, optional
        The class to open it as. A model of your own class needs this, since the file holds no code.
    device : str, default "auto"
        Where the model runs, whatever it was fitted on: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Returns
    -------
    Predictor
        Fitted, with its graph, ids and features.

    Examples
    --------
    >>> make_predictor("resource-allocation").fit([("a", "b"), ("b", "c")]).save("model.slr")
    >>> load("model.slr").predict([("a", "c")])
    array([0.5], dtype=float32)
    """
    file = storage.read_model(path)
    try:
        method = _method_of(file.description, method)
        return saving.open_model(file, method, device=device, progress=progress)
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} cannot be opened: {error}") from error


def _method_of(description: dict[str, Any], given: type[Predictor] | None) -> type[Predictor]:
    """The class that saved a model, or the one that the user gave if it is of the same method."""
    name = description["method"]
    if given is not None:
        if not (isinstance(given, type) and issubclass(given, Predictor)):
            raise InputError(f"method must be a subclass of Predictor, got {given!r}")
        if getattr(given, "name", None) != name:
            raise InputError(f"it holds the method {name}, which {given.__name__} is not")
        return given
    user_class = description.get("class")
    if user_class is not None and (name not in METHODS or saving.user_class_name(METHODS[name]) != user_class):
        raise InputError(
            f"it was saved by the class {user_class}, which is not part of dgl_slr; "
            f"open it in Python with load(path, method={user_class})"
        )
    one_of("method", name, METHODS)
    return METHODS[name]
