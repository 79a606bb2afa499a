"""Drawing the routes between two nodes, one to a row.

The source stands at the left and the target at the right. Lines fan out from each to the rows, and run level there.
All text stands beside the two ends or in the level part, so no line crosses it. Lengths are in points, and y runs down.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from dgl_slr.graph.routes import Reason, Route, Step
from dgl_slr.plot.canvas import Picture, literal
from dgl_slr.plot.drawing import LINE_COLOR, NODE_COLOR, SUGGESTION_COLOR, shortened
from dgl_slr.plot.labels import HINTING, POINTS_PER_INCH, text_width

_LOWERING_COLOR = "#f58518"
_DOTS_PER_INCH = 110
_TEXT_SIZE = 8
_LABEL_SIZE = 7
_TITLE_SIZE = 11

_MARGIN = 10
_FAN_WIDTH = 56
_BEND_ROOM = 10  # Of that width, a line runs level for this much, so that an arrowhead stands clear of the bend.
_LEAST_STEP_WIDTH = 56
_LEAST_LEVEL_WIDTH = 280
_NAME_PADDING = 4  # Between a name and its frame.
_ROW_HEIGHT = 21
_HEADING_HEIGHT = 24
_TITLE_LINE_HEIGHT = 15
_LEGEND_LINE_HEIGHT = 13
_ARROW_LENGTH = 8
_END_LETTERS = 14  # The name of an end is wrapped to lines of this length.
_MAX_NAME_LENGTH = 36
_MAX_SENTENCE_LENGTH = 110
_THINNEST = 1.0
_THICKEST = 5.0

_LEGEND: dict[str, dict[str, Any]] = {
    "The pair in question": {"color": SUGGESTION_COLOR, "linestyle": "dashed"},
    "Link": {"color": LINE_COLOR, "linewidth": _THINNEST},
    "Raises the score by the number shown": {"color": NODE_COLOR, "linewidth": 3},
    "Lowers the score": {"color": _LOWERING_COLOR, "linewidth": 3},
    "Similar features": {"color": LINE_COLOR, "linestyle": "dotted"},
}
_PAIR, _LINK, _RAISES, _LOWERS, _SIMILAR = _LEGEND


class Question(NamedTuple):
    """The pair that a picture is about."""

    title: str
    names: tuple[str, str]
    is_directed: bool
    label: str = ""  # Written on the pair's own line.


def draw_reasons(question: Question, reasons: Sequence[Reason], effect_text: Callable[[float], str] = str) -> Picture:
    """Draw the pair's own line, and below it each reason's sentence and routes."""
    return _Sheet(question, reasons, effect_text).draw()


class _Sheet:
    def __init__(self, question: Question, reasons: Sequence[Reason], effect_text: Callable[[float], str]) -> None:
        self._question = question
        self._reasons = reasons
        self._effect_text = effect_text
        self._used_styles = {_PAIR}
        routes = [route for reason in reasons for route in reason.routes]
        self._largest_effect = max((abs(route.effect or 0) for route in routes), default=0)

        self._end_lines = [textwrap.wrap(shortened(name, 4 * _END_LETTERS), _END_LETTERS) for name in question.names]
        end_widths = [max((_width(line, bold=True) for line in lines), default=0) for lines in self._end_lines]
        self._left = 2 * _MARGIN + end_widths[0] + _FAN_WIDTH
        route_widths = [sum(self._column_widths(reason)) for reason in reasons]
        heading_widths = [_width(self._heading(reason), bold=True) for reason in reasons]
        self._right = self._left + max([_LEAST_LEVEL_WIDTH, *route_widths, *heading_widths])
        self._width = self._right + _FAN_WIDTH + end_widths[1] + 2 * _MARGIN

        title_width = max(text_width(question.title, _TITLE_SIZE, bold=True), 1)
        title_letters = int(0.85 * len(question.title) * self._width / title_width)
        self._title_lines = textwrap.wrap(question.title, max(title_letters, 1), max_lines=3, placeholder="…")
        self._top = _MARGIN + _TITLE_LINE_HEIGHT * len(self._title_lines) + _ROW_HEIGHT
        self._bottom = self._top + _HEADING_HEIGHT * max(len(reasons), 1) + _ROW_HEIGHT * len(routes)
        self._middle = (self._top + self._bottom) / 2
        height = self._bottom + _ROW_HEIGHT + 3 * _LEGEND_LINE_HEIGHT

        size = (self._width / POINTS_PER_INCH, height / POINTS_PER_INCH)
        self._figure = Picture(figsize=size, dpi=_DOTS_PER_INCH)
        self._axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, self._width), ylim=(height, 0))
        self._axes.set_axis_off()

    def draw(self) -> Picture:
        question = self._question
        self._text(self._width / 2, _MARGIN, "\n".join(self._title_lines), va="top", size=_TITLE_SIZE, weight="bold")
        self._draw_ends()
        own_step = Step(question.label, forward=question.is_directed)
        self._draw_step(own_step, self._left, self._right, self._top, _LEGEND[_PAIR])
        self._label((self._left + self._right) / 2, self._top, question.label, "")

        y = self._top
        if not self._reasons:
            self._text((self._left + self._right) / 2, y + _HEADING_HEIGHT, "No short path joins them")
        for reason in self._reasons:
            y += _HEADING_HEIGHT
            self._text(self._left, y, self._heading(reason), ha="left", weight="bold")
            widths = self._column_widths(reason)
            widths[::2] += (self._right - self._left - widths.sum()) / len(widths[::2])
            centers = self._left + widths.cumsum() - widths / 2
            for route in reason.routes:
                y += _ROW_HEIGHT
                self._draw_route(route, centers[1::2], y)

        handles = [Line2D([], [], label=name, **style) for name, style in _LEGEND.items() if name in self._used_styles]
        self._axes.legend(handles=handles, loc="lower center", ncols=2, frameon=False, fontsize=_TEXT_SIZE)
        return self._figure

    def _draw_ends(self) -> None:
        source_x = self._left - _FAN_WIDTH
        target_x = self._right + _FAN_WIDTH
        self._axes.scatter([source_x, target_x], [self._middle] * 2, s=70, color=SUGGESTION_COLOR, zorder=3)
        source_name, target_name = ("\n".join(lines) for lines in self._end_lines)
        self._text(source_x - _MARGIN, self._middle, source_name, ha="right", weight="bold")
        self._text(target_x + _MARGIN, self._middle, target_name, ha="left", weight="bold")

    def _draw_route(self, route: Route, name_centers: np.ndarray, y: float) -> None:
        frame = {"boxstyle": f"round,pad={_NAME_PADDING / _TEXT_SIZE - 0.15}", "facecolor": "white", "linewidth": 0.6}
        for name, x in zip(route.names, name_centers, strict=True):
            self._text(x, y, shortened(name, _MAX_NAME_LENGTH), bbox=frame)
        half_widths = np.array(self._name_widths(route)) / 2
        starts = [self._left, *(name_centers + half_widths)]
        stops = [*(name_centers - half_widths), self._right]
        for step, start, stop, labels in zip(route.steps, starts, stops, self._step_labels(route), strict=True):
            self._draw_step(step, start, stop, y, self._style(step, route.effect))
            self._label((start + stop) / 2, y, *labels)

    def _draw_step(self, step: Step, start: float, stop: float, y: float, style: dict[str, Any]) -> None:
        """A level line with any arrowheads. At either side of the rows it goes on to the pair's end."""
        room = _ARROW_LENGTH - 1  # A line stops short of an arrowhead's tip, which it would blunt.
        first_points = [(start + room * step.backward, y)]
        last_points = [(stop - room * step.forward, y)]
        if start == self._left:
            first_points = [(start - _FAN_WIDTH, self._middle), (start - _BEND_ROOM, y)]
        if stop == self._right:
            last_points = [(stop + _BEND_ROOM, y), (stop + _FAN_WIDTH, self._middle)]
        xs, ys = zip(*first_points, *last_points, strict=True)
        self._axes.plot(xs, ys, solid_capstyle="butt", zorder=2 if step.is_removed else 1, **style)

        half_height = 2.2 + 0.8 * style.get("linewidth", _THINNEST)
        for is_drawn, tip, base in ((step.forward, stop, -_ARROW_LENGTH), (step.backward, start, _ARROW_LENGTH)):
            if is_drawn:
                corners = [tip, tip + base, tip + base], [y, y - half_height, y + half_height]
                self._axes.fill(*corners, color=style["color"], linewidth=0, zorder=2)

    def _label(self, center: float, y: float, relations: str, effect: str) -> None:
        """Write a step's relations and then an effect above its line. Either may be empty."""
        half_width = _label_width(relations, effect) / 2
        y -= _THICKEST / 2 + 2
        if relations:
            self._text(center - half_width, y, relations, ha="left", va="baseline", size=_LABEL_SIZE)
        if effect:
            self._text(center + half_width, y, effect, ha="right", va="baseline", size=_LABEL_SIZE, weight="bold")

    def _style(self, step: Step, effect: float | None) -> dict[str, Any]:
        if effect is None or not step.is_removed:
            name = _LINK if step.is_link else _SIMILAR
            self._used_styles.add(name)
            return _LEGEND[name]
        name = _RAISES if effect >= 0 else _LOWERS
        self._used_styles.add(name)
        share = abs(effect) / self._largest_effect if self._largest_effect else 0
        return _LEGEND[name] | {"linewidth": _THINNEST + share * (_THICKEST - _THINNEST)}

    def _heading(self, reason: Reason) -> str:
        sentence = shortened(reason.text, _MAX_SENTENCE_LENGTH)
        return sentence if reason.effect is None else f"{sentence}: {self._signed(reason.effect)}"

    def _step_labels(self, route: Route) -> list[tuple[str, str]]:
        """Each step's relations, and for the first step that is removed the route's effect."""
        effect = "" if route.effect is None else self._signed(route.effect)
        if route.num_alike > 1:
            effect += f" for {route.num_alike:,} such paths"
        first_removed = next((place for place, step in enumerate(route.steps) if step.is_removed), None)
        labels = []
        for place, step in enumerate(route.steps):
            relations = shortened(step.label.replace("->", "→").replace("<-", "←"), _MAX_NAME_LENGTH)
            labels.append((relations, effect if place == first_removed else ""))
        return labels

    def _signed(self, effect: float) -> str:
        text = self._effect_text(effect)
        return text.replace("-", "−") if text.startswith("-") else f"+{text}"

    def _column_widths(self, reason: Reason) -> np.ndarray:
        """The room that a reason's routes need for their first step, their first name, their second step and so on."""
        widths = np.full((len(reason.routes), 2 * len(reason.routes[0].steps) - 1), float(_LEAST_STEP_WIDTH))
        for row, route in zip(widths, reason.routes, strict=True):
            row[::2] = row[::2].clip(
                min=[_label_width(*labels) + 2 * _ARROW_LENGTH for labels in self._step_labels(route)]
            )
            row[1::2] = self._name_widths(route)
        return widths.max(axis=0)

    def _name_widths(self, route: Route) -> list[float]:
        return [_width(shortened(name, _MAX_NAME_LENGTH)) / HINTING + 2 * _NAME_PADDING for name in route.names]

    def _text(self, x: float, y: float, text: str, **style: Any) -> None:
        style = {"ha": "center", "va": "center", "size": _TEXT_SIZE, **style}
        self._axes.text(x, y, literal(text), **style)


def _width(text: str, bold: bool = False) -> float:
    return text_width(text, _TEXT_SIZE, bold=bold)


def _label_width(relations: str, effect: str) -> float:
    gap = _LABEL_SIZE if relations and effect else 0
    return text_width(relations, _LABEL_SIZE) + gap + text_width(effect, _LABEL_SIZE, bold=True)
