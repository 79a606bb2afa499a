"""The SLRGNN row of the paper's Table 1, without leaks, beside `slr` and a heuristic. Resumes if interrupted.

Each seed hides 20% of the links. They are ranked against as many uniform non-links, and against as many
non-links at most four hops apart. Settings are searched anew for each split, on its validation links alone.
"""

from __future__ import annotations

import itertools
import json
import time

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
PUBLISHED = dict(zip(slr.datasets.NAMES, (97, 96, 94, 95, 98, 83, 92, 84, 94, 98, 96, 97, 98, 99), strict=True))


def run(graph: str, seed: int, method: str, configurations: int) -> list[common.Row]:
    start, network = time.process_time(), common.network(graph)
    splits = {
        kind: slr.split_links(network, val=0, test=0.2, seed=seed, negatives=kind) for kind in ("uniform", "near")
    }
    drawn = np.random.default_rng(seed).permutation(len(CONFIGURATIONS))[:configurations]
    candidates = [CONFIGURATIONS[index] for index in drawn] or [{}]
    # One seed gives every candidate the same validation links.
    models = (
        slr.make_predictor(method, seed=seed, device="cpu", progress=False, **settings) for settings in candidates
    )
    fitted = (model.fit(splits["uniform"].train) for model in models)
    model = (
        max(fitted, key=lambda model: model.history.filter(like="val_auc").max(axis=None))
        if configurations
        else next(fitted)
    )
    chosen = json.dumps({name: value for name, value in model.settings.items() if name in GRID})

    def aucs() -> common.Row:
        return {kind: 100 * slr.evaluate(model, split)["auc"] for kind, split in splits.items()}

    row = aucs()
    if method == "slrgnn":
        model.scoring = "joint"
        row |= {f"joint_{kind}": value for kind, value in aucs().items()}
    return [row | {"settings": chosen, "cpu_seconds": time.process_time() - start}]


def main() -> None:
    parser = common.parser(__doc__, "paper_table", slr.datasets.NAMES, resumable=True)
    parser.add_argument("--methods", nargs="+", default=["slrgnn", "slr", "resource-allocation"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--configurations", type=int, default=8, help=f"to search; {len(CONFIGURATIONS)} is the whole grid"
    )
    parser.add_argument("--search-links", type=int, default=5500, help="larger graphs take the default settings")
    options = parser.parse_args()
    searched = {graph: common.network(graph).num_links <= options.search_links for graph in options.graphs}
    jobs = [
        {
            "graph": graph,
            "seed": seed,
            "method": method,
            "configurations": options.configurations * (searched[graph] and method == "slrgnn"),
        }
        for seed, method, graph in itertools.product(range(options.seeds), options.methods, options.graphs)
    ]
    results = common.resume(options.output, jobs, run, options.jobs)
    long = results.melt(["graph", "method"], [name for name in results if name.endswith(("uniform", "near"))]).dropna()
    long["method"] += np.where(long["variable"].str.startswith("joint"), ", joint", "")
    for kind in ("uniform", "near"):
        scores = long[long["variable"].str.endswith(kind)]
        table = scores.pivot_table("value", "graph", "method", common.mean_and_deviation, sort=False)
        table.loc["Mean"] = scores.groupby("method")["value"].mean().map("{:.1f}".format)
        published = pd.Series(PUBLISHED).reindex(options.graphs)
        table["paper"] = published.dropna().map("{:.0f}".format).reindex(table.index, fill_value="")
        print(f"AUC with {kind} negatives\n")
        common.show(table.reset_index())
    print(f"CPU time: {results['cpu_seconds'].sum() / 60:.0f} minutes")


if __name__ == "__main__":
    main()
