"""Time and memory of each interface, each graph in a fresh process with the kernels already compiled.

Cold scoring includes all work on the graph, and warm scoring has it cached. Both score 100,000 random pairs.
"""

from __future__ import annotations

import copy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common

PAIRS = 100_000


def measure(name: str, method: str, threads: int, shell: bool) -> common.Row:
    common.use_threads(threads)
    ring = [(node, (node + step) % 50) for node in range(50) for step in (1, 2)]
    slr.make_predictor(method, **{"slr": {"steps": 1}, "slrgnn": {"epochs": 1}}.get(method, {})).fit(ring).recommend()
    network = common.network(name)
    model, fit = common.timed(lambda: slr.make_predictor(method, device="cpu", progress=False).fit(network))
    row = {
        "graph": common.short_name(name),
        "method": method,
        "threads": threads,
        "links": network.num_links,
        "fit, s": fit,
    }
    pairs = network.pair_labels(np.random.default_rng(0).integers(network.num_nodes, size=(PAIRS, 2)))
    row["cold, s"] = common.timed(lambda: model.predict(pairs))[1]
    row["warm, pairs/s"] = PAIRS / common.timed(lambda: model.predict(pairs))[1]
    if method == "slrgnn":
        joint = copy.copy(model)
        joint.scoring = "joint"
        row["joint cold, s"] = common.timed(lambda: joint.predict(pairs))[1]
        row["joint warm, pairs/s"] = PAIRS / common.timed(lambda: joint.predict(pairs))[1]
    else:
        row["one pair, ms"] = 1e3 * common.seconds(lambda: model.predict(pairs[:1]))
        row["top 20, s"] = common.timed(lambda: model.recommend(k=20))[1]
    row["peak GB"] = common.peak_gigabytes()
    if shell:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "edges.csv"
            pd.DataFrame(network.links.ends, columns=["source", "target"]).to_csv(path, index=False)
            command = [sys.executable, "-m", "dgl_slr", "recommend", str(path), "-k", "20", "--method", method]
            row["shell, s"] = common.timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]
    return row


def main() -> None:
    parser = common.parser(__doc__, "speed", ["USAir", "HPD", "ZWL"])
    parser.add_argument("--method", default="slr")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--shell", nargs="*", default=["USAir"], help="also time `dgl-slr recommend` on these graphs")
    options = parser.parse_args()
    rows = [
        common.in_own_process(measure, name, options.method, options.threads, name in options.shell)
        for name in options.graphs
    ]
    common.report(rows, common.variant(options.output, options.method))


if __name__ == "__main__":
    main()
