"""The methods that extract a subgraph for each pair: SEAL, LGLP and NRI."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from dgl_slr._errors import whole_number
from dgl_slr.graph.links import Links
from dgl_slr.graph.subgraphs import Extractor
from dgl_slr.methods.baselines.trained import Batches, GraphPass, TrainedPredictor
from dgl_slr.nn.subgraph_nets import LGLPNet, NRINet, SEALNet, SubgraphNet

# How many subgraph nodes are held at a time: enough for each thread's cache, or to fill a GPU.
_NODES_PER_THREAD = 2**13
_NODES_ON_A_GPU = 2**19

# In a sparse graph, two hops hold too few nodes to tell pairs apart.
_SPARSE_MEAN_DEGREE = 4
_SPARSE_HOPS = 4
_USUAL_HOPS = 2


class _SubgraphPredictor(TrainedPredictor[SubgraphNet]):
    """What the three methods share. They differ only in `net_class`, and each lists the settings."""

    validation_pairs = 500  # Each costs a subgraph at every checkpoint.
    net_class: ClassVar[type[SEALNet | LGLPNet | NRINet]]

    def __init__(
        self,
        *,
        hops: int | None = None,
        max_per_hop: int = 50,
        hidden_feats: int = 32,
        num_layers: int = 3,
        steps: int = 500,
        batch_size: int = 64,
        lr: float = 0.005,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.hops = hops
        self.max_per_hop = max_per_hop
        self.hidden_feats = hidden_feats
        self.num_layers = num_layers
        self.steps = steps
        self.batch_size = batch_size
        self.lr = lr

    def _new_net(self, num_features: int | None) -> SubgraphNet:
        return self.net_class(num_features, self.hidden_feats, self.num_layers)

    def _batches(self, links: Links, feat: Tensor | None, rng: np.random.Generator) -> Batches:
        # Extraction takes each pair's own link out, so one pass serves every batch.
        graph_pass = self._pass_over(links, feat)
        links_per_batch = whole_number("batch_size", self.batch_size, minimum=2) // 2
        num_batches = max(len(links) // links_per_batch, 1)
        while True:
            for link_ids in np.array_split(rng.permutation(len(links)), num_batches):
                yield graph_pass, links.ends[link_ids]

    def _pass_over(self, links: Links, feat: Tensor | None, rows: Tensor | None = None) -> GraphPass:
        net = self.net
        hops = self._chosen_hops()
        max_per_hop = whole_number("max_per_hop", self.max_per_hop)
        extract = Extractor(links, hops, max_per_hop, insert=net.needs_pair_as_link)
        nodes_per_subgraph = min(hops * max_per_hop, links.num_nodes)
        pairs_at_a_time = max(self._nodes_at_a_time() // nodes_per_subgraph, 1)

        def logits(pairs: np.ndarray) -> Tensor:
            parts = []
            for start in range(0, len(pairs), pairs_at_a_time):
                subgraphs = extract(pairs[start : start + pairs_at_a_time])
                parts.append(net(subgraphs, feat))
            return torch.cat(parts)

        return GraphPass(logits)

    def _chosen_hops(self) -> int:
        if self.hops is not None:
            return whole_number("hops", self.hops)
        is_sparse = 2 * self._num_links < _SPARSE_MEAN_DEGREE * self._num_nodes
        return _SPARSE_HOPS if is_sparse else _USUAL_HOPS

    def _nodes_at_a_time(self) -> int:
        if self._torch_device().type == "cpu":
            return _NODES_PER_THREAD * torch.get_num_threads()
        return _NODES_ON_A_GPU


class SEAL(_SubgraphPredictor):
    """A GNN on each pair's enclosing subgraph, with double-radius labels (Zhang and Chen, 2018).

    The readout and its extra inputs differ from the authors'. docs/reference/baselines.md lists all differences.

    Parameters
    ----------
    hops : int, optional
        How far a subgraph reaches from the pair. By default 2, or 4 if the fitted graph's mean degree is under 4.
    max_per_hop : int, default 50
        The most nodes that one hop adds. A hop with more keeps those that a random step most often reaches.
    hidden_feats : int, default 32
        The width of each layer.
    num_layers : int, default 3
        The number of GCN layers.
    steps : int, default 500
        The number of training steps.
    batch_size : int, default 64
        How many fresh pairs a step learns from, half of them links. Their subgraphs are not stored.
    lr : float, default 0.005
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
    >>> model = slr.make_predictor("seal", hops=1, steps=2).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "seal"
    net_class = SEALNet


class LGLP(_SubgraphPredictor):
    """A GNN on the line graph of each pair's enclosing subgraph (Cai et al., 2021).

    The inputs and the activation differ from the authors'. docs/reference/baselines.md lists all differences.

    Parameters
    ----------
    hops : int, optional
        How far a subgraph reaches from the pair. By default 2, or 4 if the fitted graph's mean degree is under 4.
    max_per_hop : int, default 50
        The most nodes that one hop adds. A hop with more keeps those that a random step most often reaches.
    hidden_feats : int, default 32
        The width of each layer.
    num_layers : int, default 3
        The number of GCN layers on the line graph.
    steps : int, default 500
        The number of training steps.
    batch_size : int, default 64
        How many fresh pairs a step learns from, half of them links. Their subgraphs are not stored.
    lr : float, default 0.005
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
    >>> model = slr.make_predictor("lglp", hops=1, steps=2).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "lglp"
    net_class = LGLPNet


class NRI(_SubgraphPredictor):
    """The encoder of neural relational inference (Kipf et al., 2018), on each pair's enclosing subgraph.

    Parameters
    ----------
    hops : int, optional
        How far a subgraph reaches from the pair. By default 2, or 4 if the fitted graph's mean degree is under 4.
    max_per_hop : int, default 50
        The most nodes that one hop adds. A hop with more keeps those that a random step most often reaches.
    hidden_feats : int, default 32
        The width of each layer.
    num_layers : int, default 3
        The number of rounds from nodes to links and back.
    steps : int, default 500
        The number of training steps.
    batch_size : int, default 64
        How many fresh pairs a step learns from, half of them links. Their subgraphs are not stored.
    lr : float, default 0.005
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
    >>> model = slr.make_predictor("nri", hops=1, steps=2).fit(nx.ring_of_cliques(6, 5))
    >>> model.predict([(0, 6), (2, 17)]).shape
    (2,)
    """

    name = "nri"
    net_class = NRINet
