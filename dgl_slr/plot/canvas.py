"""Figures that need no display and leave pyplot's state alone."""

from __future__ import annotations

import io
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure


class Picture(Figure):
    """A Figure that a notebook shows as the result of a cell."""

    def render(self, format: str = "png") -> bytes:
        file = io.BytesIO()
        # SVG keeps text as text, which the viewer's fonts can show in any script.
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
            if format == "svg":
                warnings.filterwarnings("ignore", "Glyph")
            self.savefig(file, format=format, metadata={"Date": None} if format == "svg" else None)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render()


def panels(count: int, width: float = 4.4, height: float = 3.6, margin: float = 0) -> tuple[Picture, list[Axes]]:
    """`count` panels, three to a row, and `margin` inches for a legend."""
    columns, rows = min(max(count, 1), 3), -(-max(count, 1) // 3)
    figure = Picture((width * columns + margin, height * rows), dpi=90, layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """Text that matplotlib does not take for a formula."""
    return str(text).replace("$", r"\$")
