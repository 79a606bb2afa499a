"""How the columns of a table of features become numbers, settled once so that later tables are treated alike.

A table of numbers and categories is encoded as it is, and `FeatureMap` scales it. A table with lists or text, or for
one side only, becomes *profiles*: rows of length 1 in which each column has about the same weight, however many terms
it has. A number is spread over its two nearest quantiles there, so that close values give a high cosine.
"""

from __future__ import annotations

import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError, notice
from dgl_slr.io.features import terms

MAX_CATEGORIES = 1000
_NUMERIC_KINDS = "fiubM"  # The dtypes of numbers, truth values and dates.
_MOST_KNOTS = 16  # The quantiles of one column of a profile.
_KNOTS_IN_ALL = 64  # Many columns of numbers share these, down to two each.
_OUTER_QUANTILE = 0.01  # The first and the last knot lie this far inside, out of the reach of outliers.
_WEIGHT_OF_WORDS = 0.5  # Beside other columns, a shared word says less than a shared category.

# A list of plain JSON entries. Each column has one with its "name", and by what it holds:
#   numbers: the "fill" of missing ones and whether to "flag" them, or in a profile the "knots";
#   categories: the "categories";
#   lists or text: the "separator", "terms" and "idf", and for text with years their "knots".
# If some nodes had no row, a last entry names the sides or types that the table "covers".
Schema = list[dict[str, Any]]


def learn_schema(table: pd.DataFrame, *, as_profiles: bool = False) -> Schema:
    """Settle how each column becomes numbers. A category or a term counts if two nodes share it.

    Parameters
    ----------
    table : DataFrame of shape [nodes, features]
        The rows of the graph's nodes.
    as_profiles : bool, default False
        Make profiles even if no column holds lists or text.

    Returns
    -------
    Schema
        An entry for each column.

    Examples
    --------
    >>> learn_schema(pd.DataFrame({"age": [1, None, 3], "team": ["Red", "red", "blue"]}))
    [{'name': 'age', 'fill': 2.0, 'flag': True}, {'name': 'team', 'categories': ['red']}]
    """
    if table.columns.has_duplicates:
        raise InputError(f"two columns of features are called {table.columns[table.columns.duplicated()][0]!r}")
    table = table.infer_objects()
    is_numeric = np.array([dtype.kind in _NUMERIC_KINDS for dtype in table.dtypes], bool)
    entries = {name: _entry_of_text(table[name]) for name in table.columns[~is_numeric]}

    values = _as_numbers(table.loc[:, is_numeric])
    if as_profiles or _makes_profiles(list(entries.values())):
        num_knots = int(np.clip(_KNOTS_IN_ALL // max(values.shape[1], 1), 2, _MOST_KNOTS))
        numeric_entries = [{"knots": _knots(column, num_knots)} for column in values.T]
    else:
        numeric_entries = _fills(values)
    entries |= dict(zip(table.columns[is_numeric], numeric_entries, strict=True))
    schema = [{"name": name} | entries[name] for name in table.columns]

    unused = [entry["name"] for entry in schema if entry["name"] not in table.columns[is_numeric] and _is_empty(entry)]
    if unused and len(unused) == len(schema):
        raise InputError(f"the features hold no numbers, and no two nodes share a value in {unused[:10]}")
    if unused:
        notice(f"Did not use the features {unused[:10]}: no two nodes share a value.")
    return schema


def _entry_of_text(cells: pd.Series) -> dict[str, Any]:
    """The entry of a column of lists, free text or categories."""
    cells = cells.astype(object)
    separator = terms.list_separator(cells)
    entry = {}
    if separator is not None:
        entry = terms.learn_terms(cells, separator)
    elif terms.is_free_text(cells):
        entry = terms.learn_terms(cells, None)
        years = terms.years_in(cells.dropna())
        if np.isfinite(years).mean() > 0.5:
            entry["knots"] = _knots(years, _MOST_KNOTS)
    return {"categories": _shared_categories(cells)} if _is_empty(entry) else entry


def _is_empty(entry: dict[str, Any]) -> bool:
    return not any(entry.get(key) for key in ("categories", "terms", "knots"))


def _makes_profiles(entries: Schema) -> bool:
    return any("terms" in entry or "knots" in entry for entry in entries)


def _fills(values: np.ndarray) -> Schema:
    """The entries of columns of numbers [rows, columns] that are kept as they are."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A column without any value.
        medians = np.nan_to_num(np.nanmedian(values, axis=0))
    has_gap = np.isnan(values).any(axis=0)
    return [{"fill": median, "flag": flag} for median, flag in zip(medians.tolist(), has_gap.tolist(), strict=True)]


def _knots(values: np.ndarray, count: int) -> list[float]:
    """Up to `count` ascending quantiles of a column."""
    values = values[np.isfinite(values)]
    if not len(values):
        return []
    knots = np.unique(np.quantile(values, np.linspace(_OUTER_QUANTILE, 1 - _OUTER_QUANTILE, count)))
    if len(knots) < 2:  # Nearly all values are equal, as those of a rare flag are.
        knots = np.unique([values.min(), values.max()])
    return knots.tolist()


def _shared_categories(cells: pd.Series) -> list[str]:
    """The values that several nodes have: the commonest first, and equally common ones in the order of the alphabet."""
    counts = Counter(text for text in _as_texts(cells) if text is not None)
    shared = sorted(text for text, count in counts.items() if count > 1)
    return sorted(shared, key=counts.__getitem__, reverse=True)[:MAX_CATEGORIES]


def column_names(schema: Schema) -> list[str]:
    """The names of the columns that a table must have."""
    return [entry["name"] for entry in schema if "name" in entry]


def covered_parts(schema: Schema | None) -> list[int] | None:
    """The sides or types of node that had rows at the fit, or None if every node had one."""
    return schema[-1].get("covers") if schema else None


def encode(table: pd.DataFrame, schema: Schema) -> sp.csr_array:
    """Turn a table into numbers.

    Parameters
    ----------
    table : DataFrame of shape [rows, features]
        It has the schema's columns, in any order.
    schema : Schema
        As `learn_schema` gives it.

    Returns
    -------
    csr_array of shape [rows, encoded features]
        Profiles, or else each number with a flag where it was missing, and an indicator for each category. If some
        nodes had no row at the fit, a last column of ones tells these rows from theirs.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [1, None, 3], "team": ["red", "red", "blue"]})
    >>> encode(table, learn_schema(table)).toarray().tolist()
    [[1.0, 0.0, 1.0], [2.0, 1.0, 1.0], [3.0, 0.0, 0.0]]
    """
    names = column_names(schema)
    if sorted(table.columns) != sorted(names):
        raise InputError(f"features have the columns {table.columns[:10].tolist()}, but had {names[:10]} in fit")
    entries = schema[: len(names)]
    numeric = [entry["name"] for entry in entries if "categories" not in entry and "terms" not in entry]
    numbers = dict(zip(numeric, _as_numbers(table[numeric]).T, strict=True))
    matrix = _profiles(table, numbers, entries) if _makes_profiles(entries) else _plain(table, numbers, entries)
    if covered_parts(schema) is None:
        return matrix
    return sp.hstack([matrix, sp.csr_array(np.ones((len(table), 1)))], format="csr")


def encode_no_row(schema: Schema) -> sp.csr_array:
    """The features [1, d] of a node without a row: zeros, or missing values if the fit had no such node."""
    missing = encode(pd.DataFrame(np.nan, index=[0], columns=column_names(schema)), schema)
    return missing if covered_parts(schema) is None else sp.csr_array(missing.shape)


# A column of the result: the rows in which it is not zero, and its values there.
_Column = tuple[np.ndarray, np.ndarray]


def _plain(table: pd.DataFrame, numbers: dict[str, np.ndarray], entries: Schema) -> sp.csr_array:
    columns: list[_Column] = []
    for entry in entries:
        if "categories" in entry:
            columns += _indicators(table[entry["name"]], entry["categories"])
            continue
        cells = numbers[entry["name"]]
        is_missing = np.isnan(cells)
        columns.append(_nonzero(np.where(is_missing, entry["fill"], cells)))
        if entry["flag"]:
            columns.append(_nonzero(is_missing.astype(float)))
    return _matrix(columns, len(table))


def _profiles(table: pd.DataFrame, numbers: dict[str, np.ndarray], entries: Schema) -> sp.csr_array:
    blocks = []
    for entry in entries:
        cells = table[entry["name"]]
        if "categories" in entry:
            blocks.append(_matrix(_indicators(cells, entry["categories"]), len(table)))
        if "terms" in entry:
            weight = _WEIGHT_OF_WORDS if entry["separator"] is None else 1
            blocks.append(weight * _unit_rows(terms.encode_terms(cells.astype(object), entry)))
        if "knots" in entry:
            values = terms.years_in(cells) if "terms" in entry else numbers[entry["name"]]
            if np.isinf(values).any():
                raise InputError(f"the feature {entry['name']!r} holds an infinite value")
            blocks.append(_unit_rows(_matrix(_shares_of_knots(values, entry["knots"]), len(table))))
    return _unit_rows(sp.hstack(blocks, format="csr"))


def _shares_of_knots(values: np.ndarray, knots: list[float]) -> list[_Column]:
    """A column for each knot, which is 1 at that knot and falls to 0 at its neighbours. NaN has no share."""
    shares = (np.interp(values, knots, at_knots) for at_knots in np.eye(len(knots)))
    return [_nonzero(np.where(np.isnan(values), 0, share)) for share in shares]


def _unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sp.csr_array(matrix.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]))


def _matrix(columns: list[_Column], num_rows: int) -> sp.csr_array:
    rows = np.concatenate([np.zeros(0, int), *(rows for rows, _ in columns)])
    values = np.concatenate([np.zeros(0), *(values for _, values in columns)])
    starts = np.cumsum([0, *(len(rows) for rows, _ in columns)])
    return sp.csc_array((values, rows, starts), shape=(num_rows, len(columns))).tocsr()


def _nonzero(values: np.ndarray) -> _Column:
    rows = np.flatnonzero(values)
    return rows, values[rows]


def _indicators(cells: pd.Series, categories: list[str]) -> list[_Column]:
    members: dict[str | None, list[int]] = {category: [] for category in categories}
    for row, text in enumerate(_as_texts(cells)):
        if text in members:
            members[text].append(row)
    return [(np.array(rows, int), np.ones(len(rows))) for rows in members.values()]


def _as_texts(cells: pd.Series) -> list[str | None]:
    """The categories, whatever their letter case, and None where a value is missing."""
    values = cells.to_numpy(object)
    return [
        None if is_missing else str(value).strip().casefold().removesuffix(".0")
        for value, is_missing in zip(values, pd.isna(values), strict=True)
    ]


def _as_numbers(table: pd.DataFrame) -> np.ndarray:
    """The columns as an array [rows, columns] of floats. A date is its seconds since 1970."""
    is_plain = np.array([dtype.kind in "fiub" for dtype in table.dtypes], bool)
    values = np.empty(table.shape, order="F")
    values[:, is_plain] = table.loc[:, is_plain].to_numpy(float, na_value=np.nan)
    for at in np.flatnonzero(~is_plain):
        cells = table.iloc[:, at]
        if cells.dtype.kind == "M":
            cells = cells.map(pd.Timestamp.timestamp, na_action="ignore")
        try:
            values[:, at] = cells.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"the feature {cells.name!r} held numbers in fit, but now holds text") from None
    return values
