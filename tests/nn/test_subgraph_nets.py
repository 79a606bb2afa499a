import networkx as nx
import numpy as np
import torch
from helpers import dgl, karate, links_of

import dgl_slr as slr
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.subgraphs import Extractor
from dgl_slr.nn.subgraph_nets import Layout, LGLPNet

GRAPH = nx.disjoint_union(karate(), nx.path_graph(3))


def test_lglp_is_a_gcn_on_the_explicit_line_graph():
    net, batch = LGLPNet(None, 8, 3), Extractor(links_of(GRAPH), 2, 50, True)(np.array([[0, 9]]))
    line, nodes = dgl.add_self_loop(slr.line_graph(slr.Network(batch.links).graph)), torch.randn(len(batch.nodes), 8)
    states, expected = nodes[batch.links.ends].sum(dim=1).relu(), []
    for layer in net.layers:
        states = layer(dgl.nn.GraphConv(8, 8, weight=False, bias=False)(line, states)).relu()
        expected.append(states[0])
    sizes = torch.as_tensor(batch.sizes)
    torch.testing.assert_close(net.read(Incidence(batch.links), nodes, Layout.of(sizes))[0, 1:], torch.cat(expected))
