"""How strong each link is, by its weight or by how recent it is."""

from __future__ import annotations

import numpy as np

from dgl_slr.graph import recency
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.occurrences import occurrences
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns, on_log_scale
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

RECENT_SHARES = (0.01, 0.04, 0.2)  # A link's recency falls to 1 / e once this share of all links has come since.


class Strengths(Block):
    """Sums of named strengths, each with a value for every link, over a node's links and a pair's triangles."""

    def __init__(self, graph: PreparedGraph, strengths: dict[str, np.ndarray]) -> None:
        super().__init__(graph)
        undirected = graph.undirected
        if graph.links.directed:
            ids = undirected.find(graph.links.ends)
            strengths = {name: np.bincount(ids, values, len(undirected)) for name, values in strengths.items()}
        self._of_link = {name: graph.floats(values) for name, values in strengths.items()}
        totals = {name: undirected.sum_at_nodes(values) for name, values in strengths.items()}
        self._of_node = {name: graph.floats(total) for name, total in totals.items()}

    def of_nodes(self) -> NodeColumns:
        columns = {}
        for name, tensor in self._of_node.items():
            total = tensor.cpu().numpy()
            columns[f"{name}: total"] = np.log1p(10 * total) / 2
            columns[f"{name}: mean"] = total / np.maximum(self.graph.links.degree, 1)
        return columns

    def of_links(self, links: Pairs) -> Columns:
        return {name: links.of_own_link(values) for name, values in self._of_link.items()}

    def of_pairs(self, pairs: Pairs) -> Columns:
        _, middle, sides = pairs.triangles
        columns = {}
        for name, of_link in self._of_link.items():
            of_node = self._of_node[name]
            at_first, at_second = (pairs.at_ends(of_node) - pairs.of_own_link(of_link)).clamp_(min=0)
            first_side = of_link.index_select(0, sides[0])
            second_side = of_link.index_select(0, sides[1])
            product = first_side * second_side / (of_node.index_select(0, middle) + 1e-3)
            columns[f"{name}: lower total"] = 10 * at_first.minimum(at_second)
            columns[f"{name}: higher total"] = 10 * at_first.maximum(at_second)
            columns[f"{name}: product over common neighbours"] = 300 * pairs.total(product)
            columns[f"{name}: sum over common neighbours"] = 10 * pairs.total(first_side + second_side)
        return on_log_scale(columns)


class Weights(Strengths):
    """A link of the median weight has the strength 1, and strength grows as the log of the weight."""

    name = "weights"

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.weighted

    def __init__(self, graph: PreparedGraph) -> None:
        weight = np.asarray(graph.links.weight)
        usual = np.median(weight[weight > 0]) if weight.any() else 1
        super().__init__(graph, {"weight": np.log2(1 + weight / usual)})


class Times(Strengths):
    """A link's age is that of its first occurrence, as a share of the graph's history."""

    name = "times"

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.timed

    def __init__(self, graph: PreparedGraph) -> None:
        firsts = np.flatnonzero(np.diff(occurrences(graph.links).link, prepend=-1))
        self._age = recency.ages(graph.links)[firsts]
        super().__init__(graph, {f"recency ({share:.0%})": np.exp(-self._age / share) for share in RECENT_SHARES})

    def of_nodes(self) -> NodeColumns:
        links = self.graph.links
        newest = np.ones(links.num_nodes)
        oldest = np.zeros(links.num_nodes)
        np.minimum.at(newest, links.ends.ravel(), self._age.repeat(2))
        np.maximum.at(oldest, links.ends.ravel(), self._age.repeat(2))
        return super().of_nodes() | {
            "age of its newest link": np.log(newest + 0.003) / 2,
            "age of its oldest link": np.log(oldest + 0.003) / 2,
        }
