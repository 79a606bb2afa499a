"""The record of one fit. `fit` and `load` each make one, and a predictor without one is not fitted."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dgl_slr.graph.network import Network
from dgl_slr.graph.nodes import Names
from dgl_slr.io.columns import Column
from dgl_slr.io.features.schema import Schema
from dgl_slr.predictors.checkpoint import Checkpoint
from dgl_slr.predictors.curve import Calibration
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.node_features import NodeFeatures
from dgl_slr.predictors.scoring import Scorer
from dgl_slr.predictors.shortlist import Shortlist


@dataclass(eq=False)
class Fitted:
    """All that a fit produced, beside the weights that the method keeps for itself.

    Attributes
    ----------
    network : Network
        The graph with the user's ids.
    data : Data
        The same graph and its features, in node numbers.
    whole : tuple of Network and Data
        Both with the unlinked nodes, which only a table of features names. Questions are answered on these.
    trained_size : tuple of int
        The numbers of nodes and links that the method learned from. `update` adds others after them.
    name_column : str, int or None
        The column of the features that holds display names.
    feature_schema : Schema or None
        How a table of features became a matrix, so that later tables are treated alike.
    validation_links : ndarray [n, 2]
        The links that were given as `val=`, in node numbers. They are not in the graph. With relations they are
        triples [n, 3].
    calibration : Calibration or None
        The map from scores to probabilities, once it has been learned.
    checkpoint : Checkpoint
        Where the method keeps its progress, until the model is saved. By default it keeps nothing.
    scorers : dict
        The work done so far on the fitted graph, and on the last other graphs, by `scorer_slot`.
    shortlist : Shortlist or None
        That of the fitted graph, once `recommend` has needed it.
    """

    network: Network
    data: Data
    whole: tuple[Network, Data]
    trained_size: tuple[int, int]
    name_column: Column | None = None
    feature_schema: Schema | None = None
    validation_links: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    calibration: Calibration | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    scorers: dict[Any, tuple[Data, Scorer]] = field(default_factory=dict)
    shortlist: Shortlist | None = None

    @classmethod
    def of(
        cls, linked: Network, network: Network, data: Data, *, names: Names, trained_size: tuple[int, int] | None = None
    ) -> Fitted:
        """The record of the graph `linked`. `network` and `data` are that graph with any unlinked nodes."""
        if names != linked.names:
            linked = copy(linked)
            linked.names = names
        if not data.num_unlinked:
            network = linked
        network.names = linked.names
        trained_size = trained_size or (linked.num_nodes, linked.num_links)
        if network.num_nodes > trained_size[0]:
            data.fitted_rows = _among_the_first(np.arange(network.num_nodes), trained_size[0])
        linked_data = data.linked
        linked_data.links = linked.links  # What has been derived from those is kept.
        if linked.num_nodes == trained_size[0]:
            linked_data.fitted_rows = None
        return cls(linked, linked_data, (network, data), trained_size, validation_links=linked.links.tuples[:0])

    @property
    def features(self) -> NodeFeatures | None:
        """The features of all nodes, linked or not, if the model has any."""
        network, data = self.whole
        return None if data.features is None else NodeFeatures(network, data.features)

    def trained_rows(self, numbers: np.ndarray) -> np.ndarray:
        """Node numbers, with -1 for a node that came after the training."""
        return _among_the_first(numbers, self.trained_size[0])

    def scorer_slot(self, data: Data) -> tuple[bool, bool]:
        """Where the scorer of a graph is kept. One with unlinked nodes is used beside the one without them."""
        return data is self.data or data is self.whole[1], data.num_unlinked > 0

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves out what can be made again. The scorers are closures over the original predictor."""
        return vars(self) | {"scorers": {}, "shortlist": None}


def _among_the_first(numbers: np.ndarray, count: int) -> np.ndarray:
    return np.where(numbers < count, numbers, -1)
