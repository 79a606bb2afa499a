"""Looking inside the two networks of `SLR`, on a graph that they have already passed over."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dgl_slr._device import full_precision
from dgl_slr.graph.vicinity import LocalGraph
from dgl_slr.nn.relations.arcs import Arcs, Rows
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.relations.readout import States
from dgl_slr.nn.slr.net import Encoded, SLRNet
from dgl_slr.pairs.encoder import PairInputs
from dgl_slr.pairs.removal import Remainder, Removals
from dgl_slr.pairs.wording import meaning_of
from dgl_slr.predictors.inspection import Input, Inspector

_NO_LINKS = np.empty(0, np.int64)


@dataclass(frozen=True)
class PairInspector(Inspector):
    """For an `SLRNet`. It ignores the relation of a triple, as the network does."""

    net: SLRNet
    encoded: Encoded

    def embed(self, pairs: np.ndarray) -> np.ndarray:
        return self.net.embed(self.encoded, pairs[:, :2]).cpu().numpy()

    def removal_effects(self, pair: np.ndarray, removals: Sequence[np.ndarray]) -> np.ndarray:
        thinning = Removals(self.encoded.encoder, pair[0])
        with full_precision(self.net._device):
            inputs = self._encode(pair)
            whole = thinning.without(_NO_LINKS)
            remainders = [whole, *map(thinning.without, removals)]
            scores = torch.cat([self._score_of(remainder, whole, inputs) for remainder in remainders])
        return (scores[0] - scores[1:]).cpu().numpy()

    def _score_of(self, remainder: Remainder, whole: Remainder, inputs: PairInputs) -> Tensor:
        """The logit [1] once the pair's `inputs` and its ends' have changed as they do from `whole` to `remainder`."""
        net = self.net
        graph = self.encoded.encoder.graph
        before, after = (torch.cat([part.columns[name] for name in net.inputs.pairs]) for part in (whole, remainder))
        first_degree, second_degree = remainder.pair.degrees
        changed_inputs = inputs._replace(
            ends=graph.tensor(np.array([[0, 1]])),
            encoding=inputs.encoding + (after - before),
            degree_order=(first_degree - second_degree).sign(),
            owner=remainder.pair.triangles.owner,
            sides=remainder.pair.triangles.sides,
        )

        # The ends' inputs reach the head directly, and through the pass. Only the direct way is followed.
        end_change = np.zeros((2, len(net.inputs.nodes)), np.float32)
        for name, values in remainder.end_columns.items():
            end_change[:, net.inputs.nodes.index(name)] = values - whole.end_columns[name]
        standardized = graph.tensor(end_change) * net.line_pass.standardize_nodes.scale
        states = self.encoded.states
        ends = inputs.ends[0]
        summands = states.summands[ends]
        summand_change = net.readout.end_inputs(standardized).unflatten(1, (-1, summands.shape[2]))
        summands = summands + summand_change[:, : summands.shape[1]]
        return net.readout(states._replace(summands=summands, factors=states.factors[ends]), changed_inputs)

    def inputs(self, pair: np.ndarray) -> list[Input]:
        encoder = self.encoded.encoder
        pairs = encoder.graph.pairs(pair[:, :2])
        with full_precision(self.net._device):
            block_of = {column: name for name, block in encoder.blocks.items() for column in block.of_pairs(pairs)}
            deviations = self.net.readout.head.standardize(self._encode(pair).encoding[0]).tolist()
        return [
            Input(column, meaning_of(block_of[column], column), deviation)
            for column, deviation in zip(self.net.inputs.pairs, deviations, strict=True)
        ]

    def input_effects(self, pair: np.ndarray, is_reset: np.ndarray) -> np.ndarray:
        readout = self.net.readout
        with full_precision(self.net._device):
            # The first copy of the pair stays as it is.
            is_reset = np.concatenate([np.zeros_like(is_reset[:1]), is_reset])
            inputs = self._encode(pair)
            read = readout.read(self.encoded.states, inputs).repeat(len(is_reset), 1)
            mask = self.encoded.encoder.graph.tensor(is_reset)
            encodings = torch.where(mask, readout.head.standardize.mean, inputs.encoding)
            scores = readout.head(read, encodings, self.encoded.states.modulation)
        return (scores[0] - scores[1:]).cpu().numpy()

    def _encode(self, pair: np.ndarray) -> PairInputs:
        encoder = self.encoded.encoder
        return encoder(encoder.graph.tensor(pair[:, :2]))


@dataclass(frozen=True)
class TripleInspector(Inspector):
    """For a `RelationNet`, with the node inputs [nodes, d] that it has read, if any."""

    net: RelationNet
    encoded: States
    features: np.ndarray | None

    def embed(self, pairs: np.ndarray) -> np.ndarray:
        return self.net.embed(self.encoded, pairs).cpu().numpy()

    def removal_effects(self, pair: np.ndarray, removals: Sequence[np.ndarray]) -> np.ndarray:
        """The paths that remain keep their gates. The ends change as they do in a graph of their own links."""
        held = self.encoded
        ends = pair[0, :2]
        local = LocalGraph(held.arcs.links, ends)
        x = None if self.features is None else held.arcs.tensor(self.features[local.nodes])
        end_rows = held.arcs.tensor((2 * ends[:, None] + np.arange(2)).ravel())
        triple = held.arcs.tensor(pair)

        def of_local_ends(ids: np.ndarray) -> Tensor:
            return self.net.encode(local.without(ids), x=x).of_ends[: len(end_rows)]

        offset = held.of_ends[end_rows] - of_local_ends(_NO_LINKS)
        of_ends = held.of_ends.clone()
        scores = [self.net._read(held, triple).scores]
        for ids in removals:
            of_ends[end_rows] = offset + of_local_ends(ids)
            states = held._replace(arcs=_arcs_without(held.arcs, ids), of_ends=of_ends)
            scores.append(self.net._read(states, triple).scores)
        return (scores[0] - torch.cat(scores[1:])).cpu().numpy()


def _arcs_without(arcs: Arcs, ids: np.ndarray) -> Arcs:
    """A copy whose rows and fans lack the arcs of these links. The other arcs keep their classes."""
    links = arcs.links
    rows = arcs.rows
    fans = arcs.fans
    fan_size = fans.size.clone()
    is_kept = torch.ones_like(rows.arrival, dtype=torch.bool)
    for source, target, relation in links.oriented(links.triples[ids]).tolist():
        for tail, head, label in ((source, target, 2 * relation), (target, source, 2 * relation + arcs.has_direction)):
            row = slice(int(rows.start[tail]), int(rows.start[tail + 1]))
            is_kept[row] &= (rows.arrival[row] >> 1 != head) | (arcs.class_label[rows.arc_class[row].long()] != label)
            row = slice(int(fans.start[tail]), int(fans.start[tail + 1]))
            fan_size[row] -= (fans.label[row] == label).long()

    places = (~is_kept).nonzero()[:, 0]
    thinned = copy.copy(arcs)
    thinned.fans = fans._replace(size=fan_size)
    thinned.rows = Rows(
        start=rows.start - torch.searchsorted(places, rows.start),
        wide_start=rows.wide_start - torch.searchsorted(places, rows.wide_start),
        arrival=rows.arrival[is_kept],
        arc_class=rows.arc_class[is_kept],
        share=rows.share[is_kept],
    )
    return thinned
