"""SLRGNN's AUC under each edge encoding and each layer, on the fourteen graphs. Resumes if interrupted.

Each seed hides 20% of the links, which are ranked against as many uniform non-links. All other settings are the
defaults. A run that does not fit in memory is recorded without an AUC.
"""

from __future__ import annotations

import functools
import itertools
import time

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common
from dgl_slr.encodings.extended import EXTENDED_ENCODINGS

PLAIN = "plain"


def run(graph: str, conv: str, encoding: str, seed: int, device: str = "cpu") -> list[common.Row]:
    split = slr.split_links(common.network(graph), val=0, test=0.2, seed=seed)
    settings = {} if encoding == PLAIN else {"encoding": encoding}
    model = slr.make_predictor("slrgnn", conv=conv, seed=seed, device=device, progress=False, **settings)
    start = time.process_time()
    try:
        auc = 100 * slr.evaluate(model.fit(split.train), split)["auc"]
    except slr.GraphTooLargeError:
        auc = np.nan
    return [{"auc": auc, "cpu_seconds": time.process_time() - start}]


def auc_table(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each layer and encoding, and a column for each graph. A row that lacks a graph has no mean."""
    table = results.pivot_table(values="auc", index=["conv", "encoding"], columns="graph", sort=False)
    table["Mean"] = table.mean(axis=1, skipna=False)
    return table.round(1).reset_index()


def main() -> None:
    parser = common.parser(__doc__, "slrgnn_encodings", slr.datasets.NAMES, resumable=True, with_device=True)
    parser.add_argument("--convs", nargs="+", default=["gin", "gatv2"])
    parser.add_argument("--encodings", nargs="+", default=[PLAIN, *EXTENDED_ENCODINGS])
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    combinations = itertools.product(range(options.seeds), options.convs, options.graphs, options.encodings)
    jobs = [
        {"graph": graph, "conv": conv, "encoding": encoding, "seed": seed}
        for seed, conv, graph, encoding in combinations
    ]
    results = common.resume(options.output, jobs, functools.partial(run, device=options.device), options.jobs)
    common.show(auc_table(results))
    print(f"CPU time: {results['cpu_seconds'].sum() / 60:.0f} minutes")


if __name__ == "__main__":
    main()
