"""What every encoding promises."""

from functools import partial

import networkx as nx
import pytest
import torch
from dense_formulas import GRAPHS
from helpers import BRIDGE, dgl, from_edges, messy_graph, to_dgl

import dgl_slr as slr

ENCODINGS = {
    "adjoint": lambda graph: slr.edge_lap_pe(graph, 5),
    "hyper": lambda graph: slr.edge_lap_pe(graph, 5, "hyper"),
    "directed": lambda graph: slr.edge_lap_pe(graph, 5, directed=True),
    "walks": lambda graph: slr.edge_rw_pe(graph, 5),
    "sampled walks": lambda graph: slr.edge_rw_pe(graph, 5, samples=40),
    "resistance": slr.edge_resistance,
    "sampled resistance": lambda graph: slr.edge_resistance(graph, samples=20),
    "node": lambda graph: slr.lap_pe(graph, 5),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
class TestEveryEncoding:
    def test_a_batch_equals_its_graphs_one_by_one(self, encode):
        parts = [
            *map(to_dgl, (nx.cycle_graph(6), GRAPHS["grid"], nx.cycle_graph(6))),
            from_edges([], 2),
            messy_graph(0),
        ]
        assert torch.allclose(encode(dgl.batch(parts)), torch.cat([encode(part) for part in parts]), atol=1e-5)

    def test_calls_agree_and_touch_nothing(self, encode):
        graph = to_dgl(GRAPHS["grid"]).int()
        state = torch.get_rng_state()
        assert torch.equal(encode(graph), encode(graph))
        assert not graph.edata
        assert torch.equal(torch.get_rng_state(), state)

    def test_no_edges_and_one_edge(self, encode):
        assert encode(from_edges([], 0)).shape in ((0, 5), (0, 1))
        assert encode(from_edges([(0, 1)], 3)).isfinite().all()


@pytest.mark.parametrize("name", ["adjoint", "hyper", "walks", "resistance"])
def test_repeats_share_a_row_and_a_loop_is_zero(name):
    clean = ENCODINGS[name](from_edges(BRIDGE))
    dirty = ENCODINGS[name](from_edges([*BRIDGE, (2, 2), (0, 1), (1, 0)]))
    assert torch.equal(dirty, torch.cat([clean, 0 * clean[:1], clean[:1], clean[:1]]))


@pytest.mark.parametrize(
    "encode",
    [partial(slr.edge_lap_pe, k=3), partial(slr.edge_rw_pe, k=3), slr.edge_resistance],
    ids=["eigenvectors", "walks", "resistance"],
)
def test_a_row_for_each_node_of_the_line_graph(encode):
    graph = dgl.batch([messy_graph(0), messy_graph(1)])
    graph.edata["w"] = torch.arange(graph.num_edges()) % 3  # Some links have the weight zero, and keep their row.
    first_edges = slr.line_graph(graph).ndata[dgl.EID]
    assert torch.equal(encode(graph, per="link", eweight_name="w"), encode(graph, eweight_name="w")[first_edges])
    with pytest.raises(slr.InputError, match="per must be one of edge, link"):
        encode(graph, per="node")


def test_directed_eigenvectors_have_no_row_for_a_link():
    with pytest.raises(slr.InputError, match='needs per="edge"'):
        slr.edge_lap_pe(from_edges(BRIDGE), 2, directed=True, per="link")
