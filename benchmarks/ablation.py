"""What pre-training, the line-graph pass and the adaptation are each worth, beside boosted trees. Resumes.

A network without a part is pre-trained anew, with the recipe and the batches of the shipped weights. That takes
about as long as those took, and the result is kept in `--weights`. Each seed then hides 20% of a graph's links.
They are ranked against 20,000 uniform non-links for the AUC, and among all non-links for the precision.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier
from torch.optim.optimizer import register_optimizer_step_post_hook

import dgl_slr as slr
from benchmarks import common
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.methods.slr.targets import encode_targets
from dgl_slr.methods.slr.views import plan_views
from dgl_slr.nn.slr.readout import Readout
from dgl_slr.nn.slr.weights import read_weights
from dgl_slr.pairs.encoder import PairEncoder, PairInputs, input_names
from dgl_slr.predictors.inputs import Data
from dgl_slr.pretraining.command import train_weights
from dgl_slr.pretraining.run import Recipe

NUM_NEGATIVES = 20_000


def silence(weight: torch.Tensor, columns: slice | list[int] = slice(None)) -> None:
    """Set some columns of a weight to zero, and keep them so throughout training."""
    mask = torch.ones_like(weight)
    mask[..., columns] = 0

    def apply_mask(*_: object) -> None:
        weight.data *= mask

    apply_mask()
    weight.register_hook(lambda gradient: gradient * mask)
    # The optimiser mixes columns, so a column can move although its gradient is zero.
    register_optimizer_step_post_hook(apply_mask)


def remove_pass(net: slr.nn.SLRNet) -> None:
    """No link's state reaches a node, a pair or the summary."""
    line_pass = net.line_pass
    silence(line_pass.node_out.weight, slice(net.hidden_feats, None))
    for layer in (line_pass.overall[-1], line_pass.summary_of_links, net.readout.side):
        for weight in layer.parameters():
            silence(weight)


def remove_pass_and_summary(net: slr.nn.SLRNet) -> None:
    """The summary also loses the means over nodes, and holds only the graph's size."""
    remove_pass(net)
    silence(net.line_pass.summary_of_nodes.weight)
    sizes = input_names(("size",)).nodes
    others = [column for column, name in enumerate(net.inputs.nodes) if name not in sizes]
    silence(net.line_pass.summary_of_inputs.weight, others)


REMOVALS = {"no pass": remove_pass_and_summary, "no pass, but means over nodes": remove_pass}


class Trees(slr.Predictor):
    """Boosted trees on the views, the pair encoding and the ends' inputs that `slr` adapts on."""

    name = "trees"

    def _fit(self, data: Data, val: Holdout | None) -> None:
        links = data.links
        rng = np.random.default_rng(self.seed)
        schedule = Schedule.for_graph(links, has_new_inputs=True)
        parts = []
        for plan in plan_views(links, schedule.views, schedule.targets, None, rng):
            encoder = PairEncoder(plan.visible())
            nodes = encoder.graph_inputs().nodes
            for inputs, labels, offsets, hidden_row in encode_targets(encoder, plan.hidden, links.is_new, rng):
                # Weights undo the negatives' density, as the offsets do for the network.
                weights = torch.where(labels > 0, 1, torch.exp(-offsets))
                is_validation = np.where(
                    hidden_row >= 0, plan.is_validation[hidden_row], rng.random(len(labels)) < plan.is_validation.mean()
                )
                parts.append((self._columns(nodes, inputs), labels, weights, is_validation))
        columns, labels, weights, is_validation = (np.concatenate(column) for column in zip(*parts, strict=True))
        self.trees = HistGradientBoostingClassifier(
            learning_rate=0.04,
            max_iter=1000,
            max_leaf_nodes=15,
            min_samples_leaf=100,
            l2_regularization=10,
            max_features=0.3,
            early_stopping=True,
            n_iter_no_change=30,
            random_state=self.seed,
        )
        self.trees.fit(
            columns[~is_validation],
            labels[~is_validation],
            weights[~is_validation],
            X_val=columns[is_validation],
            y_val=labels[is_validation],
            sample_weight_val=weights[is_validation],
        )

    @staticmethod
    def _columns(nodes: torch.Tensor, pairs: PairInputs) -> np.ndarray:
        first, second = nodes[pairs.ends].unbind(1)
        ends = Readout.end_columns(first, second, pairs.degree_order, torch.zeros(len(first)))
        return torch.cat([pairs.encoding, ends[:, : 2 * nodes.shape[1]]], dim=1).numpy()

    def _scorer(self, data: Data) -> Callable[[np.ndarray], np.ndarray]:
        encoder = PairEncoder(data.links)
        nodes = encoder.graph_inputs().nodes
        return lambda pairs: self.trees.decision_function(self._columns(nodes, encoder(torch.from_numpy(pairs))))


def weights_file(folder: Path, removal: str) -> Path:
    return folder / f"{removal.replace(',', '').replace(' ', '-')}.safetensors"


def is_trained_with(path: Path, recipe: Recipe) -> bool:
    return read_weights(path).recipe.items() >= (recipe._asdict() | {"held_out": list(recipe.held_out)}).items()


def make_model(network_name: str, training: str, seed: int, weights: Path) -> slr.Predictor:
    options = {"seed": seed, "device": "cpu", "progress": False}
    if network_name == "trees":
        return Trees(**options)
    if network_name == "from nothing":
        return slr.SLR(pretrained=False, **options)
    steps = 0 if training == "none" else None
    if network_name == "shipped":
        return slr.SLR(steps=steps, **options)
    return slr.SLR(pretrained=weights_file(weights, network_name), num_layers=0, steps=steps, **options)


def run(graph: str, seed: int, network_name: str, training: str, folder: Path, weights: Path) -> list[common.Row]:
    stored = np.load(folder / "unseen" / f"{graph}.npz")
    network = common.numbered(int(stored["num_nodes"]), stored["edges"])
    split = slr.split_links(network, val=0, test=0.2, seed=seed)
    model = make_model(network_name, training, seed, weights).fit(split.train)
    negatives = slr.sample_negatives(network, min(NUM_NEGATIVES, network.links.num_non_links), seed=seed)
    auc = slr.evaluation.auc(model.predict(split.test.pos), model.predict(negatives))
    # The trees are too slow to score every pair of a graph of some thousand nodes, so all rows use shortlists there.
    return [{"auc": 100 * auc, "precision": common.precision(model, split, exhaustive=network.num_nodes <= 1500)}]


def main() -> None:
    parser = common.parser(__doc__, "ablation", resumable=True)
    parser.add_argument("folder", type=Path, help="holds corpus/, and unseen/*.npz with num_nodes and edges")
    parser.add_argument("--weights", type=Path, default=Path("build/ablation"), help="a folder for the other networks")
    parser.add_argument("--removals", nargs="*", default=["no pass"], choices=REMOVALS)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--device", default="auto", help="for pre-training")
    options = parser.parse_args()

    shipped = read_weights().recipe
    # Without the pass its layers would do nothing, so they are left out.
    recipe = Recipe(**{name: shipped[name] for name in Recipe._fields} | {"num_layers": 0})
    options.weights.mkdir(parents=True, exist_ok=True)
    for removal in options.removals:
        path = weights_file(options.weights, removal)
        if not path.exists() or not is_trained_with(path, recipe):
            corpus = options.folder / "corpus"
            train_weights(
                corpus, path, recipe, device=options.device, workers=options.jobs - 1, prepare=REMOVALS[removal]
            )

    rows = [(name, training) for name in ["shipped", *options.removals] for training in ("none", "on the graph")]
    rows += [("from nothing", "on the graph"), ("trees", "on the graph")]
    jobs = [
        {"graph": path.stem, "seed": seed, "network_name": name, "training": training}
        for seed in range(options.seeds)
        for path in sorted((options.folder / "unseen").glob("*.npz"))
        for name, training in rows
    ]
    work = functools.partial(run, folder=options.folder, weights=options.weights)
    results = common.resume(options.output, jobs, work, options.jobs)
    means = results.groupby(["network_name", "training"], sort=False)[["auc", "precision"]].mean()
    common.show(means.map("{:.2f}".format).reset_index())
    untrained = results[results["network_name"] == "shipped"].pivot_table("auc", "graph", "training", sort=False)
    common.show(untrained.map("{:.2f}".format).reset_index())


if __name__ == "__main__":
    main()
