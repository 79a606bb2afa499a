import networkx as nx
import pytest
from helpers import karate
from plot_checks import crossed_texts, overlapping_texts

import dgl_slr as slr

LONG_NAMES = {node: f"The rather long name of $node$ number {node}" for node in range(0, 34, 3)}


def pictures():
    named = nx.relabel_nodes(karate(), LONG_NAMES)
    yield slr.make_predictor("katz").fit(named).explain(LONG_NAMES[0], LONG_NAMES[33], k=3).draw()
    facts = [(u, "is a friend of" if (u + v) % 2 else "owes", v) for u, v in karate().edges]
    network = slr.as_network(facts, relation=1, directed=True)
    yield slr.make_predictor("katz").fit(network).explain(0, 33, k=2, relation="owes").draw()
    yield slr.plot.neighborhood(named, LONG_NAMES[0], 32)


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
def test_nothing_crosses_a_label():
    for figure in pictures():
        assert overlapping_texts(figure) == []
        assert crossed_texts(figure, [line.get_xydata() for line in figure.axes[0].lines]) == []


def test_the_picture_has_a_title_a_legend_and_an_arrowhead_for_each_direction():
    network = slr.as_network([("ann", "cy"), ("cy", "bob"), ("bob", "cy"), ("cy", "dee")], directed=True)
    with pytest.warns(slr.Notice):
        model = slr.make_predictor("common-neighbors").fit(network)
    (axes,) = model.explain("ann", "bob").draw().axes
    assert {"ann and bob score 1", "They have 1 neighbour in common: +1.00"} <= {text.get_text() for text in axes.texts}
    assert [text.get_text() for text in axes.get_legend().texts] == [
        "The pair in question",
        "Raises the score by the number shown",
    ]
    points_right = [bool(head.get_xy()[0, 0] > head.get_xy()[1, 0]) for head in axes.patches]
    assert points_right == [True, True, True, False]
