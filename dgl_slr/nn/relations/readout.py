"""Scoring a triple as a new node of the line graph, from its two ends and the paths between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dgl_slr.nn.relations.arcs import NUM_SIZE_LEVELS, Arcs, size_level
from dgl_slr.nn.relations.backend import backend_for
from dgl_slr.nn.relations.compiled import HeadInputs
from dgl_slr.nn.relations.kernels import HEAD_WIDTH
from dgl_slr.nn.relations.line_pass import Hidden
from dgl_slr.nn.relations.path_kernels import WIDTH
from dgl_slr.nn.relations.tensors import hidden_layer

IMPOSSIBLE = -100.0  # The score of a node with itself, and of ends whose sides or types the relation cannot join.
TRIPLES_AT_ONCE = 2**16
# An expansion key holds two node numbers of 31 bits, below one bit for the direction.
_NODE_BITS = 2**31 - 1
_FROM_TARGET = 2**62


class States(NamedTuple):
    """What the triples read of a graph. It is the result of `RelationNet.encode`."""

    arcs: Arcs
    hidden: Hidden
    of_ends: Tensor  # [2 nodes, HEAD_WIDTH] What each node adds to the hidden layer as a source and as a target.


class Read(NamedTuple):
    """The scores of some triples, and what training needs to know of how likely each was to be drawn."""

    scores: Tensor  # [n]
    walks: Tensor  # [n] Summed over all lengths, one end's degree times the chance of walking to the other.
    fan_sizes: Tensor  # [n, 2] How many other triples of the relation have that source, and that target.


class RelationReadout(nn.Module):
    """One hidden layer over the two ends and the path sums, and a weight vector for each relation.

    Parameters
    ----------
    num_relations, hidden_feats, path_length
        As in `RelationNet`.
    """

    def __init__(self, num_relations: int, hidden_feats: int, path_length: int) -> None:
        super().__init__()
        self.ends = nn.Linear(hidden_feats, 2 * HEAD_WIDTH)
        self.paths = nn.ModuleList(nn.Linear(WIDTH, HEAD_WIDTH, bias=False) for _ in range(path_length))
        self.shifts = nn.Parameter(torch.empty(num_relations, HEAD_WIDTH))
        # Of each pair of weights below, the first holds what all relations have in common.
        self.shared_weights = nn.Parameter(torch.empty(HEAD_WIDTH))
        self.weights = nn.Parameter(torch.empty(num_relations, HEAD_WIDTH))
        self.shared_priors = nn.Parameter(torch.empty(2, NUM_SIZE_LEVELS))
        self.priors = nn.Parameter(torch.empty(num_relations, 2, NUM_SIZE_LEVELS))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights that are not in a layer."""
        nn.init.normal_(self.shared_weights, std=0.05)
        nn.init.normal_(self.weights, std=0.02)
        for weight in (self.shifts, self.shared_priors, self.priors):
            nn.init.zeros_(weight)

    def states(self, arcs: Arcs, hidden: Hidden) -> States:
        """The work that depends on the graph alone."""
        return States(arcs, hidden, self.ends(hidden.nodes).view(-1, HEAD_WIDTH))

    def forward(self, states: States, triples: Tensor) -> Read:
        """Score at least one triple [n, 3]. Those that share an end are scored from one expansion of that end."""
        return Read(*_in_chunks(states, triples, self._read))

    def embed(self, states: States, triples: Tensor) -> Tensor:
        """The hidden layer [n, HEAD_WIDTH] of at least one triple [n, 3]."""

        def read(states: States, triples: Tensor, keys: Tensor) -> list[Tensor]:
            head, _, _ = self._head_inputs(states, triples, keys)
            return [hidden_layer(head)]

        return _in_chunks(states, triples, read)[0]

    def _read(self, states: States, triples: Tensor, keys: Tensor) -> Read:
        """Score triples whose `_expansion_keys` ascend."""
        arcs = states.arcs
        backend = backend_for(arcs.device)
        head, known, walks = self._head_inputs(states, triples, keys)
        scores = backend.head_scores(head)

        priors = (self.priors + self.shared_priors).flatten()
        sizes = []
        for end in (0, 1):
            label = 2 * head.relations + end * arcs.has_direction
            size = backend.fan_sizes(arcs.fans, triples[:, end], label)
            size[known] -= 1  # A triple of the graph does not count itself.
            scores = scores + priors.index_select(0, label * NUM_SIZE_LEVELS + size_level(size))
            sizes.append(size)
        return Read(scores.masked_fill(~arcs.could_link(triples), IMPOSSIBLE), walks, torch.stack(sizes, dim=1))

    def _head_inputs(self, states: States, triples: Tensor, keys: Tensor) -> tuple[HeadInputs, Tensor, Tensor]:
        """The parts of the hidden layer, the rows that are triples of the graph, and the `walks` of `Read`."""
        arcs = states.arcs
        source, target, relation = triples.T.contiguous()
        of_paths, path_rows, walks = self._read_paths(states, keys)

        # A triple of the graph itself is scored without its own arc as a one-step path.
        adjacent = (path_rows[0] >= 0).nonzero()[:, 0]
        own_class = arcs.own_classes(triples[adjacent])
        known = adjacent[own_class >= 0]
        own_gates = states.hidden.gates[0][0].index_select(0, own_class[own_class >= 0])
        path_rows[-1, known] = sum(map(len, of_paths)) + torch.arange(len(known), device=arcs.device)
        of_paths.append(self.paths[0](-own_gates))

        head = HeadInputs(
            of_ends=states.of_ends,
            of_paths=torch.cat(of_paths),
            shifts=self.shifts,
            weights=self.weights + self.shared_weights,
            end_rows=torch.stack([2 * source, 2 * target + int(arcs.has_direction)], dim=1),
            path_rows=path_rows,
            relations=relation,
        )
        return head, known, walks

    def _read_paths(self, states: States, keys: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        """What the paths add to the hidden layer, for ascending `_expansion_keys`.

        Returns the parts of one table, each triple's rows in it [lengths + 1, n], and the `walks` of `Read`. A row is
        -1 where there is no path, and the last line of rows is left free.
        """
        arcs = states.arcs
        hidden = states.hidden
        pair_keys, pair_of_triple = keys.unique_consecutive(return_inverse=True)
        pairs = torch.stack([(pair_keys >> 31) & _NODE_BITS, pair_keys & _NODE_BITS], dim=1)
        num_ahead = int((pair_keys < _FROM_TARGET).sum())
        rows = keys.new_full((len(self.paths) + 1, len(pairs)), -1)
        walks = arcs.degree.new_zeros(len(pairs))
        table: list[Tensor] = []
        for first, stop, all_gates in ((0, num_ahead, hidden.gates), (num_ahead, len(pairs), hidden.gates_from_target)):
            if first == stop:
                continue
            for number, (gates, layer) in enumerate(zip(all_gates, self.paths, strict=True)):
                reached, sums = backend_for(arcs.device).path_sums(
                    arcs.rows, gates, hidden.node_gates, pairs[first:stop]
                )
                reached = reached + first
                rows[number, reached] = sum(map(len, table)) + torch.arange(len(reached), device=arcs.device)
                walks.index_add_(0, reached, sums[:, 0].detach())
                table.append(layer(sums if len(gates) == 1 else _compressed(sums)))
        if len(pairs) == len(keys):
            return table, rows, walks
        return table, rows[:, pair_of_triple], walks[pair_of_triple]


def _in_chunks(
    states: States, triples: Tensor, read: Callable[[States, Tensor, Tensor], Sequence[Tensor]]
) -> list[Tensor]:
    """Give `read` chunks of the triples with their ascending `_expansion_keys`, and put its columns back in order."""
    triples = states.arcs.oriented(triples)
    keys, order = _sorted(_expansion_keys(triples))
    if order is not None:
        triples = triples.index_select(0, order)
    chunks = zip(triples.split(TRIPLES_AT_ONCE), keys.split(TRIPLES_AT_ONCE), strict=True)
    parts = [read(states, *chunk) for chunk in chunks]
    columns = [torch.cat(column) for column in zip(*parts, strict=True)]
    if order is None:
        return columns
    return [torch.empty_like(column).index_copy(0, order, column) for column in columns]


def _expansion_keys(triples: Tensor) -> Tensor:
    """One integer for each triple: whether it is reached from its target, the end to start from, and the other end.

    A triple is reached from the end that more of the triples share.
    """
    source, target, _ = triples.T.contiguous()
    num_with_source = torch.bincount(source).index_select(0, source)
    num_with_target = torch.bincount(target).index_select(0, target)
    return torch.where(
        num_with_target > num_with_source, _FROM_TARGET + (target << 31) + source, (source << 31) + target
    )


def _sorted(keys: Tensor) -> tuple[Tensor, Tensor | None]:
    """The keys in ascending order, and where each came from unless none has moved."""
    if (keys[1:] >= keys[:-1]).all():
        return keys, None
    return keys.sort(stable=True)


def _compressed(sums: Tensor) -> Tensor:
    """This grows like a square root, so that a pair with a thousand paths stays in range."""
    return sums * (1 + sums.abs()).rsqrt()
