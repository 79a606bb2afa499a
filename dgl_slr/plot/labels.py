"""Measuring text, and placing the names of nodes where nothing crosses them."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from dgl_slr.plot.canvas import literal

POINTS_PER_INCH = 72
HINTING = 1.08  # Fitting small letters to pixels can make them this much wider.
_NAME_SIZE = 8
_GAPS = (5, 12, 22, 36, 54, 78, 108)  # How far from its node a name may stand, in points.
_NUM_DIRECTIONS = 16
_POINTS_APART = 3  # A line is tested for crossing at points this far apart.
# What counts against a place, in points of distance.
_COST_OF_LINK_POINT = 1
_COST_OF_MARK_POINT = 200
_COST_OF_OVERLAP = 10_000


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """The width of a line of text in points.

    Examples
    --------
    >>> text_width("ann and bob", 8) > 2 * text_width("ann", 8)
    True
    """
    if not text:
        return 0.0
    font = FontProperties(size=size, weight="bold" if bold else "normal")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    # Our font lacks the wide scripts, and a viewer's letters are wider than the box that stands in for them.
    num_wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return HINTING * width + 0.4 * size * num_wide


def place_names(
    axes: Axes, positions: np.ndarray, names: Sequence[str], *, links: np.ndarray, marks: np.ndarray
) -> None:
    """Write each name at the nearest free place beside its node. Call it last, since it fixes the figure's layout.

    Parameters
    ----------
    axes : Axes
        With everything else drawn.
    positions : ndarray [n, 2]
        The named nodes.
    names : list of str [n]
        No two will overlap while there is room.
    links, marks : ndarray [lines, 2, 2]
        Lines that a name should rather not cover, and lines that it must not.
    """
    figure = axes.figure
    figure.draw_without_rendering()  # type: ignore[union-attr]
    figure.set_layout_engine("none")  # type: ignore[union-attr]
    axes.set_autoscale_on(False)
    scale = POINTS_PER_INCH / figure.dpi

    def in_points(coordinates: np.ndarray) -> np.ndarray:
        return axes.transData.transform(coordinates.reshape(-1, 2)).reshape(coordinates.shape) * scale

    nodes = in_points(positions)
    around_nodes = nodes[:, None] + 3 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    link_points = _points_along(in_points(links))
    mark_points = np.concatenate([_points_along(in_points(marks)), around_nodes.reshape(-1, 2)])
    lowest, highest = axes.bbox.get_points() * scale
    angles = np.pi / 2 + np.arange(_NUM_DIRECTIONS) * 2 * np.pi / _NUM_DIRECTIONS
    directions = np.tile(np.stack([np.cos(angles), np.sin(angles)], axis=1), (len(_GAPS), 1))
    gaps = np.repeat(_GAPS, _NUM_DIRECTIONS)

    placed: list[tuple[np.ndarray, np.ndarray]] = []
    for name, position, node in zip(names, positions, nodes, strict=True):
        half_size = np.array([text_width(name, _NAME_SIZE) / 2 + 2, _NAME_SIZE / 2 + 2])
        to_edge = 1 / np.abs(directions / half_size).max(axis=1)
        centers = node + directions * (gaps + to_edge)[:, None]
        costs = gaps + _COST_OF_LINK_POINT * _num_inside(link_points, centers, half_size)
        costs += _COST_OF_MARK_POINT * _num_inside(mark_points, centers, half_size)
        costs += _COST_OF_OVERLAP * ((centers - half_size < lowest) | (centers + half_size > highest)).any(axis=1)
        leaders = node + np.linspace(0, 1, 20)[:, None, None] * directions * gaps[:, None]
        for center, other_half_size in placed:
            costs += _COST_OF_OVERLAP * (np.abs(centers - center) < half_size + other_half_size).all(axis=1)
            costs += _COST_OF_MARK_POINT * (np.abs(leaders - center) < other_half_size).all(axis=2).any(axis=0)
        best = costs.argmin()
        placed.append((centers[best], half_size))
        mark_points = np.concatenate([mark_points, leaders[:, best]])

        leader = {"arrowstyle": "-", "color": "black", "linewidth": 0.4, "shrinkA": 0, "shrinkB": 3}
        axes.annotate(
            literal(name),
            position,
            xytext=centers[best] - node,
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_NAME_SIZE,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
            arrowprops=leader if gaps[best] > _GAPS[0] else None,
        )


def _points_along(lines: np.ndarray) -> np.ndarray:
    """Points [n, 2] on some lines [lines, 2, 2], about `_POINTS_APART` from each other."""
    counts = (np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1) / _POINTS_APART).astype(int) + 2
    parts = [np.linspace(first, last, count) for (first, last), count in zip(lines, counts, strict=True)]
    return np.concatenate([np.empty((0, 2)), *parts])


def _num_inside(points: np.ndarray, centers: np.ndarray, half_size: np.ndarray) -> np.ndarray:
    """How many of the points lie in a box of this size around each of the centres."""
    is_near = ((points > centers.min(axis=0) - half_size) & (points < centers.max(axis=0) + half_size)).all(axis=1)
    x, y = points[is_near].T
    return ((np.abs(x - centers[:, :1]) < half_size[0]) & (np.abs(y - centers[:, 1:]) < half_size[1])).sum(axis=1)
