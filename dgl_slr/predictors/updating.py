"""The steps of `Predictor.update`: read the new links, join them to the graph, and only then change the predictor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, notice
from dgl_slr.graph.growth import with_missing_nodes
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.kind import LINK_ARRAYS
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.occurrences import as_log, last_times, merge_log, occurrences
from dgl_slr.graph.triple_ids import relation_numbers, split_off_relations
from dgl_slr.graph.triples import renumbered
from dgl_slr.io.convert import as_network_like
from dgl_slr.io.sides import numbers_sides_apart
from dgl_slr.io.summary import plain_spellings
from dgl_slr.predictors import node_features
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.graph_choice import features_for, of_same_kind
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.relations import numbered_like

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

_FAR_SPANS = 100  # New times are far if they start this many times the old ones' span after those end.


def update(model: Predictor, new_links: Any, features: Any = None, names: Any = None) -> None:
    """Add to a fitted model's graph. The arguments are those of `Predictor.update`."""
    fitted = model._require_fitted()
    if not model.reads_graph:
        raise InputError(
            f"{model.name} scores from the vectors that it learned, so new links would change nothing; fit it again"
        )
    linked = fitted.network
    if not _is_nothing(new_links):
        linked = _joined(linked, read_new_links(new_links, linked))

    network = linked
    if features is None or node_features.is_table(features):
        unlinked = slice(fitted.network.num_nodes, None)
        network, _ = with_missing_nodes(linked, fitted.whole[0].ids[unlinked], fitted.whole[0].part[unlinked])
    features = node_features.with_rows_found(features, network, fitted.feature_schema)
    new_names = node_features.later_names(names, features, network, fitted.name_column)
    if fitted.features is None and new_names:  # The table is there for its names.
        features = None
    network, matrix = features_for(network, features, fitted)

    data = Data(network.links, matrix, num_unlinked=network.num_nodes - linked.num_nodes)
    updated = Fitted.of(linked, network, data, names=linked.names | new_names, trained_size=fitted.trained_size)
    updated.feature_schema = fitted.feature_schema
    updated.name_column = names if isinstance(names, (str, int)) else fitted.name_column
    updated.validation_links = fitted.validation_links[linked.links.is_candidate(fitted.validation_links)]
    updated.checkpoint = fitted.checkpoint
    model._fitted = updated


def _is_nothing(new_links: Any) -> bool:
    """A period without links gives an empty table, which is no mistake here."""
    is_rows = isinstance(new_links, (pd.DataFrame, np.ndarray, list, tuple))
    return new_links is None or (is_rows and len(new_links) == 0)


def read_new_links(new_links: Any, old: Network, **reading: Any) -> Network:
    """Links in any form, read as the `old` ones were, except where the options in `reading` say otherwise."""
    if isinstance(new_links, Network):
        return new_links
    if isinstance(new_links, (list, tuple)) and old.node_types:
        new_links = _with_named_relations(new_links, old)
    if old.has_typed_labels and not hasattr(new_links, "canonical_etypes") and not hasattr(new_links, "edge_types"):
        # A table's plain ids get their types from the relations, so its two columns must be kept apart until then.
        reading |= {"directed": False, "bipartite": True}
    return as_network_like(new_links, old, **old.spelling | reading)


def _with_named_relations(rows: Any, old: Network) -> Any:
    """Rows (source, target, relation) in which each canonical edge type has become the name of its relation."""
    pairs, relations = split_off_relations(old, rows)
    if relations is None or not any(isinstance(relation, tuple) for relation in relations):
        return rows
    names = old.relations[relation_numbers(old, relations)]
    return [(*pair, name) for pair, name in zip(pairs, names, strict=True)]


def _joined(old: Network, new: Network) -> Network:
    """Both graphs in one. The old nodes and links keep their numbers."""
    if old.has_typed_labels and new.links.side is not None and new.links.kind.relational:
        new = _typed_by_relations(new, old)
    of_same_kind(new, old)
    if old.links.kind.relational:
        new = numbered_like(new, old)
    grown, number = with_missing_nodes(old, new.ids, _parts_in(old, new))

    new_log = as_log(new.links)
    rows = renumbered(new_log.tuples, number)
    is_wrong = ~grown.links.could_link(rows)
    if is_wrong.any():
        pair = tuple(new.pair_labels(new_log.ends[is_wrong][:1])[0].tolist())
        problem = "are one node" if old.links.side is None else "are not a source and then a target, as at the fit"
        raise InputError(f"cannot add the link {pair}: its ids {problem}")
    _notice_known_links(grown.links, rows, new_log.time)
    _notice_lookalikes(old, grown)
    _notice_far_times(old.links, new.links)

    old_log = as_log(grown.links)
    both = {
        name: np.concatenate([getattr(old_log, name), getattr(new_log, name)])
        for name in LINK_ARRAYS
        if getattr(old_log, name) is not None
    }
    log = old_log.replace(ends=np.concatenate([old_log.ends, grown.links.oriented(rows)[:, :2]]), **both)
    joined = grown.with_links(merge_log(log, repeats=old.links.kind.repeating).links, grown.labels)
    joined.names = old.names | new.names
    return joined


def _typed_by_relations(new: Network, old: Network) -> Network:
    """Triples of plain ids as a graph with the node types of `old`."""
    log = as_log(new.links)
    assert old.links.relation_types is not None
    relation = relation_numbers(old, new.relations)[log.triples[:, 2]]
    end_types = old.links.relation_types[relation].ravel()
    no_links = old.with_links(old.links[np.arange(0)], old.labels)
    ids = _without_types(new.ids, old, log.ends.ravel(), end_types)
    typed, number = with_missing_nodes(no_links, ids, end_types)
    values = {name: getattr(log, name) for name in ("weight", "time")}
    log = typed.links.replace(ends=number, relation=relation, count=None, **values)
    return typed.with_links(merge_log(log, repeats=new.links.kind.repeating).links, typed.labels)


def _without_types(ids: pd.Index, old: Network, ends: np.ndarray, end_types: np.ndarray) -> pd.Index:
    """The plain ids at some ends. One that is written as ("user", 7) or "user:7" must be of its end's type."""
    if ids.dtype != object:
        return ids[ends]
    own_types, plain_ids = zip(*map(old.split_typed, ids), strict=True)
    own_type = np.array(own_types)[ends]
    is_wrong = (own_type >= 0) & (own_type != end_types)
    if is_wrong.any():
        at = is_wrong.argmax()
        needed = old.node_types[end_types[at]]
        raise InputError(f"cannot add a link of {ids[ends[at]]!r}: its relation needs the type {needed!r} there")
    return id_index(plain_ids)[ends]


def _parts_in(old: Network, new: Network) -> np.ndarray:
    """The side or type of each new node. A node that is known keeps its side, whichever column it now stands in."""
    if old.links.side is None or numbers_sides_apart(old):
        return new.part
    known = old.find_nodes(new.ids)
    return np.where(known >= 0, old.part[known], new.part)


def _notice_lookalikes(old: Network, grown: Network) -> None:
    """Name a new node that may be an old one, written as 7.0 or in capitals."""
    new_ids = grown.ids[old.num_nodes :]
    if new_ids.dtype != object or not len(new_ids):
        return
    lookalikes = old.find_in_part(plain_spellings(new_ids), grown.part[old.num_nodes :])
    found = np.flatnonzero(lookalikes >= 0)
    if len(found):
        old_id = old.ids[lookalikes[found[:1]]].tolist()[0]
        notice(
            f"Added {counted(len(found), 'id')} beside a lookalike, such as {new_ids[found[0]]!r} beside {old_id!r}."
        )


def _notice_far_times(old: Links, new: Links) -> None:
    """Times in another unit, such as milliseconds after seconds, would silently count as the oldest or the newest."""
    if old.time is None or new.time is None or not len(new):
        return
    start = old.time.min()
    end = last_times(old).max()
    is_far_ahead = end > start and new.time.min() > end + _FAR_SPANS * (end - start)
    if is_far_ahead or last_times(new).max() < start:
        notice(
            f"The new times start at {new.time.min():.10g}, but the model's run from {start:.10g} to {end:.10g}. "
            "Are they in the same unit?"
        )


def _notice_known_links(links: Links, rows: np.ndarray, times: np.ndarray | None) -> None:
    """Say what the graph has already, since adding it twice would count it twice."""
    link_ids = links.find(rows)
    if links.count is None and (link_ids >= 0).any():
        effect = "Their weights were added up." if links.weight is not None and times is None else "They stand once."
        notice(f"The model already had {(link_ids >= 0).sum():,} of the {counted(len(rows), 'new link')}. {effect}")
    if links.occurrence_time is not None and times is not None and (times <= links.occurrence_time.max()).any():
        known = pd.MultiIndex.from_arrays([occurrences(links).link, links.occurrence_time])
        num_known = int(pd.MultiIndex.from_arrays([link_ids, times]).isin(known).sum())
        if num_known:
            notice(
                f"The model already had the pair and the time of {num_known:,} of the "
                f"{counted(len(rows), 'new occurrence')}. They now count twice."
            )
