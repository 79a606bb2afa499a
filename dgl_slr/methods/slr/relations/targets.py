"""The questions that a `RelationNet` learns from, each a hidden triple among drawn rivals.

A hidden triple is asked twice: for its target given its source, and for its source given its target. Each time it
must also beat other relations between the same two nodes. All of these compare one score, so that score ranks in
either direction and tells the relations apart. A few rivals change both the node and the relation. Without them
nothing would lower a triple that suits neither of its ends, and such triples could lead the list of the whole graph.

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
_REUSED_STRIDE = 4  # Every fourth node that is drawn uniformly or by a walk is also tried in a drawn relation.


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

    def with_rivals(self, *, nodes: np.ndarray | None = None, relations: np.ndarray | None = None) -> np.ndarray:
        """Each triple, and after it copies with these nodes [n, rivals] at the open end, these relations, or both."""
        num_rivals = max(given.shape[1] for given in (nodes, relations) if given is not None)
        candidates = self.triples[:, None].repeat(1 + num_rivals, axis=1)
        if nodes is not None:
            candidates[np.arange(len(candidates)), 1:, 1 - self.given_end] = nodes
        if relations is not None:
            candidates[:, 1:, 2] = relations
        return candidates


class Losses(NamedTuple):
    """Each question's losses [n], by what its rivals change of the true triple."""

    node: Tensor
    relation: Tensor
    both: Tensor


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

    def losses(self, net: RelationNet, encoded: States, questions: Questions, rng: np.random.Generator) -> Losses:
        """The losses of some questions, against rivals that are drawn now."""
        arcs = self.arcs
        contests = self._contests(questions, rng)
        widths = [contest.shape[1] for contest in contests]
        candidates = np.concatenate(contests, axis=1)
        is_true = (candidates == questions.triples[:, None]).all(axis=2)

        # A rival counts unless it is a link too, or cannot be one.
        is_valid = candidates.min(axis=2) >= 0
        is_valid[is_valid] = self._is_new(candidates[is_valid])
        is_valid[:, np.cumsum([0, *widths[:-1]])] = True
        rows, columns = np.nonzero(is_valid)
        valid = Questions(candidates[rows, columns], questions.given_end[rows])
        read = net._read(encoded, arcs.tensor(valid.triples))

        contest_of_column = np.arange(len(contests)).repeat(widths)
        expected = self._expected_draws(valid, read).gather(1, arcs.tensor(contest_of_column[columns, None]))[:, 0]
        logits = read.scores.new_full(is_valid.shape, -torch.inf)
        logits[arcs.tensor(rows), arcs.tensor(columns)] = read.scores - expected.log()
        return Losses(*map(_softmax_loss, logits.split(widths, dim=1), arcs.tensor(is_true).split(widths, dim=1)))

    def _contests(self, questions: Questions, rng: np.random.Generator) -> list[np.ndarray]:
        """For each of the `Losses`, the triples [n, 1 + rivals, 3] that compete. The true one comes first."""
        count = len(questions.triples)
        uniform = rng.integers(self.arcs.links.num_nodes, size=(count, _UNIFORM))
        for_any_relation = np.concatenate([uniform, *self._walk(questions.given, rng)], axis=1)
        nodes = np.concatenate([for_any_relation, self._ends_of_relation(questions, rng)], axis=1)
        reused_nodes = for_any_relation[:, ::_REUSED_STRIDE]

        def relations(number: int) -> np.ndarray:
            return rng.choice(len(self._relation_chance), (count, number), p=self._relation_chance)

        return [
            questions.with_rivals(nodes=nodes),
            questions.with_rivals(relations=relations(_RELATIONS)),
            questions.with_rivals(nodes=reused_nodes, relations=relations(reused_nodes.shape[1])),
        ]

    def _expected_draws(self, candidates: Questions, read: Read) -> Tensor:
        """How often each of the three `_contests` is expected to draw each candidate [n, 3], up to a factor."""
        arcs = self.arcs
        relation = candidates.triples[:, 2]
        degree = arcs.degree[arcs.tensor(candidates.given)].clamp(min=1)
        for_any_relation = _UNIFORM / arcs.links.num_nodes + _WALKS * read.walks / degree

        size = np.maximum(self._relation_size[relation], 1)
        num_ends = arcs.tensor(size if arcs.has_direction else 2 * size)
        open_fan = read.fan_sizes.gather(1, arcs.tensor(1 - candidates.given_end[:, None]))[:, 0]
        of_node = for_any_relation + _FROM_RELATION * open_fan / num_ends

        of_relation = arcs.tensor(self._relation_chance[relation].astype(np.float32))
        return torch.stack([of_node, of_relation, for_any_relation * of_relation], dim=1)

    def _ends_of_relation(self, questions: Questions, rng: np.random.Generator) -> np.ndarray:
        """Nodes [n, rivals] that stand at each question's open end in its relation, or -1 if the view has none."""
        triples, given_end = questions
        size = self._relation_size[triples[:, 2:]]
        stop = self._relation_size.cumsum()[triples[:, 2:]]
        drawn = stop - 1 - rng.integers(np.maximum(size, 1), size=(len(triples), _FROM_RELATION))
        open_end = 1 - given_end[:, None] if self.arcs.has_direction else rng.integers(2, size=drawn.shape)
        return np.where(size > 0, self._ends_by_relation[drawn, open_end], -1)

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
