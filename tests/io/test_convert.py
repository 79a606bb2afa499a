import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from helpers import BRIDGE, from_edges, named_links, pair_set, to_dgl

import dgl_slr as slr

FORMS = {
    "list": lambda: BRIDGE,
    "array": lambda: np.array(BRIDGE),
    "networkx": lambda: nx.Graph(BRIDGE),
    "dgl": lambda: to_dgl(nx.Graph(BRIDGE)),
    "matrix": lambda: sp.csr_matrix(nx.to_numpy_array(nx.Graph(BRIDGE))),
    "sparse array": lambda: nx.to_scipy_sparse_array(nx.Graph(BRIDGE)),
    "frame": lambda: pd.DataFrame(BRIDGE, columns=["x", "y"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    network = slr.as_network(FORMS[form]())
    assert (network.num_nodes, network.num_links) == (6, 7)
    assert named_links(network) == pair_set(BRIDGE)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_a_dgl_graph_with_both_directions(form):
    assert slr.as_network(FORMS[form]()).graph.num_edges() == 14


def test_dirt_is_cleaned_with_one_notice():
    with pytest.warns(slr.Notice, match="merged 2 repeated edges; dropped 1 self-loop") as caught:
        network = slr.as_network([*BRIDGE, (2, 2), (0, 1), (1, 0)])
    assert [warning.filename for warning in caught] == [__file__]
    assert named_links(network) == pair_set(BRIDGE)


def test_unused_direction_and_weights_get_a_notice():
    graph = nx.DiGraph()
    graph.add_edges_from(BRIDGE, weight=2.5)
    with pytest.warns(slr.Notice, match="directions and weights were not used"):
        assert slr.as_network(graph).num_links == 7


@pytest.mark.parametrize("weight", [np.nan, -1.5, np.inf])
def test_a_bad_weight_is_refused_with_its_row(weight):
    table = pd.DataFrame(BRIDGE, columns=["source", "target"]).assign(Weight=[1, 1, 1, weight, 1, 1, 1])
    named = nx.from_pandas_edgelist(table.rename(columns=str.lower), edge_attr="weight")
    for data in (table, named, sp.coo_array((table["Weight"], np.array(BRIDGE).T), (6, 6))):
        with pytest.raises(slr.InputError, match=f"(row|edge) 3.* has the weight {weight}"):
            slr.as_network(data)


@pytest.mark.parametrize("weight", [np.nan, -1.5, np.inf])
def test_a_bad_weight_of_a_dgl_graph_is_refused_with_its_edge(weight):
    graph = from_edges(BRIDGE)
    graph.edata["weight"] = torch.tensor([1, 1, 1, weight, 1, 1, 1])
    with pytest.raises(slr.InputError, match=f"(row|edge) 3.* has the weight {weight}"):
        slr.as_network(graph)


def test_large_and_mixed_ids_stay_themselves():
    assert slr.as_network([(10, 9_000_000_000), (10, 11)]).labels.tolist() == [10, 9_000_000_000, 11]
    mixed = slr.as_network([(7, "7"), ("7", (1, 2))])
    assert mixed.node_numbers([(1, 2), "7", 7]).tolist() == [2, 1, 0]


def test_a_column_of_numbers_beside_one_of_text():
    assert slr.as_network(pd.DataFrame({"source": [1, 2], "target": ["2", "x"]})).labels.tolist() == ["1", "2", "x"]


def test_an_id_matches_by_its_text():
    network = slr.as_network([("7", "007"), ("007", "x")])
    assert network.find_nodes([7, "007", "07"]).tolist() == [0, 1, -1]
    assert slr.as_network(BRIDGE).node_numbers(["5"]).tolist() == [5]


def test_stored_zeros_are_not_links_and_the_matrix_is_left_alone():
    matrix = sp.csr_array(([1, 1, 0], ([0, 1, 2], [1, 0, 0])), (3, 3))
    assert (slr.as_network(matrix).num_links, matrix.nnz) == (1, 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (42, "got int"),
        (np.ones(3), "two dimensions"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "row 1 has no node in column 'source'"),
        (pd.DataFrame({"only": [1]}), "two columns"),
        ([], "empty"),
    ],
)
def test_bad_graphs_name_the_cause(data, message):
    with pytest.raises(slr.InputError, match=message):
        slr.as_network(data)


def test_a_graph_without_attributes_says_that_it_has_none():
    with pytest.raises(slr.InputError, match="no column or attribute 'minutes': the links have none"):
        slr.as_network(nx.path_graph(3), weight="minutes")
