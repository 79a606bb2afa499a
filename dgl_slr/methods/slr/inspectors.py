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
from dgl_slr.nn.slr.readout import States as PairStates
from dgl_slr.pairs.blocks.base import Block
from dgl_slr.pairs.blocks.cover import DoubleCover
from dgl_slr.pairs.blocks.walks import Walks
from dgl_slr.pairs.encoder import PairInputs, input_names
from dgl_slr.pairs.removal import Remainder, Removals
from dgl_slr.pairs.removal.thinned import with_tables
from dgl_slr.pairs.wording import meaning_of
from dgl_slr.predictors.inspection import Input, Inspector

_NO_LINKS = np.empty(0, np.int64)
_COARSE_WALK_RESOLUTION = 128


@dataclass(frozen=True)
class PairInspector(Inspector):
    """For an `SLRNet`. It ignores the relation of a triple, as the network does."""

    net: SLRNet
    encoded: Encoded

    def embed(self, pairs: np.ndarray) -> np.ndarray:
        return self.net.embed(self.encoded, pairs[:, :2]).cpu().numpy()

    def embed_roughly(self, links: np.ndarray) -> np.ndarray:
        """Most of a link's cost is to walk again without it, so those walks are coarser."""
        encoder = copy.copy(self.encoded.encoder)
        encoder.blocks = {name: _with_coarse_walks(block) for name, block in encoder.blocks.items()}
        return self.net.embed(self.encoded._replace(encoder=encoder), links[:, :2]).cpu().numpy()

    def removal_effects(self, pair: np.ndarray, removals: Sequence[np.ndarray]) -> np.ndarray:
        thinning = Removals(self.encoded.encoder, pair[0])
        with full_precision(self.net._device):
            # The first copy of the pair loses nothing. The others change as they differ from it.
            remainders = [thinning.without(ids) for ids in (_NO_LINKS, *removals)]
            inputs = self._encode(pair)
            scores = self.net.readout(self._states_of(remainders, inputs), self._inputs_of(remainders, inputs))
        return (scores[0] - scores[1:]).cpu().numpy()

    def _inputs_of(self, remainders: list[Remainder], held: PairInputs) -> PairInputs:
        """The inputs of the pair's copies. Copy i has the ends 2i and 2i + 1."""
        names = self.net.inputs.pairs
        columns = torch.cat([part.columns[name] for part in remainders for name in names]).view(-1, len(names))
        first_degree, second_degree = torch.cat([part.pair.degrees for part in remainders], dim=1)
        triangles = [part.pair.triangles for part in remainders]
        return held._replace(
            ends=torch.arange(2 * len(remainders), device=columns.device).view(-1, 2),
            encoding=held.encoding + (columns - columns[0]),
            degree_order=(first_degree - second_degree).sign(),
            role_order=None if held.role_order is None else held.role_order.repeat(len(remainders)),
            owner=torch.cat([of_copy.owner + number for number, of_copy in enumerate(triangles)]),
            sides=torch.cat([of_copy.sides for of_copy in triangles], dim=1),
        )

    def _states_of(self, remainders: list[Remainder], held: PairInputs) -> PairStates:
        """The states of the copies' ends. Their inputs are followed straight to the head, and not through the pass."""
        net = self.net
        states = self.encoded.states
        columns = np.zeros((len(remainders), 2, len(net.inputs.nodes)), np.float32)
        for name in remainders[0].end_columns:
            columns[:, :, net.inputs.nodes.index(name)] = [part.end_columns[name] for part in remainders]
        changes = self.encoded.encoder.graph.tensor(columns - columns[0]).flatten(0, 1)
        summand_changes = net.readout.end_inputs(changes * net.line_pass.standardize_nodes.scale)

        ends = held.ends[0].repeat(len(remainders))
        summands = states.summands[ends]
        summands = summands + summand_changes[:, : summands[0].numel()].view_as(summands)
        return states._replace(summands=summands, factors=states.factors[ends])

    def inputs(self, pair: np.ndarray) -> list[Input]:
        block_of = {column: block for block in self.net.blocks for column in input_names((block,)).pairs}
        with full_precision(self.net._device):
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


def _with_coarse_walks(block: Block) -> Block:
    if isinstance(block, DoubleCover):
        return with_tables(block, _blocks=[_with_coarse_walks(inner) for inner in block._blocks])
    if not isinstance(block, Walks):
        return block
    graph = copy.copy(block.graph)
    graph.settings = graph.settings._replace(walk_resolution=_COARSE_WALK_RESOLUTION)
    return with_tables(block, graph=graph)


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
