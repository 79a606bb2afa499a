"""Exact counts of the paths of two and three steps between two nodes."""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.base import Block, Columns, on_log_scale
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

# These two columns are also the chances that a short random walk joins the pair, which training needs.
TWO_STEP_WALK = "resource allocation"
TWO_STEP_SCALE = 1e3
THREE_STEP_WALK = "3-step paths, by degree"
THREE_STEP_SCALE = 1e5


class Paths(Block):
    """Each path counts once as it is, and again divided by the degrees of its inner nodes or by their root."""

    name = "paths"

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        self._upward = graph.sparse_rows(*_upward_rows(graph.undirected))

    def of_pairs(self, pairs: Pairs) -> Columns:
        num_common = pairs.num_common
        inverse_root = self.graph.inverse_root.index_select(0, pairs.triangles.middle)
        counts = {
            "common neighbours": num_common,
            "common neighbours, by root degree": pairs.total(inverse_root),
            TWO_STEP_WALK: pairs.total(inverse_root * inverse_root) * TWO_STEP_SCALE,
            "links among common neighbours": self._links_among_common(pairs),
        }
        return on_log_scale(counts | self._three_steps(pairs)) | {
            "any common neighbour": num_common.clamp(max=1),
            "share of common neighbours": num_common / pairs.lower_degree.clamp(min=1),
        }

    def _three_steps(self, pairs: Pairs) -> Columns:
        count, by_root_degree, by_degree = pairs.three_steps.unbind()
        return {
            "3-step paths": count,
            "3-step paths, by root degree": by_root_degree * 1e3,
            THREE_STEP_WALK: by_degree * THREE_STEP_SCALE,
        }

    def _links_among_common(self, pairs: Pairs) -> torch.Tensor:
        triangles = pairs.triangles
        return self.graph.backend.entries_within(self._upward, triangles.owner, triangles.middle, len(pairs))


def _upward_rows(links: Links) -> tuple[np.ndarray, np.ndarray]:
    """Rows of neighbours that hold each link only at its end of lower degree, which keeps every row short."""
    start, neighbor, _ = links.csr
    priority = links.degree * links.num_nodes + np.arange(links.num_nodes)
    is_upward = priority[neighbor] > priority.repeat(links.degree)
    num_before = np.concatenate([[0], is_upward.cumsum()])
    return num_before[start], neighbor[is_upward]
