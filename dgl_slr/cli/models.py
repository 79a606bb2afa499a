"""The model that a command works with: saved, or fitted on the spot."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dgl_slr._errors import InputError, positive_number
from dgl_slr.cli import files
from dgl_slr.cli.options import SPELLING_OPTIONS, Reading
from dgl_slr.graph.triple_ids import relation_numbers
from dgl_slr.io.formats import Layout
from dgl_slr.methods import SLR, load
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors import Predictor
from dgl_slr.predictors.graph_choice import read_like
from dgl_slr.predictors.storage import is_model_file

DEFAULT_METHOD = "slr"


def unfitted(method: str | None, *, no_train: bool, seed: int, device: str) -> Predictor:
    """The predictor that `--method`, `--no-train`, `--seed` and `--device` ask for."""
    model = parse_method(method or DEFAULT_METHOD, seed=seed, device=device)
    if no_train:
        skip_training({method or DEFAULT_METHOD: model})
    return model


def skip_training(models: dict[str, Predictor]) -> None:
    """Apply `--no-train` to `slr` among these models. The methods that it is compared with are still trained."""
    chosen = {label: model for label, model in models.items() if isinstance(model, SLR)}
    for label, model in (chosen or models).items():
        if not isinstance(model, SLR) or model.steps or model._pretrained_weights() is None:
            raise InputError(f"--no-train is for slr with its pre-trained weights, which {label!r} is not")
        model.steps = 0


def load_or_fit(
    name: str,
    reading: Reading,
    *,
    features: Path | None,
    method: str | None,
    no_train: bool,
    seed: int,
    device: str,
    graph: str | None = None,
    ids: Sequence[str] = (),
    relation: str | None = None,
) -> tuple[Predictor, dict[str, Any]]:
    """Open a saved model, or fit one on a graph.

    Parameters
    ----------
    name : str
        A model file, a graph file or a data set.
    reading, features, method, no_train, seed, device, graph
        The command's options of these names.
    ids : sequence of str
        Nodes that the command will ask about. An unknown one is refused before the fit, not after it.
    relation : str, optional
        The relation that it will ask about, which is checked as early.

    Returns
    -------
    model : Predictor
    against : dict
        The arguments `graph` and `features` to pass whenever the model scores.
    """
    if is_model_file(name):
        if method or no_train:
            option = "--method" if method else "--no-train"
            raise InputError(f"{option} is for a graph, but {name} is a fitted model")
        unused = [option for option in reading if not (features and option in SPELLING_OPTIONS)]
        if unused and not graph:
            raise InputError(f"--{unused[0]} is for a graph, but {name} is a fitted model")
        model = load(name, device=device)
        other_network = files.read_network(graph, reading, like=model.network) if graph else None
        feature_table = files.read_features(features, reading, other_network or model.network)
        return model, {"graph": other_network, "features": feature_table}

    model = unfitted(method, no_train=no_train, seed=seed, device=device)
    network = files.read_network(name, reading)
    other_network = files.read_network(graph, reading, like=network) if graph else None
    scored_network = other_network or network
    # An id that the first side lacks is looked for on the second.
    scored_network.node_numbers(ids, side=scored_network.find_nodes(ids) < 0)
    if relation is not None:
        relation_numbers(network, relation)
    feature_table = files.read_features(features, reading, network)
    model.fit(network, feature_table)
    if other_network is None or not model.uses_features:
        feature_table = None  # The model holds those of its own graph.
    return model, {"graph": other_network, "features": feature_table}


def load_for_pairs(
    path: Path, reading: Reading, *, graph: str | None, features: Path | None, device: str
) -> tuple[Predictor, dict[str, Any], Layout]:
    """Like `load_or_fit` for a saved model and a file of pairs. It also gives the layout of that file."""
    layout = Layout(**{name: value for name, value in reading.items() if name in Layout._fields})
    spelling = {name: value for name, value in reading.items() if name in SPELLING_OPTIONS}
    of_graph = {name: value for name, value in reading.items() if name not in (*Layout._fields, *spelling)}
    if of_graph and not graph:
        raise InputError(f"--{min(of_graph)} describes the file given with --graph, but there is none")

    model = load(path, device=device)
    other_network = files.read_network(graph, of_graph | spelling, like=model.network) if graph else None
    if other_network is not None:
        other_network = read_like(other_network, model.network)  # The pairs may name a relation that it lacks.
    feature_table = files.read_features(features, reading, other_network or model.network)
    return model, {"graph": other_network, "features": feature_table}, layout


def asked_relation(as_relation: str | None, reading: Reading, *, is_saved: bool, graph: str | None) -> str | None:
    """The relation of `--as`. Where no graph is read, `--relation` can name no column, and so means the same."""
    if as_relation is None and is_saved and not graph:
        return reading.pop("relation", None)
    return as_relation


def check_base_rate(base_rate: float | None) -> None:
    """Refuse a bad `--base-rate` before any work is done."""
    if base_rate is not None:
        positive_number("--base-rate", base_rate, below=1)


def say_base_rate(model: Predictor, base_rate: float | None) -> None:
    """Tell the user what the probabilities assume."""
    rate = model.base_rate if base_rate is None else base_rate
    files.say(f"Probabilities take {rate:.3g} of random pairs to be missing links (--base-rate).")
