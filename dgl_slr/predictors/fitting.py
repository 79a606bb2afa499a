"""The steps of `Predictor.fit`: check the input, let the method learn, and only then change the predictor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, notice, whole_number
from dgl_slr._files import PathLike
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.io.convert import as_network
from dgl_slr.predictors import inputs, node_features
from dgl_slr.predictors.checkpoint import Checkpoint, fingerprint
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.saving import saved_settings

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor


def fit(model: Predictor, graph: Any, features: Any, val: Any, checkpoint: PathLike | None, names: Any = None) -> None:
    """Fit `model` on what the user gave. The arguments are those of `Predictor.fit`."""
    if checkpoint is not None and not model.resumes:
        raise InputError(f"{model.name} cannot resume from a checkpoint; fit it without one")
    whole_number("seed", model.seed, 0)
    model._torch_device()
    network = as_network(graph)
    _require_something_to_learn(model, network.links)
    # What a method reads may follow from its earlier fit, so a new one is asked.
    fresh = type(model)(**model.settings) if model._has_state() else model
    _notice_unused_inputs(fresh, network.links, None if isinstance(names, (str, int)) else features)

    fitted = _record_of(network, features, names, uses_features=model.uses_features)
    validation = None if val is None else inputs.held_out(network, val)
    if validation is not None:
        fitted.validation_links = validation.pos
    if checkpoint is not None or ranks.count() > 1:
        job = fingerprint(saved_settings(model) | {"method": model.name}, fitted.data, fitted.validation_links)
        ranks.require_same("graph, features and settings", job)
        fitted.checkpoint = Checkpoint(checkpoint, job)

    if model._has_state():
        _learn_on_a_copy(model, fitted, validation)
    else:
        _learn(model, fitted, validation)


def _record_of(linked: Network, features: Any, names: Any, *, uses_features: bool) -> Fitted:
    """The record of a fit, with its graph, features and display names."""
    is_column = isinstance(names, (str, int))
    if uses_features or is_column:
        features = node_features.with_rows_found(features, linked)
    new_names = {} if names is None else node_features.display_names(names, features, linked)

    network = linked
    data = Data(linked.links)
    schema = None
    if features is not None and uses_features:
        (network, matrix), schema = node_features.first_features(features, linked)
        data = Data(network.links, matrix, num_unlinked=network.num_nodes - linked.num_nodes)
    fitted = Fitted.of(linked, network, data, names=linked.names | new_names)
    fitted.feature_schema = schema
    fitted.name_column = names if is_column else None
    return fitted


def _require_something_to_learn(model: Predictor, links: Links) -> None:
    if len(links) < 2:
        problem = "has only one link" if len(links) else "is empty"
        raise InputError(f"the graph {problem}; at least two links are needed to learn from")
    # With repeats, a complete graph still asks which pairs meet again. But learning without them takes a non-link.
    can_rank_links = links.kind.repeating and (_reads(model, links, "repeats") or not model._has_state())
    if not links.num_non_links and not can_rank_links:
        raise InputError(f"the graph is complete: all its {links.num_nodes:,} nodes are linked, so none is missing")


def _notice_unused_inputs(model: Predictor, links: Links, features: Any) -> None:
    if features is not None and not model.uses_features:
        notice(f"Node features were not used: {model.name} has no use for them.")
    unused = [noun for noun in links.kind.link_properties if not _reads(model, links, noun)]
    if unused:
        notice(f"The links' {' and '.join(unused)} were not used: {model.name} has no use for them.")


def _reads(model: Predictor, links: Links, noun: str) -> bool:
    """Whether a method reads this property of the links. One that reads relations reads their directions too."""
    if noun in model.ignores:
        return False
    if noun == "relations":
        return model.uses_relations
    return model.uses_kind or (noun == "directions" and model.uses_relations and links.kind.relational)


def _learn_on_a_copy(model: Predictor, fitted: Fitted, validation: Holdout | None) -> None:
    """A new predictor learns, so that a failed or interrupted fit cannot touch the weights that `model` has.

    What it learned then reaches `model` as it would from a file. A fitted model and its saved copy are thus alike.
    """
    learner = type(model)(**model.settings)
    _learn(learner, fitted, validation)
    state = learner._state()
    if not model.resumes:
        # Each rank has fitted alone, and a GPU does not repeat itself, so all take the weights of the first.
        state = ranks.gather(state)[0]
    with torch.inference_mode(False), model._switching_to(fitted):
        model._restore(state)


def _learn(learner: Predictor, fitted: Fitted, validation: Holdout | None) -> None:
    data = learner._usable(fitted.data)
    with torch.inference_mode(False), torch.enable_grad(), learner._switching_to(fitted):
        # Without directions or relations, a validation link may turn out to be a known link.
        learner._fit(data, inputs.new_in(data.links, validation))
        fitted.checkpoint.mark_finished()
