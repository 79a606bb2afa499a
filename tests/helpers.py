"""Small graphs and conversions that many tests use."""

import dgl_slr as slr  # isort: skip (before dgl)

import contextlib

import networkx as nx
import numpy as np
import pytest
import torch

from dgl_slr._dgl import import_dgl
from dgl_slr.graph.links import Links
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.pairs.settings import EncodingSettings

# Two triangles and a bridge: 8 non-links.
BRIDGE = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)]

# Devices other than the CPU. The meta device checks placement and shapes on any machine.
OTHER_DEVICES = [
    "meta",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")),
]


class _LazyDGL:
    """Imports DGL on first use. Where there is none, this skips one test, while `import dgl` skips its whole file."""

    def __getattr__(self, name):
        if name.startswith("_"):  # pytest looks for such attributes on everything in a file of tests.
            raise AttributeError(name)
        return getattr(import_dgl(), name)


dgl = _LazyDGL()


def import_pyg():
    """PyG, or a skip: its version 2.8 calls `torch.jit.script` on import, which the latest torch does not have."""
    try:
        import torch_geometric
    except AttributeError as error:
        pytest.skip(f"PyG does not import with this torch: {error}")
    return torch_geometric


def karate():
    graph = nx.empty_graph(34)
    graph.add_edges_from(nx.karate_club_graph().edges)
    return graph


def links_of(graph):
    return Links(len(graph), np.array(list(nx.convert_node_labels_to_integers(graph).edges)))


def to_dgl(graph):
    """Both directions of each link of a networkx graph."""
    return slr.Network(links_of(graph)).graph


def from_edges(edges, num_nodes=None, idtype=torch.int64):
    source, target = torch.tensor(np.asarray(edges).astype(np.int64).reshape(-1, 2).T.copy())
    return import_dgl().graph((source, target), num_nodes=num_nodes, idtype=idtype)


def messy_graph(seed, num_nodes=12, num_edges=40, idtype=torch.int64):
    """One-way, two-way, repeated and self edges, and an isolated node."""
    return from_edges(np.random.default_rng(seed).integers(num_nodes, size=(num_edges, 2)), num_nodes + 1, idtype)


def random_features(graph, width=5, device="cpu"):
    """Seeded features for the nodes and for the edges, which take gradients."""
    torch.manual_seed(0)
    node_features = torch.randn(graph.num_nodes(), width).to(device).requires_grad_()
    edge_features = torch.randn(graph.num_edges(), width).to(device).requires_grad_()
    return node_features, edge_features


def pair_set(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


def named_links(network):
    return pair_set(network.pair_labels(network.links.ends))


def recommended(table):
    return pair_set(table[["source", "target"]])


@contextlib.contextmanager
def using_threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def hub_graph():
    """One node is linked to most others, and one to none."""
    graph = nx.barabasi_albert_graph(120, 2, seed=0)
    graph.add_edges_from((0, node) for node in range(1, 100))
    return nx.disjoint_union(graph, nx.empty_graph(1))


def pair_columns(links, pairs, block, features=None, **settings):
    """One block's columns for some pairs, as arrays by name."""
    encoder = PairEncoder(links, features, blocks=[block], settings=EncodingSettings(**settings))
    return {name: values.numpy() for name, values in encoder.columns(torch.as_tensor(np.array(pairs))).items()}


def random_triples(num_nodes, count, num_relations=3, directed=True, seed=0):
    """A graph of about `count` triples, drawn uniformly."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(num_nodes, size=(count, 2))
    drawn = Links(num_nodes, ends, directed=directed, relation=rng.integers(num_relations, size=count))
    _, firsts = np.unique(drawn.keys(drawn.triples), return_index=True)
    return drawn[firsts[drawn.could_link(drawn.triples[firsts])]]
