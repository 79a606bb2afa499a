"""The states that SLRGNN would give to many pairs if each were inserted alone, from one pass over the graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._kernels import blocks
from dgl_slr.graph.links import Links
from dgl_slr.graph.receptive_fields import ReceptiveFields, field_costs
from dgl_slr.nn.line_attention import AttentionEdges
from dgl_slr.nn.line_gin import LineGINConv

Encoding = Callable[[np.ndarray], Tensor]  # From pairs [n, 2] of node numbers to rows [n, encoding_feats].

# Pairs are taken in blocks whose receptive fields have about this many rows, which stay in the cache.
_FIELD_ROWS = 2**15
# GATv2 transforms all links of the graph once for each block, so its blocks must outweigh that.
_GATV2_ROWS_PER_LINK = 4


class Encoded(NamedTuple):
    """One pass over the graph with nothing inserted. Get one from `SLRGNN.encode`.

    Attributes
    ----------
    links : Links
        The graph.
    nodes : Tensor [nodes, hidden_feats]
        MLP(x) for each node.
    states : list of Tensor [links, hidden_feats]
        The link states before the first layer and after each.
    node_sums : list of Tensor [nodes, hidden_feats]
        For each layer, the sum of its input over each node's links.
    encoding : callable or None
        The edge encoding that was given, for the pairs to come.
    """

    links: Links
    nodes: Tensor
    states: list[Tensor]
    node_sums: list[Tensor]
    encoding: Encoding | None = None


def blocks_of_pairs(links: Links, pairs: np.ndarray, radius: int, *, attention: bool) -> list[slice]:
    """Cut `pairs` [n, 2] into runs whose receptive fields are worth one call of `states_when_inserted`."""
    cost_of_node = field_costs(links, radius, attention)
    cost_of_pair = cost_of_node[pairs].sum(axis=1) + 1
    limit = max(_FIELD_ROWS, _GATV2_ROWS_PER_LINK * len(links)) if attention else _FIELD_ROWS
    return blocks(cost_of_pair, limit)


def states_when_inserted(layers: nn.ModuleList, encoded: Encoded, fields: ReceptiveFields, inputs: Tensor) -> Tensor:
    """The last state [pairs, hidden_feats] of each pair of `fields`, whose first state is in `inputs`.

    The rows of `fields` are the pairs and then the rings of links around them. `changed` holds the states of the
    first rows, which feel their pair. All later rows still have the states that `encoded` holds. From layer to
    layer, `changed` first grows ring by ring, and then shrinks back to the pairs.
    """
    device = encoded.nodes.device
    num_pairs = len(fields.pairs)
    ring_links = torch.as_tensor(fields.link[num_pairs:], device=device)
    if isinstance(layers[0], LineGINConv):
        end_copies, copied_nodes = (torch.as_tensor(array, device=device) for array in fields.local_nodes())

    changed = inputs
    for index, layer in enumerate(layers):
        layers_done = index + 1
        layers_left = len(layers) - layers_done
        num_changed = len(changed)
        num_outputs = fields.stops[min(layers_done, layers_left)]

        # The inputs of the rows to compute: the changed states, and after them the encoded ones.
        num_changed_links = num_changed - num_pairs
        num_links_read = max(num_changed, num_outputs) - num_pairs
        as_encoded = encoded.states[index].index_select(0, ring_links[:num_links_read])
        own_inputs = torch.cat([changed, as_encoded[num_changed_links:]])[:num_outputs]

        if isinstance(layer, LineGINConv):
            # Correct each pair's copy of the node sums: add the pair, and the change of each link near it.
            difference = torch.cat([changed[:num_pairs], changed[num_pairs:] - as_encoded[:num_changed_links]])
            node_sums = encoded.node_sums[index].index_select(0, copied_nodes)
            node_sums.index_add_(0, end_copies[:num_changed, 0], difference)
            node_sums.index_add_(0, end_copies[:num_changed, 1], difference)
            # The sums at a link's two ends hold its own input twice, where GIN wants it 1 + ε times.
            first_end, second_end = end_copies[:num_outputs].T
            end_sums = node_sums.index_select(0, first_end) + node_sums.index_select(0, second_end)
            changed = layer.finish(end_sums + (layer.eps - 1) * own_inputs)
        else:
            source, target = fields.arcs(num_outputs, num_changed)
            senders = torch.cat([changed, encoded.states[index]])
            edges = AttentionEdges(source, target, num_senders=len(senders), num_receivers=num_outputs, device=device)
            changed = edges.attend(layer, senders=senders, receivers=own_inputs)
    return changed
