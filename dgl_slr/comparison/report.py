"""One self-contained HTML page on how well a graph's links can be predicted, and which are likely missing."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, Notice
from dgl_slr._files import PathLike, check_destination, write_whole
from dgl_slr.comparison import markup
from dgl_slr.comparison.columns import METRICS
from dgl_slr.comparison.holdout import Holdout
from dgl_slr.evaluation import Split, calibration_error
from dgl_slr.evaluation.negatives import non_links_of
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.io.convert import as_network
from dgl_slr.predictors import Predictor

_NUM_SUGGESTIONS = 20
_NUM_DRAWN_SUGGESTIONS = 6
_NUM_DRAWN_PATHS = 3  # Of each length, for a triple.
_PRECISION_CURVE_LENGTH = 1000
_PRECISION_COLUMNS = (10, 100)
_ALL_RELATIONS = "(all)"

# With fewer hidden links than these, the page warns that its figures, or its calibration error, are noisy.
_FEW_LINKS = 100
_FEW_LINKS_FOR_CALIBRATION = 500


def write_report(
    graph: Any,
    path: PathLike,
    *,
    methods: Iterable[str] | None = None,
    features: Any = None,
    test: float = 0.1,
    seed: int = 0,
) -> None:
    """Hide some links, and write a page that shows how well they are found and which other pairs to look at.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes.
    path : path
        The HTML file to write. It holds its pictures, so it can be sent on alone.
    methods : list of str, optional
        Names of methods, each with any settings after colons. The first makes the suggestions. By default they are
        "slr" and the heuristics that suit the graph.
    features : array [nodes, d], DataFrame or path, optional
        Node features, as in `fit`.
    test : float, default 0.1
        The share of the links to hide. If the graph has times, these are the latest.
    seed : int, default 0
        Seeds the split and the methods.

    Examples
    --------
    >>> from pathlib import Path
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> slr.write_report(nx.ring_of_cliques(5, 5), "report.html", methods=["adamic-adar"])
    >>> "The likeliest new links" in Path("report.html").read_text(encoding="utf-8")
    True
    """
    check_destination(path, inputs=[graph, features])
    holdout = Holdout(methods, seed=seed)
    holdout.hide(as_network(graph), test=test)
    holdout.fit(features)
    write_page(path, holdout, title="")


def write_page(path: PathLike, holdout: Holdout, title: str) -> None:
    """Write the report on models that are already fitted.

    Parameters
    ----------
    path : path
        The HTML file to write.
    holdout : Holdout
        The fitted models. A copy of the first is fitted on the whole graph for the suggestions.
    title : str
        The graph's name for the heading, or an empty string.
    """
    models = holdout.models
    if not all(model.scores_alone for model in models.values()):
        raise InputError('a report ranks all non-links, which joint scores cannot; use scoring="exact"')
    main_label = next(iter(models))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # The first fit has given them already.
        parts = _accuracy_section(holdout, main_label)
        if holdout.network.links.kind.relational:
            parts += _relations_section(holdout)
        parts += _suggestions_section(holdout.network, models[main_label], main_label, holdout.features)
    heading = f"Link prediction: {title}" if title else "Link prediction"
    write_whole(path, markup.page(heading, holdout.network.summary, parts).encode())


def _accuracy_section(holdout: Holdout, main_label: str) -> list[str]:
    from dgl_slr import plot  # Slow to import.

    split = holdout.split
    models = holdout.models
    test = split.test
    found = {label: _which_suggestions_are_hidden(model, split) for label, model in models.items()}
    scores = {label: (model.predict(test.pos), model.predict(test.neg)) for label, model in models.items()}
    rows = [_accuracy_row(label, holdout.results[label][0], found[label]) for label in models]

    pos_probabilities, neg_probabilities = _probabilities(models[main_label], split)
    error = calibration_error(pos_probabilities, neg_probabilities)
    calibration_caption = (
        f"Calibration against {len(neg_probabilities):,} random non-links: expected error {error:.3f}."
    )
    if len(test.pos) < _FEW_LINKS_FOR_CALIBRATION:
        calibration_caption += " Few links make it look larger."
    pictures = [
        (plot.precision_at_k(found), "Precision of the top suggestions."),
        (plot.roc(scores), "ROC curves."),
        (plot.calibration({main_label: (pos_probabilities, neg_probabilities)}), calibration_caption),
    ]

    which = "latest" if split.train.links.kind.timed else "random"
    introduction = (
        f"{len(test.pos):,} {which} links were hidden, and each method saw only the rest. "
        f"AUC is the chance that a hidden link outscores one of {len(test.neg):,} others: 0.5 is guessing. "
        "Precision at k is the share of hidden links in the top k of all non-links."
    )
    parts = [markup.heading("How well hidden links are found", level=2), markup.paragraph(introduction)]
    if len(test.pos) < _FEW_LINKS:
        parts.append(markup.paragraph("So few hidden links make every figure here a rough one.", bold=True))
    return [*parts, markup.table(pd.DataFrame(rows)), markup.figures(pictures)]


def _relations_section(holdout: Holdout) -> list[str]:
    """The filtered figures of each method: over all hidden triples, and for each relation."""
    table = holdout.figures(by_relation=True).drop(columns=["auc", "ap"])
    table["relation"] = [_ALL_RELATIONS if name is None else str(name) for name in table["relation"]]
    table = table.sort_values(["triples", "relation"], ascending=[False, True], kind="stable")
    table = table[["relation", "triples", "method", *table.columns[3:]]]
    introduction = (
        "Each end of a hidden triple is ranked among all nodes, with the other true triples left out. A tie takes the "
        "mean of its best and worst rank. MRR is the mean of one over the rank, and Hits@K the share of ranks up to K."
    )
    return [
        markup.heading("Each relation", level=2),
        markup.paragraph(introduction),
        markup.table(table.rename(columns=lambda name: METRICS.get(name, name.capitalize()))),
    ]


def _which_suggestions_are_hidden(model: Predictor, split: Split) -> np.ndarray:
    """For each of the model's top suggestions, best first, whether it is a test link."""
    train = split.train
    suggested = link_numbers(train, model.recommend(k=_PRECISION_CURVE_LENGTH))
    hidden = link_numbers(train, split.test.pos)
    return np.isin(train.links.keys(suggested), train.links.keys(hidden))


def _accuracy_row(label: str, figures: dict[str, float], is_hidden: np.ndarray) -> dict[str, Any]:
    row = {"Method": label, "AUC": figures["auc"], "AP": figures["ap"], "MRR": figures["mrr"]}
    for k in _PRECISION_COLUMNS:
        if k <= len(is_hidden):
            row[f"Precision at {k}"] = is_hidden[:k].mean()
    return row


def _probabilities(model: Predictor, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of the test links, and those of up to as many uniform non-links.

    The split's own negatives may be near or hard ones, for which the probabilities are not meant.
    """
    train = split.train
    hidden = link_numbers(train, split.test.pos)
    non_links = non_links_of(train.links.plus(hidden))
    uniform = non_links.sample(min(len(hidden), non_links.size), np.random.default_rng(model.seed))
    base_rate = len(hidden) / (len(hidden) + len(uniform))
    pos_probabilities = model.predict_proba(split.test.pos, base_rate=base_rate)
    neg_probabilities = model.predict_proba(train.pair_labels(uniform), base_rate=base_rate)
    return pos_probabilities, neg_probabilities


def _suggestions_section(network: Network, tested: Predictor, label: str, features: Any) -> list[str]:
    from dgl_slr import plot  # Slow to import.

    model = type(tested)(**tested.settings).fit(network, features)
    top = model.recommend(k=_NUM_SUGGESTIONS)
    top["probability"] = model.probabilities(top["score"])

    pictures = []
    for row in top.head(_NUM_DRAWN_SUGGESTIONS).astype(object).itertuples():
        if network.links.kind.relational:
            explained = model.explain(row.source, row.target, k=_NUM_DRAWN_PATHS, relation=row.relation)
            pictures.append((explained.draw(), f"{row.source}, {row.relation}, {row.target}"))
        else:
            pictures.append((plot.neighborhood(network, row.source, row.target), f"{row.source} and {row.target}"))

    introduction = (
        f"By {label}, fitted on the whole graph. Probabilities assume that it lacks a tenth of its links, "
        f"which makes {model.base_rate:.2g} of all non-links missing links."
    )
    return [
        markup.heading("The likeliest new links", level=2),
        markup.paragraph(introduction),
        markup.table(top.rename(columns=str.capitalize)),
        markup.heading("Some of what connects the first ones", level=3),
        markup.figures(pictures),
    ]
