import subprocess
import sys

HEAVY = [
    "dgl",
    "igraph",
    "matplotlib",
    "networkx",
    "openpyxl",
    "pooch",
    "scipy.stats",
    "sklearn",
    "torch._dynamo",
    "torch_geometric",
]
PROGRAM = """
import gc, sys
from dgl_slr.cli.main import main
try:
    main(["recommend", sys.argv[1], "--no-train", "-o", sys.argv[2]])
except SystemExit as stop:
    print(stop.code, gc.isenabled(), gc.get_freeze_count() > 0, *sorted(set(sys.argv[3:]) & set(sys.modules)))
"""


def test_a_quick_answer_imports_no_heavy_library(write, tmp_path):
    edges = write("".join(f"{node},{(node + step) % 30}\n" for node in range(30) for step in (1, 2)))
    command = [sys.executable, "-c", PROGRAM, edges, tmp_path / "out.csv", *HEAVY]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "0 True True\n"
