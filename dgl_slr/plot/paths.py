"""Drawings of one pair and the short paths between its ends."""

from __future__ import annotations

from typing import Any

from dgl_slr._errors import counted
from dgl_slr.graph.paths import short_paths
from dgl_slr.graph.routes import Reason, Route, name_of, steps_along
from dgl_slr.io.convert import as_network
from dgl_slr.plot.canvas import Picture
from dgl_slr.plot.rows import Question, draw_reasons

# Common neighbours come first, but leave room for some longer paths.
_MAX_PATHS = 8
_MAX_COMMON_NEIGHBORS = 6


def neighborhood(graph: Any, source: Any, target: Any) -> Picture:
    """Draw a pair with some of its common neighbours and 3-step paths: those through nodes of lowest degree.

    It needs no model. To see which paths matter to a model's score, draw its `explain`.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes, of any size.
    source, target : node id
        The two ends of the pair.

    Returns
    -------
    matplotlib.figure.Figure
        One panel, with a row for each of at most eight paths.

    Examples
    --------
    >>> figure = neighborhood([("ann", "bob"), ("bob", "cy"), ("cy", "dee")], "ann", "cy")
    >>> [text.get_text() for text in figure.axes[0].texts]
    ['What joins ann and cy', 'ann', 'cy', '1 neighbour in common', 'bob']
    """
    network = as_network(graph)
    pair = network.pair_numbers([(source, target)])[0]
    common_neighbors, inner_pairs = short_paths(network.links, pair)

    def route(inner: Any) -> Route:
        return Route(tuple(name_of(network, node) for node in inner), steps_along(network, [pair[0], *inner, pair[1]]))

    two_steps = tuple(map(route, common_neighbors[:_MAX_COMMON_NEIGHBORS, None]))
    three_steps = tuple(map(route, inner_pairs[: _MAX_PATHS - len(two_steps)]))
    reasons = [
        Reason(f"{counted(len(common_neighbors), 'neighbour')} in common", two_steps),
        Reason(f"{counted(len(inner_pairs), 'path')} of three steps", three_steps),
    ]
    names = (name_of(network, pair[0]), name_of(network, pair[1]))
    question = Question(f"What joins {names[0]} and {names[1]}", names, network.links.directed)
    return draw_reasons(question, [reason for reason in reasons if reason.routes])


def explanation(explained: Any) -> Picture:
    """Draw the reasons behind a score, with each link as thick as its effect.

    Parameters
    ----------
    explained : Explanation
        What `explain` returned.

    Returns
    -------
    matplotlib.figure.Figure
        One panel, with a row for each route. The links that an effect is measured without are blue if they raise the
        score, and orange if they lower it. Directed links are arrows, and carry any relations.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("common-neighbors").fit([("ann", "bob"), ("bob", "cy"), ("cy", "dee")])
    >>> slr.plot.explanation(model.explain("ann", "cy")).savefig("why.png")
    """
    label = "" if explained.relation is None else f"{explained.relation}?"
    question = Question(explained.headline.removesuffix("."), explained.names, explained.is_directed, label)
    return draw_reasons(question, explained.reasons, explained.effect_text)
