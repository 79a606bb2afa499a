"""The steps of `Predictor.explain`: find the evidence, measure its effects, and put it into words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError
from dgl_slr.graph.network import Network
from dgl_slr.predictors.effects import LinkEffects, input_tables
from dgl_slr.predictors.evidence import Clue, Group, Search
from dgl_slr.predictors.explanation import Explanation
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.inspection import inspector_of
from dgl_slr.predictors.reasons import Narrator

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

_MOST_EXACT_LINKS = 1000  # A pass over so small a graph is quick, and one link means much to its eigenvectors.
_SPARE_CLUES = 2  # Where effects can be estimated, this many more are tried than are shown.
_NO_EFFECT = 1e-6  # As a share of the score. A reason that changes it less is one that the method does not read.


@torch.no_grad()
def explain(
    model: Predictor, network: Network, data: Data, pair: np.ndarray, k: int, exact: bool | None = None
) -> Explanation:
    """Explain the score of one pair [1, 2] or triple [1, 3]. `k` and `exact` are as in `Predictor.explain`."""
    if exact is not None and not isinstance(exact, (bool, np.bool_)):
        raise InputError(f"exact must be True, False or None, got {exact!r}")
    links = data.links
    score = float(model._kept_scorer(data)(pair)[0])
    inspector = inspector_of(model, data)
    if inspector is None or model._usable(data) is not data:  # An inspector knows the links by their ids in `data`.
        exact = True
    elif exact is None:
        exact = len(links) <= _MOST_EXACT_LINKS

    search = Search(links, pair, count=k if inspector is None else k + _SPARE_CLUES)
    direct = search.direct_links()
    common = search.common_neighbors()
    paths = search.paths(k)
    groups = find_groups(model, data, search)
    removals = [group.removed for group in groups]
    removals += [clue.removed for group in (*groups, paths) for clue in group.clues]
    effects = LinkEffects(model, data, pair, removals, None if exact else inspector)

    def strongest(group: Group) -> list[tuple[Clue, float]]:
        clues = sorted(group.clues, key=lambda clue: -effects[clue.removed])
        return [(clue, effects[clue.removed]) for clue in clues[:k]]

    def is_read(group: Group) -> bool:
        removals = [group.removed, *(clue.removed for clue in group.clues)]
        return max(abs(effects[ids]) for ids in removals) > _NO_EFFECT * abs(score)

    narrator = Narrator(network, pair[0, :2])
    # A method that only remembers its nodes reads no link at all. What joins the pair is then shown all the same.
    read_groups = [group for group in groups if is_read(group)]
    shown_groups = sorted(read_groups or groups, key=lambda group: -effects[group.removed])
    ids = (network.labels if network.has_typed_labels else network.ids).to_numpy()
    neighbors = _table(strongest(common), ["node"], ids, narrator, links.kind.relational)
    degrees = links.degree[[clue.inner[0] for clue, _ in strongest(common)]]
    neighbors.insert(neighbors.shape[1] - 1, "degree", degrees)
    inputs, signals = input_tables(inspector, pair, narrator.names)
    return Explanation(
        source=ids[pair[0, 0]],
        target=ids[pair[0, 1]],
        names=narrator.names,
        relation=network.relations.tolist()[pair[0, 2]] if links.kind.relational else None,
        score=score,
        is_link=bool(links.find(pair)[0] >= 0),
        is_directed=links.directed,
        is_exact=bool(exact),
        reasons=tuple(narrator.reason(group, effects[group.removed], strongest(group)) for group in shown_groups),
        signals=signals,
        inputs=inputs,
        neighbors=neighbors,
        paths=_table(strongest(paths), ["first", "second"], ids, narrator, links.kind.relational),
        num_neighbors=common.size,
        num_paths=paths.size,
        links=_table(strongest(direct), [], ids, narrator, has_steps=True),
    )


def find_groups(model: Predictor, data: Data, search: Search) -> list[Group]:
    """The groups of clues that may be given as reasons. None is empty."""
    groups = [search.direct_links(), search.common_neighbors(), search.far_path()]
    if data.links.kind.relational:
        groups.append(search.patterns())
    else:
        groups += [search.alike_neighbors(end) for end in (0, 1)]
    if data.features is not None:
        features = model._scaled_features(Data(data.links, data.features[search.feature_rows()]))
        if features is not None:
            groups += [search.feature_matches(end, features) for end in (0, 1)]
    return [group for group in groups if group.size]


def _table(
    clues: list[tuple[Clue, float]], node_columns: list[str], ids: np.ndarray, narrator: Narrator, has_steps: bool
) -> pd.DataFrame:
    """A row for each clue: the ids of its inner nodes, if asked for the steps between them, and its effect."""
    steps = [narrator.steps(clue) for clue, _ in clues] if has_steps else []
    columns: dict[str, Any] = {}
    for place in range(len(node_columns) + 1):
        if has_steps:
            columns[f"step{place + 1}"] = [of_clue[place].label or of_clue[place].text for of_clue in steps]
        if place < len(node_columns):
            columns[node_columns[place]] = ids[[clue.inner[place] for clue, _ in clues]]
    return pd.DataFrame(columns | {"effect": np.array([effect for _, effect in clues], float)})
