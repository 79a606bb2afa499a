"""The SLRGNN row of the paper's Table 1, without leaks, beside `slr` and a heuristic. Resumes if interrupted.

Each seed hides 20% of the links. They are ranked against as many uniform non-links, and against as many
non-links at most four hops apart. Settings are searched anew for each split, on its validation links alone.
"""

from __future__ import annotations

import functools
import itertools
import json
import time
from typing import Any

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common

# The paper gives the ranges; the points within them are ours.
GRID = {
    "lr": (1e-4, 1e-3, 1e-2),
    "weight_decay": (1e-6, 1e-5),
    "num_layers": (1, 2, 3, 4),
    "hidden_feats": (16, 32, 64),
    "mlp_layers": (1, 2, 3),
}
CONFIGURATIONS = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
PUBLISHED_AUC = dict(zip(slr.datasets.NAMES, (97, 96, 94, 95, 98, 83, 92, 84, 94, 98, 96, 97, 98, 99), strict=True))
VALIDATION_SHARE = 0.1  # Of the training links.
NEGATIVES = ("uniform", "near")


def best_model(method: str, train: slr.Network, seed: int, configurations: int, device: str) -> Any:
    """Fit with the best of this many random points of the grid, or with 0, with the default settings."""

    def make(settings: dict[str, Any]) -> Any:
        return slr.make_predictor(method, seed=seed, device=device, progress=False, **settings)

    if not configurations:
        return make({}).fit(train)
    search = slr.split_links(train, val=0, test=VALIDATION_SHARE, seed=seed)

    def validation_auc(settings: dict[str, Any]) -> float:
        return slr.evaluate(make(settings).fit(search.train), search)["auc"]

    drawn = np.random.default_rng(seed).permutation(len(CONFIGURATIONS))[:configurations]
    best_settings = max((CONFIGURATIONS[index] for index in drawn), key=validation_auc)
    return make(best_settings).fit(train)


def run(graph: str, seed: int, method: str, configurations: int, device: str = "cpu") -> list[common.Row]:
    start = time.process_time()
    network = common.network(graph)
    # These hide the same links, and differ only in their negatives.
    splits = {name: slr.split_links(network, val=0, test=0.2, seed=seed, negatives=name) for name in NEGATIVES}
    model = best_model(method, splits["uniform"].train, seed, configurations, device)

    row: common.Row = {}
    for negatives, split in splits.items():
        row[negatives] = 100 * slr.evaluate(model, split)["auc"]
    if method == "slrgnn":
        model.scoring = "joint"
        for negatives, split in splits.items():
            row[f"joint_{negatives}"] = 100 * slr.evaluate(model, split)["auc"]
    row["settings"] = json.dumps({name: value for name, value in model.settings.items() if name in GRID})
    row["cpu_seconds"] = time.process_time() - start
    return [row]


def auc_table(results: pd.DataFrame, negatives: str) -> pd.DataFrame:
    """A row for each graph and a column for each method. Joint scoring counts as a method of its own."""
    scores = results.assign(auc=results[negatives])
    if f"joint_{negatives}" in results:
        joint = results.assign(auc=results[f"joint_{negatives}"], method=results["method"] + ", joint")
        scores = pd.concat([scores, joint.dropna(subset="auc")])
    table = scores.pivot_table(
        values="auc", index="graph", columns="method", aggfunc=common.mean_and_deviation, sort=False
    )
    table.loc["Mean"] = scores.groupby("method")["auc"].mean().map("{:.1f}".format)
    table["paper"] = [str(PUBLISHED_AUC.get(graph, "")) for graph in table.index]
    return table.reset_index()


def main() -> None:
    parser = common.parser(__doc__, "paper_table", slr.datasets.NAMES, resumable=True, with_device=True)
    parser.add_argument("--methods", nargs="+", default=["slrgnn", "slr", "resource-allocation"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--configurations", type=int, default=8, help=f"to search; {len(CONFIGURATIONS)} is the whole grid"
    )
    parser.add_argument("--search-links", type=int, default=5500, help="larger graphs take the default settings")
    options = parser.parse_args()

    small_graphs = [graph for graph in options.graphs if common.network(graph).num_links <= options.search_links]
    jobs = []
    for seed, method, graph in itertools.product(range(options.seeds), options.methods, options.graphs):
        is_searched = method == "slrgnn" and graph in small_graphs
        configurations = options.configurations if is_searched else 0
        jobs.append({"graph": graph, "seed": seed, "method": method, "configurations": configurations})
    results = common.resume(options.output, jobs, functools.partial(run, device=options.device), options.jobs)

    for negatives in NEGATIVES:
        print(f"AUC with {negatives} negatives\n")
        common.show(auc_table(results, negatives))
    print(f"CPU time: {results['cpu_seconds'].sum() / 60:.0f} minutes")


if __name__ == "__main__":
    main()
