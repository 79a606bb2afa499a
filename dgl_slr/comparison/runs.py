"""`compare`: from methods, graphs and seeds to a list of runs, and from those to a table."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import torch

from dgl_slr._device import choose_device
from dgl_slr._errors import InputError, notice, positive_number, whole_number
from dgl_slr._files import PathLike
from dgl_slr.comparison import provenance
from dgl_slr.comparison.columns import COLUMNS, KEY_COLUMNS
from dgl_slr.comparison.graphs import graphs_by_name, numbered_splits
from dgl_slr.comparison.measure import Job, pickled
from dgl_slr.comparison.methods import Methods, models_by_label, own_settings
from dgl_slr.comparison.resume import ResultsFile, Row
from dgl_slr.comparison.supervisor import Limits, run_all
from dgl_slr.evaluation.splits import Split
from dgl_slr.graph.memory import free_bytes
from dgl_slr.graph.network import Network

_DEFAULT_SPLITTING = {"test": 0.2, "negatives": "uniform", "per_node": False}


def compare(
    methods: Methods,
    graphs: Any,
    *,
    seeds: int | Iterable[int] = 3,
    features: Any = None,
    test: float = 0.2,
    negatives: str = "uniform",
    per_node: bool = False,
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
    methods : str, Predictor, list or dict
        Names of methods, each with any settings after colons, such as `"slrgnn:scoring=joint"`. In a single
        string, commas separate the methods. A predictor, which may be of your own class, stands for its class and its
        settings: each run fits a new one. The keys of a dict label the methods.
    graphs : graph, Split, list or dict
        A graph in any form, a data set's name, or a split from `as_split` or `split_links`. For several, a list of
        names, paths, networks or splits, or a dict of them by name.
    seeds : int or list of int, default 3
        Each seed gives one split of a graph, and seeds the methods on it. A number n stands for the seeds 0 to n - 1.
        A split of your own stays as it is, and the methods get its validation links.
    features : array [nodes, d], DataFrame or path, optional
        Node features as in `fit`, for a single graph. Methods that have no use for them go without.
    test : float, default 0.2
        The share of the links to hide: the latest, if the graph has times. Each method takes its validation links
        from the rest.
    negatives : {"uniform", "near", "hard"}, default "uniform"
        Which non-links the hidden links are ranked against, as in `split_links`.
    per_node : bool, default False
        Let each node hide its own share, as in `split_links`, and give Recall@20 and NDCG@20 too.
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
    models = models_by_label(methods)
    pickled_models = {label: pickled(label, model) for label, model in models.items()}
    torch_device = choose_device(device)
    jobs = whole_number("jobs", jobs)
    seeds = _seed_list(seeds)
    threads = _threads_per_run(threads, jobs)
    pairs = whole_number("pairs", pairs, minimum=0)
    limits = _limits(time_limit, memory_limit, jobs)
    results = ResultsFile(output, key_columns=KEY_COLUMNS, columns=COLUMNS, text_columns=["status", "curve"])
    positive_number("test", test, below=math.inf if per_node else 1)
    splitting: dict[str, Any] = {"test": test, "negatives": negatives, "per_node": per_node}
    networks = graphs_by_name(graphs)
    if splitting != _DEFAULT_SPLITTING and any(isinstance(graph, Split) for graph in networks.values()):
        raise InputError("test, negatives and per_node say how to split a graph, but a split was given")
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
        "hardware": provenance.hardware(torch_device),
    }
    runs: list[Row] = []  # What the table says about each run.
    planned_jobs: list[Job] = []  # What each run's process is given.
    for graph_name, graph in networks.items():
        splits = numbered_splits(graph, features, seeds, **splitting)
        for seed, (split, feature_matrix) in zip(seeds, splits, strict=True):
            about_split = {
                "graph": graph_name,
                "seed": int(seed),
                "split": provenance.split_hash(split, feature_matrix),
            }
            for label, model in models.items():
                about_method = {
                    "method": label,
                    "settings": json.dumps(own_settings(model), default=provenance.fingerprint),
                    "versions": provenance.versions(type(model)),
                }
                runs.append(conditions | _sizes(graph) | about_split | about_method)
                job = Job(
                    model=pickled_models[label],
                    seed=seed,
                    device=str(torch_device),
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


def _sizes(graph: Network | Split) -> Row:
    """The numbers of nodes and links of the whole graph."""
    if isinstance(graph, Split):
        num_hidden = len(graph.val.pos) + len(graph.test.pos)
        return {"nodes": graph.train.num_nodes, "links": graph.train.num_links + num_hidden}
    return {"nodes": graph.num_nodes, "links": graph.num_links}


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


def _is_final(row: Row, limits: Limits, needs_curve: bool) -> bool:
    """Whether a saved run can stand. One that failed is tried again, and so is one whose limit has been raised."""
    if row["status"] == "ok":
        has_curve = isinstance(row.get("curve"), str)
        return has_curve or not needs_curve
    return limits.would_stop_again(row["status"])
