"""Ten suggestions for every node: how long they take, and how much of the exhaustive top ten they hold."""

from __future__ import annotations

import numpy as np

import dgl_slr as slr
from benchmarks import common


def main() -> None:
    parser = common.parser(__doc__, "shortlist", ["HPD"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--sample", type=int, default=400, help="nodes to rank exhaustively")
    options = parser.parse_args()
    common.use_threads(options.threads)
    rows = []
    for name in options.graphs:
        network = common.network(name)
        model = slr.SLR(device="cpu", progress=False).fit(network)
        table, seconds = common.timed(lambda model=model: model.recommend(model.network.labels, k=10))
        sample = np.random.default_rng(0).choice(network.labels, min(options.sample, network.num_nodes), replace=False)
        exact = model.recommend(sample, k=10, exhaustive=True)
        kept = len(exact.merge(table, on=["source", "target"])) / len(exact)
        rows.append({"graph": common.short_name(name), "nodes": network.num_nodes, "seconds": seconds, "kept": kept})
    common.report(rows, options.output)


if __name__ == "__main__":
    main()
