"""The columns of a table that belongs with a known graph: those that the graph was read from, or the library's own."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import SIDES
from dgl_slr.graph.network import RELATION, Network
from dgl_slr.graph.pair_tables import known_ends
from dgl_slr.io.columns import words
from dgl_slr.io.edges import Options
from dgl_slr.io.names import named_ends
from dgl_slr.io.relations import SIGN
from dgl_slr.io.text.rows import SAMPLE_ROWS

_PLACE_IN_A_TRIPLE = 2  # Of the relation, in (source, target, relation).
_RESULT_COLUMNS = ("score", "probability")


def is_known_link(cells: list[str], like: Network) -> bool:
    """Whether a row that looks like a header, as `drug 1, gene 2` does, holds two of a graph's nodes and relations."""
    return sum(like.has_id(cell) or cell in like.relation_by_text for cell in cells[:3]) >= 2


def is_scored_table(table: pd.DataFrame, end_columns: tuple[int, int]) -> bool:
    """Whether a table, whose ends are at these positions, has the columns that `recommend` gives."""
    names = [str(name).lower() for name in table.columns]
    return tuple(names[at] for at in end_columns) == SIDES and "score" in names


def refuse_scores_as_values(table: pd.DataFrame, options: Options) -> None:
    """Keep the scores in a table of `recommend` from being read as weights or times.

    They would be if `options.like` was read without a header, so that only the position of its column is known.
    """
    assert options.like is not None
    names = [str(name).lower() for name in table.columns]
    for role in ("weight", "time"):
        at = getattr(options, role)
        is_fitted_position = type(at) is int and at == options.like.columns.get(role)
        if is_fitted_position and at < len(names) and names[at] in _RESULT_COLUMNS:
            raise InputError(
                f"the model's {role}s came from column {at}, but here that is {names[at]!r}, which holds no {role}s. "
                f"Put a column of {role}s in its place"
            )


def first_side_first(ends: np.ndarray, ids: pd.Index, like: Network) -> np.ndarray:
    """Turn the rows [n, 2] of positions in `ids` that run from the second side of `like` to its first.

    `recommend` puts the node that was asked about first, whichever its side, unless the sides reuse ids.
    """
    if like.links.side is None or like.reuses_ids:
        return ends
    is_first = like.find_in_part(ids, 0) >= 0
    is_second = like.find_in_part(ids, 1) >= 0
    is_turned = is_second[ends[:, :1]] & is_first[ends[:, 1:]]
    return np.where(is_turned, ends[:, ::-1], ends)


def known_relation_column(table: pd.DataFrame, options: Options) -> int | None:
    """Where a table names the relations of the graph `options.like`, if it is not laid out as that graph's was.

    Returns
    -------
    int or None
        The position of the column "relation", or in a table without names of the one that holds known relations. None
        if `options.relation` is to be followed.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> like = slr.as_network([("aspirin", "treats", "pain")], relation=1, directed=True)
    >>> known_relation_column(pd.DataFrame([("codeine", "cough", "treats")]), Options(relation=1, like=like))
    2
    """
    like = options.like
    fitted = options.relation
    if like is None or not like.links.kind.relational or fitted != like.options["relation"]:
        return None
    names = table.columns.tolist()
    name_words = [words(name) for name in names]
    if isinstance(fitted, str) and words(fitted) in name_words:
        return None
    is_sign = fitted == SIGN
    if [RELATION] in name_words and (known_ends(names, like.end_columns) or named_ends(names)):
        at = name_words.index([RELATION])
        return at if not is_sign or _share_of_relations(table, at, like) else None
    if len(names) != 3 or any(isinstance(name, str) and name for name in names):
        return None

    fitted_place = None if isinstance(fitted, (str, bool)) else fitted
    places = dict.fromkeys(at for at in (fitted_place, _PLACE_IN_A_TRIPLE, 1) if at is not None and at < len(names))
    shares = {at: _share_of_relations(table, at, like) for at in places}
    best = max(shares, key=shares.__getitem__)
    if is_sign and not shares[best]:
        return None
    is_file = table.index.name is not None  # A file without a header is taken to be laid out as that of the fit.
    if best != _PLACE_IN_A_TRIPLE and shares[_PLACE_IN_A_TRIPLE] == 1 and not is_file:
        raise InputError(
            f"cannot tell whether the relations are in column {best}, as at the fit, or in the last. Pass a DataFrame "
            "with the columns source, target and relation"
        )
    return best


def _share_of_relations(table: pd.DataFrame, column: int, like: Network) -> float:
    """The share of a column's cells that name a relation of `like`, among rows from all over the table."""
    cells = table.iloc[:: len(table) // SAMPLE_ROWS + 1, column]
    return float(cells.astype(str).isin(like.relation_by_text).mean())
