"""Cells that hold several terms: lists such as `Adventure|Comedy`, and free text such as titles."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

MAX_TERMS = 2000  # A column keeps this many of the commonest terms that two nodes share.

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_SEPARATORS = "|;,"  # A bar always makes a list. The others also stand in names and sentences.
_AROUND_ITEMS = " \t[]{}'\""  # As in ['a', 'b'], which is how pandas writes a list to a file.
_WORD = re.compile(r"\w\w+")
_YEAR_IN_BRACKETS = r"\(((?:1[5-9]|20)\d\d)\)"
_LEAST_SHARE_WITH_A_SEPARATOR = 0.1


def list_separator(cells: pd.Series) -> str | None:
    """What parts the items of a column of lists, or None if the column holds none.

    Examples
    --------
    >>> list_separator(pd.Series(["red, blue", "red", "blue, green"]))
    ','
    >>> list_separator(pd.Series(["Portland, OR", "Salem, OR"])) is None
    True
    """
    cells = cells.dropna()
    if any(isinstance(cell, _COLLECTIONS) for cell in cells):
        return _SEPARATORS[0]
    distinct = cells.astype(str).drop_duplicates()
    for separator in _SEPARATORS:
        if not distinct.str.contains(separator, regex=False).mean() >= _LEAST_SHARE_WITH_A_SEPARATOR:
            continue
        # The items of lists come again in other company, so there are fewer of them than of distinct cells.
        items = {item for cell in distinct for item in _items(cell, separator)}
        if separator == _SEPARATORS[0] or len(items) <= len(distinct):
            return separator
    return None


def is_free_text(cells: pd.Series) -> bool:
    """Whether most cells have several words and stand only once, so that they are no categories.

    Examples
    --------
    >>> is_free_text(pd.Series(["Toy Story", "Toy Story 2", "Heat"])), is_free_text(pd.Series(["New York"] * 3))
    (True, False)
    """
    texts = cells.dropna().astype(str)
    is_sentence = texts.str.contains(r"\S\s+\S") & ~texts.duplicated(keep=False)
    return bool(is_sentence.mean() > 0.5)


def years_in(cells: pd.Series) -> np.ndarray:
    """The last year that stands in brackets in each cell, or NaN.

    Examples
    --------
    >>> years_in(pd.Series(["2001: A Space Odyssey (1968)", "Heat"])).tolist()
    [1968.0, nan]
    """
    return cells.astype(str).str.extract(".*" + _YEAR_IN_BRACKETS)[0].to_numpy(float, na_value=np.nan)


def learn_terms(cells: pd.Series, separator: str | None) -> dict[str, Any]:
    """Choose a column's terms: the items between its separators, or without one its words.

    Returns
    -------
    dict
        The "separator", the "terms" and the inverse document frequency "idf" of each, as plain JSON values.

    Examples
    --------
    >>> learn_terms(pd.Series(["Drama|War", "drama", "Comedy|War"]), "|")["terms"]
    ['drama', 'war']
    """
    from sklearn.feature_extraction.text import TfidfVectorizer  # It is slow to import.

    analyzer = partial(_terms, separator=separator)
    vectorizer = TfidfVectorizer(analyzer=analyzer, binary=True, min_df=2, max_features=MAX_TERMS)
    try:
        vectorizer.fit(_documents(cells))
    except ValueError:  # No two cells share a term.
        return {"separator": separator, "terms": [], "idf": []}
    terms = vectorizer.get_feature_names_out().tolist()
    return {"separator": separator, "terms": terms, "idf": vectorizer.idf_.tolist()}


def encode_terms(cells: pd.Series, entry: dict[str, Any]) -> sp.csr_array:
    """The matrix [cells, terms] that holds a term's `idf` where a cell has it. `entry` comes from `learn_terms`."""
    from sklearn.feature_extraction.text import CountVectorizer

    if not entry["terms"]:
        return sp.csr_array((len(cells), 0))
    analyzer = partial(_terms, separator=entry["separator"])
    vectorizer = CountVectorizer(analyzer=analyzer, binary=True, vocabulary=entry["terms"])
    return sp.csr_array(vectorizer.transform(_documents(cells)).multiply(np.array(entry["idf"])))


def _documents(cells: pd.Series) -> list[Any]:
    """The cells, with an empty text for each missing one."""
    return ["" if is_missing else cell for cell, is_missing in zip(cells, cells.isna(), strict=True)]


def _terms(cell: Any, separator: str | None) -> list[str]:
    if separator is not None:
        return _items(cell, separator)
    return _WORD.findall(_plain(re.sub(_YEAR_IN_BRACKETS, " ", str(cell))))


def _items(cell: Any, separator: str) -> list[str]:
    parts: Iterable[Any] = cell if isinstance(cell, _COLLECTIONS) else str(cell).split(separator)
    items = (_plain(str(part).strip(_AROUND_ITEMS)) for part in parts)
    return [item for item in items if item]


def _plain(text: str) -> str:
    """The same text for any letter case, and any way to store an accent."""
    return unicodedata.normalize("NFKC", text).casefold()
