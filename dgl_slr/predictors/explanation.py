"""What lies behind one score."""

from __future__ import annotations

from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from dgl_slr.graph.links import pair_keys
from dgl_slr.graph.network import Network
from dgl_slr.graph.paths import short_paths
from dgl_slr.predictors.inputs import Data

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

_SHOWN_INPUTS = 5  # Printing shows only the inputs of largest effect. The table holds them all.
_SHOWN_DECIMALS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The result of `Predictor.explain`.

    An effect is how much the score drops when a path or an input is removed. The largest effects come first.

    Attributes
    ----------
    source, target : id
        The two ends of the pair.
    score : float
        The pair's score.
    is_link : bool
        Whether the pair is a link already.
    neighbors : DataFrame
        Common neighbours: node, degree, and the effect of removing its links to both ends.
    paths : DataFrame
        Paths source-first-second-target, and the effect of removing the middle link.
    num_neighbors, num_paths : int
        How many there are. The tables hold those of lowest degree, which usually matter most.
    inputs : DataFrame
        For a method that encodes the pair: each input, its distance from the training mean in standard deviations,
        and the effect of setting it to that mean. Empty for other methods.
    relation : name or None
        In a graph with relations, that of the explained link. `neighbors` and `paths` then have the columns step1,
        step2 and step3, such as "binds ->" or "<- causes", read from the source to the target.
    links : DataFrame
        In a graph with relations, the other links between the two ends: step1, and the effect of removing it.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
    >>> model.explain("a", "c")
    a and c score 0.5. Effect: how much the score drops when this is removed.
    Common neighbours: 1
    node  degree  effect
       b       2     0.5
    <BLANKLINE>
    Paths of three steps: 0
    """

    source: Any
    target: Any
    score: float
    is_link: bool
    neighbors: pd.DataFrame
    paths: pd.DataFrame
    num_neighbors: int
    num_paths: int
    inputs: pd.DataFrame
    relation: Any
    links: pd.DataFrame

    def __repr__(self) -> str:
        parts = []
        for title, table in self._sections():
            parts.append(f"{title}\n{table.to_string(index=False)}" if len(table) else title)
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = []
        for title, table in self._sections():
            parts.append(f"<p><b>{escape(title)}</b></p>")
            if len(table):
                parts.append(table.to_html(index=False))
        return "".join(parts)

    def _sections(self) -> list[tuple[str, pd.DataFrame]]:
        """The titles and the rounded tables to show."""
        pair = f"{self.source} and {self.target}"
        if self.relation is not None:
            pair += f", in the relation {self.relation}" + ("" if self.is_link else ",")
        if self.is_link:
            pair += ", already linked,"
        opening = f"{pair} score {self.score:.3g}. Effect: how much the score drops when this is removed."
        sections = [
            (f"Common neighbours: {self.num_neighbors:,}", self.neighbors),
            (f"Paths of three steps: {self.num_paths:,}", self.paths),
        ]
        if len(self.links):
            sections.insert(0, (f"Other links between them: {len(self.links):,}", self.links))
        first_title, first_table = sections[0]
        sections[0] = (f"{opening}\n{first_title}", first_table)
        if len(self.inputs):
            title = "The inputs that matter most, and their standard deviations from the mean"
            sections.append((title, self.inputs[:_SHOWN_INPUTS]))
        return [(title, table.round(_SHOWN_DECIMALS)) for title, table in sections]

    def draw(self) -> Any:
        """Draw the pair and its paths, each as thick as its effect.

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


@torch.no_grad()
def explain(model: Predictor, network: Network, data: Data, pair: np.ndarray, k: int) -> Explanation:
    """Explain the score of one pair [1, 2] or triple [1, 3]. Each row of the tables costs a pass over the graph."""
    links = data.links
    source, target = pair[0, :2]
    score = float(model._kept_scorer(data)(pair)[0])

    link_keys = pair_keys(links.ends, links.num_nodes)

    def links_between(*steps: Any) -> np.ndarray:
        """The ids of the links on some steps (u, v), in either direction and of any relation."""
        return np.flatnonzero(np.isin(link_keys, pair_keys(np.array(steps), links.num_nodes)))

    def effect_without(link_ids: np.ndarray) -> float:
        scorer = model._new_scorer(replace(data, links=links.without(link_ids)))
        return score - float(scorer(pair)[0])

    def step_text(*step: int) -> str:
        return _step_text(network, links_between(step), start=step[0])

    ids = (network.labels if network.has_typed_labels else network.ids).to_numpy()
    common_neighbors, middle_links = short_paths(links, pair[0, :2])
    listed_neighbors = common_neighbors[:k]
    listed_links = middle_links[:k]
    neighbors = pd.DataFrame({"node": ids[listed_neighbors], "degree": links.degree[listed_neighbors]})
    neighbors["effect"] = [effect_without(links_between((source, node), (node, target))) for node in listed_neighbors]
    paths = pd.DataFrame({"first": ids[listed_links[:, 0]], "second": ids[listed_links[:, 1]]})
    paths["effect"] = [effect_without(links_between(link)) for link in listed_links]
    other_links = []
    if links.kind.relational:
        neighbors.insert(0, "step1", [step_text(source, node) for node in listed_neighbors])
        neighbors.insert(2, "step2", [step_text(node, target) for node in listed_neighbors])
        paths.insert(0, "step1", [step_text(source, first) for first, _ in listed_links])
        paths.insert(2, "step2", [step_text(first, second) for first, second in listed_links])
        paths.insert(4, "step3", [step_text(second, target) for _, second in listed_links])
        for link_id in np.setdiff1d(links_between((source, target)), links.find(pair))[:, None]:
            other_links.append((_step_text(network, link_id, start=source), effect_without(link_id)))
    inputs = pd.DataFrame(model._input_effects(model._usable(data), pair), columns=["input", "deviations", "effect"])
    return Explanation(
        source=ids[source],
        target=ids[target],
        score=score,
        is_link=bool(links.find(pair)[0] >= 0),
        neighbors=_largest_effect_first(neighbors),
        paths=_largest_effect_first(paths),
        num_neighbors=len(common_neighbors),
        num_paths=len(middle_links),
        inputs=_largest_effect_first(inputs),
        relation=network.relations.tolist()[pair[0, 2]] if links.kind.relational else None,
        links=_largest_effect_first(pd.DataFrame(other_links, columns=["step1", "effect"])),
    )


def _step_text(network: Network, link_ids: np.ndarray, start: int) -> str:
    """The relations of the links on one step of a path, with their directions as seen from the node `start`."""
    texts = []
    for source, _, relation in network.links.triples[link_ids]:
        name = network.relations[relation]
        if not network.links.directed and network.links.side is None:
            texts.append(str(name))
        else:
            texts.append(f"{name} ->" if source == start else f"<- {name}")
    return ", ".join(sorted(texts))


def _largest_effect_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("effect", key=abs, ascending=False, kind="stable", ignore_index=True)
