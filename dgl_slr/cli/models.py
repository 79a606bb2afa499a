"""The model that a command works with: saved, or fitted on the spot."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dgl_slr._errors import InputError, counted, positive_number
from dgl_slr.cli import files
from dgl_slr.cli.options import SPELLING_OPTIONS, ModelOptions, Reading, flag, of_graph
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import relation_numbers
from dgl_slr.io.formats import Layout
from dgl_slr.methods import SLR, load
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors import Predictor
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.storage import is_model_file

DEFAULT_METHOD = "slr"


def unfitted(options: ModelOptions) -> Predictor:
    """The predictor that `--method`, `--no-train`, `--seed` and `--device` ask for."""
    method = options.method or DEFAULT_METHOD
    model = parse_method(method, seed=options.seed, device=options.device)
    if options.no_train:
        skip_training({method: model})
    return model


def skip_training(models: dict[str, Predictor]) -> None:
    """Apply `--no-train` to `slr` among these models. The methods that it is compared with are still trained."""
    chosen = {label: model for label, model in models.items() if isinstance(model, SLR)}
    for label, model in (chosen or models).items():
        if not isinstance(model, SLR) or model.steps or model._pretrained_weights() is None:
            raise InputError(f"--no-train is for slr with its pre-trained weights, which {label!r} is not")
        model.steps = 0


def fit(
    model: Predictor, network: Network, table: pd.DataFrame | None, reading: Reading, checkpoint: Path | None = None
) -> None:
    """Fit a model, and tell of the nodes that only the table of features names."""
    model.fit(network, table, names=reading.get("names"), checkpoint=checkpoint)
    num_unlinked = model._require_fitted().whole[1].num_unlinked
    if num_unlinked:
        files.say(f"The features name {counted(num_unlinked, 'node')} without a link, which can be suggested too.")


def load_or_fit(
    name: str,
    reading: Reading,
    options: ModelOptions,
    *,
    graph: str | None = None,
    ids: Sequence[str] = (),
    relation: str | None = None,
) -> tuple[Predictor, dict[str, Any]]:
    """Open a saved model, or fit one on a graph.

    Parameters
    ----------
    name : str
        A model file, a graph file or a data set.
    reading, options, graph
        The command's options.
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
        if options.method or options.no_train:
            option = "--method" if options.method else "--no-train"
            raise InputError(f"{option} is for a graph, but {name} is a fitted model")
        if not graph:
            refuse_graph_options(reading, has_features=bool(options.features), problem=f"{name} is a fitted model")
        model = load(name, device=options.device)
        return model, _against(model, reading, graph=graph, features=options.features)

    model = unfitted(options)
    network = files.read_network(name, reading)
    other_network = files.read_network(graph, reading, like=network) if graph else None
    table = files.read_features(options.features, reading, network)
    if table is not None and model.uses_features:
        ids = [node_id for node_id in ids if node_id not in table.index.astype(str)]
    scored_network = other_network or network
    scored_network.node_numbers([node_id for node_id in ids if not scored_network.has_id(node_id)])
    if relation is not None:
        relation_numbers(network, relation)
    fit(model, network, table, reading)
    if other_network is None or not model.uses_features:
        table = None  # The model holds those of its own graph.
    return model, {"graph": other_network, "features": table}


def refuse_graph_options(reading: Reading, *, has_features: bool, problem: str) -> None:
    """Raise an `InputError` about an option on how to read a graph, in a command that reads none."""
    unused = [option for option in of_graph(reading) if not (has_features and option in SPELLING_OPTIONS)]
    if unused:
        raise InputError(f"{flag(unused[0])} is for a graph, but {problem}")


def _against(model: Predictor, reading: Reading, *, graph: str | None, features: Path | None) -> dict[str, Any]:
    """The arguments `graph` and `features` for a saved model."""
    other_network = files.read_network(graph, reading, like=model.network) if graph else None
    table = files.read_features(features, reading, other_network or model.network)
    if "names" in reading and model._require_fitted().features is None:
        table = None  # It was there for its names.
    return {"graph": other_network, "features": table}


def load_for_pairs(
    path: Path, reading: Reading, *, graph: str | None, features: Path | None, device: str
) -> tuple[Predictor, Network, Data, Layout]:
    """Open a saved model for a file of pairs. It comes with the graph to score on, and the layout of that file."""
    layout = Layout(**{name: value for name, value in reading.items() if name in Layout._fields})
    reading = {name: value for name, value in reading.items() if name in SPELLING_OPTIONS or name not in Layout._fields}
    on_graph = of_graph(reading).keys() - SPELLING_OPTIONS
    if on_graph and not graph:
        raise InputError(f"{flag(min(on_graph))} describes the file given with --graph, but there is none")
    model = load(path, device=device)
    network, data = model._choose(**_against(model, reading, graph=graph, features=features))
    return model, network, data, layout


def asked_relation(as_relation: str | None, reading: Reading, *, is_saved: bool, graph: str | None) -> str | None:
    """The relation of `--as`. Where no graph is read, `--relation` can name no column, and so means the same."""
    if as_relation is None and is_saved and not graph:
        return reading.pop("relation", None)
    return as_relation


def check_base_rate(base_rate: float | None) -> None:
    """Refuse a bad `--base-rate` before any work is done."""
    if base_rate is not None:
        positive_number("--base-rate", base_rate, below=1)


def say_unknown_pairs(num_unknown: int) -> None:
    """Tell the user how many pairs `--keep-unknown` has marked, if any."""
    if num_unknown:
        files.say(f"Left {counted(num_unknown, 'pair')} without a score. The column 'unknown' marks them.")


def say_base_rate(model: Predictor, base_rate: float | None) -> None:
    """Tell the user what the probabilities assume."""
    rate = model.base_rate if base_rate is None else base_rate
    files.say(f"Probabilities take {rate:.3g} of random pairs to be missing links (--base-rate).")
