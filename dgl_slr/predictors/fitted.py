"""The record of one fit. `fit` and `load` each make one, and a predictor without one is not fitted."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dgl_slr.graph.network import Network
from dgl_slr.io.attributes import Schema
from dgl_slr.predictors.checkpoint import Checkpoint
from dgl_slr.predictors.curve import Calibration
from dgl_slr.predictors.inputs import Data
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
        The work done so far on the fitted graph (under True) and on the last other graph (under False).
    shortlist : Shortlist or None
        That of the fitted graph, once `recommend` has needed it.
    """

    network: Network
    data: Data
    feature_schema: Schema | None = None
    validation_links: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    calibration: Calibration | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    scorers: dict[bool, tuple[Data, Scorer]] = field(default_factory=dict)
    shortlist: Shortlist | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves out what can be made again. The scorers are closures over the original predictor."""
        return vars(self) | {"scorers": {}, "shortlist": None}
