import networkx as nx
import pandas as pd
import pytest
from helpers import karate, to_dgl
from plot_checks import crossed_texts, overlapping_texts

import dgl_slr as slr


def test_the_line_graph_has_every_link_and_every_line_edge():
    graph_axes, line_axes, _ = slr.plot.line_graph(karate()).axes
    assert len(graph_axes.collections[0].get_segments()) == 78
    assert len(line_axes.collections[0].get_segments()) == slr.line_graph(to_dgl(karate())).num_edges()


def test_links_take_the_colours_of_their_encoding():
    graph = to_dgl(karate())
    encoding = slr.edge_lap_pe(graph, 2)
    colors = slr.plot.edge_encoding(graph, encoding).axes[1].collections[0].get_array()
    assert colors.tolist() == encoding[:78, 1].tolist()


def test_each_suggestion_is_drawn():
    table = slr.make_predictor("katz").fit(karate()).recommend(k=4)
    assert len(slr.plot.suggestions(karate(), table).axes[0].collections[1].get_segments()) == 4


def test_a_large_graph_shows_only_the_surroundings_of_suggestions():
    large = nx.path_graph(6000)
    figure = slr.plot.suggestions(large, [(0, 2)])
    assert len(figure.axes[0].collections[0].get_segments()) == 2
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(slr.InputError, match="5,000 links"):
        slr.plot.line_graph(large)


def test_the_names_of_crowded_suggestions_stay_clear():
    graph = list(nx.les_miserables_graph().edges)
    figure = slr.plot.suggestions(graph, slr.make_predictor("resource-allocation").fit(graph).recommend(k=15))
    assert len(figure.axes[0].texts) > 12
    assert overlapping_texts(figure) == []
    assert crossed_texts(figure, figure.axes[0].collections[1].get_segments()) == []


def test_a_suggestion_brings_its_names_and_any_node_that_the_graph_lacks():
    table = pd.DataFrame(
        {"source": ["ann"], "target": [7], "score": [1.0], "source_name": "ann", "target_name": "Heat"}
    )
    figure = slr.plot.suggestions(slr.as_network([("ann", 1), ("bob", 1)], bipartite=True), table)
    assert [text.get_text() for text in figure.axes[0].texts] == ["ann", "Heat"]
