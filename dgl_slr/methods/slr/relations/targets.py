"""The questions that a `RelationNet` learns from, each a hidden triple among drawn rivals.

A hidden triple is asked twice: for its target given its source, and for its source given its target. Each time it
must also beat other relations between the same two nodes. All of these compare one score, so that score ranks in
either direction and tells the relations apart.

Rivals are drawn where mistakes are likely. Subtracting the log of each candidate's chance to be drawn leaves a
softmax that stands for one over all candidates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.links import Links
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.relations.readout import Read, States

# How many rivals a question gets of each sort.
_UNIFORM = 8
_FROM_RELATION = 16  # The ends of other triples of its relation.
_WALKS = 8  # The ends of random walks, for each length of path.
_RELATIONS = 8


class Questions(NamedTuple):
    """Hidden triples, each with the end that is given."""

    triples: np.ndarray  # [n, 3]
    given_end: np.ndarray  # [n] 0 for the source and 1 for the target.

    @classmethod
    def both_ways(cls, triples: np.ndarray, rng: np.random.Generator) -> Questions:
        """Two for each triple. Those with the same given node stand together, since they share its paths."""
        given_end = np.tile([0, 1], len(triples))
        _, group = np.unique(2 * triples[:, :2].ravel() + given_end, return_inverse=True)
        order = rng.permutation(len(group))[group].argsort(kind="stable")
        return cls(triples.repeat(2, axis=0)[order], given_end[order])

    @property
    def given(self) -> np.ndarray:
        """The node [n] at each given end."""
        return np.where(self.given_end, self.triples[:, 1], self.triples[:, 0])

    def part(self, number: int, count: int) -> Questions:
        """One of `count` equal runs."""
        total = len(self.triples)
        rows = slice(number * total // count, (number + 1) * total // count)
        return Questions(self.triples[rows], self.given_end[rows])


class View:
    """The graph without some hidden triples, prepared for drawing rivals and for the network."""

    def __init__(self, visible: Links, net: RelationNet, is_new: Callable[[np.ndarray], np.ndarray]) -> None:
        assert visible.relation is not None
        self.arcs = net.prepare(visible)
        self._path_length = net.path_length
        self._is_new = is_new
        self._host_rows = [tensor.cpu().numpy() for tensor in self.arcs.rows[:3]]
        self._ends_by_relation = visible.oriented(visible.ends)[visible.relation.argsort(kind="stable")]
        self._relation_size = np.bincount(visible.relation, minlength=visible.num_relations)
        chances = np.sqrt(self._relation_size) + 1
        self._relation_chance = chances / chances.sum()

    def losses(
        self, net: RelationNet, encoded: States, questions: Questions, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """Each question's loss [n] for finding the node, and that for telling the relation. Rivals are drawn now."""
        arcs = self.arcs
        shape = (len(questions.triples), _RELATIONS)
        relations = rng.choice(len(self._relation_chance), shape, p=self._relation_chance)
        candidates, is_valid = self._candidates(questions, self._rival_nodes(questions, rng), relations)
        rows, columns = np.nonzero(is_valid)
        valid = Questions(candidates[rows, columns], questions.given_end[rows])
        read = net._read(encoded, arcs.tensor(valid.triples))

        first_relation_column = is_valid.shape[1] - _RELATIONS - 1
        as_relation = arcs.tensor(self._relation_chance[valid.triples[:, 2]].astype(np.float32))
        is_rival_node = arcs.tensor(columns < first_relation_column)
        expected = torch.where(is_rival_node, self._expected_draws(valid, read), as_relation)
        logits = read.scores.new_full(is_valid.shape, -torch.inf)
        logits[arcs.tensor(rows), arcs.tensor(columns)] = read.scores - expected.log()
        is_true = arcs.tensor((candidates == candidates[:, :1]).all(axis=2))
        of_nodes = slice(first_relation_column)
        of_relations = slice(first_relation_column, None)
        among_nodes = _softmax_loss(logits[:, of_nodes], is_true[:, of_nodes])
        among_relations = _softmax_loss(logits[:, of_relations], is_true[:, of_relations])
        return among_nodes, among_relations

    def _expected_draws(self, candidates: Questions, read: Read) -> Tensor:
        """How often `_rival_nodes` is expected to give each candidate's open end."""
        arcs = self.arcs
        size = np.maximum(self._relation_size[candidates.triples[:, 2]], 1)
        num_ends = arcs.tensor(size if arcs.has_direction else 2 * size)
        open_fan = read.fan_sizes.gather(1, arcs.tensor(1 - candidates.given_end[:, None]))[:, 0]
        degree = arcs.degree[arcs.tensor(candidates.given)].clamp(min=1)
        return _UNIFORM / arcs.links.num_nodes + _FROM_RELATION * open_fan / num_ends + _WALKS * read.walks / degree

    def _candidates(
        self, questions: Questions, nodes: np.ndarray, relations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each question's triples [n, candidates, 3], and which of them count.

        They are the true one, those with each rival node, the true one again, and those with each rival relation. A
        rival counts unless it is a link too, or cannot be one.
        """
        triples, given_end = questions
        num_nodes = nodes.shape[1]
        candidates = triples[:, None].repeat(num_nodes + relations.shape[1] + 2, axis=1)
        candidates[np.arange(len(triples)), 1 : num_nodes + 1, 1 - given_end] = nodes
        candidates[:, num_nodes + 2 :, 2] = relations
        is_valid = candidates.min(axis=2) >= 0
        is_valid[is_valid] = self._is_new(candidates[is_valid])
        is_valid[:, [0, num_nodes + 1]] = True
        return candidates, is_valid

    def _rival_nodes(self, questions: Questions, rng: np.random.Generator) -> np.ndarray:
        """Nodes [n, rivals] for each question's open end, and -1 where a draw gives none."""
        triples, given_end = questions
        uniform = rng.integers(self.arcs.links.num_nodes, size=(len(triples), _UNIFORM))

        size = self._relation_size[triples[:, 2:]]
        stop = self._relation_size.cumsum()[triples[:, 2:]]
        drawn = stop - 1 - rng.integers(np.maximum(size, 1), size=(len(triples), _FROM_RELATION))
        open_end = 1 - given_end[:, None] if self.arcs.has_direction else rng.integers(2, size=drawn.shape)
        from_relation = np.where(size > 0, self._ends_by_relation[drawn, open_end], -1)
        return np.concatenate([uniform, from_relation, *self._walk(questions.given, rng)], axis=1)

    def _walk(self, sources: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """The nodes [n, walks] after each step of random walks. One that takes a pruned turn is at -1 from then on."""
        start, wide_start, arrival_of = self._host_rows
        arrival = 2 * sources[:, None].repeat(_WALKS, axis=1)
        goes_on = np.ones(arrival.shape, bool)
        visited = []
        for _ in range(self._path_length):
            node = arrival >> 1
            arc = start[node] + rng.integers(np.maximum(start[node + 1] - start[node], 1))
            goes_on &= arc < np.where(arrival & 1, wide_start[node], start[node + 1])
            arrival = arrival_of.take(arc, mode="clip")
            visited.append(np.where(goes_on, arrival >> 1, -1))
        return visited


def _softmax_loss(logits: Tensor, is_true: Tensor) -> Tensor:
    """The loss [n] of logits [n, candidates] whose first column is the true triple. `is_true` marks its copies too.

    The true triple counts once more for each time that it was drawn as its own rival. If those draws were dropped,
    the network would overrate whatever is drawn often, such as a common relation.
    """
    true_logit = logits[:, 0] + is_true.sum(dim=1).log()
    of_rivals = logits[:, 1:]
    return torch.cat([true_logit[:, None], of_rivals], dim=1).logsumexp(dim=1) - true_logit
