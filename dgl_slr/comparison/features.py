"""Node features for the training graph of a split, which by time may lack some of the nodes."""

from __future__ import annotations

from typing import Any

import scipy.sparse as sp

from dgl_slr.graph.network import Network
from dgl_slr.predictors.node_features import first_features, is_table


def training_features(features: Any, network: Network, train: Network) -> Any:
    """Turn the features of a whole graph into those that `fit` takes with its training graph.

    Parameters
    ----------
    features : array [nodes, d], DataFrame, path or None
        As in `fit`, for `network`.
    network : Network
        The whole graph.
    train : Network
        Its training graph, with the same ids.

    Returns
    -------
    array [training nodes, d], DataFrame, path or None
        A matrix loses the rows of the nodes that `train` lacks. A table stays whole, since `fit` finds its rows by id.
    """
    if features is None or is_table(features) or train.num_nodes == network.num_nodes:
        return features
    found, _ = first_features(features, network)
    return found.matrix[network.find_network(train)]


def feature_matrix_of(features: Any, network: Network) -> sp.csr_array | None:
    """The features of a graph's own nodes as a matrix [nodes, d], in the numbers that a fit would make of them."""
    if features is None:
        return None
    found, _ = first_features(features, network)
    return found.matrix[: network.num_nodes]
