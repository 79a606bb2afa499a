"""Link prediction with a GNN on the line graph, in one pass.

Read a graph with `read_graph` or `as_network`, fit a predictor such as `SLR` to it, and ask that to `predict` or
`recommend`. `split_links` and `evaluate` measure how well it does. The subpackages `nn`, `transforms` and `encodings`
hold parts for models of your own.

Names are imported on first use, so that `import dgl_slr` does not load torch.

Examples
--------
>>> import dgl_slr as slr
>>> friends = [("ann", "bob"), ("bob", "cy"), ("cy", "dee"), ("dee", "ann")]
>>> slr.make_predictor("common-neighbors").fit(friends).predict([("ann", "cy")]).tolist()
[2.0]
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dgl_slr import _dgl
from dgl_slr._errors import InputError, Notice

if TYPE_CHECKING:
    from dgl_slr import datasets, encodings, evaluation, nn, plot, predictors, theory, transforms
    from dgl_slr.comparison import compare, summarize, write_report
    from dgl_slr.encodings import ConvergenceError, edge_lap_pe, edge_resistance, edge_rw_pe, lap_pe
    from dgl_slr.evaluation import as_split, evaluate, sample_negatives, split_links
    from dgl_slr.graph import (
        GraphTooLargeError,
        Network,
        adjoint_graph,
        dual_hypergraph,
        line_graph,
    )
    from dgl_slr.io import as_network, read_features, read_graph, write_table
    from dgl_slr.methods import SLR, load, make_predictor, register
    from dgl_slr.predictors import NotFittedError, Predictor, across_ranks

__version__ = "0.2.0"
__all__ = [
    "SLR",
    "ConvergenceError",
    "GraphTooLargeError",
    "InputError",
    "Network",
    "NotFittedError",
    "Notice",
    "Predictor",
    "across_ranks",
    "adjoint_graph",
    "as_network",
    "as_split",
    "compare",
    "datasets",
    "dual_hypergraph",
    "edge_lap_pe",
    "edge_resistance",
    "edge_rw_pe",
    "encodings",
    "evaluate",
    "evaluation",
    "lap_pe",
    "line_graph",
    "load",
    "make_predictor",
    "nn",
    "plot",
    "predictors",
    "read_features",
    "read_graph",
    "register",
    "sample_negatives",
    "split_links",
    "summarize",
    "theory",
    "transforms",
    "write_report",
    "write_table",
]

_PUBLIC_SUBPACKAGES = ("datasets", "encodings", "evaluation", "nn", "plot", "predictors", "theory", "transforms")
# The subpackages that define the other names. Lower layers come first, so that a name loads none above its own.
_LAYERS = ("graph", "io", "encodings", "evaluation", "predictors", "methods", "comparison")

_dgl.prepare()


def __getattr__(name: str) -> Any:
    """Import a public name on its first use."""
    if name in _PUBLIC_SUBPACKAGES:
        return import_module(f"dgl_slr.{name}")
    if name in __all__:
        for layer in _LAYERS:
            module = import_module(f"dgl_slr.{layer}")
            if name in module.__all__:
                value = getattr(module, name)
                globals()[name] = value  # Later uses then find it without this function.
                return value
    raise AttributeError(f"module 'dgl_slr' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
