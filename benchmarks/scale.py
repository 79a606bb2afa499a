"""Fit, then ten partners for 1,000 nodes, on drawn graphs of growing size. Each size is its own process.

Nodes form groups of fifty and have heavy-tailed weights. A link starts at a node drawn by weight, and ends in
that node's group four times in five, or else at another drawn by weight. One link in a hundred is hidden.
"""

from __future__ import annotations

import numpy as np

import dgl_slr as slr
from benchmarks import common
from benchmarks.accuracy import numbered


def drawn_graph(draws: int) -> slr.Network:
    rng, groups = np.random.default_rng(0), draws // 400
    totals = (1 - rng.random(50 * groups)) ** (-2 / 3)
    starts, far = totals.cumsum().searchsorted(rng.random((2, draws)) * totals.sum()).clip(max=50 * groups - 1)
    near = starts - starts % 50 + rng.integers(50, size=draws)
    return numbered(50 * groups, np.column_stack([starts, np.where(rng.random(draws) < 0.2, far, near)]))


def measure(draws: int, threads: int) -> common.Row:
    common.use_threads(threads)
    split = slr.split_links(drawn_graph(draws), val=0, test=0.01)
    model, fit = common.timed(lambda: slr.SLR(device="cpu", progress=False).fit(split.train))
    return {
        "links": split.train.num_links,
        "fit, s": fit,
        "recommend, s": common.timed(lambda: model.recommend(np.arange(1000), k=10))[1],
        "AUC": slr.evaluate(model, split)["auc"],
        "peak GB": common.peak_gigabytes(),
    }


def main() -> None:
    parser = common.parser(__doc__, "scale")
    parser.add_argument("--draws", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    common.report([common.in_own_process(measure, draws, options.threads) for draws in options.draws], options.output)


if __name__ == "__main__":
    main()
