"""The graphs that a command reads, and the tables and messages that it writes."""

from __future__ import annotations

import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, Notice, counted, one_of
from dgl_slr._files import PathLike, check_destination, naming_failures, user_path
from dgl_slr.cli.options import SPELLING_OPTIONS, Reading, of_graph
from dgl_slr.graph.network import Network
from dgl_slr.io import write
from dgl_slr.io.convert import as_network_like, read_graph
from dgl_slr.io.features import read as feature_files
from dgl_slr.io.features.rows import named_part, names_of, node_rows

# Standard output gets a table only once it is complete. Up to this size it waits in memory, and past it on disk.
_SPOOL_BYTES = 2**26
_STANDARD_OUTPUT = Path("-")


def say(message: str) -> None:
    """Write a line to standard error. Of several ranks, only the first speaks."""
    if ranks.rank() == 0:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def without_notices() -> Iterator[None]:
    """For reading a graph, whose summary holds all that a notice would say."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        yield


def read_network(name: str, reading: Reading, *, like: Network | None = None) -> Network:
    """Read the graph in a file, or else the data set of that name, and say what was read.

    With `like`, the graph is read as that one was, except where `reading` says otherwise.
    """
    reading = of_graph(reading)
    with without_notices():
        if name != "-" and not user_path(name).exists():
            from dgl_slr import datasets  # It is slow to import.

            network = datasets.find(name, **(like.options if like else {}) | reading)
        else:
            network = read_graph(name, **reading) if like is None else as_network_like(name, like, **reading)
    say(network.summary)
    return network


def read_features(path: Path | None, reading: Reading, network: Network) -> pd.DataFrame | None:
    """Read the table of `--features`, if there is one, for the nodes of this network, which gets any `--names`."""
    if path is None:
        return None
    spelling = {name: reading[name] for name in SPELLING_OPTIONS if name in reading}
    table = feature_files.read_features(path, key=reading.get("features_id"), nodes=network, **spelling)
    if "features_side" in reading:
        side = reading["features_side"]
        if network.num_parts == 1:
            raise InputError("--features-side is for a graph with two sides or several node types")
        if named_part(side, network) is None:
            one_of("--features-side", side, [*network.part_names, *network.side_names, *network.end_columns])
        table = table.rename_axis(side)
    if "names" in reading:
        network.names.update(names_of(node_rows(table, network), reading["names"]))
    return table


def check_table_output(output: Path | None, *, inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, a table that could not be written or would replace an input."""
    if output is not None and output != _STANDARD_OUTPUT:
        write.output_format(output)
        check_destination(output, inputs=inputs)


def write_table(parts: Iterable[pd.DataFrame], output: Path | None) -> None:
    """Write the parts of a table to a file or to standard output, whole or not at all."""
    if ranks.rank() > 0:
        for _ in parts:  # Only the first rank writes, but making the parts takes every rank.
            pass
    elif output is None or output == _STANDARD_OUTPUT:
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            with naming_failures(tempfile.gettempdir()):
                write.write_csv(parts, spool)
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        num_rows = write.write_parts(parts, output)
        say(f"Wrote {counted(num_rows, 'row')} to {output}.")
