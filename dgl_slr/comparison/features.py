"""Node features for the training graph of a split, which by time may lack some of the nodes."""

from __future__ import annotations

from typing import Any

from dgl_slr.graph.network import Network
from dgl_slr.predictors.inputs import fitted_features
from dgl_slr.predictors.node_features import is_table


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
    matrix, _ = fitted_features(features, network)
    return matrix[network.find_network(train)]
