"""Seconds for every public function and command, once each, on each graph file in a process of its own.

Commands run from the shell, so their times include the imports. Kernels are cached, except in the row that says not.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import dgl_slr as slr
from benchmarks import common

PAIRS = 100_000
_SMALL_LINKS = 10_000  # Commands that only repeat a fit are timed up to here.


def shell(*arguments: Any, **environment: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def measure(path: str, threads: int, folder: Path) -> dict[str, float]:
    warnings.simplefilter("ignore", slr.Notice)
    os.environ["OMP_NUM_THREADS"] = str(threads)
    common.use_threads(threads)
    times: dict[str, float] = {}

    def step(name: str, run: Callable[[], Any]) -> Any:
        try:
            result, times[name] = common.timed(run)
        except slr.GraphTooLargeError:
            result, times[name] = None, np.nan
        return result

    def command(name: str, *arguments: Any, **environment: str) -> None:
        step(f"dgl-slr {name}", lambda: shell("-m", "dgl_slr", name.split()[0], *arguments, **environment))

    ring = slr.as_network([(node, (node + step) % 300) for node in range(300) for step in (1, 2)])
    slr.SLR(steps=1, views=1).fit(ring).recommend(exhaustive=False)
    slr.edge_lap_pe(ring.graph, 2), slr.edge_resistance(ring.graph), slr.evaluation.auc([1], [0])
    network = step("read_graph", lambda: slr.read_graph(path))
    times["links"], times["highest degree"] = network.num_links, network.links.degree.max()
    graph = step("Network.graph", lambda: network.graph)
    step("as_network", lambda: slr.as_network(graph))
    split = step("split_links", lambda: slr.split_links(network))
    step("split_links, near", lambda: slr.split_links(network, negatives="near"))
    pairs = step("sample_negatives", lambda: slr.sample_negatives(network, min(PAIRS, network.links.num_non_links)))
    for derive in (slr.line_graph, slr.adjoint_graph, slr.dual_hypergraph, slr.edge_resistance):
        step(derive.__name__, lambda derive=derive: derive(graph))
    for encode in (slr.edge_lap_pe, slr.lap_pe, slr.edge_rw_pe):
        step(f"{encode.__name__}, k=8", lambda encode=encode: encode(graph, k=8))
    states = torch.rand(network.num_links, 32)
    step("LineGINConv", lambda: slr.nn.LineGINConv(torch.nn.Linear(32, 32))(graph, states).sum().backward())

    model = step("fit", lambda: slr.SLR(device="cpu", progress=False).fit(split.train))
    scores = step("predict, cold", lambda: model.predict(pairs))
    step("predict, warm", lambda: model.predict(pairs))
    step("evaluate", lambda: slr.evaluate(model, split))
    top = step("recommend", lambda: model.recommend(k=20))
    step("recommend, 100 nodes", lambda: model.recommend(network.labels[:100]))
    step("predict_proba, first", lambda: model.predict_proba(top))
    step("explain", lambda: model.explain(*top.iloc[0, :2]))
    step("doubtful", model.doubtful)
    step("save", lambda: model.save(folder / "m.slr"))
    step("load", lambda: slr.load(folder / "m.slr"))
    table = network.link_table(network.pair_numbers(pairs), score=scores)
    step("write_table", lambda: slr.write_table(table, folder / "pairs.csv"))
    times["peak GB"] = common.peak_gigabytes()

    command("info FILE", path)
    command("predict", folder / "m.slr", folder / "pairs.csv")
    command("recommend MODEL --node", folder / "m.slr", "--node", network.labels[0])
    if network.num_links <= _SMALL_LINKS:
        command("recommend FILE", path)
        command("recommend FILE, kernels not cached", path, NUMBA_CACHE_DIR=str(folder / "kernels"))
        command("fit", path, "-o", folder / "m.slr")
        command("explain", folder / "m.slr", *top.iloc[0, :2])
        command("doubtful", folder / "m.slr")
        command("evaluate --report", path, "--report", folder / "report.html")
        command("benchmark", path, "--methods", "slr,adamic-adar", "--seeds", 1)
        command("demo")
        command("--help")
        step("import dgl_slr", lambda: shell("-c", "import dgl_slr"))
        step("import dgl_slr.SLR", lambda: shell("-c", "from dgl_slr import SLR"))
    return times


def main() -> None:
    parser = common.parser(__doc__, "breadth")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        columns = {
            common.short_name(path): common.in_own_process(measure, path, options.threads, Path(folder))
            for path in options.files
        }
    common.report(pd.DataFrame(columns).rename_axis("step").reset_index().to_dict("records"), options.output)


if __name__ == "__main__":
    main()
