"""Predictors by name: those of this package, those that a program registers, and those of installed packages."""

from __future__ import annotations

import inspect
import json
import re
from functools import cache
from importlib import metadata
from typing import Any, TypeVar

from dgl_slr._errors import InputError, notice, one_of
from dgl_slr._files import PathLike
from dgl_slr.methods.baselines.activity import Popularity, RecentActivity
from dgl_slr.methods.baselines.autoencoder import GAE, VGAE
from dgl_slr.methods.baselines.buddy import BUDDY
from dgl_slr.methods.baselines.complex import ComplEx
from dgl_slr.methods.baselines.diffusion import Katz, RootedPageRank, SimRank
from dgl_slr.methods.baselines.ease import EASE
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
    Popularity,
    RecentActivity,
    EASE,
)
METHODS = {method.name: method for method in _CLASSES}

# Commands and comparisons set these for all methods at once.
COMMON_SETTINGS = ("seed", "device", "progress")

_ENTRY_POINT_GROUP = "dgl_slr.methods"
_VALID_NAME = re.compile(r"\w[\w.+-]*")  # Commas and colons separate methods and their settings.

Method = TypeVar("Method", bound=type[Predictor])


def register(method: Method) -> Method:
    """Make a method of your own known by its `name` to `make_predictor`, `compare` and `load`.

    It lasts until the program ends. For the command, a package lists the class as an entry point of the group
    "dgl_slr.methods". A class takes the place of an earlier one of the same name, so a notebook's cell can run again.

    Parameters
    ----------
    method : subclass of Predictor
        It needs a `name` that none of this package's methods has, and a constructor that takes `seed`, `device` and
        `progress`.

    Returns
    -------
    subclass of Predictor
        The same class, so that `register` can be a decorator.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> @register
    ... class DegreeSum(slr.Predictor):
    ...     name = "degree-sum"
    ...
    ...     def _fit(self, data, val):
    ...         pass
    ...
    ...     def _scorer(self, data):
    ...         return lambda pairs: data.links.degree[pairs].sum(axis=1)
    >>> slr.make_predictor("degree-sum").fit([("a", "b"), ("b", "c")]).save("model.slr")
    >>> slr.load("model.slr").predict([("a", "c")])
    array([2.], dtype=float32)
    >>> del slr.predictors.METHODS["degree-sum"]  # This takes it out again.
    """
    if not (isinstance(method, type) and issubclass(method, Predictor)):
        raise InputError(f"register takes a subclass of Predictor, got {method!r}")
    check_constructor(method)
    name = getattr(method, "name", None)
    if not isinstance(name, str) or not _VALID_NAME.fullmatch(name) or name == "all":
        raise InputError(f'{method.__name__} needs a name of letters, digits and hyphens, as in name = "my-method"')
    earlier = METHODS.get(name, method)
    if earlier is not method and earlier in _CLASSES:
        raise InputError(f"{name!r} is a method of dgl_slr; give {method.__name__} a name of its own")
    if earlier.__name__ != method.__name__:
        notice(f"The method {name!r} is now {method.__name__}, and no longer {earlier.__name__}.")
    METHODS[name] = method
    return method


def check_constructor(method: type[Predictor]) -> None:
    """Refuse a user's class that cannot be built again from its settings, as `load` and `compare` must do."""
    if inspect.isabstract(method):
        raise InputError(f"{method.__name__} must write {' and '.join(sorted(method.__abstractmethods__))}")
    parameters = inspect.signature(method).parameters
    has_only_keywords = all(
        item.kind in (item.KEYWORD_ONLY, item.POSITIONAL_OR_KEYWORD) for item in parameters.values()
    )
    if not has_only_keywords or not set(COMMON_SETTINGS) <= set(parameters):
        raise InputError(
            f"the constructor of {method.__name__} must name each of its settings, and among them seed, device and "
            "progress, which it passes to super().__init__"
        )


def method_names() -> list[str]:
    """The names of all methods, with those of installed packages."""
    _register_installed()
    return list(METHODS)


@cache
def _register_installed() -> None:
    """Register every installed entry point, once. A name that was asked for never chooses what is imported."""
    for entry_point in metadata.entry_points(group=_ENTRY_POINT_GROUP):
        try:
            method = entry_point.load()
            name = getattr(method, "name", None)
            is_registered_by_program = name in METHODS and METHODS[name] not in _CLASSES
            if not is_registered_by_program:
                register(method)
        except Exception as error:  # One broken package must not take the other methods with it.
            notice(f"The installed method {entry_point.value} was left out: {type(error).__name__}: {error}")


def _find(name: str) -> type[Predictor]:
    # Installed packages may be slow to import, so they are left alone while the known methods will do.
    if not isinstance(name, str) or name not in METHODS:
        one_of("method", name, method_names())
    return METHODS[name]


def make_predictor(name: str, **settings: Any) -> Predictor:
    """Build a predictor from the name of its method.

    Parameters
    ----------
    name : str
        A key of `predictors.METHODS`, such as "slr", "seal" or "resource-allocation". `register` adds your own.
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
    method = _find(name)
    for setting in settings:
        one_of(f"a setting of {name}", setting, method.setting_names())
    return method(**settings)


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
        if not equals_sign or setting in COMMON_SETTINGS:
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
        The class to open it as. The file holds no code, and nothing is imported by a name in it. So a model of your
        own class needs this, unless the class is registered.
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
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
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
    if user_class is None:
        return _find(name)
    is_known = name in METHODS or name in method_names()
    if not is_known or saving.user_class_name(METHODS[name]) != user_class:
        raise InputError(
            f"it was saved by the class {user_class}, which is neither part of dgl_slr nor registered; install its "
            f"package, or in Python call register({user_class}) first or load(path, method={user_class})"
        )
    return METHODS[name]
