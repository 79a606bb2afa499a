"""Times, as people write them in a column."""

from __future__ import annotations

import re
import warnings
from datetime import datetime, timezone

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dgl_slr._errors import InputError
from dgl_slr.io.values import numbers, row_name

_MAX_CHARS = 100  # No date is longer, and the parser is slow on long text.
_MANY_DATES = 100_000  # Past this many, the first date's format is taken for all, which is far faster.
_MONTH_AND_YEAR = r"(0?[1-9]|1[0-2])[./-](19|20)\d\d"
_DATE = r"\d[./:-]\d+[./:-]\d|\d[/:-]\d|[^\W\d_]{3}"
_TWO_NUMBERS = r"^(\d{1,2})[./-](\d{1,2})[./-]\d"  # A day and a month, in either order.
_GEPHI_TIMES = r"^<[\[(]([^,;\])]+).*"  # As in `<[2004.0, 2009.0]>`, of which the first counts.


def times(cells: pd.Series, decimal: str | None = None, dayfirst: bool | None = None) -> np.ndarray:
    """Numbers as they are, and dates as seconds since 1970.

    Parameters
    ----------
    cells : Series of shape [rows]
        Numbers, dates, or text that holds either.
    decimal : {".", ","}, optional
        The decimal mark of numbers.
    dayfirst : bool, optional
        Whether the day stands before the month. It is needed only where both readings fit and order the rows
        differently.

    Returns
    -------
    ndarray of shape [rows]

    Examples
    --------
    >>> times(pd.Series(["02/01/1970", "01/02/1970"]), dayfirst=True).tolist()
    [86400.0, 2678400.0]
    """
    readings = _readings(cells, decimal, dayfirst)
    complete = [reading for reading in readings if np.isfinite(reading).all()]
    if not complete:
        is_read = max(map(np.isfinite, readings), key=np.sum)
        row = int(is_read.argmin())
        found = str(cells.iloc[row])[:_MAX_CHARS]
        order = "" if dayfirst is None else f" with dayfirst={dayfirst}"
        raise InputError(f"{row_name(cells, row)} has the time {found!r}, which is no number or date{order}")
    orders = {np.unique(reading, return_inverse=True)[1].tobytes() for reading in complete}
    if len(orders) > 1:
        row = int(np.argmax(np.ptp(complete, axis=0) > 0))
        raise InputError(
            f"{row_name(cells, row)} has the date {cells.iloc[row]!r}, and nothing in the column says whether day or "
            "month or year comes first. Pass dayfirst=True or dayfirst=False (--dayfirst or --no-dayfirst), or write "
            "dates as 2024-01-31"
        )
    return complete[0]


def puts_day_first(cells: pd.Series, seconds: np.ndarray) -> bool | None:
    """Whether dates such as 01/02/2020 were read with the day first, or None if the column does not show it.

    Examples
    --------
    >>> cells = pd.Series(["31/01/1970"])
    >>> puts_day_first(cells, times(cells))
    True
    """
    if cells.dtype.kind in "Mfiub" or not len(cells) or not re.match(_TWO_NUMBERS, str(cells.iloc[0])):
        return None
    first_rows = np.flatnonzero(~cells.duplicated())
    parts = cells.iloc[first_rows].astype(str).str.extract(_TWO_NUMBERS).to_numpy(float)
    dates = pd.to_datetime(seconds[first_rows], unit="s")
    day_and_month = np.column_stack([dates.day, dates.month])
    num_day_first = (parts == day_and_month).all(axis=1).sum()
    num_month_first = (parts == day_and_month[:, ::-1]).all(axis=1).sum()
    return None if num_day_first == num_month_first else bool(num_day_first > num_month_first)


def _readings(cells: pd.Series, decimal: str | None, dayfirst: bool | None) -> list[np.ndarray]:
    """Each way to read the column, with NaN where a cell does not fit it."""
    if cells.dtype.kind == "M":
        return [_seconds(cells)]
    if cells.dtype.kind in "fiub":
        return [numbers(cells)]
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct).astype(str)
    if texts.str.startswith("<").all():
        texts = texts.str.replace(_GEPHI_TIMES, r"\1", regex=True)
        cells = pd.Series(np.append(texts, "")[codes], cells.index)
    texts = texts.mask(texts.str.len() > _MAX_CHARS, "")
    if texts.str.fullmatch(_MONTH_AND_YEAR).all():
        texts = texts.str[-4:] + "-" + texts.str[:-5].str.zfill(2)
    if not texts.str.contains(_DATE).mean() > 0.5:
        return [numbers(cells, decimal)]
    return [np.append(seconds, np.nan)[codes] for seconds in _dates(texts, dayfirst)]


def _dates(texts: pd.Series, dayfirst: bool | None) -> list[np.ndarray]:
    """The dates in each order of day, month and year that they could be meant in."""
    if texts.str.match(r"\d{4}-").mean() > 0.5:
        return [_iso_dates(texts)]
    parts = texts.str.extract(_TWO_NUMBERS).astype(float)
    if parts[0].isna().all():
        date_format = guess_datetime_format(texts.iloc[0]) if len(texts) > _MANY_DATES else None
        return [_parsed(texts, date_format or "mixed")]

    # Left alone, the parser would swap day and month in just those cells that have no other reading.
    month_is_first = texts.mask(parts[0] > 12)
    month_is_second = texts.mask(parts[1] > 12)
    readings = []
    if not dayfirst:
        readings.append(_parsed(month_is_first, "mixed"))
    if dayfirst is None or dayfirst:
        readings.append(_parsed(month_is_second, "mixed", dayfirst=True))
    if dayfirst is None and texts.str.match(r"\d\d[/-]\d\d[/-]\d\d\b").all():
        readings.append(_parsed(month_is_second, "mixed", yearfirst=True))
    return readings


def _iso_dates(texts: pd.Series) -> np.ndarray:
    """Dates such as 2024-01-31. pandas 2, the last for Python 3.10, reads only the years 1677 to 2262 itself."""
    seconds = _parsed(texts, "ISO8601")
    for row in np.flatnonzero(np.isnan(seconds)):
        try:
            date = datetime.fromisoformat(str(texts.iloc[row]))
        except ValueError:
            break  # One such cell is enough to refuse the column.
        if date.year >= 100:
            seconds[row] = date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp()
    return seconds


def _parsed(texts: pd.Series, date_format: str, **order: bool) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas's advice on formats.
        return _seconds(pd.to_datetime(texts, format=date_format, utc=True, errors="coerce", **order))


def _seconds(dates: pd.Series) -> np.ndarray:
    """NaN for a date without a year, such as `5-Dec`, which the parser puts in the year 1."""
    moments = pd.to_datetime(dates, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[us]")
    return np.where(moments > np.datetime64("0100"), moments.astype(np.int64) / 1e6, np.nan)
