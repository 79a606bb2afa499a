"""The baselines of the paper's Table 1, on the splits of `paper_table`, with their default settings. Resumes."""

from __future__ import annotations

import pandas as pd

import dgl_slr as slr
from benchmarks import common

SUBGRAPH_METHODS = ["seal", "lglp", "nri"]
OTHERS = ["ncn", "buddy", "gae", "vgae", "node2vec", "katz", "pagerank", "simrank", "common-neighbors", "adamic-adar"]


def main() -> None:
    parser = common.parser(__doc__, "baselines", slr.datasets.NAMES, resumable=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--subgraph-seeds", type=int, default=1)
    options = parser.parse_args()
    shared = {"pairs": 0, "threads": 1, "jobs": options.jobs, "time_limit": 600, "output": options.output}
    groups = [(SUBGRAPH_METHODS, options.subgraph_seeds), (OTHERS, options.seeds)]
    runs = pd.concat([slr.compare(methods, options.graphs, seeds=seeds, **shared) for methods, seeds in groups])
    table = 100 * runs.pivot_table("auc", "graph", "method", sort=False)
    table.loc["Mean"] = table.mean()
    common.show(table.map("{:.1f}".format).reset_index())
    print(f"Fitting and preprocessing: {(runs['fit_s'] + runs['preprocess_s']).sum() / 60:.0f} minutes")


if __name__ == "__main__":
    main()
