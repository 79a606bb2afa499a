"""A graph with relations, in the form that `RelationNet` reads.

Each triple is two *arcs*, one along it and one against it. An arc's *label* is its relation together with that
direction: twice the relation's number, plus 1 against a link that has a direction.
The arcs that leave one node under one label are a *fan*, such as all people born in one city.

Arcs that have the same label, and fans of about the same size at both ends, are of one *class*. They share their
vectors in the network, so those fit the cache however many arcs there are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dgl_slr.graph.links import Links

NUM_SIZE_LEVELS = 12
NUM_VALUE_LEVELS = 4  # Weights and times enter by their quartile.


class Rows(NamedTuple):
    """The arcs in the order of the nodes that they leave. A node's arcs in wide fans come last."""

    start: Tensor  # [nodes + 1] The arcs of node u are those from `start[u]` up to `start[u + 1]`.
    wide_start: Tensor  # [nodes] Where its arcs in wide fans begin.
    arrival: Tensor  # [arcs] Twice the node that the arc leads to, plus 1 if the way back is in a wide fan.
    arc_class: Tensor  # [arcs] The reverse of an arc of class c has the class `c ^ 1`.
    share: Tensor  # [arcs] One over the size of the arc's fan, so that a rare relation is heard beside a common one.


class Fans(NamedTuple):
    """The fans in the order of their nodes, and then of their labels."""

    start: Tensor  # [nodes + 1] The fans of node u are those from `start[u]` up to `start[u + 1]`.
    label: Tensor  # [fans]
    size: Tensor  # [fans]


def size_level(sizes: Tensor) -> Tensor:
    """0 for none, 1 for one, 2 for two or three, 3 for four to seven, and so on."""
    # The half keeps a power of two clear of rounding.
    return (sizes + 0.5).log2_().add_(1).long().clamp_(max=NUM_SIZE_LEVELS - 1)


def has_direction(links: Links) -> bool:
    """Whether the two ends of a link can be told apart."""
    return links.directed or links.side is not None


class Arcs:
    """One graph's arcs, fans and classes. Nothing here depends on a weight of the network.

    Parameters
    ----------
    links : Links
        A graph with relations.
    widest_fan : int
        A larger fan is *wide*. No path may arrive at a node in one wide fan and leave it in a wide fan.
    device : torch.device or str, default "cpu"
        Where the tensors go.

    Attributes
    ----------
    rows : Rows
        The arcs of each node.
    fans : Fans
        The fans of each node.
    class_label : Tensor [classes]
        The label of each class.
    class_levels : Tensor [classes, 4]
        The `size_level` of the fan that such an arc leaves in and of its reverse's, and the quartiles of its weight
        and of its time.
    degree : Tensor [nodes] of float32
        The number of each node's arcs.
    """

    def __init__(self, links: Links, widest_fan: int, device: torch.device | str = "cpu") -> None:
        assert links.relation is not None
        self.links = links
        self.device = torch.device(device)
        self.has_direction = has_direction(links)
        num_labels = 2 * links.num_relations
        # Link i is the arcs 2i and 2i + 1, until they are sorted.
        tail = links.oriented(links.ends).ravel()
        label = (2 * links.relation[:, None].astype(np.int64) + np.array([0, self.has_direction])).ravel()
        fan_of_arc, fan_key = pd.factorize(tail * num_labels + label, sort=True)
        fan_size = np.bincount(fan_of_arc)
        fan_start = fan_key.searchsorted(np.arange(links.num_nodes + 1) * num_labels)
        self.fans = Fans(self.tensor(fan_start), self.tensor(fan_key % num_labels), self.tensor(fan_size))

        size = fan_size[fan_of_arc]
        arc_class = self._find_classes(label, size_level(torch.from_numpy(fan_size)).numpy()[fan_of_arc])
        self.rows = self._sorted_rows(tail, size, size > widest_fan, arc_class)
        self.degree = self.rows.start.diff().float()
        self._side = None if links.side is None else self.tensor(links.side)
        self._node_type = None if links.node_type is None else self.tensor(links.node_type)

    def tensor(self, array: np.ndarray) -> Tensor:
        """An array on the device. On the CPU the two share their memory."""
        return torch.as_tensor(np.ascontiguousarray(array), device=self.device)

    def could_link(self, triples: Tensor) -> Tensor:
        """`Links.could_link` on the device."""
        source, target, relation = triples.T
        if self._side is not None:
            return self._side[source] != self._side[target]
        if self._node_type is None or self.links.relation_types is None:
            return source != target
        types = self.tensor(self.links.relation_types)[relation]
        return (source != target) & (self._node_type[triples[:, :2]] == types).all(dim=1)

    def _find_classes(self, label: np.ndarray, level: np.ndarray) -> np.ndarray:
        """Set the classes' labels and levels, and return each arc's class."""
        links = self.links
        value_levels = [_quartiles(values, len(links)) for values in (links.weight, links.time)]
        shape = (2 * links.num_relations, NUM_SIZE_LEVELS, NUM_SIZE_LEVELS, NUM_VALUE_LEVELS, NUM_VALUE_LEVELS)
        keys = np.ravel_multi_index((label[::2], level[::2], level[1::2], *value_levels), shape)
        link_class, class_keys = pd.factorize(keys, sort=True)
        along = np.stack(np.unravel_index(class_keys, shape), axis=1)
        against = along[:, [0, 2, 1, 3, 4]]
        against[:, 0] += self.has_direction
        classes = np.stack([along, against], axis=1).reshape(-1, len(shape))
        self.class_label = self.tensor(classes[:, 0])
        self.class_levels = self.tensor(classes[:, 1:])
        return (2 * link_class[:, None] + np.array([0, 1])).ravel()

    def _sorted_rows(self, tail: np.ndarray, size: np.ndarray, is_wide: np.ndarray, arc_class: np.ndarray) -> Rows:
        departure = 2 * tail + is_wide
        order = torch.sort(torch.from_numpy(departure), stable=True).indices.numpy()
        bounds = np.concatenate([[0], np.bincount(departure, minlength=2 * self.links.num_nodes).cumsum()])
        return Rows(
            start=self.tensor(bounds[::2]),
            wide_start=self.tensor(bounds[1::2]),
            arrival=self.tensor(departure[order ^ 1].astype(np.int32)),
            arc_class=self.tensor(arc_class[order].astype(np.int32)),
            share=self.tensor((1 / size[order]).astype(np.float32)),
        )


def _quartiles(values: np.ndarray | None, count: int) -> np.ndarray:
    """0 for the lowest quarter of the values and 3 for the highest. Equal values stay together."""
    if values is None:
        return np.zeros(count, np.int64)
    positions = pd.Series(values).rank().to_numpy() - 0.5
    return (positions * NUM_VALUE_LEVELS / count).astype(np.int64)
