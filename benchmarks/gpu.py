"""Every neural method on a GPU, with its default settings: accuracy, times on host and device, and memory.

Each call measures all rows anew. The last lines set the time of `slr` for 100,000 warm pairs against its two goals.
"""

from __future__ import annotations

import pandas as pd

import dgl_slr as slr
from benchmarks import common

METHODS = [
    "slr", "slrgnn", "slrgnn:scoring=joint", "slrgnn:conv=gatv2:scoring=joint",
    "seal", "lglp", "nri", "ncn", "buddy", "gae", "vgae", "node2vec",
]  # fmt: skip

GOAL_GRAPH = "HPD"
MOST_MILLISECONDS = 5
LEAST_TIMES_SEAL = 100


def against_goals(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each goal. One whose runs are missing or have failed is not met."""
    warm = runs[runs["graph"] == GOAL_GRAPH].set_index("method")["warm_s"].reindex(["slr", "seal"]).astype(float)
    milliseconds = 1e3 * warm["slr"]
    times_seal = warm["seal"] / warm["slr"]
    rows = [
        ("Milliseconds", milliseconds, f"at most {MOST_MILLISECONDS}", milliseconds <= MOST_MILLISECONDS),
        ("Times as fast as seal", times_seal, f"at least {LEAST_TIMES_SEAL}", times_seal >= LEAST_TIMES_SEAL),
    ]
    return pd.DataFrame(rows, columns=[f"slr, 100,000 warm pairs on {GOAL_GRAPH}", "Measured", "Goal", "Met"])


def main() -> None:
    parser = common.parser(__doc__, "gpu", ["USAir", GOAL_GRAPH])
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--threads", type=int, default=4)
    options = parser.parse_args()
    networks = {common.short_name(name): common.network(name) for name in options.graphs}
    runs = slr.compare(
        options.methods, networks, seeds=1, device=options.device, threads=options.threads, time_limit=90
    )
    common.save(runs, options.output)
    common.show(slr.summarize(runs).filter(regex="Graph|Method|AUC|, s|GPU|Note"))
    common.show(against_goals(runs))


if __name__ == "__main__":
    main()
