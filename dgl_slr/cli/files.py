"""The command line's input and output."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr import datasets
from dgl_slr._errors import InputError, counted
from dgl_slr._files import PathLike, check_destination, user_path, write_whole
from dgl_slr.graph.columns import endpoint_columns
from dgl_slr.graph.convert import endpoints
from dgl_slr.graph.network import Network
from dgl_slr.graph.table import read_table, to_csv


class Layout(NamedTuple):
    """The options that describe a table, as in `read_graph`."""

    source: str | None = None
    target: str | None = None
    header: bool | None = None
    sep: str | None = None


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def read_network(name: str, layout: Layout) -> Network:
    """The graph in a file, or else the data set of that name."""
    network = datasets.find(name, **layout._asdict())
    say(f"Read {counted(network.num_nodes, 'node')} and {counted(network.num_links, 'link')} from {name}.")
    return network


def read_pairs(path: Path, network: Network, layout: Layout) -> pd.DataFrame:
    """The pairs in a file as the columns source and target, with repeats and in order."""
    source, target, header, sep = layout
    names = [name for name in (source, target) if name]
    table = read_table(path, header=header, sep=sep, names=names, is_id=lambda cell: network.find_nodes([cell])[0] >= 0)
    try:
        ids = endpoints(table, endpoint_columns(table, source, target)) if len(table) else np.empty((0, 2), object)
        unknown = np.argwhere(network.find_nodes(ids.ravel()).reshape(-1, 2) < 0)
        if len(unknown):
            row, column = unknown[0]
            raise InputError(
                f"line {table.index[row]} has the unknown node {ids[row, column]!r}. "
                "To score new nodes, give an edge list that holds them with --graph"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return pd.DataFrame(ids, columns=["source", "target"])


def check_output(output: Path | None, *inputs: PathLike | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output is not None and (target := check_destination(output)).exists():
        for path in (user_path(name) for name in inputs if name):
            if path.exists() and path.samefile(target):
                raise InputError(f"the output {output} is also an input; choose another name")


def write_table(table: pd.DataFrame, output: Path | None) -> None:
    content = to_csv(table).encode()
    if output is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        write_whole(output, content)
        say(f"Wrote {counted(len(table), 'row')} to {output}.")
