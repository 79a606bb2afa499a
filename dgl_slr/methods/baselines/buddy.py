"""BUDDY (Chamberlain et al., 2023)."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.links import Links
from dgl_slr.methods.baselines.on_device import DevicePredictor
from dgl_slr.methods.baselines.sketches import NUM_COUNTS, Sketches
from dgl_slr.methods.baselines.trained import Batches, GraphPass
from dgl_slr.nn.single_pass_nets import BUDDYNet
from dgl_slr.pairs.prepared import PreparedGraph

_STEPS_PER_SKETCH = 10  # Sketching a graph costs far more than a step.
_MAX_LINKS_PER_STEP = 1024
_RESOURCE_ALLOCATION_SCALE = 100  # This brings it to the size of the counts, beside which it passes through log(1 + x).


class BUDDY(DevicePredictor[BUDDYNet]):
    """An MLP on sketched counts of the nodes near both ends, on resource allocation and on smoothed features.

    Unlike the published training, ours sketches the graph without the links that it learns from, which scores
    better. Above 3,000 nodes the sketches are random, so renumbering the nodes moves scores a little.

    Parameters
    ----------
    hidden_feats : int, default 64
        The width of the MLP.
    steps : int, default 300
        The number of training steps. Each learns from at most 1,024 links and as many non-links.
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
    >>> model = slr.make_predictor("buddy", hidden_feats=16, steps=5).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "buddy"

    def __init__(
        self,
        *,
        hidden_feats: int = 64,
        steps: int = 300,
        lr: float = 0.01,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.hidden_feats = hidden_feats
        self.steps = steps
        self.lr = lr

    def _new_net(self, num_features: int | None) -> BUDDYNet:
        num_counts = NUM_COUNTS + 1  # The last is resource allocation.
        return BUDDYNet(num_counts, num_features, self.hidden_feats)

    def _batches(self, links: Links, feat: Tensor | None, rng: np.random.Generator) -> Batches:
        # With features a pass depends on the weights, so it cannot serve a second step.
        steps_per_pass = _STEPS_PER_SKETCH if feat is None else 1
        for graph_pass, hidden_links in super()._batches(links, feat, rng):
            for _ in range(steps_per_pass):
                chosen = rng.permutation(len(hidden_links))[:_MAX_LINKS_PER_STEP]
                yield graph_pass, hidden_links[chosen]

    def _pass_over(self, links: Links, feat: Tensor | None, rows: Tensor | None = None) -> GraphPass:
        device = self._torch_device()
        sketches = Sketches(links, self.seed, device)
        graph = PreparedGraph(links, device=device)
        neighbor_weight = graph.tensor(_RESOURCE_ALLOCATION_SCALE / np.maximum(links.degree, 1))
        nodes = None if feat is None else self.net.encode(Incidence(links, device), feat)

        def logits(ends: np.ndarray | Tensor) -> Tensor:
            pairs = graph.pairs(ends)
            resource_allocation = pairs.over_common_neighbors(neighbor_weight).float()
            counts = torch.column_stack([sketches.counts(pairs.ends), resource_allocation])
            return self.net.decode(nodes, pairs.ends, counts)

        return GraphPass(logits)
