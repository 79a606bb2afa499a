"""The graphs of a comparison by name, and their splits in the node numbers that a run relies on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import scipy.sparse as sp

from dgl_slr import datasets
from dgl_slr._errors import InputError
from dgl_slr._files import short_names
from dgl_slr.comparison.features import feature_matrix_of, training_features
from dgl_slr.evaluation.splits import Holdout, Split, split_links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.io.convert import as_network


def graphs_by_name(graphs: Any) -> dict[str, Network | Split]:
    """What `compare` was given as `graphs`, read and named."""
    if not isinstance(graphs, Mapping):
        graphs = _with_names(graphs)
    elif {"train", "train_pos"} & set(graphs) and {"test", "test_pos"} & set(graphs):
        raise InputError("this dictionary looks like one split, and not like several graphs; pass as_split(dictionary)")
    return {str(name): _read(graph) for name, graph in graphs.items()}


def numbered_splits(
    graph: Network | Split, features: Any, seeds: list[int], **options: Any
) -> list[tuple[Split, sp.csr_array | None]]:
    """For each seed, a split with the ids 0 to n - 1, and the features [n, d] of those nodes.

    A graph is split by `split_links` with the `options`. A split of the user's own serves every seed.
    """
    if isinstance(graph, Split):
        return [(_renumbered(graph), feature_matrix_of(features, graph.train))] * len(seeds)
    # Without the user's ids, the splits name each node by its number in `graph`. A split by time leaves gaps in those.
    numbered = Network(graph.links, relations=graph.relations)
    splits = []
    nodes = matrix = None
    for seed in seeds:
        split = split_links(numbered, val=0, seed=seed, **options)
        if not split.train.labels.equals(nodes):
            nodes = split.train.labels
            train = graph.with_links(split.train.links, graph.labels[nodes])
            matrix = feature_matrix_of(training_features(features, graph, train), train)
        splits.append((_renumbered(split), matrix))
    return splits


def _read(graph: Any) -> Network | Split:
    if isinstance(graph, Split):
        return graph
    return datasets.find(graph) if _is_name_or_path(graph) else as_network(graph)


def _is_name_or_path(graph: Any) -> bool:
    return isinstance(graph, (str, os.PathLike))


def _with_names(graphs: Any) -> dict[str, Any]:
    """One graph or a list of graphs, by the names of their files or else as "graph 1", "graph 2" and so on."""
    # A list of anything else, such as pairs, is a single graph.
    is_list_of_graphs = isinstance(graphs, (list, tuple)) and all(
        _is_name_or_path(graph) or isinstance(graph, (Network, Split)) for graph in graphs
    )
    if not is_list_of_graphs:
        graphs = [graphs]
    names = [str(graph) if _is_name_or_path(graph) else f"graph {number}" for number, graph in enumerate(graphs, 1)]
    return dict(zip(short_names(names), graphs, strict=True))


def _renumbered(split: Split) -> Split:
    train = Network(split.train.links, relations=split.train.relations)

    def in_node_numbers(holdout: Holdout) -> Holdout:
        pos, neg = (train.pair_labels(link_numbers(split.train, pairs)) for pairs in (holdout.pos, holdout.neg))
        return replace(holdout, pos=pos, neg=neg)

    return replace(split, train=train, val=in_node_numbers(split.val), test=in_node_numbers(split.test))
