"""Fit, then ten partners for 1,000 nodes, on drawn graphs of growing size. Each size is its own process.

Nodes form groups of fifty and have heavy-tailed weights. A link starts at a node drawn by weight, and ends in
that node's group four times in five, or else at another drawn by weight. One link in a hundred is hidden.

With --untrained the fit has `steps=0`, and the default size is forty million draws. The peak memory includes the
graph, its split and the imports.
"""

from __future__ import annotations

import numpy as np

import dgl_slr as slr
from benchmarks import common

DRAWS = [1_000_000, 10_000_000]
UNTRAINED_DRAWS = [40_000_000]
GROUP_SIZE = 50
DRAWS_PER_GROUP = 400
FAR_SHARE = 0.2
PARETO_SHAPE = 1.5  # The weights have a mean but no variance, which gives large hubs.


def drawn_graph(draws: int) -> slr.Network:
    """A graph of somewhat fewer links than `draws`, since repeats and loops are dropped."""
    rng = np.random.default_rng(0)
    num_nodes = GROUP_SIZE * (draws // DRAWS_PER_GROUP)
    weights = (1 - rng.random(num_nodes)) ** (-1 / PARETO_SHAPE)
    cumulative_weights = weights.cumsum()

    def nodes_by_weight() -> np.ndarray:
        return cumulative_weights.searchsorted(rng.random(draws) * weights.sum()).clip(max=num_nodes - 1)

    sources = nodes_by_weight()
    far_targets = nodes_by_weight()
    group_start = sources - sources % GROUP_SIZE
    near_targets = group_start + rng.integers(GROUP_SIZE, size=draws)
    targets = np.where(rng.random(draws) < FAR_SHARE, far_targets, near_targets)
    return common.numbered(num_nodes, np.column_stack([sources, targets]))


def measure(draws: int, steps: int | None, threads: int) -> common.Row:
    common.use_threads(threads)
    slr.SLR(steps=steps, views=1, progress=False).fit(drawn_graph(2000)).recommend(exhaustive=False)  # Loads kernels.
    split = slr.split_links(drawn_graph(draws), val=0, test=0.01)
    model = slr.SLR(steps=steps, device="cpu", progress=False)
    _, fit_seconds = common.timed(lambda: model.fit(split.train))
    _, recommend_seconds = common.timed(lambda: model.recommend(np.arange(1000), k=10))
    return {
        "draws": draws,
        "links": split.train.num_links,
        "fit, s": fit_seconds,
        "recommend, s": recommend_seconds,
        "AUC": slr.evaluate(model, split)["auc"],
        "peak GB": common.peak_gigabytes(),
    }


def main() -> None:
    parser = common.parser(__doc__, "scale")
    parser.add_argument("--draws", type=int, nargs="+")
    parser.add_argument("--untrained", action="store_true")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.untrained:
        sizes, steps, output = UNTRAINED_DRAWS, 0, common.variant(options.output, "untrained")
    else:
        sizes, steps, output = DRAWS, None, options.output
    rows = [common.in_own_process(measure, draws, steps, options.threads) for draws in options.draws or sizes]
    common.report(rows, output)


if __name__ == "__main__":
    main()
