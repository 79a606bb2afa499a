"""Putting the report together."""

from __future__ import annotations

import warnings
from typing import Any

from dgl_slr._errors import InputError, Notice
from dgl_slr._files import PathLike, check_destination, write_whole
from dgl_slr.comparison.methods import Methods
from dgl_slr.comparison.report import markup
from dgl_slr.comparison.report.accuracy import accuracy_sections
from dgl_slr.comparison.report.suggestions import suggestions_section
from dgl_slr.comparison.trial import Trial
from dgl_slr.io.convert import as_network


def write_report(
    graph: Any,
    path: PathLike,
    *,
    methods: Methods | None = None,
    features: Any = None,
    test: float = 0.1,
    per_node: bool = False,
    seed: int = 0,
) -> None:
    """Hide some links, and write a page that shows how well they are found and which other pairs to look at.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes. The page shows a network's display names.
    path : path
        The HTML file to write. It holds its pictures, so it can be sent on alone.
    methods : list of str or Predictor, optional
        As in `compare`. The first makes the suggestions. By default they are "slr" and the baselines that suit the
        graph.
    features : array [nodes, d], DataFrame or path, optional
        Node features, as in `fit`.
    test : float, default 0.1
        The share of the links to hide. If the graph has times, these are the latest.
    per_node : bool, default False
        Let each node hide its own share, as in `split_links`.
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
    trial = Trial(methods, seed=seed)
    trial.hide(as_network(graph), test=test, per_node=per_node)
    trial.fit(features)
    write_page(path, trial, title="")


def write_page(path: PathLike, trial: Trial, title: str) -> None:
    """Write the report on models that are already fitted.

    Parameters
    ----------
    path : path
        The HTML file to write.
    trial : Trial
        The fitted models. A copy of the first is fitted on the whole graph for the suggestions.
    title : str
        The graph's name for the heading, or an empty string.
    """
    models = trial.models
    if not all(model.scores_alone for model in models.values()):
        raise InputError('a report ranks all non-links, which joint scores cannot; use scoring="exact"')
    main_label = next(iter(models))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # The first fit has given them already.
        parts = accuracy_sections(trial)
        parts += suggestions_section(trial.network, models[main_label], main_label, trial.features)
    heading = f"Link prediction: {title}" if title else "Link prediction"
    write_whole(path, markup.page(heading, trial.network.summary, parts).encode())
