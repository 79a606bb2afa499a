"""What sides, directions, weights and times are worth: `slr` with and without them, beside the heuristics. Resumes.

Every method gets the same split, the same test pairs and the same candidates. Precision is that of the top k
of all non-links, for as many k as there are hidden links.
"""

from __future__ import annotations

import functools
import warnings
from pathlib import Path

import numpy as np

import dgl_slr as slr
from benchmarks import common
from dgl_slr.graph.links import Links
from dgl_slr.predictors.ranking import Ranking

OPTIONS = {
    "bipartite": {"bipartite": True},
    "directed": {"directed": True},
    "weighted": {"weight": 2},
    "temporal": {"time": 2},
}
METHODS = [
    "slr",
    "slr, withheld",
    "common-neighbors",
    "adamic-adar",
    "resource-allocation",
    "katz",
    "pagerank",
    "simrank",
]


def run(kind: str, seed: int, method: str, folder: Path) -> list[common.Row]:
    warnings.simplefilter("ignore", slr.Notice)
    network = slr.read_graph(next(folder.glob(f"{kind}*")), **OPTIONS[kind])
    split = slr.split_links(slr.Network(network.links), val=0, test=0.2, seed=seed)
    links, (pos, neg) = split.train.links, map(split.train.pair_numbers, (split.test.pos, split.test.neg))
    seen = Links(links.num_nodes, links.undirected.ends) if method.endswith("withheld") else links
    model = slr.make_predictor(method.partition(",")[0], seed=seed, progress=False).fit(slr.Network(seen))
    top = Ranking(links, model.predict, np.arange(links.num_nodes), None, False).overall(len(pos))[0]
    found = np.isin(links.keys(top), links.keys(pos))
    return [{"auc": 100 * slr.evaluation.auc(model.predict(pos), model.predict(neg)), "precision": 100 * found.mean()}]


def main() -> None:
    parser = common.parser(__doc__, "kinds", resumable=True)
    parser.add_argument("folder", type=Path, help=f"holds edge lists whose names start with {', '.join(OPTIONS)}")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--kinds", nargs="+", default=list(OPTIONS))
    options = parser.parse_args()
    jobs = [
        {"kind": kind, "seed": seed, "method": method}
        for seed in range(options.seeds)
        for kind in options.kinds
        for method in METHODS
    ]
    results = common.resume(options.output, jobs, functools.partial(run, folder=options.folder), options.jobs)
    for figure in ("auc", "precision"):
        print(f"{figure}, %\n")
        common.show(results.pivot_table(figure, "method", "kind", common.mean_and_deviation, sort=False).reset_index())


if __name__ == "__main__":
    main()
