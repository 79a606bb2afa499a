"""The ways to name a heterograph's nodes and relations."""

import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.graph.triple_ids import link_numbers, pair_numbers, relation_numbers

BUYS = ("user", "buys", "item")
LIKES = [("user", "likes", "item"), ("user", "likes", "user")]


@pytest.fixture(scope="module")
def shop():
    return slr.as_network(dgl.heterograph({BUYS: ([0, 2], [0, 1]), LIKES[0]: ([1], [1]), LIKES[1]: ([0], [1])}))


def test_canonical_edge_types_name_relations(shop):
    assert relation_numbers(shop, BUYS).tolist() == [0]
    assert relation_numbers(shop, [*LIKES, BUYS, "buys"]).tolist() == [1, 2, 0, 0]
    assert relation_numbers(shop, ("buys", "user:likes:user", "buys")).tolist() == [0, 2, 0]
    assert link_numbers(shop, [(0, 1)], BUYS).tolist() == link_numbers(shop, [(0, 1, BUYS)]).tolist() == [[2, 1, 0]]
    with pytest.raises(slr.InputError, match="unknown relation 'item:buys:user'"):
        relation_numbers(shop, BUYS[::-1])
    people = dgl.heterograph({("user", name, "user"): ([0], [at + 1]) for at, name in enumerate(["knows", "likes"])})
    assert relation_numbers(slr.as_network(people), LIKES[1]).tolist() == [1]


def test_relations_tell_the_types_of_pairs(shop):
    table = shop.link_table(shop.links.triples, score=0.5)
    assert pair_numbers(shop, table).tolist() == shop.links.ends.tolist()


def test_a_text_names_a_typed_node(shop):
    assert shop.find_nodes(["user:0", "item:1", "item:2", "cat:0", "0"]).tolist() == [2, 1, -1, -1, -1]
    with pytest.raises(slr.InputError, match=r"unknown node 'item:2'.*update the model"):
        shop.node_numbers(["item:2"], side=0)


def test_an_id_with_a_colon_comes_first():
    table = pd.DataFrame({"user": ["a", "film:a"], "film": ["a", "b"]})
    network = slr.as_network(table, bipartite=True)
    found = network.labels[network.node_numbers(["film:a", "film:b", "user:film:a", "target:a"])]
    assert found.tolist() == [("source", "film:a"), ("target", "b"), ("source", "film:a"), ("target", "a")]
