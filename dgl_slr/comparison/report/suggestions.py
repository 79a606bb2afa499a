"""The report's second half: the likeliest links of the whole graph, and why."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from dgl_slr.comparison.report import markup
from dgl_slr.comparison.report.known_pairs import how_linked, notes_on
from dgl_slr.comparison.report.words import percent
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.predictors import Predictor

_NUM_SUGGESTIONS = 20
_MOST_SEARCHED = 20_000  # Suggestions between nodes without any link are looked for among this many.
_NUM_UNLINKED = 10
_NUM_EXPLAINED = 4
_ROUTES_OF_A_REASON = 3


def suggestions_section(network: Network, tested: Predictor, label: str, features: Any) -> list[str]:
    """The section as HTML. It fits a model with the settings of `tested` on the whole graph."""
    model = type(tested)(**tested.settings).fit(network, features)
    network, _ = model._choose(None, None)  # This also has the nodes that only the features name.
    kind = network.links.kind
    can_be_known = kind.directed or kind.repeating or kind.relational
    num_searched = min(network.num_links, _MOST_SEARCHED) if can_be_known else 0
    listed = model.recommend(k=_NUM_SUGGESTIONS + num_searched)
    listed["probability"] = model.probabilities(listed["score"], relation=listed.get("relation"))
    listed["note"] = notes_on(network, link_numbers(network, listed))
    top = listed.head(_NUM_SUGGESTIONS)

    meaning = "that the pair is a missing link, if the graph lacks a tenth of its links"
    if kind.timed or kind.repeating:
        meaning = "that the pair is among the next links, by the time that the graph has grown by about a tenth"
    introduction = (
        f"These are the best suggestions of {label}, after it has seen the whole graph. The probability is the chance "
        f"{meaning}. For a pair picked at random, it is {percent(model.base_rate)}."
    )
    parts = [
        markup.heading("The likeliest next links" if kind.repeating else "The likeliest new links", level=2),
        markup.paragraph(introduction),
    ]
    known, unknown = how_linked(network)
    num_known = int((top["note"] != "").sum())
    if num_known:
        parts.append(markup.paragraph(f"{num_known} of these {len(top)} {known}.", bold=True))
    parts.append(_table(network, top))

    explained = top
    unlinked = listed[listed["note"] == ""].head(_NUM_UNLINKED)
    if num_known > len(top) / 2 and len(unlinked):
        parts += [markup.heading(f"The best suggestions that {unknown}", level=3), _table(network, unlinked)]
        explained = pd.concat([top[top["note"] != ""].head(1), unlinked])
    pictures = [_explained(model, network, row) for row in link_numbers(network, explained.head(_NUM_EXPLAINED))]
    return [
        *parts,
        markup.heading("Why some of them are suggested", level=3),
        markup.paragraph(
            "Each picture shows the known links that speak most for a suggestion. A score says only which pair comes "
            "first, and an effect is how much of that score would be lost without some links."
        ),
        markup.figures(pictures, wide=True),
    ]


def _table(network: Network, rows: pd.DataFrame) -> str:
    pairs = link_numbers(network, rows)
    source_heading, target_heading = _end_headings(network)
    columns = {"Rank": rows.index + 1, source_heading: _shown_names(network, pairs[:, 0])}
    if "relation" in rows:
        columns["Relation"] = [str(name) for name in rows["relation"]]
    columns[target_heading] = _shown_names(network, pairs[:, 1])
    columns["Probability"] = [percent(chance) for chance in rows["probability"]]
    if (rows["note"] != "").any():
        columns["Note"] = rows["note"].tolist()
    return markup.table(pd.DataFrame(columns))


def _end_headings(network: Network) -> tuple[str, str]:
    if network.links.side is not None and network.end_columns:
        first, second = network.end_columns
        return f"From ({first})", f"To ({second})"
    return ("From", "To") if network.links.directed or network.links.side is not None else ("Node", "Other node")


def _shown_names(network: Network, nodes: np.ndarray) -> list[str]:
    """Each node's display name with its id, or else its id."""
    ids = [str(node_id) for node_id in network.ids[nodes]]
    names = network.display_names(nodes)
    return [name if name == node_id else f"{name} [{node_id}]" for name, node_id in zip(names, ids, strict=True)]


def _explained(model: Predictor, network: Network, link: np.ndarray) -> markup.Figure:
    source, target = network.labels[link[:2]]
    relation = network.relations[link[2]] if len(link) == 3 else None
    explanation = model.explain(source, target, k=_ROUTES_OF_A_REASON, relation=relation)
    pair = " and ".join(explanation.names)
    if not explanation.reasons:
        return explanation.draw(), f"{pair}. No short path between them adds to the score."
    return explanation.draw(), f"{pair}. The strongest reason: {explanation.reasons[0].text}."
