"""The network that `SLR` uses on a graph with relations, as a torch module for a DGLGraph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from dgl_slr._device import full_precision
from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError, whole_number
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.links import Links
from dgl_slr.nn.relations.arcs import Arcs
from dgl_slr.nn.relations.fused import FusedReadout
from dgl_slr.nn.relations.line_pass import RelationPass
from dgl_slr.nn.relations.readout import Read, RelationReadout, States


class RelationNet(nn.Module):
    """Scores triples (source, target, relation) from one pass of a GNN over the line graph.

    The pass gives each link *gates*, one vector for each position in a path. A pair reads its two ends, and for each
    length the sum over its paths of the product of their gates. The gates do not depend on the question, so one
    expansion from a node serves all its partners and all relations. No weight belongs to a node, so a trained network
    also scores a graph of new nodes. When training, remove the triples to be predicted from the graph that it sees.

    Parameters
    ----------
    num_relations : int
        The relations are numbered from 0.
    hidden_feats : int, default 32
        The width of the states in the pass.
    num_layers : int, default 2
        Rounds of message passing between links.
    in_feats : int, default 0
        The width of the node inputs `x`, if there are any.
    path_length : int, default 3
        Paths of up to this many steps are read.
    widest_fan : int, default 64
        This prunes paths at hubs. A *fan* is the links that a node has in one relation and direction. A path may not
        both enter and leave a node through fans larger than this, as from one person over a country to another.

    Examples
    --------
    >>> import dgl
    >>> graph = dgl.graph(([0, 1, 2], [1, 2, 3]))
    >>> net = RelationNet(num_relations=2)
    >>> encoded = net.encode(graph, etypes=torch.tensor([0, 1, 0]))  # once
    >>> net.decode(encoded, torch.tensor([[0, 2, 1], [3, 0, 0]])).shape  # as often as needed
    torch.Size([2])
    """

    def __init__(
        self,
        num_relations: int,
        hidden_feats: int = 32,
        num_layers: int = 2,
        *,
        in_feats: int = 0,
        path_length: int = 3,
        widest_fan: int = 64,
    ) -> None:
        super().__init__()
        self.num_relations = whole_number("num_relations", num_relations)
        self.hidden_feats = whole_number("hidden_feats", hidden_feats)
        self.num_layers = whole_number("num_layers", num_layers, 0)
        self.in_feats = whole_number("in_feats", in_feats, 0)
        self.path_length = whole_number("path_length", path_length)
        self.widest_fan = whole_number("widest_fan", widest_fan)
        self.line_pass = RelationPass(
            self.num_relations, self.hidden_feats, self.num_layers, self.path_length, self.in_feats
        )
        self.readout = RelationReadout(self.num_relations, self.hidden_feats, self.path_length)

    def reset_parameters(self) -> None:
        """Draw new random weights.

        Examples
        --------
        >>> RelationNet(2).reset_parameters()
        """
        for module in self.modules():
            if isinstance(module, (nn.Linear, RelationPass, RelationReadout)):
                module.reset_parameters()

    def prepare(self, graph: DGLGraph | Links, etypes: Any = None) -> Arcs:
        """Do the work that no weight takes part in. Pass the result in place of the graph to do it only once.

        Parameters
        ----------
        graph : DGLGraph or Links
            Each edge is one directed triple, so add no reverse edges. Loops and repeats are left out. A heterograph's
            nodes and relations are numbered as `dgl.to_homogeneous` numbers them. For relations without direction, or
            with sides, weights or times, pass `network.links`. The graph may stay on the CPU.
        etypes : Tensor [edges], optional
            The relation of each edge, as in DGL's `RelGraphConv`. By default the edge types, or `edata[dgl.ETYPE]`.

        Returns
        -------
        Arcs
            The prepared graph, on the network's device.

        Examples
        --------
        >>> import dgl
        >>> graph = dgl.heterograph({("n", "likes", "n"): ([0], [1]), ("n", "fears", "n"): ([1], [2])})
        >>> net = RelationNet(2)
        >>> net(net.prepare(graph), torch.tensor([[0, 2, 1]])).shape
        torch.Size([1])
        """
        links = graph if isinstance(graph, Links) else _links_of(graph, etypes, self.num_relations)
        if links.num_relations != self.num_relations:
            raise InputError(f"this RelationNet has {self.num_relations} relations, the graph {links.num_relations}")
        return Arcs(links, self.widest_fan, self._device)

    def encode(self, graph: DGLGraph | Links | Arcs, etypes: Any = None, x: Tensor | None = None) -> States:
        """Pass over the line graph once.

        Parameters
        ----------
        graph, etypes
            As in `prepare`, or its result.
        x : Tensor [nodes, in_feats], optional
            Node inputs, such as features or an embedding. They get gradients.

        Returns
        -------
        States
            For `decode`.

        Examples
        --------
        >>> import dgl
        >>> encoded = RelationNet(1, in_feats=4).encode(dgl.graph(([0, 1], [1, 2])), [0, 0], x=torch.ones(3, 4))
        """
        arcs = graph if isinstance(graph, Arcs) else self.prepare(graph, etypes)
        needed = [arcs.links.num_nodes, self.in_feats] if self.in_feats else None
        given = None if x is None else list(x.shape)
        if given != needed:
            raise InputError(f"with in_feats={self.in_feats}, the shape of x must be {needed}, got {given}")
        with full_precision(self._device):
            return self.readout.states(arcs, self.line_pass(arcs, None if x is None else x.float()))

    def decode(self, encoded: States, triples: Tensor | np.ndarray) -> Tensor:
        """Score triples against an encoded graph.

        Parameters
        ----------
        encoded : States
            The result of `encode`.
        triples : Tensor or array [n, 3]
            Rows of (source, target, relation). Rows that share an end are much cheaper than unrelated ones.

        Returns
        -------
        Tensor [n]
            One logit for each triple, on the network's device. A triple that cannot be a link gets -100.

        Examples
        --------
        >>> import dgl
        >>> net = RelationNet(1)
        >>> net.decode(net.encode(dgl.graph(([0, 1], [1, 2])), [0, 0]), [[2, 2, 0]]).tolist()
        [-100.0]
        """
        rows = self._checked(encoded, triples)
        if not len(rows):
            return encoded.of_ends[:0, 0]
        if self._device.type == "cpu" and not torch.is_grad_enabled():
            return torch.from_numpy(self._scorer(encoded)(rows.numpy()))
        return self._read(encoded, rows).scores

    def embed(self, encoded: States, triples: Tensor | np.ndarray) -> Tensor:
        """Give each triple its structural representation, which is the hidden layer before its logit.

        Parameters
        ----------
        encoded, triples
            As in `decode`.

        Returns
        -------
        Tensor [n, 64]
            On the network's device.

        Examples
        --------
        >>> import dgl
        >>> net = RelationNet(1)
        >>> net.embed(net.encode(dgl.graph(([0, 1], [1, 2])), [0, 0]), [[0, 2, 0]]).shape
        torch.Size([1, 64])
        """
        rows = self._checked(encoded, triples)
        if not len(rows):
            return encoded.of_ends[:0]
        with full_precision(self._device):
            return self.readout.embed(encoded, rows)

    def forward(
        self, graph: DGLGraph | Links | Arcs, triples: Tensor | np.ndarray, etypes: Any = None, x: Tensor | None = None
    ) -> Tensor:
        """Encode a graph and score some triples: `decode(encode(graph, etypes, x), triples)`.

        Parameters
        ----------
        graph, etypes, x
            As in `encode`.
        triples : Tensor or array [n, 3]
            As in `decode`.

        Returns
        -------
        Tensor [n]
            One logit for each triple.

        Examples
        --------
        >>> import dgl
        >>> RelationNet(2)(dgl.graph(([0, 1], [1, 2])), torch.tensor([[0, 2, 1]]), etypes=[0, 1]).shape
        torch.Size([1])
        """
        return self.decode(self.encode(graph, etypes, x), triples)

    # What the predictor and the training call.

    @property
    def _device(self) -> torch.device:
        return self.readout.shifts.device

    def _checked(self, encoded: States, triples: Tensor | np.ndarray) -> Tensor:
        """A caller's triples as int64 on the device."""
        rows = torch.as_tensor(triples, device=self._device)
        if not rows.numel():
            return rows.new_empty(0, 3).long()
        if rows.dim() != 2 or rows.shape[1] != 3 or rows.is_floating_point():
            raise InputError(f"triples must be integers of shape [n, 3], got {rows.dtype} of shape {list(rows.shape)}")
        num_nodes = encoded.arcs.links.num_nodes
        if rows.min() < 0 or rows[:, :2].max() >= num_nodes or rows[:, 2].max() >= self.num_relations:
            raise InputError(
                f"triples must be (source, target, relation), with nodes from 0 to {num_nodes - 1} and relations from "
                f"0 to {self.num_relations - 1}"
            )
        return rows.long()

    def _scorer(self, encoded: States) -> Callable[[np.ndarray], np.ndarray]:
        """A function from valid triples [n, 3] to their logits, for weights that will not change."""
        if self._device.type == "cpu":
            return FusedReadout(self.readout, encoded)
        return lambda triples: self._read(encoded, encoded.arcs.tensor(triples)).scores.cpu().numpy()

    def _read(self, encoded: States, triples: Tensor) -> Read:
        """Score valid triples [n, 3] of int64 that are on the device."""
        with full_precision(self._device):
            return self.readout(encoded, triples)


def _links_of(graph: DGLGraph, etypes: Any, num_relations: int) -> Links:
    """The distinct triples of a DGLGraph."""
    dgl = import_dgl()
    if not graph.is_homogeneous:
        graph = dgl.to_homogeneous(graph)
    if etypes is None and dgl.ETYPE not in graph.edata:
        raise InputError("the graph has only one edge type, so pass the relation of each edge as etypes")
    relation = torch.as_tensor(graph.edata[dgl.ETYPE] if etypes is None else etypes).cpu().numpy()
    if relation.shape != (graph.num_edges(),) or not np.isin(relation, np.arange(num_relations)).all():
        raise InputError(f"etypes must hold a number from 0 to {num_relations - 1} for each of the graph's edges")
    ends = torch.stack(graph.edges(), dim=1).cpu().numpy()
    edges = Links(
        graph.num_nodes(), ends, directed=True, relation=relation.astype(np.int64), num_relations=num_relations
    )
    return edges[edges.could_link(edges.triples) & ~pd.Index(edges.keys(edges.triples)).duplicated()]
