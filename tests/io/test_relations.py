"""Reading relations, from every source that holds them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from helpers import dgl, import_pyg

import dgl_slr as slr

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

FACTS = ["ann likes bob", "ann fears bob", "bob likes cy", "cy likes dee", "dee fears ann"]
ROWS = [tuple(fact.split()) for fact in FACTS]
TEXT = "".join("\t".join(row) + "\n" for row in ROWS)
PAJEK = '*Vertices 4\n1 ann\n2 bob\n3 cy\n4 dee\n*Arcs :1 "likes"\n1 2\n2 3\n2: 4 1\n3 4\n*Arcslist:2 "fears"\n1 2\n'


def facts_of(network):
    return sorted(f"{source} {name} {target}" for source, target, name in network.pair_labels(network.links.triples))


@pytest.mark.parametrize(
    ("name", "text", "relation"),
    [
        ("facts.tsv", TEXT, 1),
        ("facts.tsv", TEXT, True),
        ("facts.txt", TEXT.replace("\t", " "), "1"),
        ("facts.tsv", "head\trelation\ttail\n" + TEXT, True),
        ("facts.tsv", "subject\tverb\tobject\n" + TEXT, "relation"),
        ("facts.tsv", "who\twhat\twhom\n" + TEXT, "what"),
        ("facts.csv", "source,target,type\n" + "".join(f"{u},{v},{r}\n" for u, r, v in ROWS), "type"),
        ("facts.sif", TEXT, True),
        ("facts.sif", TEXT, "relation"),
        ("facts.sif", TEXT, 1),
        ("facts.net", PAJEK, True),
    ],
)
def test_a_file_of_triples(write, name, text, relation):
    network = slr.read_graph(write(text, name), relation=relation, directed=True)
    assert facts_of(network) == sorted(FACTS)
    assert facts_of(slr.read_graph(write(text, name), **network.options)) == sorted(FACTS)


@pytest.mark.parametrize(
    ("name", "text"), [("facts.tsv", "head\trelation\ttail\n" + TEXT), ("facts.sif", TEXT), ("facts.net", PAJEK)]
)
def test_the_summary_tells_of_unused_relations(write, name, text):
    network = slr.read_graph(write(text, name))
    assert network.links.kind.is_plain
    assert "relations were not used (to use them, pass relation='relation', --relation relation)" in network.summary


def test_triples_that_were_not_asked_for_are_refused_with_advice(write):
    with pytest.raises(slr.InputError, match="pass relation=1"):
        slr.read_graph(write(TEXT))
    with pytest.raises(slr.InputError, match="relation=1"):
        slr.as_network(ROWS)


def test_triples_without_directions_get_a_hint():
    with pytest.warns(slr.Notice, match="took each relation to hold both ways"):
        slr.as_network(ROWS, relation=1)


def test_relations_that_look_alike_are_pointed_out():
    with pytest.warns(slr.Notice, match="kept 1 relation apart from a lookalike, such as 'likes' from 'LIKES'"):
        slr.as_network([*ROWS, ("cy", "LIKES", "ann")], relation=1, directed=True)


def test_objects_with_relations():
    graph = nx.MultiDiGraph([(source, target, {"type": name}) for source, name, target in ROWS])
    for source in (ROWS, np.array(ROWS), pd.DataFrame(ROWS), graph):
        assert facts_of(slr.as_network(source, relation=True, directed=True)) == sorted(FACTS)


def test_tensors_with_relations():
    numbered = ["0 5 1", "0 7 1", "1 5 2"]
    assert facts_of(slr.as_network(torch.tensor([[0, 5, 1], [0, 7, 1], [1, 5, 2]]), relation=1)) == numbered
    data = import_pyg().data.Data(
        edge_index=torch.tensor([[0, 0, 1], [1, 1, 2]]), edge_type=torch.tensor([5, 7, 5]), num_nodes=3
    )
    assert facts_of(slr.as_network(data, relation=True, directed=True)) == numbered


def test_repeats_merge_within_a_relation():
    table = pd.DataFrame(
        [("a", "b", "x", 1, 9), ("b", "a", "x", 2, 3), ("a", "b", "y", 4, 5), ("a", "a", "y", 8, 1)],
        columns=["source", "target", "kind", "weight", "time"],
    )
    network = slr.as_network(table, relation="kind", weight=True)
    assert network.links.weight.tolist() == [3, 4]
    assert network.links.without_relations.weight.tolist() == [7]
    assert "merged 1 repeated edge; dropped 1 self-loop" in network.summary
    timed = slr.as_network(table, relation="kind", time=True).links
    assert (timed.time.tolist(), timed.without_relations.time.tolist()) == ([3, 5], [3])


@pytest.mark.parametrize(
    ("text", "relation", "message"),
    [
        ("source,target,kind\na,b,x\nb,c,\n", "kind", "line 3 has no relation in column 'kind'"),
        ("source,target\na,b\nb,c\n", True, "relation=True needs a column"),
        ("source,target,kind\na,b,x\nb,c,y\n", "sort", "there is no column 'sort'"),
        ("source,target,kind\na,b,x\nb,c,y\n", "target", "cannot hold both nodes and the relation"),
        ("source,target,a,b\na,b,1,1\nb,c,-1,2\n", "sign", "name their column with weight="),
    ],
)
def test_bad_relations(write, text, relation, message):
    with pytest.raises(slr.InputError, match=message):
        slr.read_graph(write(text), relation=relation)


def test_negative_ratings_become_signs(write):
    path = write("source,target,rating,time\na,b,4,1\nb,c,-10,2\nc,a,0,3\n")
    with pytest.raises(slr.InputError, match='pass relation="sign"'):
        slr.read_graph(path, weight="rating")
    network = slr.read_graph(path, weight="rating", time=True, relation="sign")
    assert facts_of(network) == ["a positive b", "b negative c"]
    assert network.links.weight.tolist() == [4, 10]
    assert "dropped 1 edge of weight 0" in network.summary
    for options in ({"relation": "sign"}, network.options):
        assert facts_of(slr.read_graph(path, **options)) == facts_of(network)
    matrix = sp.coo_array(np.array([[0, -1, 0], [0, 0, 2], [0, 0, 0]]))
    assert facts_of(slr.as_network(matrix, relation="sign")) == ["0 negative 1", "1 positive 2"]


def test_konect_signs(write):
    path = write("% asym signed\n1 2 +1 100\n2 3 -1 200\n3 1 1 300\n", "out.trust")
    assert "signs were not used" in slr.read_graph(path).summary
    for relation in (True, "sign"):
        network = slr.read_graph(path, relation=relation, directed=True)
        assert facts_of(network) == ["1 positive 2", "2 negative 3", "3 positive 1"]


def test_a_heterograph_of_one_node_type_keeps_its_numbers():
    graph = dgl.heterograph({("n", "b", "n"): ([0, 1], [1, 2]), ("n", "a", "n"): ([1], [0])}, {"n": 4})
    network = slr.as_network(graph)
    assert network.describe() == "4 nodes and 3 directed links of 2 relations"
    assert network.find_nodes([3, ("n", 2)]).tolist() == [3, 2]
    assert slr.as_network(graph, relation=False).describe() == "4 nodes and 2 undirected links"
    assert not slr.as_network(graph["b"]).links.kind.relational
    assert facts_of(slr.as_network(graph["b"], relation=True)) == ["0 b 1", "1 b 2"]
    assert np.array_equal(
        slr.as_network(network.graph, **network.links.kind.options).links.triples, network.links.triples
    )


def test_added_reverse_types_are_left_out():
    data = import_pyg().data.HeteroData()
    data["user"].num_nodes = 3
    data["item"].num_nodes = 2
    data["user", "rates", "item"].edge_index = torch.tensor([[0, 1], [0, 1]])
    data["user", "rates", "item"].weight = torch.tensor([2.0, 3.0])
    data["user", "views", "item"].edge_index = torch.tensor([[2], [0]])
    network = slr.as_network(import_pyg().transforms.ToUndirected()(data), weight=True)
    assert facts_of(network) == ["0 rates 0", "1 rates 1", "2 views 0"]
    assert network.links.weight.tolist() == [2, 3, 1]
    assert "left out the edge type 'rev_rates', which is the reverse of 'rates'" in network.summary


def test_one_name_between_several_node_types():
    graph = dgl.heterograph({("user", "likes", "film"): ([0], [0]), ("user", "likes", "song"): ([0], [1])})
    assert facts_of(slr.as_network(graph)) == ["0 user:likes:film 0", "0 user:likes:song 1"]
    with pytest.raises(slr.InputError, match="leave out directed="):
        slr.as_network(graph, directed=False)
