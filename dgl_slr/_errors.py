"""How the library speaks to its user: one error type for mistakes, and one warning type for notices."""

from __future__ import annotations

import math
import numbers
import sys
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

_MAX_LISTED = 50


class InputError(ValueError):
    """Something that the caller passed cannot be used. The message names the cause.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> try:
    ...     slr.edge_rw_pe(slr.as_network([(0, 1)]).graph, k=0)
    ... except slr.InputError as error:
    ...     print(error)
    k must be a whole number of at least 1, got 0
    """


class Notice(UserWarning):
    """A warning that the input was used, but not exactly as given: rows were merged, or information was ignored.

    Examples
    --------
    Python's `warnings` module can silence notices, or turn them into errors.

    >>> import dgl_slr as slr
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", slr.Notice)
    ...     slr.as_network([("ann", "bob"), ("ann", "ann")])  # The loop is dropped.
    Network(2 nodes and 1 undirected link)
    """


def notice(message: str) -> None:
    """Give a `Notice` with this message, which points at the first caller outside this package."""
    package_folder = str(Path(__file__).parent)
    frame = sys._getframe()
    stack_level = 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package_folder):
        frame = frame.f_back
        stack_level += 1
    warnings.warn(message, Notice, stacklevel=stack_level)


def whole_number(name: str, value: object, minimum: int = 1) -> int:
    """Check a setting that counts something.

    Parameters
    ----------
    name : str
        The setting's name, for the error message.
    value : object
        What the caller passed. True and False are refused.
    minimum : int, default 1
        The smallest value that is allowed.

    Returns
    -------
    int

    Examples
    --------
    >>> whole_number("k", 2.5)
    Traceback (most recent call last):
    dgl_slr._errors.InputError: k must be a whole number of at least 1, got 2.5
    """
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, got {value!r}")
    return int(value)


def positive_number(name: str, value: object, below: float = math.inf) -> float:
    """Check a setting that must be a number above 0.

    Parameters
    ----------
    name : str
        The setting's name, for the error message.
    value : object
        What the caller passed. True, False and NaN are refused.
    below : float, default infinity
        A bound that the value must stay under.

    Returns
    -------
    float

    Examples
    --------
    >>> positive_number("base_rate", 2, below=1)
    Traceback (most recent call last):
    dgl_slr._errors.InputError: base_rate must be a number above 0 and below 1, got 2
    """
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < below:
        allowed = "a number above 0"
        if below != math.inf:
            allowed += f" and below {below:g}"
        raise InputError(f"{name} must be {allowed}, got {value!r}")
    return float(value)


def one_of(name: str, value: object, allowed: Collection[str]) -> None:
    """Check a setting that must be one of a few names.

    Parameters
    ----------
    name : str
        The setting's name, for the error message.
    value : object
        What the caller passed.
    allowed : collection of str
        The choices, which the error message lists.

    Examples
    --------
    >>> one_of("conv", "gcn", ("gin", "gatv2"))
    Traceback (most recent call last):
    dgl_slr._errors.InputError: conv must be one of gin, gatv2; got 'gcn'
    """
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}")


def counted(count: int, noun: str) -> str:
    """Put a count in front of its noun, for a message.

    Parameters
    ----------
    count : int
        How many there are.
    noun : str
        The singular of a noun whose plural ends in an added s.

    Returns
    -------
    str

    Examples
    --------
    >>> counted(1, "link"), counted(2000, "link")
    ('1 link', '2,000 links')
    """
    if count == 1:
        return f"{count:,} {noun}"
    return f"{count:,} {noun}s"


def listing(names: Sequence[object], limit: int = _MAX_LISTED) -> str:
    """The first `limit` names, for a message.

    Examples
    --------
    >>> listing(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(map(repr, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
