"""Running a network on a graph, on the network's device if the graph fits there."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from dgl_slr._errors import notice
from dgl_slr.graph.links import Links
from dgl_slr.methods.slr.inspectors import PairInspector, TripleInspector
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.slr.net import FUSED_CHUNK_SIZE, SLRNet
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.predictors.inspection import Inspectable
from dgl_slr.predictors.scoring import DeviceScorer, LeanScorer, Scorer

R = TypeVar("R")
Net = TypeVar("Net", SLRNet, RelationNet)


def _on_device_or_host(net: Net, work: Callable[[Net], R]) -> R:
    with suppress(torch.cuda.OutOfMemoryError):  # Leaving the block frees what the attempt has taken.
        return work(net)
    notice(f"The graph does not fit in the memory of {net._device}, so it is handled on the CPU.")
    return work(copy.deepcopy(net).cpu())


def with_encoder(net: SLRNet, links: Links, features: np.ndarray | None, work: Callable[[SLRNet, PairEncoder], R]) -> R:
    """Encode a graph for the network, and do some work with the two."""

    def attempt(net: SLRNet) -> R:
        return work(net, PairEncoder(links, features, blocks=net.blocks, settings=net.settings, device=net._device))

    return _on_device_or_host(net, attempt)


def pair_scorer(net: SLRNet, encoder: PairEncoder) -> Scorer:
    """Pass over the encoded graph, and return a function from pairs to scores."""
    encoded = net._encode_once(encoder)
    inspector = PairInspector(net, encoded)
    if encoder.device.type == "cpu":
        chunk_size = 1 if encoded.fused is None else FUSED_CHUNK_SIZE
        score = Inspectable(lambda pairs: net._score(encoded, encoder.graph.tensor(pairs)).numpy(), inspector)
        return LeanScorer(score, chunk_size)
    # What the primitives index on first use is built now, while running out of memory can still be mended.
    net._score(encoded, encoder.graph.tensor(np.zeros((1, 2), np.int64)))
    return DeviceScorer(Inspectable(partial(net.decode, encoded), inspector), encoder.device)


def triple_scorer(net: RelationNet, links: Links, features: np.ndarray | None) -> Scorer:
    """Pass over a graph with relations, and return a function from triples to scores."""

    def attempt(net: RelationNet) -> Scorer:
        arcs = net.prepare(links)
        encoded = net.encode(arcs, x=None if features is None else arcs.tensor(features))
        return Inspectable(net._scorer(encoded), TripleInspector(net, encoded, features))

    return _on_device_or_host(net, attempt)
