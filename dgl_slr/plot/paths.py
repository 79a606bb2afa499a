"""Drawings of one pair and the short paths between its ends."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dgl_slr.graph.paths import short_paths
from dgl_slr.io.convert import as_network
from dgl_slr.plot.canvas import Picture, literal
from dgl_slr.plot.drawing import (
    FAINT_COLOR,
    NODE_COLOR,
    SUGGESTION_COLOR,
    blank_panels,
    draw_lines,
    draw_nodes,
    shortened,
)

_LOWERING_COLOR = "#f58518"

# Common neighbours come first, but leave room for some longer paths.
_MAX_PATHS = 8
_MAX_COMMON_NEIGHBORS = 6
_OUTER_LABEL_SHARE = 0.65  # How far along a path's first step its label stands.

# The source stands at x = 0 and the target at x = 1. This gives the inner nodes' x, by their number. A direct
# link bends at a point without a node.
_INNER_X = {0: [0.5], 1: [0.5], 2: [0.33, 0.67]}


def neighborhood(graph: Any, source: Any, target: Any) -> Picture:
    """Draw a pair with some of its common neighbours and 3-step paths: those through nodes of lowest degree.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes, of any size.
    source, target : node id
        The two ends of the pair.

    Returns
    -------
    matplotlib.figure.Figure
        One panel, with a row for each of at most eight paths.

    Examples
    --------
    >>> figure = neighborhood([("ann", "bob"), ("bob", "cy"), ("cy", "dee")], "ann", "cy")
    >>> [name.get_text() for name in figure.axes[0].texts]
    ['bob', 'ann', 'cy']
    """
    network = as_network(graph)
    pair = network.pair_numbers([(source, target)])[0]
    common_neighbors, inner_pairs = short_paths(network.links, pair)
    ids = network.labels if network.has_typed_labels else network.ids
    paths = [[node] for node in ids[common_neighbors[:_MAX_COMMON_NEIGHBORS]]]
    room_left = _MAX_PATHS - len(paths)
    paths += ids.to_numpy()[inner_pairs[:room_left]].tolist()
    return _draw_paths(source, target, paths, effects=None)


def explanation(explained: Any) -> Picture:
    """Draw the paths behind a score, each as thick as its effect.

    Parameters
    ----------
    explained : Explanation
        What `explain` returned.

    Returns
    -------
    matplotlib.figure.Figure
        One panel. A path is blue if it raises the score, and orange if it lowers it. In a graph with relations, each
        step carries its relations and their directions.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("common-neighbors").fit([("ann", "bob"), ("bob", "cy"), ("cy", "dee")])
    >>> slr.plot.explanation(model.explain("ann", "cy")).savefig("why.png")
    """
    tables = (explained.links, explained.neighbors, explained.paths)
    paths = [nodes for table in tables for nodes in table.filter(["node", "first", "second"]).to_numpy().tolist()]
    effects = np.concatenate([table["effect"].to_numpy(float) for table in tables])
    if explained.relation is None:
        return _draw_paths(explained.source, explained.target, paths, effects=effects)
    steps = [texts for table in tables for texts in table.filter(like="step").to_numpy().tolist()]
    return _draw_paths(
        explained.source, explained.target, paths, effects=effects, steps=steps, relation=explained.relation
    )


def _draw_paths(
    source: Any,
    target: Any,
    paths: list[list[Any]],
    *,
    effects: np.ndarray | None,
    steps: list[list[str]] | None = None,
    relation: Any = None,
) -> Picture:
    """Draw each path, given as its inner nodes, in a row of its own. The pair itself has the middle row.

    In a graph with relations, `steps` holds the text of each step of each path, and `relation` is that of the pair.
    """
    width, row_height = (5.2, 0.3) if steps is None else (9, 0.45)
    figure, (axes,) = blank_panels(1, width=width, height=0.9 + row_height * len(paths))
    middle_row = (len(paths) + 1) // 2
    ends = np.array([(0, -middle_row), (1, -middle_row)])

    for index, inner_nodes in enumerate(paths):
        row = index if index < middle_row else index + 1
        inner_positions = np.array([(x, -row) for x in _INNER_X[len(inner_nodes)]])
        line = np.vstack([ends[0], inner_positions, ends[1]])
        if effects is None:
            draw_lines(axes, [line], colors=FAINT_COLOR)
        else:
            draw_lines(axes, [line], **_style_of_effect(effects[index], largest=np.abs(effects).max()))
            axes.text(1.14, -row, f"{effects[index]:+.2g}", va="center", fontsize=8)
        if inner_nodes:
            draw_nodes(axes, inner_positions, color=FAINT_COLOR, names=inner_nodes)
        if steps is not None:
            for position, text in zip(_label_positions(line, len(inner_nodes)), steps[index], strict=True):
                _label(axes, position, text)

    draw_lines(axes, [ends], colors=SUGGESTION_COLOR, linestyles="dashed")
    if relation is not None:
        _label(axes, ends.mean(axis=0), f"{relation}?", color=SUGGESTION_COLOR)
    draw_nodes(axes, ends, color=SUGGESTION_COLOR, names=[source, target])
    axes.set(xlim=(-0.2, 1.25), ylim=(-len(paths) - 0.6, 0.9))
    return figure


def _label_positions(line: np.ndarray, num_inner_nodes: int) -> np.ndarray:
    """A point on each step of a path. The outer steps meet at the ends, so their labels keep away from those."""
    if not num_inner_nodes:
        return line[1:2]
    shares = np.full(num_inner_nodes + 1, 0.5)
    shares[[0, -1]] = (_OUTER_LABEL_SHARE, 1 - _OUTER_LABEL_SHARE)
    return line[:-1] + shares[:, None] * np.diff(line, axis=0)


def _label(axes: Axes, position: np.ndarray, text: str, color: str = "black") -> None:
    shown = literal(shortened(text.replace("->", "→").replace("<-", "←")))
    background = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
    axes.text(position[0], position[1], shown, ha="center", va="center", fontsize=7, color=color, bbox=background)


def _style_of_effect(effect: float, largest: float) -> dict[str, Any]:
    relative_size = abs(effect) / largest if largest else 0
    color = NODE_COLOR if effect >= 0 else _LOWERING_COLOR
    return {"colors": color, "linewidths": 0.5 + 5 * relative_size, "alpha": 0.6}
