"""Runs in processes of their own. Starting those is slow, so one script makes all the runs."""

import subprocess
import sys
import time

import networkx as nx
import pandas as pd
import pytest
import torch

import dgl_slr as slr
from dgl_slr.comparison import runs, supervisor

# It has no guard for __main__, and its classes can be imported from nowhere.
SCRIPT = """
import os
import numpy as np
import dgl_slr as slr

SIGN = -1

@slr.register
class Close(slr.Predictor):
    name = "close"

    def __init__(self, *, first=None, seed=0, device="auto", progress=True):
        super().__init__(seed=seed, device=device, progress=progress)
        self.first = first

    def _fit(self, data, val):
        print("A method may print.")
        if self.first:
            self.first()

    def _scorer(self, data):
        return lambda pairs: SIGN * np.ptp(pairs, axis=1)

methods = {
    "by name": "close",
    "large": Close(first=lambda: np.ones(2**27)),
    "raises": Close(first=lambda: 1 / 0),
    "dies": Close(first=lambda: os._exit(3)),
    "refuses": "katz:decay=2",
}
path = [(node, node + 1) for node in range(40)]
slr.compare(methods, path, seeds=1, pairs=0, memory_limit=1, jobs=2, output="runs.csv")
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    (folder / "script.py").write_text(SCRIPT)
    result = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    return pd.read_csv(folder / "runs.csv", index_col="method")


def test_a_class_from_a_script_reaches_the_workers(table):
    assert table.loc["by name", ["status", "auc"]].tolist() == ["ok", 1]
    assert table.loc["by name", "peak_mb"] > 0


def test_a_run_that_fails_or_passes_a_limit_becomes_a_row(table):
    assert table["status"].drop("by name").to_dict() == {
        "large": "over the memory limit of 1 GB",
        "raises": "failed: ZeroDivisionError: division by zero",
        "dies": "failed: the process ended with status 3",
        "refuses": "refused: decay must be a number above 0 and below 1, got 2",
    }
    assert slr.summarize(table.loc[["large"]].reset_index())["Note"][0] == "1 over the memory limit of 1 GB"


def test_a_worker_is_stopped_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(supervisor, "measure", lambda job: time.sleep(600))
    worker = supervisor._Worker(None, runs.Limits(seconds=0.05, gigabytes=100, processes=1))
    time.sleep(0.06)
    assert worker.poll()["status"] == "over the time limit of 0.05 s"
    assert not worker.process.is_alive()


def test_a_stopped_run_is_tried_again_only_with_a_higher_limit(table):
    assert runs._is_final(table.loc["large"], runs.Limits(60, 1, 1), False)
    assert not runs._is_final(table.loc["large"], runs.Limits(60, 4, 1), False)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_cuda_run_records_device_time_and_memory():
    row = slr.compare("seal:steps=20", nx.ring_of_cliques(20, 6), seeds=1, pairs=500, device="cuda").iloc[0]
    assert row["status"] == "ok"
    assert 0 < row["warm_device_s"] < row["warm_s"]
    assert row["peak_device_mb"] > 0
