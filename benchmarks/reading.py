"""Reading a long edge list with text ids, and streaming it through `dgl-slr predict`. Each is its own process."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import dgl_slr as slr
from benchmarks import common
from dgl_slr.cli.main import main as command


def write(folder: Path, rows: int) -> None:
    ids = np.array([f"user_{number:07}" for number in range(rows // 10)], object)
    pairs = ids[np.random.default_rng(0).integers(len(ids), size=(rows, 2))]
    pd.DataFrame(pairs, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    slr.make_predictor("common-neighbors").fit(np.column_stack([ids, np.roll(ids, 1)])).save(folder / "m.slr")


def measure(step: str, folder: Path) -> common.Row:
    def predict() -> None:
        with contextlib.suppress(SystemExit):
            command(["predict", str(folder / "m.slr"), str(folder / "edges.csv"), "-o", str(folder / "scores.csv")])
        (folder / "scores.csv").unlink()

    read = slr.read_graph
    seconds = common.timed(predict if step == "predict" else lambda: read(folder / "edges.csv"))[1]
    return {"step": step, "seconds": seconds, "peak GB": common.peak_gigabytes()}


def main() -> None:
    parser = common.parser(__doc__, "reading")
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        common.in_own_process(write, Path(folder), options.rows)
        rows = [common.in_own_process(measure, step, Path(folder)) for step in ("read_graph", "predict")]
    common.report([{"rows": options.rows} | row for row in rows], options.output)


if __name__ == "__main__":
    main()
