"""Doing a list of runs so that an interruption loses none that has ended. `compare` and the benchmarks share this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from dgl_slr import _progress
from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, check_destination, user_path, write_whole
from dgl_slr.io.write import from_csv, to_csv

Row = dict[str, Any]

# Takes the positions of the runs to do, and yields each position with its rows as that run ends.
Executor = Callable[[list[int]], Iterable[tuple[int, list[Row]]]]


class ResultsFile:
    """A CSV file of results, which is written again after every run.

    A run is described by a dict, and gives one or more rows. Rows of runs that are not asked for stay in the file.

    Parameters
    ----------
    path : path or None
        The file, which need not exist yet. With None, the results are only kept in memory.
    key_columns : list of str
        Two runs are the same if their values in these columns read the same.
    columns : list of str, optional
        All columns, in their order. By default they are those that the rows have.
    text_columns : list of str, default ()
        Further columns whose text must not be read back as numbers.

    Examples
    --------
    >>> def execute(positions):
    ...     print("running", positions)
    ...     return [(position, [{"auc": 0.9}]) for position in positions]
    >>> runs = [{"seed": 0}, {"seed": 1}]
    >>> table = ResultsFile("runs.csv", key_columns=["seed"]).complete(runs[:1], execute)
    running [0]
    >>> ResultsFile("runs.csv", key_columns=["seed"]).complete(runs, execute)
    running [1]
       seed  auc
    0     0  0.9
    1     1  0.9
    """

    def __init__(
        self,
        path: PathLike | None,
        *,
        key_columns: Sequence[str],
        columns: Sequence[str] | None = None,
        text_columns: Sequence[str] = (),
    ) -> None:
        self._path = path
        self._key_columns = key_columns
        self._columns = columns
        self._rows_by_run: dict[tuple[str, ...], list[Row]] = {}
        if path is not None and check_destination(path).exists():
            self._read(path, text_columns)

    def complete(
        self,
        runs: Sequence[Row],
        execute: Executor,
        *,
        is_final: Callable[[Row], bool] | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Do the runs that the file lacks, and save after each.

        Parameters
        ----------
        runs : list of dict
            Each has at least the key columns. Its items are added to each of the run's rows.
        execute : callable
            Takes the positions in `runs` of those to do. Yields each position with a list of rows, in any order.
        is_final : callable, optional
            Whether a saved row can stand. If not, its run is done again. By default every saved row stands.
        progress : bool, default True
            Show a progress bar.

        Returns
        -------
        DataFrame
            The rows of all `runs`, old and new, in the order of `runs`.
        """
        missing = [position for position, run in enumerate(runs) if not self._has(run, is_final)]
        for position, rows in _progress.progress(execute(missing), "Runs", show=progress, total=len(missing)):
            self._record(runs[position], rows)

        # The file holds the key columns as text, so the result takes them from the runs.
        rows = [row | run for run in runs for row in self._rows_by_run[self._key(run)]]
        return pd.DataFrame(rows, columns=self._columns)

    def _key(self, run: Row) -> tuple[str, ...]:
        return tuple(str(run[name]) for name in self._key_columns)

    def _has(self, run: Row, is_final: Callable[[Row], bool] | None) -> bool:
        rows = self._rows_by_run.get(self._key(run))
        if rows is None:
            return False
        return is_final is None or all(is_final(row) for row in rows)

    def _read(self, path: PathLike, text_columns: Sequence[str]) -> None:
        try:
            table = from_csv(user_path(path), text=[*self._key_columns, *text_columns])
            if self._columns is not None:
                table = table.reindex(columns=list(self._columns))
        except (KeyError, ValueError):
            raise InputError(f"{path} exists and is not a table of runs; choose another name") from None
        for row in table.to_dict("records"):
            self._rows_by_run.setdefault(self._key(row), []).append(row)

    def _record(self, run: Row, rows: list[Row]) -> None:
        key = self._key(run)
        key_as_text = dict(zip(self._key_columns, key, strict=True))
        self._rows_by_run[key] = [run | key_as_text | row for row in rows]
        if self._path is not None:
            all_rows = [row for run_rows in self._rows_by_run.values() for row in run_rows]
            table = pd.DataFrame(all_rows, columns=self._columns)
            write_whole(self._path, to_csv(table).encode())
