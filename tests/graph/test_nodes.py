"""What the error for an unknown node suggests."""

import pandas as pd
import pytest

import dgl_slr as slr


@pytest.mark.parametrize(("first_user", "suggested"), [(1, "target:1"), (7, "1")])
def test_a_display_name_leads_to_an_id_that_finds_its_node(first_user, suggested):
    likes = pd.DataFrame({"userId": [first_user, 8, 8], "movieId": [1, 1, 2]})
    titles = pd.Series({1: "Toy Story (1995)", 2: "Toy Story 2 (1999)"}).rename_axis("movieId")
    network = slr.as_network(likes, bipartite=True, names=titles)
    with pytest.raises(slr.InputError, match=f"Did you mean '{suggested}', which is 'Toy Story .1995.'"):
        network.node_numbers(["toy story"])
    assert network.display_names(network.node_numbers([suggested])) == ["Toy Story (1995)"]


def test_an_unknown_number_is_not_taken_for_the_start_of_another():
    network = slr.as_network([("1340", "7")])
    with pytest.raises(slr.InputError, match="To score new nodes"):
        network.node_numbers(["134"])
