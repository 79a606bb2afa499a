"""The methods of a comparison, given as names or as predictors, each under the label that the tables show."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from dgl_slr._errors import InputError
from dgl_slr.methods.registry import COMMON_SETTINGS, check_constructor, parse_method
from dgl_slr.predictors import Predictor

Method = str | Predictor | type[Predictor]
Methods = Method | Iterable[Method] | Mapping[str, Method]


def models_by_label(methods: Methods, **common: Any) -> dict[str, Predictor]:
    """A new predictor for each method. The user's own objects are only read.

    Parameters
    ----------
    methods : str, Predictor, list or dict
        As in `compare`.
    **common
        Any of `seed`, `device` and `progress`, for all methods.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> list(models_by_label(["seal:hops=1", slr.make_predictor("katz", decay=0.5)]))
    ['seal:hops=1', 'katz:decay=0.5']
    """
    if isinstance(methods, Mapping):
        return {str(label): _new_model(method, common) for label, method in methods.items()}
    if isinstance(methods, str):
        methods = methods.split(",")
    models: dict[str, Predictor] = {}
    for method in methods if isinstance(methods, Iterable) else [methods]:
        model = _new_model(method, common)
        label = method.strip() if isinstance(method, str) else _label_of(model)
        if label in models and not _are_alike(model, models[label]):
            raise InputError(f"two different methods would both be shown as {label!r}; pass a dict of methods by label")
        models[label] = model
    return models


def own_settings(model: Predictor) -> dict[str, Any]:
    """The settings that belong to the method, and not to a run."""
    return {name: value for name, value in model.settings.items() if name not in COMMON_SETTINGS}


def _new_model(method: Method, common: dict[str, Any]) -> Predictor:
    if isinstance(method, str):
        return parse_method(method, **common)
    if isinstance(method, Predictor):
        check_constructor(type(method))
        return type(method)(**method.settings | common)
    if isinstance(method, type) and issubclass(method, Predictor):
        check_constructor(method)
        return method(**common)
    raise InputError(f"a method must be a name or a Predictor, got {method!r}")


def _label_of(model: Predictor) -> str:
    """The method's name and the settings that are not its defaults, as in "katz:decay=0.5".

    A class without a name of its own goes by that of the class, so that it is never taken for its parent.
    """
    method = type(model)
    parameters = inspect.signature(method).parameters
    parts = [vars(method).get("name", method.__name__)]
    for name, value in own_settings(model).items():
        if repr(value) != repr(parameters[name].default):
            parts.append(f"{name}={_short_text(value)}")
    return ":".join(parts)


def _short_text(value: Any) -> str:
    if value is None or isinstance(value, (str, int, float, tuple)):
        return str(value)
    return getattr(value, "__name__", type(value).__name__)


def _are_alike(first: Predictor, second: Predictor) -> bool:
    return type(first) is type(second) and repr(own_settings(first)) == repr(own_settings(second))
