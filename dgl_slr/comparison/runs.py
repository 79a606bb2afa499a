"""`compare`: from methods, graphs and seeds to a list of runs, and from those to a table."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import scipy.sparse as sp
import torch

from dgl_slr import datasets
from dgl_slr._device import choose_device
from dgl_slr._errors import InputError, notice, positive_number, whole_number
from dgl_slr._files import PathLike, short_names
from dgl_slr.comparison import provenance
from dgl_slr.comparison.columns import COLUMNS, KEY_COLUMNS
from dgl_slr.comparison.features import training_features
from dgl_slr.comparison.measure import Job
from dgl_slr.comparison.resume import ResultsFile, Row
from dgl_slr.comparison.supervisor import Limits, run_all
from dgl_slr.evaluation.splits import Holdout, Split, split_links
from dgl_slr.graph.memory import free_bytes
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.io.convert import as_network
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors import Predictor
from dgl_slr.predictors.inputs import fitted_features

# These belong to a run, not to its method.
_RUN_SETTINGS = ("seed", "device", "progress")


def compare(
    methods: str | Iterable[str],
    graphs: Any,
    *,
    seeds: int | Iterable[int] = 3,
    features: Any = None,
    test: float = 0.2,
    negatives: str = "uniform",
    pairs: int = 100_000,
    curve: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    time_limit: float = 3600,
    memory_limit: float | None = None,
    jobs: int = 1,
    output: PathLike | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Fit and test every method on the same splits, and measure accuracy, time and memory.

    A run is one method on one graph with one seed. Each run has a process of its own.

    Parameters
    ----------
    methods : list of str, or str
        Names of methods, each with any settings after colons, such as `"slrgnn:scoring=joint"`. In a single
        string, commas separate the methods.
    graphs : graph, list or dict
        A graph in any form, or a data set's name. For several graphs, a list of names, paths or `Network`s, or a
        dict of graphs by name.
    seeds : int or list of int, default 3
        Each seed gives one split, and seeds the methods on it. A number n stands for the seeds 0 to n - 1.
    features : array [nodes, d], DataFrame or path, optional
        Node features as in `fit`, for a single graph. Methods that have no use for them go without.
    test : float, default 0.2
        The share of the links to hide: the latest, if the graph has times. Each method takes its validation links
        from the rest.
    negatives : {"uniform", "near", "hard"}, default "uniform"
        Which non-links the hidden links are ranked against, as in `split_links`.
    pairs : int, default 100_000
        How many random pairs inference is timed on. 0 skips the timing.
    curve : bool, default False
        Also time batches of 1 to a million pairs, for `plot.time_against_pairs`.
    device : str, default "cpu"
        Where the neural methods train and score, such as "cuda".
    threads : int, optional
        The threads of each run. By default the jobs share torch's number of threads.
    time_limit : float, default 3600
        A run is stopped after this many seconds, and its `status` says so.
    memory_limit : float, optional
        A run is stopped when it holds more than this many GB. By default the jobs share the free memory.
    jobs : int, default 1
        How many runs go on at a time. With more than one, they disturb each other's times.
    output : path, optional
        A CSV file that is written after every run. Runs that it already holds are not repeated.
    progress : bool, default True
        Show a progress bar.

    Returns
    -------
    DataFrame
        A row for each run, with its `status`, its metrics from 0 to 1, its costs, and what is needed to repeat it.
        Hits@K is NaN where there are fewer than K non-links. `summarize` averages the rows over the seeds.
        In a graph with relations, Hits@K and MRR are filtered, and `by_relation` holds the table of
        `evaluation.evaluate_relations` as JSON.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> graphs = {"families": nx.florentine_families_graph()}
    >>> runs = slr.compare(["adamic-adar", "katz"], graphs, seeds=1, pairs=0)
    >>> runs[["graph", "method", "seed", "status"]]
          graph       method  seed status
    0  families  adamic-adar     0     ok
    1  families         katz     0     ok
    """
    # Everything is checked before the first run starts.
    models = _models_by_label(methods)
    torch_device = choose_device(device)
    jobs = whole_number("jobs", jobs)
    seeds = _seed_list(seeds)
    threads = _threads_per_run(threads, jobs)
    pairs = whole_number("pairs", pairs, minimum=0)
    limits = _limits(time_limit, memory_limit, jobs)
    results = ResultsFile(output, key_columns=KEY_COLUMNS, columns=COLUMNS, text_columns=["status", "curve"])
    positive_number("test", test, below=1)
    networks = _networks_by_name(graphs)
    if not (models and networks and seeds):
        raise InputError("there is nothing to compare: give at least one method, one graph and one seed")
    if features is not None and len(networks) > 1:
        raise InputError(f"features belong to one graph, but {len(networks)} were given")
    if features is not None and not any(model.uses_features for model in models.values()):
        notice("Node features were not used: none of the methods has a use for them.")

    conditions = {
        "pairs": pairs,
        "device": str(torch_device),
        "threads": threads,
        "versions": provenance.versions(),
        "hardware": provenance.hardware(torch_device),
    }
    runs: list[Row] = []  # What the table says about each run.
    planned_jobs: list[Job] = []  # What each run's process is given.
    for graph_name, network in networks.items():
        # Without the user's ids, the splits name each node by its number in `network`.
        numbered = Network(network.links, relations=network.relations)
        splits = [split_links(numbered, val=0, test=test, seed=seed, negatives=negatives) for seed in seeds]
        feature_matrix = _feature_matrix(features, network, splits[0])  # Every seed trains on the same nodes.
        for seed, split in zip(seeds, map(_renumbered, splits), strict=True):
            about_split = {
                "graph": graph_name,
                "nodes": network.num_nodes,
                "links": network.num_links,
                "seed": int(seed),
                "split": provenance.split_hash(split, feature_matrix),
            }
            for label, model in models.items():
                settings = {name: value for name, value in model.settings.items() if name not in _RUN_SETTINGS}
                runs.append(conditions | about_split | {"method": label, "settings": json.dumps(settings)})
                job = Job(
                    method=model.name,
                    settings=settings | {"seed": seed, "device": str(torch_device)},
                    split=split,
                    features=feature_matrix,
                    threads=threads,
                    num_pairs=pairs,
                    with_curve=curve,
                )
                planned_jobs.append(job)

    def execute(positions: list[int]) -> Iterator[tuple[int, list[Row]]]:
        chosen_jobs = [planned_jobs[position] for position in positions]
        for index, figures in run_all(chosen_jobs, limits):
            yield positions[index], [figures]

    def is_final(row: Row) -> bool:
        return _is_final(row, limits, needs_curve=curve and pairs > 0)

    return results.complete(runs, execute, is_final=is_final, progress=progress)


def _models_by_label(methods: str | Iterable[str]) -> dict[str, Predictor]:
    labels = methods.split(",") if isinstance(methods, str) else methods
    return {label.strip(): parse_method(label.strip()) for label in labels}


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    if isinstance(seeds, Iterable):
        return list(dict.fromkeys(seeds))  # Each seed once, in the order given.
    return list(range(whole_number("seeds", seeds)))


def _threads_per_run(threads: int | None, jobs: int) -> int:
    if threads is None:
        return max(torch.get_num_threads() // jobs, 1)
    return whole_number("threads", threads)


def _limits(time_limit: float, memory_limit: float | None, jobs: int) -> Limits:
    if memory_limit is None:
        gigabytes = round(free_bytes() / jobs / 2**30, 1)
    else:
        gigabytes = positive_number("memory_limit", memory_limit)
    return Limits(seconds=positive_number("time_limit", time_limit), gigabytes=gigabytes, processes=jobs)


def _is_name_or_path(graph: Any) -> bool:
    return isinstance(graph, (str, os.PathLike))


def _networks_by_name(graphs: Any) -> dict[str, Network]:
    if not isinstance(graphs, Mapping):
        graphs = _with_names(graphs)
    networks = {}
    for name, graph in graphs.items():
        networks[str(name)] = datasets.find(graph) if _is_name_or_path(graph) else as_network(graph)
    return networks


def _with_names(graphs: Any) -> dict[str, Any]:
    """One graph or a list of graphs, by the names of their files or else as "graph 1", "graph 2" and so on."""
    # A list of anything else, such as pairs, is a single graph.
    is_list_of_graphs = isinstance(graphs, (list, tuple)) and all(
        _is_name_or_path(graph) or isinstance(graph, Network) for graph in graphs
    )
    if not is_list_of_graphs:
        graphs = [graphs]
    names = [str(graph) if _is_name_or_path(graph) else f"graph {number}" for number, graph in enumerate(graphs, 1)]
    return dict(zip(short_names(names), graphs, strict=True))


def _feature_matrix(features: Any, network: Network, split: Split) -> sp.csr_array | None:
    """A row for each training node of a split whose ids are node numbers of `network`."""
    if features is None:
        return None
    train = network.with_links(split.train.links, network.labels[split.train.labels])
    matrix, _ = fitted_features(training_features(features, network, train), train)
    return matrix


def _renumbered(split: Split) -> Split:
    """The same split with the ids 0 to n - 1, which a run relies on. A split by time can leave gaps in them."""
    train = Network(split.train.links, relations=split.train.relations)

    def in_node_numbers(holdout: Holdout) -> Holdout:
        pos, neg = (train.pair_labels(link_numbers(split.train, pairs)) for pairs in (holdout.pos, holdout.neg))
        return Holdout(pos, neg, holdout.per_link)

    return Split(train, val=in_node_numbers(split.val), test=in_node_numbers(split.test))


def _is_final(row: Row, limits: Limits, needs_curve: bool) -> bool:
    """Whether a saved run can stand. One that failed is tried again, and so is one whose limit has been raised."""
    if row["status"] == "ok":
        has_curve = isinstance(row.get("curve"), str)
        return has_curve or not needs_curve
    return limits.would_stop_again(row["status"])
