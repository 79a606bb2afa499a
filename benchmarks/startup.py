"""How much longer `dgl-slr recommend --no-train` takes on 2,000 links than importing torch and pandas does.

Each runs in a new process, several times, and the quickest run counts. The first run also compiles the kernels.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import pandas as pd

import dgl_slr

REPEATS = 5


def seconds_of(arguments: list[str]) -> dict[str, float]:
    """The wall-clock and CPU seconds of one Python process."""
    before = os.times()
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    wall = time.perf_counter() - start
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"wall_s": wall, "cpu_s": cpu}


def main() -> None:
    compileall.compile_dir(Path(dgl_slr.__file__).parent, quiet=1)  # As an installation does.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.csv"
        nx.to_pandas_edgelist(nx.powerlaw_cluster_graph(670, 3, 0.3, seed=0)).to_csv(path, index=False)
        commands = {
            "import torch, pandas": ["-c", "import torch, pandas"],
            "recommend --no-train": ["-m", "dgl_slr", "recommend", str(path), "--no-train"],
        }
        runs = [{"command": name} | seconds_of(commands[name]) for _ in range(REPEATS) for name in commands]
    table = pd.DataFrame(runs).groupby("command").min()
    table.loc["difference"] = table.loc["recommend --no-train"] - table.loc["import torch, pandas"]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
