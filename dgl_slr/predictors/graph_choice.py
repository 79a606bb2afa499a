"""Choosing the graph and the features to score against: those of the fit, or the ones that a call names."""

from __future__ import annotations

from typing import Any

import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.graph.network import Network
from dgl_slr.io.convert import as_network
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.inputs import Data, later_features
from dgl_slr.predictors.relations import numbered_like


def choose_graph(fitted: Fitted, graph: Any, features: Any, *, learns_nodes: bool) -> tuple[Network, Data]:
    """The graph to score against, with the user's ids and in node numbers.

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
        return fitted.network, fitted.data
    network = fitted.network if graph is None else read_like(graph, fitted.network)
    fitted_rows = fitted.network.find_network(network) if learns_nodes else None
    return network, Data(network.links, _features_for(network, features, fitted), fitted_rows)


def read_like(graph: Any, fitted: Network) -> Network:
    """Another graph for a model, read as the fitted one was."""
    network = graph if isinstance(graph, Network) else as_network(graph, **fitted.options)
    if network.links.kind != fitted.links.kind:
        raise InputError(
            f"the model was fitted on a graph that is {fitted.links.kind}, but this one is {network.links.kind}"
        )
    if network.reuses_ids and not fitted.reuses_ids:
        reused = network.ids[network.ids.duplicated()].tolist()[0]
        raise InputError(f"{reused!r} is in both columns, which are two sides")
    return numbered_like(network, fitted) if fitted.links.kind.relational else network


def _features_for(network: Network, features: Any, fitted: Fitted) -> sp.csr_array | None:
    """The given features as a matrix, or else the rows that the same nodes had in the fit."""
    own_features = fitted.data.features
    if own_features is None:
        if features is not None:
            raise InputError("features were given, but the model was fitted without any")
        return None
    if features is not None:
        return later_features(features, network, fitted.feature_schema, width=own_features.shape[1])
    rows = fitted.network.find_network(network)
    if (rows < 0).any():
        new_node = network.labels[rows < 0].tolist()[0]
        raise InputError(f"node {new_node!r} is new and the model uses features; pass features= for the graph")
    return own_features[rows]
