"""How the library speaks to its user: one error type for mistakes, one warning type for notices."""

from __future__ import annotations

import numbers
import sys
import warnings
from collections.abc import Collection
from pathlib import Path


class InputError(ValueError):
    """Something that the caller passed cannot be used. The message names the cause."""


class Notice(UserWarning):
    """The input was used, but not exactly as given: rows were merged or information was ignored."""


def notice(message: str) -> None:
    """Warn, pointing at the first caller outside this package."""
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, stacklevel=level)


def whole_number(name: str, value: object, minimum: int = 1) -> int:
    """Return `value` as an int, or raise if it is not a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, got {value!r}")
    return int(value)


def positive_number(name: str, value: object, below: float = float("inf")) -> float:
    """Return `value` as a float, or raise if it is not above 0 and under `below`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < below:
        limit = "" if below == float("inf") else f" and below {below:g}"
        raise InputError(f"{name} must be a number above 0{limit}, got {value!r}")
    return float(value)


def one_of(name: str, value: object, allowed: Collection[str]) -> None:
    """Raise, listing the choices, unless `value` is among them."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}")


def counted(count: int, noun: str) -> str:
    """`1 link`, `2,000 links`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
