import dgl
import pytest
import torch
from helpers import messy_graph

import dgl_slr as slr


@pytest.mark.parametrize(
    ("transform", "function"),
    [
        (slr.transforms.LineGraph(), slr.line_graph),
        (slr.transforms.AdjointGraph(False), lambda graph: slr.adjoint_graph(graph, backtracking=False)),
        (slr.transforms.DualHypergraph(), slr.dual_hypergraph),
    ],
)
def test_a_transform_is_its_function(transform, function):
    assert isinstance(transform, dgl.transforms.BaseTransform)
    ours, expected = dgl.transforms.Compose([transform])(messy_graph(0)), function(messy_graph(0))
    for relation in expected.canonical_etypes:
        assert torch.equal(torch.stack(ours.edges(etype=relation)), torch.stack(expected.edges(etype=relation)))
