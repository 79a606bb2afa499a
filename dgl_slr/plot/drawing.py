"""Placing and drawing nodes and links, for all pictures of graphs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dgl_slr._errors import InputError
from dgl_slr.graph.links import Links
from dgl_slr.plot.canvas import Picture, literal, panels

NODE_COLOR = "#4c78a8"
LINK_COLOR = "#54a24b"
SUGGESTION_COLOR = "#e45756"
FAINT_COLOR = "#c4c4c4"
LINE_COLOR = "#999999"

# Past these, a drawing cannot be read.
MAX_LINKS = 5000
MAX_NAMES = 40
_MAX_NAME_LENGTH = 24
_MAX_LARGE_DOTS = 99

_MAX_KAMADA_KAWAI_NODES = 300  # That layout is the neater one, but it needs the distances of all pairs.


def layout(links: Links) -> np.ndarray:
    """A position [nodes, 2] for each node. A graph that is too large to draw is refused."""
    if not 0 < len(links) <= MAX_LINKS:
        raise InputError(f"a drawing takes 1 to {MAX_LINKS:,} links, got {len(links):,}; draw a subgraph")
    graph = nx.empty_graph(links.num_nodes)
    graph.add_edges_from(links.ends.tolist())
    if len(graph) <= _MAX_KAMADA_KAWAI_NODES and nx.is_connected(graph):
        positions = nx.kamada_kawai_layout(graph)
    else:
        positions = nx.spring_layout(graph, seed=0)
    return np.array(list(positions.values()))


def blank_panels(count: int, *, width: float, height: float | None = None) -> tuple[Picture, list[Axes]]:
    """Panels without axes, by default nearly square."""
    figure, all_axes = panels(count, width=width, height=height or 0.9 * width)
    for axes in all_axes:
        axes.set_axis_off()
        axes.margins(0.1)
    return figure, all_axes


def draw_lines(axes: Axes, lines: Any, **style: Any) -> LineCollection:
    """Draw lines [n, points, 2] behind the nodes. `style` goes to matplotlib's LineCollection."""
    collection = LineCollection(lines, zorder=1, **style)
    axes.add_collection(collection)
    axes.autoscale_view()
    return collection


def draw_nodes(axes: Axes, positions: np.ndarray, *, color: str, names: Collection[Any] = ()) -> None:
    """Draw dots at `positions` [n, 2], with their names if there are few enough."""
    dot_size = 40 if len(positions) <= _MAX_LARGE_DOTS else 10
    axes.scatter(positions[:, 0], positions[:, 1], s=dot_size, color=color, zorder=2)
    if len(names) > MAX_NAMES:
        return
    for name, position in zip(names, positions, strict=False):
        text = literal(shortened(str(name)))
        axes.annotate(text, position, xytext=(0, 5), textcoords="offset points", ha="center", fontsize=8)


def shortened(name: str, length: int = _MAX_NAME_LENGTH) -> str:
    """A name on one line, which is cut off with an ellipsis if it would crowd a drawing."""
    name = " ".join(name.split())
    return name if len(name) <= length else f"{name[: length - 1]}…"
