import itertools

import numpy as np
import pytest

from dgl_slr import InputError
from dgl_slr.graph import links as links_module
from dgl_slr.graph.links import Links


def test_a_large_graph_finds_its_links_without_a_hash_table(monkeypatch):
    ends = np.array([[3, 1], [0, 1], [4, 0], [1, 4]])
    pairs = np.array(list(itertools.product(range(6), repeat=2)))
    expected = Links(6, ends).find(pairs)
    monkeypatch.setattr(links_module, "_MOST_HASHED_LINKS", 0)
    links = Links(6, ends)
    assert links.find(pairs).tolist() == expected.tolist()
    assert "_key_index" not in vars(links)


@pytest.mark.parametrize("dtype", [str, object])
def test_ids_in_place_of_node_numbers_are_told_how_to_convert(dtype):
    with pytest.raises(InputError, match="pair_numbers"):
        Links(2, np.array([[0, 1]])).checked_pairs(np.array([["ann", "bob"]], dtype))
