"""Scoring a triple as a new node of the line graph, from its two ends and the paths between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr.nn.relations.arcs import NUM_SIZE_LEVELS, Arcs, size_level
from dgl_slr.nn.relations.backend import backend_for
from dgl_slr.nn.relations.compiled import HeadInputs
from dgl_slr.nn.relations.expansions import Expansions, in_chunks
from dgl_slr.nn.relations.head_kernels import HEAD_WIDTH
from dgl_slr.nn.relations.line_pass import Hidden
from dgl_slr.nn.relations.path_kernels import WIDTH
from dgl_slr.nn.relations.tensors import hidden_layer

IMPOSSIBLE = -100.0  # The score of a node with itself, and of ends whose sides or types the relation cannot join.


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

    def relation_weights(self) -> Tensor:
        """The vector [relations, HEAD_WIDTH] whose product with the hidden layer is each relation's score."""
        return self.weights + self.shared_weights

    def label_priors(self) -> Tensor:
        """What an end adds to the score [labels, size levels], by the size of its fan in the triple's relation."""
        return (self.priors + self.shared_priors).flatten(0, 1)

    def states(self, arcs: Arcs, hidden: Hidden) -> States:
        """The work that depends on the graph alone."""
        return States(arcs, hidden, self.ends(hidden.nodes).view(-1, HEAD_WIDTH))

    def forward(self, states: States, triples: Tensor) -> Read:
        """Score at least one triple [n, 3]. Those that share an end are scored from one expansion of that end."""
        return Read(*_read_in_chunks(states, triples, self._read))

    def embed(self, states: States, triples: Tensor) -> Tensor:
        """The hidden layer [n, HEAD_WIDTH] of at least one triple [n, 3]."""

        def read(states: States, triples: Tensor, chunk: list[Expansions]) -> list[Tensor]:
            head, _, _ = self._head_inputs(states, triples, chunk)
            return [hidden_layer(head)]

        return _read_in_chunks(states, triples, read)[0]

    def _read(self, states: States, triples: Tensor, chunk: list[Expansions]) -> Read:
        """Score the triples of one chunk, which stand in its order."""
        arcs = states.arcs
        backend = backend_for(arcs.device)
        head, known, walks = self._head_inputs(states, triples, chunk)
        scores = backend.head_scores(head)

        priors = self.label_priors().flatten()
        sizes = []
        for end in (0, 1):
            label = 2 * head.relations + end * arcs.has_direction
            size = backend.fan_sizes(arcs.fans, triples[:, end], label)
            size[known] -= 1  # A triple of the graph does not count itself.
            scores = scores + priors.index_select(0, label * NUM_SIZE_LEVELS + size_level(size))
            sizes.append(size)
        return Read(scores.masked_fill(~arcs.could_link(triples), IMPOSSIBLE), walks, torch.stack(sizes, dim=1))

    def _head_inputs(
        self, states: States, triples: Tensor, chunk: list[Expansions]
    ) -> tuple[HeadInputs, Tensor, Tensor]:
        """The parts of the hidden layer, the rows that are triples of the graph, and the `walks` of `Read`."""
        arcs = states.arcs
        source, target, relation = triples.T.contiguous()
        of_paths, path_rows, walks = self._read_paths(states, chunk)

        # A triple of the graph itself is scored without its own arc as a one-step path.
        adjacent = (path_rows[0] >= 0).nonzero()[:, 0]
        own_class = backend_for(arcs.device).own_classes(arcs.rows, arcs.class_label, triples[adjacent])
        known = adjacent[own_class >= 0]
        own_gates = states.hidden.gates[0][0].index_select(0, own_class[own_class >= 0])
        path_rows[-1, known] = sum(map(len, of_paths)) + torch.arange(len(known), device=arcs.device)
        of_paths.append(self.paths[0](-own_gates))

        head = HeadInputs(
            of_ends=states.of_ends,
            of_paths=torch.cat(of_paths),
            shifts=self.shifts,
            weights=self.relation_weights(),
            end_rows=torch.stack([2 * source, 2 * target + int(arcs.has_direction)], dim=1),
            path_rows=path_rows,
            relations=relation,
        )
        return head, known, walks

    def _read_paths(self, states: States, chunk: list[Expansions]) -> tuple[list[Tensor], Tensor, Tensor]:
        """What the paths add to the hidden layer of a chunk's triples.

        Returns the parts of one table, each triple's rows in it [lengths + 1, n], and the `walks` of `Read`. A row is
        -1 where there is no path, and the last line of rows is left free.
        """
        arcs = states.arcs
        hidden = states.hidden
        triples_per_pair = np.concatenate([np.diff(expansions.pair_start) for expansions in chunk])
        num_pairs = len(triples_per_pair)
        rows = torch.full((len(self.paths) + 1, num_pairs), -1, device=arcs.device)
        walks = arcs.degree.new_zeros(num_pairs)
        table: list[Tensor] = []
        first_pair = 0
        for expansions in chunk:
            pairs = arcs.tensor(expansions.pairs)
            all_gates = hidden.gates_from_target if expansions.given_end else hidden.gates
            for number, (gates, layer) in enumerate(zip(all_gates, self.paths, strict=True)):
                reached, sums = backend_for(arcs.device).path_sums(arcs.rows, gates, hidden.node_gates, pairs)
                reached = reached + first_pair
                rows[number, reached] = sum(map(len, table)) + torch.arange(len(reached), device=arcs.device)
                walks.index_add_(0, reached, sums[:, 0].detach())
                table.append(layer(sums if len(gates) == 1 else _compressed(sums)))
            first_pair += len(pairs)
        pair_of_triple = arcs.tensor(np.arange(num_pairs).repeat(triples_per_pair))
        return table, rows[:, pair_of_triple], walks[pair_of_triple]


def _read_in_chunks(
    states: States, triples: Tensor, read: Callable[[States, Tensor, list[Expansions]], Sequence[Tensor]]
) -> list[Tensor]:
    """Call `read` on each chunk of the triples, and put the columns that it returns back in the triples' order."""
    arcs = states.arcs
    on_host = np.ascontiguousarray(arcs.links.oriented(triples.cpu().numpy()))
    parts = []
    all_rows = []
    for chunk in in_chunks(on_host, arcs.links.num_nodes):
        rows = np.concatenate([expansions.rows for expansions in chunk])
        parts.append(read(states, arcs.tensor(on_host[rows]), chunk))
        all_rows.append(rows)
    order = arcs.tensor(np.concatenate(all_rows))
    columns = [torch.cat(column) for column in zip(*parts, strict=True)]
    return [torch.empty_like(column).index_copy(0, order, column) for column in columns]


def _compressed(sums: Tensor) -> Tensor:
    """This grows like a square root, so that a pair with a thousand paths stays in range."""
    return sums * (1 + sums.abs()).rsqrt()
