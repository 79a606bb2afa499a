"""What lies behind one score, as text, as tables and as a picture. `explaining.py` works it out."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr.graph.routes import Reason

_SHOWN_SIGNALS = 4  # Printing shows only those of largest effect. The table holds them all.


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The result of `Predictor.explain`.

    An effect is how much the score drops when some links are removed. The highest effects come first.

    Attributes
    ----------
    source, target : id
        The two ends of the pair.
    names : tuple of str
        How the two are called in the sentences and the picture.
    relation : name or None
        In a graph with relations, that of the explained link.
    score : float
        The pair's score.
    is_link : bool
        Whether the pair is a link already.
    is_directed : bool
        Whether it is a link from the source to the target that is scored.
    is_exact : bool
        Whether the method ran again without the links of each effect. Otherwise the effects are estimates.
    reasons : tuple of Reason
        What is printed and drawn. Each has a sentence as its `text`, an `effect`, and its strongest `routes`, which
        have a `text` and an `effect` too. `evidence` holds the same as a table.
    signals : DataFrame
        For a method that encodes the pair: each thing that it measures, its level, and how much the score drops when
        that is set to its mean in training. Empty for other methods.
    inputs : DataFrame
        The single numbers behind `signals`: input, its distance from the mean in standard deviations, effect, and the
        signal that it belongs to as its meaning.
    neighbors : DataFrame
        Common neighbours: node, degree, and the effect of removing its links to both ends.
    paths : DataFrame
        Paths source-first-second-target, and the effect of removing the middle link. In a graph with relations, this
        and `neighbors` have the columns step1, step2 and step3 too, such as "binds ->" or "<- causes".
    num_neighbors, num_paths : int
        How many there are in all.
    links : DataFrame
        The other links between the two ends: step1, and the effect of removing it.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
    >>> model.explain("a", "c")
    a and c score 0.5.
    <BLANKLINE>
    Effect: how much the score drops when these links are removed.
    0.50  They have 1 neighbour in common
    0.50    b (has 2 links)
    """

    source: Any
    target: Any
    names: tuple[str, str]
    relation: Any
    score: float
    is_link: bool
    is_directed: bool
    is_exact: bool
    reasons: tuple[Reason, ...]
    signals: pd.DataFrame
    inputs: pd.DataFrame
    neighbors: pd.DataFrame
    paths: pd.DataFrame
    num_neighbors: int
    num_paths: int
    links: pd.DataFrame

    @property
    def evidence(self) -> pd.DataFrame:
        """The `reasons` as a table, with a row for each route: reason, reason_effect, route and effect."""
        rows = [
            (reason.text, reason.effect, route.text, route.effect) for reason in self.reasons for route in reason.routes
        ]
        types = {"reason": object, "reason_effect": float, "route": object, "effect": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    @property
    def headline(self) -> str:
        """The pair and its score, as a sentence."""
        asides = []
        if self.relation is not None:
            asides.append(f"in the relation {self.relation}")
        if self.is_link:
            asides.append("already linked")
        pair = ", ".join([" and ".join(self.names), *asides])
        if asides:
            pair += ","
        return f"{pair} score {self.score:.3g}."

    def __repr__(self) -> str:
        parts = [self.headline]
        for title, rows in self._sections():
            width = max((len(effect) for effect, _, _ in rows), default=0)
            lines = [f"{effect:>{width}}  {'  ' if is_detail else ''}{text}" for effect, text, is_detail in rows]
            parts.append("\n".join([title, *lines]))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{escape(self.headline)}</b></p>"]
        for title, rows in self._sections():
            parts.append(f"<p>{escape(title)}</p><table>")
            for effect, text, is_detail in rows:
                style = "padding-left: 2em" if is_detail else "font-weight: bold"
                parts.append(f'<tr><td>{effect}</td><td style="text-align: left; {style}">{escape(text)}</td></tr>')
            parts.append("</table>")
        return "".join(parts)

    def _sections(self) -> list[tuple[str, list[tuple[str, str, bool]]]]:
        """Titles, each with rows of an effect, a text, and whether the row is a detail of the one above."""
        rows = []
        for reason in self.reasons:
            rows.append((self.effect_text(reason.effect), reason.text, False))
            rows += [(self.effect_text(route.effect), route.text, True) for route in reason.routes]
        about = "" if self.is_exact else "about "
        title = f"Effect: {about}how much the score drops when these links are removed."
        sections = [(title if rows else "No short path joins them.", rows)]
        if len(self.signals):
            signals = self.signals[:_SHOWN_SIGNALS].itertuples(index=False)
            rows = [(self.effect_text(effect), f"{signal} ({level})", False) for signal, level, effect in signals]
            sections.append(("What the model measured. Effect: how much the score drops if this were as usual.", rows))
        return sections

    def effect_text(self, effect: float | None) -> str:
        """An effect as it is shown: with two decimals, or more if the score and all effects are small."""
        largest = max([abs(self.score), *(abs(reason.effect or 0) for reason in self.reasons)])
        decimals = 2 if largest == 0 else int(np.clip(np.ceil(-np.log10(largest)) + 1, 2, 12))
        return f"{round(effect or 0, decimals) + 0.0:.{decimals}f}"  # Adding zero takes the sign from -0.0.

    def draw(self) -> Any:
        """Draw the reasons, with each link as thick as its effect.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.explain("a", "c").draw().savefig("why.svg")
        """
        from dgl_slr.plot import explanation

        return explanation(self)
