"""Progress bars that appear only once a job has proved long."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, show: bool = True, total: int | None = None) -> Iterable[T]:
    """Iterate with a bar on standard error. A log file gets an update only every ten seconds."""
    live = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    delay, interval = (1.0, 0.2) if live else (10.0, 10.0)
    return tqdm(items, label, total, leave=False, delay=delay, mininterval=interval, disable=not show)
