"""Neural Common Neighbor (Wang et al., 2024)."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from dgl_slr._errors import InputError
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.links import Links
from dgl_slr.methods.baselines.on_device import DevicePredictor
from dgl_slr.methods.baselines.trained import GraphPass
from dgl_slr.nn.single_pass_nets import NCNNet
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data


class NCN(DevicePredictor[NCNNet]):
    """Neural Common Neighbor: one GCN pass, read at a pair's ends and at its common neighbours.

    Parameters
    ----------
    embeddings : bool, optional
        Whether to learn an input vector for each node. By default a graph without features is fitted both
        ways, and the validation links choose. A graph with features goes without.
    hidden_feats : int, default 64
        The width of the node states.
    num_layers : int, default 2
        The number of GCN layers.
    steps : int, default 300
        The number of training steps. Each learns from a batch of links, which it hides from the graph.
    lr : float, default 0.01
        Adam's highest learning rate, which is reached after a tenth of the steps.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        Where to train and score: "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    net : torch.nn.Module
        The trained module, after `fit`.
    history : DataFrame
        After `fit`, the step, the training loss and the validation AUC at each checkpoint. The best one is kept.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("ncn", embeddings=False, steps=5).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "ncn"

    def __init__(
        self,
        *,
        embeddings: bool | None = None,
        hidden_feats: int = 64,
        num_layers: int = 2,
        steps: int = 300,
        lr: float = 0.01,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.embeddings = embeddings
        self.hidden_feats = hidden_feats
        self.num_layers = num_layers
        self.steps = steps
        self.lr = lr
        self._has_embeddings = False

    @property
    def learns_nodes(self) -> bool:
        """Whether the fitted model holds a vector for each node, as `embeddings` or the validation links chose."""
        return self._has_embeddings

    def _fit(self, data: Data, val: Holdout | None) -> None:
        if self.embeddings not in (None, True, False):
            raise InputError(f"embeddings must be True, False or None, got {self.embeddings!r}")
        self._has_embeddings = bool(self.embeddings)
        super()._fit(data, val)

        first_auc = self.history["val_auc"].max()  # It is NaN if the graph could spare no validation links.
        if self.embeddings is None and data.features is None and first_auc > 0:
            without_embeddings = self._state()
            self._has_embeddings = True
            super()._fit(data, val)
            if first_auc >= self.history["val_auc"].max():
                self._restore(without_embeddings)

    def _restore(self, state: storage.State) -> None:
        self._has_embeddings = "net/table.weight" in state
        super()._restore(state)

    def _new_net(self, num_features: int | None) -> NCNNet:
        num_embeddings = self._num_nodes if self._has_embeddings else None
        return NCNNet(num_embeddings, num_features, self.hidden_feats, self.num_layers)

    def _pass_over(self, links: Links, feat: Tensor | None, rows: Tensor | None = None) -> GraphPass:
        nodes = self.net.encode(Incidence(links, self._torch_device()), feat, rows)
        graph = PreparedGraph(links, device=self._torch_device())

        def logits(ends: np.ndarray | Tensor) -> Tensor:
            pairs = graph.pairs(ends)
            return self.net.decode(nodes, pairs.ends, pairs.triangles.owner, pairs.triangles.middle)

        return GraphPass(logits)
