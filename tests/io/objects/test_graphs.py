"""The graphs of DGL, PyG, igraph and networkx."""

import igraph
import networkx as nx
import pytest
import torch
from helpers import dgl, import_pyg

import dgl_slr as slr

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

USERS = [0, 0, 1, 2, 3]
ITEMS = [0, 1, 1, 2, 0]
STARS = [5.0, 4.0, 3.0, 2.0, 1.0]
RATINGS = dict(zip(zip(USERS, ITEMS, strict=True), STARS, strict=True))


def weights(network):
    pairs = map(tuple, network.pair_labels(network.links.ends).tolist())
    return dict(zip(pairs, network.links.weight.tolist(), strict=True))


@pytest.mark.parametrize(
    ("reverse", "weighted"),
    [("liked_by", "likes"), ("rev_likes", "likes"), ("liked-by", "liked-by"), ("likedBy", "likes"), ("fans", "likes")],
)
def test_a_reverse_edge_type_keeps_the_sides_and_the_weights(reverse, weighted):
    graph = dgl.heterograph(
        {("user", "likes", "item"): (USERS, ITEMS), ("item", reverse, "user"): (ITEMS[::-1], USERS[::-1])}
    )
    graph.edges[weighted].data["weight"] = torch.tensor(STARS if weighted == "likes" else STARS[::-1])
    network = slr.as_network(graph, weight=True)
    assert network.describe().startswith("4 + 3 nodes")
    assert weights(network) == RATINGS


def test_a_node_is_named_with_its_type_after_a_split_and_a_save(tmp_path):
    graph = dgl.heterograph({("user", "likes", "item"): (USERS, ITEMS), ("item", "liked_by", "user"): (ITEMS, USERS)})
    slr.make_predictor("katz").fit(graph).save(tmp_path / "m.slr")
    model = slr.load(tmp_path / "m.slr")
    assert model.recommend(("user", 0), k=9)["target"].tolist() == [2]
    for network in (model.network, slr.split_links(graph, val=0, test=0.2).train):
        assert network.find_nodes([("user", 1), ("item", 1), ("target", 1), ("item", 3)]).tolist() == [1, 5, 5, -1]


def test_a_reverse_edge_type_within_one_node_type_keeps_the_directions():
    graph = dgl.heterograph({("u", "follows", "u"): ([0, 1], [1, 2]), ("u", "followed_by", "u"): ([1, 2], [0, 1])})
    assert slr.as_network(graph, directed=True).links.ends.tolist() == [[0, 1], [1, 2]]


def test_nothing_tells_which_edge_type_is_the_reverse():
    graph = dgl.heterograph({("bee", "visits", "plant"): (USERS, ITEMS), ("plant", "feeds", "bee"): (ITEMS, USERS)})
    with pytest.raises(slr.InputError, match=r"which of the edge types 'visits', 'feeds'.*graph\[name\]"):
        slr.as_network(graph)


def test_pyg_data_keeps_lone_nodes_weights_and_times():
    data = import_pyg().data.Data(
        x=torch.zeros(5, 2),
        edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]),
        edge_weight=torch.tensor([2.0, 2.0, 7.0, 7.0]),
        time=torch.tensor([9, 9, 3, 3]),
    )
    network = slr.as_network(data, weight=True, time=True)
    assert (network.num_nodes, list(weights(network).items())) == (5, [((1, 2), 7), ((0, 1), 2)])


def test_pyg_hetero_data_with_its_reverse():
    data = import_pyg().data.HeteroData()
    data["item"].num_nodes = 6
    data["user"].x = torch.zeros(4, 2)
    data["user", "rates", "item"].edge_index = torch.tensor([USERS, ITEMS])
    data["user", "rates", "item"].stars = torch.tensor(STARS)
    network = slr.as_network(import_pyg().transforms.ToUndirected()(data), weight="stars")
    assert network.describe().startswith("4 + 6 nodes")
    assert weights(network) == RATINGS


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"num_nodes": 3}, "no edge_index"),
        ({"edge_index": torch.tensor([[0, 1], [1, 3]]), "num_nodes": 3}, "edge 1 has the node 3"),
        ({"edge_index": torch.tensor([[0, 1], [1, 2], [2, 3]]), "num_nodes": 4}, r"shape \[2, edges\]"),
    ],
)
def test_bad_pyg_data(fields, message):
    data = import_pyg().data.Data(**fields)
    with pytest.raises(slr.InputError, match=message):
        slr.as_network(data)


def test_igraph_names_weights_directions_and_sides():
    graph = igraph.Graph.TupleList([("b", "a", 2), ("a", "c", 3)], directed=True, weights=True)
    assert weights(slr.as_network(graph, weight=True, directed=True)) == {("b", "a"): 2, ("a", "c"): 3}
    two_sides = slr.as_network(igraph.Graph.Bipartite([0, 1, 0], [(0, 1), (1, 2)]))
    assert (two_sides.labels.tolist(), two_sides.links.side.tolist()) == ([0, 1, 2], [False, True, False])
    graph.vs["name"] = ["a", "a", "c"]
    with pytest.raises(slr.InputError, match="several vertices have the name 'a'"):
        slr.as_network(graph)


def test_a_one_way_edge_leaves_the_other_weights_alone():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([(0, 1, 5), (1, 0, 5), (1, 2, 3), (2, 1, 1), (2, 3, 4)])
    assert weights(slr.as_network(graph, weight=True)) == {(0, 1): 5, (1, 2): 2, (2, 3): 4}


def test_a_link_between_two_sides_does_not_count_twice_for_its_reverse():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("ann", "tea", 5), ("tea", "ann", 5), ("bob", "tea", 5)])
    nx.set_node_attributes(graph, {"ann": 0, "bob": 0, "tea": 1}, "bipartite")
    assert weights(slr.as_network(graph, weight=True)) == {("ann", "tea"): 5, ("bob", "tea"): 5}
