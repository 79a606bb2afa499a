"""Every neural method on a GPU, with its default settings: accuracy, times on host and device, and memory."""

from __future__ import annotations

import dgl_slr as slr
from benchmarks import common

METHODS = [
    "slr", "slrgnn", "slrgnn:scoring=joint", "slrgnn:conv=gatv2:scoring=joint",
    "seal", "lglp", "nri", "ncn", "buddy", "gae", "vgae", "node2vec",
]  # fmt: skip


def main() -> None:
    parser = common.parser(__doc__, "gpu", ["USAir", "HPD"])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--threads", type=int, default=4)
    options = parser.parse_args()
    networks = {common.short_name(name): common.network(name) for name in options.graphs}
    runs = slr.compare(
        METHODS, networks, seeds=1, device=options.device, threads=options.threads, time_limit=90, output=options.output
    )
    common.show(slr.summarize(runs).filter(regex="Graph|Method|AUC|, s|GPU|Note"))


if __name__ == "__main__":
    main()
