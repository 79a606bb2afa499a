import networkx as nx
import torch
from helpers import dgl, karate, links_of

import dgl_slr as slr
from dgl_slr.graph.incidence import Incidence
from dgl_slr.nn.single_pass_nets import propagate

GRAPH = nx.disjoint_union(karate(), nx.path_graph(3))


def test_gcn_propagation_equals_dgl():
    links, x = links_of(GRAPH), torch.randn(37, 4)
    theirs = dgl.nn.GraphConv(4, 4, weight=False, bias=False)(dgl.add_self_loop(slr.Network(links).graph), x)
    torch.testing.assert_close(propagate(Incidence(links), x), theirs)
