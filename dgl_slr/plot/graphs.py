"""Drawings of small graphs, and of the surroundings of suggested links in any graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.edges import graph_links
from dgl_slr.graph.growth import with_nodes_of_pairs
from dgl_slr.graph.ids import SIDES
from dgl_slr.graph.line import line_edges
from dgl_slr.graph.links import Links
from dgl_slr.graph.paths import short_paths
from dgl_slr.graph.routes import name_of
from dgl_slr.io.convert import as_network
from dgl_slr.plot.canvas import Picture
from dgl_slr.plot.drawing import (
    FAINT_COLOR,
    LINK_COLOR,
    MAX_NAMES,
    NODE_COLOR,
    SUGGESTION_COLOR,
    blank_panels,
    draw_lines,
    draw_nodes,
    layout,
    shortened,
)
from dgl_slr.plot.labels import place_names

_MAX_LINE_EDGES = 200_000  # A few hubs can give a small graph a line graph that is too large to draw.
_MAX_NAMED_LINKS = 15  # A link's name holds two ids, so few fit.
_MAX_LINKS_FOR_WIDE_BANDS = 49

# In a graph with more links, a suggestion is shown only with a few of its paths of each length.
_MAX_LINKS_SHOWN_WHOLE = 500
_PATHS_OF_EACH_LENGTH = 4
_ARROWHEAD: dict[str, Any] = {"arrowstyle": "-|>", "linewidth": 0, "mutation_scale": 16, "shrinkB": 4}


def line_graph(graph: Any) -> Picture:
    """Draw a graph beside its line graph and its dual hypergraph.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes, with at most 5,000 links. Directions are ignored.

    Returns
    -------
    matplotlib.figure.Figure
        Three panels. In the last two, each link is a dot at its midpoint. In the last, each node is a band around
        its links.

    Examples
    --------
    >>> figure = line_graph([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
    >>> [axes.get_title() for axes in figure.axes]
    ['Graph', 'Line graph', 'Dual hypergraph']
    """
    network = as_network(graph).undirected
    links = network.links
    positions = layout(links)
    if links.num_line_edges > _MAX_LINE_EDGES:
        raise InputError(f"the line graph has {links.num_line_edges:,} edges; at most {_MAX_LINE_EDGES:,} are drawn")
    midpoints = positions[links.ends].mean(axis=1)
    link_names = []
    if len(links) <= _MAX_NAMED_LINKS:
        link_names = [f"{u}–{v}" for u, v in network.pair_labels(links.ends)]

    figure, (graph_axes, line_axes, dual_axes) = blank_panels(3, width=3.4)

    draw_lines(graph_axes, positions[links.ends], colors=LINK_COLOR)
    draw_nodes(graph_axes, positions, color=NODE_COLOR, names=network.ids)
    same_view = {"xlim": graph_axes.get_xlim(), "ylim": graph_axes.get_ylim()}
    graph_axes.set(title="Graph", **same_view)

    adjacent_links = np.stack(line_edges(links), axis=1)
    draw_lines(line_axes, midpoints[adjacent_links], colors=NODE_COLOR, linewidths=0.7)
    draw_nodes(line_axes, midpoints, color=LINK_COLOR, names=link_names)
    line_axes.set(title="Line graph", **same_view)

    _draw_hyperedges(dual_axes, links, midpoints)
    draw_nodes(dual_axes, midpoints, color=LINK_COLOR, names=link_names)
    dual_axes.set(title="Dual hypergraph", **same_view)
    return figure


def _draw_hyperedges(axes: Axes, links: Links, midpoints: np.ndarray) -> None:
    """For each node, draw a band through the midpoints of its links."""
    start, _, link_ids = links.csr
    band_width = 16 if len(links) <= _MAX_LINKS_FOR_WIDE_BANDS else 5
    for node in np.flatnonzero(links.degree):
        members = midpoints[link_ids[start[node] : start[node + 1]]]
        # Go round the members' centre, so that the outline does not cross itself.
        offsets = members - members.mean(axis=0)
        outline = members[np.argsort(np.arctan2(offsets[:, 0], offsets[:, 1]))]
        # A last point just beside the first lets a node with one link show as a spot.
        outline = np.vstack([outline, outline[:1] + 1e-3])
        x, y = outline.T
        axes.fill(x, y, color=f"C{node % 10}", alpha=0.25, linewidth=band_width, joinstyle="round")


def edge_encoding(graph: Any, encoding: Any, columns: Sequence[int] = (0, 1, 2)) -> Picture:
    """Draw a graph with its links coloured by an edge encoding.

    Parameters
    ----------
    graph : DGLGraph
        With at most 5,000 links.
    encoding : Tensor or array [edges, k]
        A row for each edge, such as `edge_lap_pe` gives. A link takes the row of its first edge.
    columns : list of int, default (0, 1, 2)
        The columns to show. Those that the encoding does not have are skipped.

    Returns
    -------
    matplotlib.figure.Figure
        A panel and a colour bar for each column.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 0), (2, 3)]).graph
    >>> slr.plot.edge_encoding(graph, slr.edge_resistance(graph)).axes[0].get_title()
    'Column 0'
    """
    links, edge_ids = graph_links(graph)
    if hasattr(encoding, "cpu"):
        encoding = encoding.detach().cpu()
    edge_values = np.asarray(encoding)
    if len(edge_values) != graph.num_edges():
        raise InputError(f"encoding needs a row for each of the {graph.num_edges():,} edges, got {len(edge_values):,}")
    link_values = edge_values.reshape(len(edge_values), -1)[edge_ids]
    positions = layout(links)

    shown_columns = [column for column in columns if column < link_values.shape[1]]
    figure, all_axes = blank_panels(len(shown_columns), width=3.4)
    for axes, column in zip(all_axes, shown_columns, strict=True):
        values = link_values[:, column]
        lines = draw_lines(axes, positions[links.ends], array=values, linewidths=2.2, **_color_scale(values))
        figure.colorbar(lines, shrink=0.6)
        axes.set_title(f"Column {column}")
    return figure


def _color_scale(values: np.ndarray) -> dict[str, Any]:
    """Values with signs get two colours that meet at zero."""
    if values.min() < 0:
        largest = np.abs(values).max()
        return {"cmap": "coolwarm", "clim": (-largest, largest)}
    return {"cmap": "viridis"}


def suggestions(graph: Any, table: pd.DataFrame) -> Picture:
    """Draw suggested links, dashed, in their graph.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes. If it has over 500 links, only the suggestions' surroundings are shown.
    table : DataFrame or list of pairs
        The suggestions, as `recommend` returns them.

    Returns
    -------
    matplotlib.figure.Figure
        One panel, in which only the ends of the suggestions are named.

    Examples
    --------
    >>> graph = [("ann", "bob"), ("bob", "cy"), ("cy", "dee")]
    >>> figure = suggestions(graph, [("ann", "cy")])
    >>> [name.get_text() for name in figure.axes[0].texts]
    ['ann', 'cy']
    """
    network = as_network(graph)
    if isinstance(table, pd.DataFrame) and {*SIDES, "score"} <= set(table.columns):
        # `recommend` also suggests nodes that only a table of features names, and that the graph lacks.
        network = with_nodes_of_pairs(network, sources=table["source"], targets=table["target"])
    pairs = network.pair_numbers(table)
    links = network.links.undirected
    if len(links) > _MAX_LINKS_SHOWN_WHOLE:
        links = _surroundings(links, pairs)

    # Number the shown nodes from 0, and lay them out as if the suggestions were links.
    shown_nodes, ends = np.unique(np.concatenate([links.ends, pairs]), return_inverse=True)
    ends = ends.reshape(-1, 2)
    positions = layout(Links(len(shown_nodes), ends))
    link_ends = ends[: len(links)]
    suggested_ends = ends[len(links) :]
    is_suggested = np.isin(shown_nodes, pairs)

    figure, (axes,) = blank_panels(1, width=7)
    draw_lines(axes, positions[link_ends], colors=FAINT_COLOR, linewidths=0.7, label="Known link")
    dashes = {"colors": SUGGESTION_COLOR, "linewidths": 2, "linestyles": "dashed"}
    draw_lines(axes, positions[suggested_ends], label="Suggested link", **dashes)
    draw_nodes(axes, positions[~is_suggested], color=FAINT_COLOR)
    draw_nodes(axes, positions[is_suggested], color=NODE_COLOR)
    if network.links.directed:
        for source, target in positions[suggested_ends]:
            axes.add_patch(FancyArrowPatch(source, target, color=SUGGESTION_COLOR, zorder=3, **_ARROWHEAD))
    axes.set_title(counted(len(pairs), "suggested link"))
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=8)
    if is_suggested.sum() <= MAX_NAMES:
        given = _given_names(table, pairs)
        names = [shortened(given.get(node) or name_of(network, node)) for node in shown_nodes[is_suggested]]
        place_names(axes, positions[is_suggested], names, links=positions[link_ends], marks=positions[suggested_ends])
    return figure


def _given_names(table: Any, pairs: np.ndarray) -> dict[int, str]:
    """The display names that a table of suggestions brings, by node number. An id in place of a name is left out."""
    if not isinstance(table, pd.DataFrame) or not {"source_name", "target_name"} <= set(table.columns):
        return {}
    names = table[["source_name", "target_name"]].astype(str).to_numpy()
    is_name = names != table[list(SIDES)].astype(str).to_numpy()
    return dict(zip(pairs[is_name].tolist(), names[is_name], strict=True))


def _surroundings(links: Links, pairs: np.ndarray) -> Links:
    """The links among the pairs' ends and the inner nodes of a few of their short paths."""
    nodes = [pairs.ravel()]
    for pair in pairs:
        for inner_nodes in short_paths(links, pair):
            nodes.append(inner_nodes[:_PATHS_OF_EACH_LENGTH].ravel())
    has_both_ends = np.isin(links.ends, np.concatenate(nodes)).all(axis=1)
    return links[np.flatnonzero(has_both_ends)]
