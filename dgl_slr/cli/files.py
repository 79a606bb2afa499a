"""The command line's input and output."""

from __future__ import annotations

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from dgl_slr import datasets
from dgl_slr._errors import InputError, Notice, counted
from dgl_slr._files import PathLike, check_destination, user_path
from dgl_slr.cli.options import Reading
from dgl_slr.graph import formats, write
from dgl_slr.graph.columns import endpoint_columns
from dgl_slr.graph.network import Network
from dgl_slr.graph.sources import endpoints
from dgl_slr.graph.values import row_name


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def read_network(name: str, reading: Reading, like: Network | None = None) -> Network:
    """The graph in a file, or else the data set of that name. With `like`, it is read as that one was."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # The summary holds it.
        network = datasets.find(name, **(like.options if like else {}) | reading)
    say(network.summary)
    return network


def read_pairs(path: Path, network: Network, reading: Reading) -> pd.DataFrame:
    """The pairs in a file as the columns source and target, with repeats and in order."""
    layout = formats.Layout(**{name: reading.get(name) for name in formats.Layout._fields})

    def is_id(cell: str) -> bool:
        return network.find_nodes([cell, cell], [0, 1]).max() >= 0

    with formats.naming(path):
        names = [name for name in layout[:2] if isinstance(name, str)]
        table = formats.read_cells(path, layout, is_id).table(layout.header, names, is_id)
        ids = np.empty((0, 2), object)
        if len(table):
            numbers, labels = endpoints(table, endpoint_columns(table, layout.source, layout.target))
            ids = labels.to_numpy()[numbers]
        unknown = np.flatnonzero(network.find_nodes(ids.ravel(), np.arange(ids.size) & 1) < 0)
        if len(unknown):
            raise InputError(
                f"{row_name(table, unknown[0] // 2)} has the unknown node {ids.ravel().tolist()[unknown[0]]!r}. "
                "To score new nodes, give an edge list that holds them with --graph"
            )
    return network.link_table(network.pair_numbers(ids))


def check_output(output: Path | None, *inputs: PathLike | None, table: bool = True) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output is not None and table:
        write.output_format(output)
    if output is not None and (target := check_destination(output)).exists():
        for path in (user_path(name) for name in inputs if name):
            if path.exists() and path.samefile(target):
                raise InputError(f"the output {output} is also an input; choose another name")


def write_table(table: pd.DataFrame, output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.write(write.to_csv(table).encode())
        sys.stdout.buffer.flush()
    else:
        write.write_table(table, output)
        say(f"Wrote {counted(len(table), 'row')} to {output}.")
