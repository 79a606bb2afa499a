"""Ways to score with SLRGNN when training saw doubled degrees, compared on validation links. Resumes.

One model is trained for each graph and seed, on 80% of the links. Its weights then score another 10%, which
played no part in choosing them. No test link is used.
"""

from __future__ import annotations

import itertools

import numpy as np
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr.evaluation import auc
from dgl_slr.graph.links import Links
from dgl_slr.predictors.base import Data


@torch.no_grad()
def run(graph: str, seed: int) -> list[common.Row]:
    split = slr.split_links(common.network(graph), val=0.1, test=0.1, seed=seed)
    model = slr.make_predictor("slrgnn", seed=seed, device="cpu", progress=False).fit(split.train)
    links, net = split.train.links, model.net
    x = model._inputs(Data(links))
    pairs = split.train.pair_numbers(np.concatenate([split.val.pos, split.val.neg]))
    noise = slr.sample_negatives(slr.Network(links), len(links), hops=4, seed=seed)
    doubled = Links(links.num_nodes, np.concatenate([links.ends, noise]))

    def exact(on: Links) -> float:
        return 100 * auc(*np.split(net.eval().exact(net.encode(on, x), pairs).numpy(), 2))

    results = {"statistics chosen on validation (default)": exact(links)}
    net.train().encode(links, x)
    results["statistics of the bare graph"] = exact(links)
    net.train().encode(doubled, x)
    results["statistics of training"] = exact(links)
    results["random negatives left in the graph"] = exact(doubled)
    return [{"scoring": name, "auc": value} for name, value in results.items()]


def main() -> None:
    parser = common.parser(__doc__, "slrgnn_shift", slr.datasets.NAMES[:8], resumable=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    options = parser.parse_args()
    jobs = [{"graph": graph, "seed": seed} for graph, seed in itertools.product(options.graphs, options.seeds)]
    table = common.resume(options.output, jobs, run, options.jobs).pivot_table("auc", "scoring", "graph", sort=False)
    common.show(table.assign(Mean=table.mean(axis=1)).reset_index())


if __name__ == "__main__":
    main()
