"""Seconds for every public function and command, once each, on each graph file in a process of its own.

Commands run from the shell, so their times include the imports. Kernels are cached, except in the row that says not.
Relations and a log of repeated links are made up from each graph's own links. With a graph of the usual size first
and one of ten times that size last, the column `growth` shows which steps grow faster than the graph.
"""

from __future__ import annotations

import copy
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr.encodings.extended import EXTENDED_ENCODINGS
from dgl_slr.evaluation import Split

PAIRS = 100_000
_SMALL_LINKS = 50_000  # Commands that only repeat a fit are timed up to here.
_MOST_LINE_EDGES = 10**8  # A larger derived graph is not built, since it would take several gigabytes.
_MOST_DENSE_NODES = 10_000  # The resistance of any pair takes memory quadratic in the nodes.
_EXTENDED_PAIRS = 10_000  # "walk" passes over all links for each node of these.
_NODES = 100  # That `recommend` is asked about.
_RELATION_STEPS = 20  # A default fit takes up to 1,200.
_NUM_RELATIONS = 8

# The library's steps leave these files for the commands.
_MODEL_FILE = "m.slr"
_PAIRS_FILE = "pairs.csv"
_NEW_LINKS_FILE = "new.csv"

PARTS = ("derived", "encodings", "splits", "predictor", "relations", "repeats", "commands")


class Timings:
    """One graph's column of the table: the seconds of each step, and a few other figures."""

    def __init__(self, show: bool) -> None:
        self.show = show
        self.figures: dict[str, float] = {}

    def call(self, name: str, run: Callable[[], Any]) -> Any:
        """Time a call and return its result. One that refuses the graph as too large gets NaN."""
        try:
            result, seconds = common.timed(run)
        except slr.GraphTooLargeError:
            self.figures[name] = np.nan
            return None
        self.figures[name] = seconds
        if self.show:
            print(f"{name}: {seconds:.3g} s", file=sys.stderr, flush=True)
        return result

    def python(self, name: str, *arguments: Any, **environment: str) -> None:
        """Time a new Python process."""
        command = [sys.executable, *map(str, arguments)]
        self.call(name, lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | environment))

    def command(self, label: str, *arguments: Any, **environment: str) -> None:
        """Time the command that the first word of `label` names."""
        command_name = label.split()[0]
        self.python(f"dgl-slr {label}", "-m", "dgl_slr", command_name, *arguments, **environment)


def warm_up(parts: Sequence[str], folder: Path) -> None:
    """Load the kernels and the libraries that are imported on first use, by timing a small graph."""
    ring = slr.as_network([(node, (node + step) % 300) for node in range(300) for step in range(1, 7)])
    time_library(Timings(show=False), ring, parts, folder, slr.SLR(steps=1, views=1, device="cpu", progress=False))
    slr.edge_resistance(ring.graph, samples=8)


def time_derived_graphs(timings: Timings, network: slr.Network) -> None:
    graph = network.graph
    if network.links.num_line_edges <= _MOST_LINE_EDGES:
        timings.call("line_graph", lambda: slr.line_graph(graph))
        timings.call("adjoint_graph", lambda: slr.adjoint_graph(graph))
    timings.call("dual_hypergraph", lambda: slr.dual_hypergraph(graph))
    states = torch.rand(network.num_links, 32)
    timings.call("LineGINConv", lambda: slr.nn.LineGINConv(torch.nn.Linear(32, 32))(graph, states).sum().backward())


def time_encodings(timings: Timings, network: slr.Network, pairs: np.ndarray) -> None:
    graph = network.graph
    timings.call("edge_resistance", lambda: slr.edge_resistance(graph))
    timings.call("lap_pe, k=8", lambda: slr.lap_pe(graph, k=8))
    timings.call("edge_rw_pe, k=8", lambda: slr.edge_rw_pe(graph, k=8))
    timings.call("edge_lap_pe, k=8", lambda: slr.edge_lap_pe(graph, k=8))
    timings.call("edge_lap_pe, k=8, per link", lambda: slr.edge_lap_pe(graph, k=8, per="link"))
    for name in EXTENDED_ENCODINGS:
        if name != "resistance" or network.num_nodes <= _MOST_DENSE_NODES:
            encode = timings.call(f"extend_to_pairs, {name}", partial(slr.encodings.extend_to_pairs, network, name))
            some_pairs = network.pair_numbers(pairs[:_EXTENDED_PAIRS])
            timings.call(f"extend_to_pairs, {name}: {_EXTENDED_PAIRS:,} pairs", partial(encode, some_pairs))


def time_splits(timings: Timings, network: slr.Network, split: Split) -> None:
    timings.call("split_links, near", lambda: slr.split_links(network, negatives="near"))
    timings.call("as_split", lambda: slr.as_split(split.train, split.val.pos, split.test.pos))
    by_node = timings.call("split_links, per node", lambda: slr.split_links(network, per_node=True))
    model = slr.SLR(steps=0, device="cpu", progress=False).fit(by_node.train).prepare()
    timings.call("evaluate_nodes", lambda: slr.evaluation.evaluate_nodes(model, by_node))


def time_relations(timings: Timings, network: slr.Network, pairs: np.ndarray) -> None:
    links = network.links
    table = network.link_table(links.ends)
    # A relation follows from the degrees of its ends, so there is something to learn.
    table["relation"] = np.log2(links.degree[links.ends].prod(axis=1)).astype(int) % _NUM_RELATIONS
    typed = timings.call("relations: as_network", lambda: slr.as_network(table, relation="relation", directed=True))
    split = timings.call("relations: split_links", lambda: slr.split_links(typed, val=0, test=_NODES / len(links)))
    model = slr.SLR(steps=_RELATION_STEPS, device="cpu", progress=False)
    timings.call(f"relations: fit, {_RELATION_STEPS} steps", lambda: model.fit(split.train))
    relation = typed.relations[0]
    timings.call("relations: predict, cold", lambda: model.predict(pairs, relation=relation))
    timings.call("relations: predict, warm", lambda: model.predict(pairs, relation=relation))
    timings.call("relations: classify", lambda: model.classify(pairs))
    nodes = typed.labels[:_NODES]
    timings.call(f"relations: recommend, {_NODES} nodes", lambda: model.recommend(nodes, relation=relation))
    timings.call(f"relations: evaluate, {_NODES} triples", lambda: slr.evaluate(model, split))


def time_repeats(timings: Timings, network: slr.Network, pairs: np.ndarray, untrained: slr.SLR) -> None:
    """Each link occurs twice on average, at random times."""
    rng = np.random.default_rng(0)
    log = network.link_table(network.links.ends.repeat(rng.geometric(0.5, network.num_links), axis=0))
    log["time"] = rng.random(len(log))
    repeating = timings.call("repeats: as_network", lambda: slr.as_network(log, time="time", repeats=True))
    timings.call("repeats: split_links", lambda: slr.split_links(repeating))
    model = timings.call("repeats: fit", lambda: copy.copy(untrained).fit(repeating))
    timings.call("repeats: predict, cold", lambda: model.predict(pairs))
    timings.call(f"repeats: recommend, {_NODES} nodes", lambda: model.recommend(repeating.labels[:_NODES]))


def time_predictor(timings: Timings, split: Split, pairs: np.ndarray, folder: Path, untrained: slr.SLR) -> list[Any]:
    """Time the default model's methods, and return its best suggestion."""
    network = split.train
    model = timings.call("fit", lambda: copy.copy(untrained).fit(network))
    scores = timings.call("predict, cold", lambda: model.predict(pairs))
    timings.call("predict, warm", lambda: model.predict(pairs))
    timings.call("embed", lambda: model.embed(pairs))
    timings.call("evaluate", lambda: slr.evaluate(model, split))
    top = timings.call("recommend", lambda: model.recommend(k=20))
    best_pair = top[["source", "target"]].iloc[0].tolist()
    timings.call(f"recommend, {_NODES} nodes", lambda: model.recommend(network.labels[:_NODES]))
    timings.call("predict_proba, first", lambda: model.predict_proba(top))
    timings.call("explain", lambda: model.explain(*best_pair))
    timings.call("doubtful", model.doubtful)
    timings.call("save", lambda: model.save(folder / _MODEL_FILE))
    timings.call("load", lambda: slr.load(folder / _MODEL_FILE))
    table = network.link_table(network.pair_numbers(pairs), score=scores)
    timings.call("write_table", lambda: slr.write_table(table, folder / _PAIRS_FILE))
    timings.call("update", lambda: model.update(split.val.pos))
    timings.call("update, then predict", lambda: model.predict(pairs))
    slr.write_table(network.link_table(network.pair_numbers(split.val.pos)), folder / _NEW_LINKS_FILE)
    return best_pair


def time_commands(timings: Timings, path: str, network: slr.Network, best_pair: list[Any], folder: Path) -> None:
    model_file = folder / _MODEL_FILE
    timings.command("info FILE", path)
    timings.command("predict", model_file, folder / _PAIRS_FILE)
    timings.command("recommend MODEL --node", model_file, "--node", network.labels[0])
    timings.command("update", model_file, folder / _NEW_LINKS_FILE, "-o", folder / "updated.slr")
    if network.num_links > _SMALL_LINKS:
        return
    timings.command("recommend FILE", path)
    timings.command("recommend FILE --no-train", path, "--no-train")
    timings.command("recommend FILE, kernels not cached", path, NUMBA_CACHE_DIR=str(folder / "kernels"))
    timings.command("fit", path, "-o", model_file)
    timings.command("explain", model_file, *best_pair)
    timings.command("doubtful", model_file)
    timings.command("evaluate --report", path, "--report", folder / "report.html")
    timings.command("benchmark", path, "--methods", "slr,adamic-adar", "--seeds", 1)
    timings.command("demo")
    timings.command("--help")
    timings.python("import dgl_slr", "-c", "import dgl_slr")
    timings.python("import dgl_slr.SLR", "-c", "from dgl_slr import SLR")


def time_library(
    timings: Timings, network: slr.Network, parts: Sequence[str], folder: Path, untrained: slr.SLR
) -> list[Any]:
    """Time these parts of the library, and return the model's best suggestion if it was fitted."""
    graph = timings.call("Network.graph", lambda: network.graph)
    timings.call("as_network", lambda: slr.as_network(graph))
    split = timings.call("split_links", lambda: slr.split_links(network))
    num_pairs = min(PAIRS, network.links.num_non_links)
    pairs = timings.call("sample_negatives", lambda: slr.sample_negatives(network, num_pairs))
    if "derived" in parts:
        time_derived_graphs(timings, network)
    if "encodings" in parts:
        time_encodings(timings, network, pairs)
    if "splits" in parts:
        time_splits(timings, network, split)
    if "relations" in parts:
        time_relations(timings, network, pairs)
    if "repeats" in parts:
        time_repeats(timings, network, pairs, untrained)
    if "predictor" in parts or "commands" in parts:
        return time_predictor(timings, split, pairs, folder, untrained)
    return []


def measure(path: str, parts: Sequence[str], threads: int, folder: Path) -> dict[str, float]:
    warnings.simplefilter("ignore", slr.Notice)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # The commands inherit this.
    common.use_threads(threads)
    warm_up(parts, folder)

    timings = Timings(show=True)
    network = timings.call("read_graph", lambda: slr.read_graph(path))
    timings.figures["links"] = network.num_links
    timings.figures["highest degree"] = network.links.degree.max()
    best_pair = time_library(timings, network, parts, folder, slr.SLR(device="cpu", progress=False))
    timings.figures["peak GB"] = common.peak_gigabytes()
    if "commands" in parts:
        time_commands(timings, path, network, best_pair, folder)
    return timings.figures


def main() -> None:
    parser = common.parser(__doc__, "breadth")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for path in options.files:
            figures = common.in_own_process(measure, path, options.parts, options.threads, Path(folder))
            columns[common.short_name(path)] = pd.Series(figures)
    table = pd.concat(columns, axis=1)
    if len(columns) > 1:
        table["growth"] = table.iloc[:, -1] / table.iloc[:, 0]
    common.report(table.rename_axis("step").reset_index().to_dict("records"), options.output)


if __name__ == "__main__":
    main()
