"""Numbers and weights, as people write them in a column."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dgl_slr._errors import InputError
from dgl_slr.graph.weights import check_weights
from dgl_slr.io.text.rows import matches

DECIMAL_MARKS = (".", ",")
_NO_WEIGHT = r"(?i)nan?|n/a|#.*"


def row_name(rows: pd.DataFrame | pd.Series, row: int) -> str:
    """What a message calls the row at a position: "line 7" in a file, "edge 7" in a graph, and else "row 7"."""
    return f"{row_unit(rows)} {rows.index[row]}"


def row_unit(rows: pd.DataFrame | pd.Series) -> str:
    """The word for a row of this table: line, edge or row."""
    return str(rows.index.name) if rows.index.name in ("line", "edge") else "row"


class Numbers(NamedTuple):
    """Cells as numbers. Both arrays have the shape [rows, columns].

    Attributes
    ----------
    values : ndarray of float
        NaN where a cell is no number.
    is_doubtful : ndarray of bool
        Where a cell such as `1,200` has two readings, and nothing in its column says which is meant.
    """

    values: np.ndarray
    is_doubtful: np.ndarray


def parse_numbers(codes: np.ndarray, texts: pa.Array, decimal: str | None) -> Numbers:
    """Read any number of columns at once. Each has its own decimal mark, and may have marks between thousands.

    Parameters
    ----------
    codes : ndarray of shape [rows, columns]
        For each cell, its position in `texts`.
    texts : pyarrow.Array of shape [distinct cells]
        The text of the cells.
    decimal : {".", ",", None}
        The decimal mark. With None, each column's own cells must show it.

    Returns
    -------
    Numbers

    Examples
    --------
    >>> texts = pa.array(["1,200", "0,5", "0.5"])
    >>> parse_numbers(np.array([[0, 0], [1, 2]]), texts, None).values.tolist()
    [[1.2, 1200.0], [0.5, 0.5]]
    """
    check_decimal(decimal)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-")
    texts = pc.utf8_trim_whitespace(texts)
    if decimal is not None:
        return Numbers(_with_mark(texts, decimal)[codes], np.zeros(codes.shape, bool))

    with_point = _with_mark(texts, ".")
    with_comma = _with_mark(texts, ",")
    needs_point = ~np.isnan(with_point) & np.isnan(with_comma)
    needs_comma = np.isnan(with_point) & ~np.isnan(with_comma)
    has_two_readings = ~np.isnan(with_point) & ~np.isnan(with_comma) & (with_point != with_comma)
    values = np.where(needs_comma, with_comma, with_point)[codes]
    if not has_two_readings.any():
        return Numbers(values, np.zeros(codes.shape, bool))

    def in_column(is_such: np.ndarray) -> np.ndarray:
        return is_such[codes].any(axis=0)

    uses_point = in_column(needs_point)
    uses_comma = in_column(needs_comma)
    # 3.142 is nearly always what it seems. But a fixed number of decimals would give 950 a point too, and a free
    # number of them would not end 1.200 with a zero, so a column with both may have points between thousands.
    may_be_grouped = in_column(has_two_readings & matches(texts, r".*\..*0")) & in_column(matches(texts, r"\d+"))
    uses_point |= ~uses_comma & ~may_be_grouped & ~in_column(has_two_readings & matches(texts, ".*,.*"))
    is_open = has_two_readings[codes]
    values = np.where(is_open & uses_comma, with_comma[codes], values)
    return Numbers(values, is_open & (uses_point == uses_comma))


def check_decimal(decimal: object) -> None:
    """Raise an `InputError` unless `decimal` is a point, a comma or None."""
    if decimal is not None and decimal not in DECIMAL_MARKS:
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}")


def _with_mark(texts: pa.Array, decimal: str) -> np.ndarray:
    """Each text as a number with this decimal mark, or NaN."""
    mark = re.escape(decimal)
    between_thousands = "[, ']" if decimal == "." else "[. ']"
    whole = rf"[1-9]\d{{0,2}}(?:{between_thousands}\d{{3}})+|\d+"
    number = rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:e[+-]?\d+)?"
    is_valid = matches(texts, rf"(?i)[+-]? ?(?:{number} ?%?|inf|infinity)")
    plain = texts.filter(is_valid)
    is_percentage = pc.ends_with(plain, "%").to_numpy(zero_copy_only=False)
    for unwanted in between_thousands[1:-1] + "%+":
        plain = pc.replace_substring(plain, unwanted, "")
    parsed = pc.replace_substring(plain, decimal, ".").cast(pa.float64()).to_numpy()
    values = np.full(len(texts), np.nan)
    values[is_valid] = np.where(is_percentage, parsed / 100, parsed)
    return values


def doubtful_mark(place: str, cell: str) -> InputError:
    """The error for a cell, at a place such as "line 3", whose mark may be for decimals or for thousands."""
    return InputError(
        f"{place} has {cell!r}, whose mark may be for decimals or thousands. "
        'Name the decimal mark with decimal="." or decimal="," (--decimal)'
    )


def coded(cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position [rows] among the distinct texts of a column, and those. A missing value has the text nan."""
    codes, distinct = pd.factorize(cells)
    texts = pa.array(pd.Series(distinct).astype("string[pyarrow]"), pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return codes, pa.concat_arrays([texts, pa.array(["nan"], texts.type)])


def numbers(cells: pd.Series, decimal: str | None = None) -> np.ndarray:
    """Each cell of a column as a float, or NaN.

    Parameters
    ----------
    cells : Series of shape [rows]
        Numbers, or text that may have a decimal comma, marks between thousands and a percent sign.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only where the column leaves it open.

    Returns
    -------
    ndarray of shape [rows]

    Examples
    --------
    >>> numbers(pd.Series(["1.200,5", "50%", "many"])).tolist()
    [1200.5, 0.5, nan]
    """
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float, na_value=np.nan)
    codes, texts = coded(cells)
    values, is_doubtful = parse_numbers(codes[:, None], texts, decimal)
    if is_doubtful.any():
        row = int(is_doubtful.argmax())
        raise doubtful_mark(row_name(cells, row), cells.iloc[row])
    return values[:, 0]


def weights(cells: pd.Series, decimal: str | None = None, *, signed: bool = False) -> np.ndarray:
    """Like `numbers`, but true is 1 and false is 0, and a missing or infinite weight is an error.

    So is a negative one, unless the weights are `signed`.

    Examples
    --------
    >>> weights(pd.Series(["TRUE", "FALSE"])).tolist()
    [1.0, 0.0]
    """
    parsed = numbers(cells, decimal)
    if np.isnan(parsed).all():
        codes, texts = coded(cells)
        parsed = _truth_values(texts)[codes]
    _check(cells, np.abs(parsed) if signed else parsed)
    return parsed


def _truth_values(texts: pa.Array) -> np.ndarray:
    """1 for true or yes, 0 for false or no, and NaN for the rest."""
    return np.select([matches(texts, "(?i)true|yes"), matches(texts, "(?i)false|no")], [1.0, 0.0], np.nan)


def rough_numbers(cells: pd.Series) -> np.ndarray:
    """Like `numbers`, where only the sign matters and whether a cell is 0 or 1. True is 1, and false is 0."""
    if cells.dtype.kind in "fiub":
        return numbers(cells)
    codes, texts = coded(cells)
    parsed = parse_numbers(codes[:, None], texts, None).values[:, 0]
    return np.where(np.isnan(parsed), _truth_values(texts)[codes], parsed)


def unused_weights(cells: pd.Series) -> np.ndarray:
    """A column of weights that was not asked for, with NaN for words. One that puts its link in doubt is an error."""
    parsed = rough_numbers(cells)
    is_word = np.zeros(len(cells), bool)
    if cells.dtype.kind not in "fiub":
        codes, texts = coded(cells)
        is_word = np.isnan(parsed) & ~matches(texts, _NO_WEIGHT)[codes]
    _check(cells, np.where(is_word, 1, parsed))
    return parsed


def _check(cells: pd.Series, parsed: np.ndarray) -> None:
    def describe(row: int) -> str:
        found = f"the weight {cells.iloc[row]}" if str(cells.iloc[row]) else "no weight"
        return f"{row_name(cells, row)} has {found}"

    advice = "Remove that link, or if it is a link like any other, ignore the weights with weight=False (--no-weight)"
    if (parsed < 0).any():
        advice += '. To make the signs two relations, pass relation="sign" (--relation sign)'
    check_weights(parsed, describe, advice)
