"""Predictors by name."""

from __future__ import annotations

import inspect
from typing import Any

from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike
from dgl_slr.predictors import storage
from dgl_slr.predictors.base import Predictor
from dgl_slr.predictors.neighborhood import AdamicAdar, CommonNeighbors, ResourceAllocation
from dgl_slr.predictors.slr import SLR
from dgl_slr.predictors.slrgnn import SLRGNNPredictor

_CLASSES: tuple[type[Predictor], ...] = (SLR, SLRGNNPredictor, CommonNeighbors, AdamicAdar, ResourceAllocation)
METHODS = {method.name: method for method in _CLASSES}


def make_predictor(name: str, **settings: Any) -> Predictor:
    """An unfitted predictor of one of the `METHODS`. `settings` go to its constructor."""
    one_of("method", name, METHODS)
    for setting in settings:
        one_of(f"a setting of {name}", setting, inspect.signature(METHODS[name]).parameters)
    return METHODS[name](**settings)


def load(path: PathLike, *, device: str = "auto", progress: bool = True) -> Predictor:
    """Open a model that `save` wrote, on any device."""
    description, arrays = storage.read_model(path)
    try:
        model = make_predictor(description["method"], device=device, progress=progress, **description["settings"])
        return model._open(description, arrays)
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} cannot be opened: {error}") from error
