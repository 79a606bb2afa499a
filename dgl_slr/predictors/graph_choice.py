"""Choosing the graph and the features to score against: those of the fit, or the ones that a call names."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np

from dgl_slr._errors import InputError, counted, notice
from dgl_slr.graph.network import Network
from dgl_slr.graph.occurrences import last_times
from dgl_slr.graph.triples import renumbered
from dgl_slr.io.convert import as_network_like
from dgl_slr.io.sides import numbers_sides_apart
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.node_features import is_table, later_features
from dgl_slr.predictors.relations import numbered_like

_NEARLY_ALL = 0.9


def choose_graph(fitted: Fitted, graph: Any, features: Any, *, learns_nodes: bool) -> tuple[Network, Data]:
    """The graph to score against, with any unlinked nodes: with the user's ids, and in node numbers.

    Parameters
    ----------
    fitted : Fitted
        The model's fit.
    graph, features
        As in `Predictor.predict`. None stands for those of the fit.
    learns_nodes : bool
        Whether the method needs each node's number in the fitted graph.
    """
    if graph is None and features is None:
        return fitted.whole
    linked = fitted.network if graph is None else read_like(graph, fitted.network)
    if linked is not fitted.network:
        _notice_lost_history(linked, fitted.network)

    # The model's own unlinked nodes stay, unless the features are a matrix without rows for them.
    network = fitted.whole[0] if graph is None and is_table(features) else linked
    network, matrix = features_for(network, features, fitted)
    data = Data(network.links, matrix, num_unlinked=network.num_nodes - linked.num_nodes)
    if learns_nodes:
        data.fitted_rows = fitted.trained_rows(fitted.network.find_network(network))
    if graph is None and data == fitted.whole[1]:
        return network, fitted.whole[1]
    if data.num_unlinked and graph is None and data.linked == fitted.data:
        data = data.beside(fitted.data)  # The work on the fitted graph is not done again.
    return network, data


def features_for(network: Network, features: Any, fitted: Fitted) -> tuple[Network, Any]:
    """The graph with the unlinked nodes that `features` name, and its features [nodes, d] or None."""
    if fitted.features is not None:
        return later_features(features, network, fitted.features, fitted.feature_schema)
    if features is not None:
        raise InputError("features were given, but the model was fitted without any")
    return network, None


def read_like(graph: Any, fitted: Network) -> Network:
    """Another graph for a model, read as the fitted one was."""
    network = of_same_kind(as_network_like(graph, fitted), fitted)
    if network.reuses_ids and not fitted.reuses_ids and not numbers_sides_apart(fitted):
        reused = network.ids[network.ids.duplicated()].tolist()[0]
        raise InputError(f"{reused!r} is in both columns, which are two sides")
    if fitted.links.kind.relational:
        return numbered_like(network, fitted)
    if fitted.names and network is not fitted:
        network = copy(network)
        network.names = fitted.names | network.names
    return network


def of_same_kind(network: Network, fitted: Network) -> Network:
    """Return `network`, or raise an `InputError` if it lacks a property of the fitted graph or has another."""
    if network.links.kind != fitted.links.kind:
        raise InputError(
            f"the model was fitted on a graph that is {fitted.links.kind}, but this one is {network.links.kind}"
        )
    return network


def _notice_lost_history(network: Network, fitted: Network) -> None:
    """Warn if a graph looks like the fitted one's latest links alone, which would take the place of all the others."""
    if not network.num_links or _may_share_ids_by_chance(network, fitted):
        return
    fitted_node = fitted.find_network(network, same_part=True)
    if (fitted_node[network.links.degree > 0] >= 0).mean() < 0.5:
        return
    rows = renumbered(network.links.tuples, fitted_node)
    num_kept = int((fitted.links.find(rows[(rows[:, :2] >= 0).all(axis=1)]) >= 0).sum())
    has_other_links = num_kept < min(network.num_links, fitted.num_links) / 2
    times = network.links.time
    is_later = times is not None and num_kept < fitted.num_links and times.min() >= last_times(fitted.links).max()
    if has_other_links or is_later:
        notice(
            f"The graph lacks {fitted.num_links - num_kept:,} of the model's {counted(fitted.num_links, 'link')}, "
            "which now count as unknown and can be suggested again. If it holds only new links, add them with "
            "model.update(new_links) (dgl-slr update) in place of graph= (--graph)."
        )


def _may_share_ids_by_chance(network: Network, fitted: Network) -> bool:
    """Any two graphs with numbers for ids share some. New links alone would be few, and on all of the old numbers."""
    if not all(isinstance(node_id, (int, np.integer)) or str(node_id).isdecimal() for node_id in network.ids[:100]):
        return False
    if network.num_links > fitted.num_links / 2:
        return True
    numbers_its_nodes = network.labels.equals(fitted.labels[: network.num_nodes]) and network.ids[0] == 0
    return numbers_its_nodes and network.num_nodes < _NEARLY_ALL * fitted.num_nodes
