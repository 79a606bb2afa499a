import dataclasses

import numpy as np
import pytest

from dgl_slr.graph.kind import LINK_ARRAYS, PROPERTIES, GraphKind
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network

ENDS = np.array([[0, 2], [1, 2], [1, 3]])


def value_for(item):
    if item.per_link:
        return np.array([5, 6, 7])
    return {"directed": True, "side": np.array([False, False, True, True])}[item.attribute]


def test_every_property_has_its_field():
    assert [item.adjective for item in PROPERTIES] == [field.name for field in dataclasses.fields(GraphKind)]


@pytest.mark.parametrize("item", PROPERTIES, ids=lambda item: item.adjective)
def test_a_property_survives_slicing_and_saving(item):
    links = Links(4, ENDS, **{item.attribute: value_for(item)})
    assert links.kind.properties == [item]
    assert links.without(np.array([1])).kind == links.kind
    assert list(links.arrays())[:2] == ["ends", item.attribute]
    assert Links(4, **links.arrays()).kind == links.kind
    longer = links.plus(np.array([[0, 3, 5]] if links.kind.relational else [[0, 3]]))
    assert longer.kind.properties == ([] if item.attribute in ("weight", "time", "count") else [item])


@pytest.mark.parametrize("name", LINK_ARRAYS)
def test_values_follow_their_links(name):
    links = Links(4, ENDS, **{name: np.array([5, 6, 7])})
    assert getattr(links[np.array([2, 0])], name).tolist() == [7, 5]
    assert Network(links).graph.edata[name].tolist() == [5, 6, 7, 5, 6, 7]
    assert Network(Links(4, directed=True, **links.arrays())).graph.edata[name].tolist() == [5, 6, 7]


def test_a_plain_graph():
    links = Links(4, ENDS)
    assert links.kind.is_plain
    assert str(links.kind) == "undirected"
    assert list(links.arrays()) == ["ends"]
    assert not Network(links).graph.edata
