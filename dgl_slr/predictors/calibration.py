"""Learning how often a score comes true, by hiding links and looking for them.

1. `hiding` takes a tenth of the links out of the graph, which makes a trial.
2. The trial scores the hidden links and pairs drawn at random. Those say little about the top of `recommend`, which in
   a large graph is one pair in millions, so it scores shortlists too. Neither holds many triples of a small
   relation, so each relation also gets a sample of its own.
3. The trial's scores are brought to the scale that the model has on the whole graph.
4. `curve` fits the chance of a missing link to them, and then adjusts that curve to each relation.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import logit

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError, Notice, positive_number
from dgl_slr.evaluation.mirrors import find_mirrors
from dgl_slr.evaluation.negatives import non_links_of
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triples import renumbered, with_relation
from dgl_slr.predictors import hiding
from dgl_slr.predictors.curve import Calibration, Observations, adjusted_to_relations, fit_curve
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.hiding import Trial
from dgl_slr.predictors.scoring import score_in_chunks
from dgl_slr.predictors.shortlist import Shortlist
from dgl_slr.predictors.triple_shortlist import TripleShortlist

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

# The most pairs of each sort, over all trials.
_MOST_HIDDEN = 20_000
_MOST_RANDOM = 100_000
_MOST_LISTED = 300_000
_MOST_BY_RELATION = 200_000
_SAVING_WITH_A_COPY = 3  # Methods that need a copy include the slowest scorers, so they get a third of the pairs.
_FEWEST_LISTS = 10  # No hub takes more than a tenth of the listed pairs.
_RESOLVED_PAIRS = 30  # The random pairs say too little above the score of their thirtieth best.
# One tenth of a small graph is few links. It gets more trials, as long as they encode no more links than this in all.
_TRIAL_LINKS = 50_000
_MOST_TRIALS = 5
_ENOUGH_VALIDATION_LINKS = 1000  # With this many, no copy needs to be fitted.
_HIGHEST_DEFAULT_RATE = 0.5


def default_base_rate(links: Links) -> float:
    """The share of non-links that are missing links, if the graph lacks a tenth of its links.

    In a timed graph those are the next links to come. Only some of them will join two nodes that it has already,
    and that part is taken to be as in its latest links. With repeats, it is the share of all pairs that occur in the
    next tenth of the occurrences.

    Examples
    --------
    >>> path = Links(10, np.stack([np.arange(9), np.arange(1, 10)], axis=1))
    >>> round(default_base_rate(path) * path.num_non_links, 6)
    1.0
    """
    num_occurrences = len(links) if links.count is None else int(links.count.sum())
    num_missing = num_occurrences * hiding.HIDDEN_SHARE / (1 - hiding.HIDDEN_SHARE)
    latest = hiding.latest_links(links)
    if latest is not None:
        is_late, is_old = latest
        num_missing *= len(hiding.late_among_old(links, is_late, is_old)) / int(is_late.sum())
    elif links.count is not None:
        # A link is among a random tenth of the occurrences unless all of its own are spared.
        num_missing = float((1 - (1 - hiding.HIDDEN_SHARE) ** links.count).sum()) / (1 - hiding.HIDDEN_SHARE)
    return min(num_missing / links.num_candidates, _HIGHEST_DEFAULT_RATE)


def probabilities(model: Predictor, scores: Any, base_rate: float | None, relations: np.ndarray | None) -> np.ndarray:
    """The probability of each score, given the numbers of any relations. The first call learns the curve."""
    rate = model.base_rate if base_rate is None else positive_number("base_rate", base_rate, below=1)
    fitted = model._require_fitted()
    if fitted.calibration is None:
        fitted.calibration = calibrate(model)
    return fitted.calibration(scores, rate, relations)


def calibrate(model: Predictor) -> Calibration:
    """Learn the curve of a fitted model."""
    model._require_scores_alone("a probability")
    fitted = model._require_fitted()
    rng = np.random.default_rng(model.seed)
    trials = _choose_trials(model, fitted, rng)
    if not trials or trials[0].data.links.num_candidates == len(trials[0].hidden):
        raise InputError("the graph is too small to calibrate on: it cannot spare a link and a non-link")
    budget_divisor = _SAVING_WITH_A_COPY if _needs_a_copy(model) else len(trials)
    with ranks.alone():
        results = [_run_trial(model, trial, budget_divisor, rng) for trial in trials]
    seen, by_relation = (Observations.joined(list(parts)) for parts in zip(*results, strict=True))
    # Links that are missing at random are among a trial's other pairs, and score as its hidden links do. In a timed
    # graph the question is only which pairs link next, and the trial knows all of those. So it is with repeats.
    links = fitted.data.links
    is_by_time = hiding.latest_links(links) is not None
    missing_share = 0 if is_by_time or links.kind.repeating else model.base_rate
    curve = fit_curve(seen, missing_share)
    if links.kind.relational:
        curve = adjusted_to_relations(
            curve, Observations.joined([seen, by_relation]), missing_share, links.num_relations
        )
    return ranks.gather(curve)[0]  # A GPU does not repeat itself, so all ranks take the curve of the first.


def _needs_a_copy(model: Predictor) -> bool:
    """Whether the model may remember the hidden links, so that a copy must be fitted without them."""
    return model.learns_links or model.learns_nodes


def _choose_trials(model: Predictor, fitted: Fitted, rng: np.random.Generator) -> list[Trial]:
    data = fitted.data
    if _needs_a_copy(model) and len(fitted.validation_links) >= _ENOUGH_VALIDATION_LINKS:
        return [Trial(data, fitted.validation_links, np.arange(data.links.num_nodes))]
    latest = hiding.latest_links(data.links)
    if latest is not None:
        return [hiding.past_trial(data, *latest)]
    count = 1 if _needs_a_copy(model) else int(np.clip(_TRIAL_LINKS // len(data.links), 1, _MOST_TRIALS))
    return hiding.random_trials(data, count, model._learned_links, find_mirrors(fitted.network), rng)


def _run_trial(
    model: Predictor, trial: Trial, budget_divisor: int, rng: np.random.Generator
) -> tuple[Observations, Observations]:
    """Choose the trial's pairs, score them, and note how each was sampled.

    Returns the rows that stand for all pairs, and those that were drawn for each relation, if any.
    """
    links = trial.data.links
    whole = hiding.taken_pairs(links, trial.hidden)
    others = non_links_of(whole)
    hidden = rng.permutation(trial.hidden)[:_MOST_HIDDEN]
    listed = hidden[:0]
    by_relation = hidden[:0]
    non_link_chance = np.empty(0)
    if others.size <= (_MOST_RANDOM + _MOST_LISTED) // budget_divisor:
        drawn = others.sample(others.size, rng)
    else:
        drawn = others.sample(_MOST_RANDOM // budget_divisor, rng)
        listed = _shortlisted_pairs(links, model._scaled_features(trial.data), _MOST_LISTED // budget_divisor, rng)
        if links.kind.relational:
            budget = _MOST_BY_RELATION // budget_divisor
            by_relation, non_link_chance = _sample_each_relation(links, whole, hidden, budget, rng)
    samples = [hidden, drawn, listed, by_relation]
    pairs = np.concatenate(samples)
    is_hidden = whole.find(pairs) >= 0
    scores = _trial_scores(model, trial, pairs, is_hidden)

    hidden_share = len(trial.hidden) / links.num_candidates
    sizes = [len(sample) for sample in samples]
    sampled_log_odds = np.log(len(hidden) / len(drawn))
    # Shortlists are made without a look at the hidden links, so they meet those as often as their scores say.
    listed_log_odds = logit(hidden_share)
    by_relation_log_odds = listed_log_odds + np.log(len(hidden) / len(trial.hidden) / non_link_chance)
    log_odds = np.repeat([sampled_log_odds, sampled_log_odds, listed_log_odds], sizes[:-1])
    shares = [hidden_share / len(hidden), (1 - hidden_share) / len(drawn), 1 / links.num_candidates, 0]
    seen = Observations(
        scores=scores,
        is_hidden=is_hidden,
        sample_log_odds=np.concatenate([log_odds, by_relation_log_odds]),
        share=np.repeat(shares, sizes),
        relation=pairs[:, 2] if links.kind.relational else np.zeros(len(pairs), np.int64),
    )
    sort = np.repeat(["sampled", "sampled", "listed", "by relation"], sizes)
    of_all_pairs = _with_listed_top(sampled=seen.rows(sort == "sampled"), listed=seen.rows(sort == "listed"))
    return of_all_pairs, seen.rows(sort == "by relation")


def _sample_each_relation(
    links: Links, whole: Links, hidden: np.ndarray, budget: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Triples whose two ends already stand at those ends of their relation. A small relation has few, and gets all.

    Returns
    -------
    triples : ndarray [n, 3]
        All such triples of `hidden`, and for each relation an equal part of `budget` from the non-links of `whole`.
    non_link_chance : ndarray [n]
        The chance that such a non-link of the row's relation had to be drawn.
    """
    is_symmetric = not links.directed and links.side is None
    known = links.oriented(links.triples)
    hidden = links.oriented(hidden)
    samples = []
    chances = []
    for relation, ids in pd.DataFrame(known).groupby(2).indices.items():
        ends = known[ids, :2]
        sources, targets = (np.unique(ends if is_symmetric else ends[:, end]) for end in (0, 1))
        num_pairs = len(sources) * len(targets)
        places = rng.choice(num_pairs, min(num_pairs, max(budget // links.num_relations, 1)), replace=False)
        pairs = np.stack([sources[places // len(targets)], targets[places % len(targets)]], axis=1)
        drawn = with_relation(pairs[pairs[:, 0] < pairs[:, 1]] if is_symmetric else pairs, relation)
        own_hidden = hidden[hidden[:, 2] == relation]
        is_inside = np.isin(own_hidden[:, 0], sources) & np.isin(own_hidden[:, 1], targets)
        samples.append(np.concatenate([own_hidden[is_inside], drawn[whole.is_new(drawn)]]))
        chances.append(np.full(len(samples[-1]), len(places) / num_pairs))
    return np.concatenate(samples), np.concatenate(chances)


def _shortlisted_pairs(links: Links, features: np.ndarray | None, budget: int, rng: np.random.Generator) -> np.ndarray:
    """About `budget` distinct pairs from shortlists: of all nodes, or in a large graph of a random part of them."""
    if features is not None:
        budget //= 2  # Features make each list twice as long.
    if links.kind.relational:
        return _shortlisted_triples(links, features, budget, rng)
    weight = links.degree + 1
    pairs_per_link = max(budget / weight.sum(), 1)
    longest = min(links.num_nodes, budget // _FEWEST_LISTS)
    sizes = np.minimum(weight * pairs_per_link, longest).astype(np.int64)
    shuffled = rng.permutation(links.num_nodes)
    sources = np.sort(shuffled[sizes[shuffled].cumsum() <= budget])
    pairs = Shortlist(links, np.ones(links.num_nodes, bool), features).pairs(sources, sizes[sources])
    return links.oriented(links.distinct(pairs))


def _shortlisted_triples(
    links: Links, features: np.ndarray | None, budget: int, rng: np.random.Generator
) -> np.ndarray:
    """Like `_shortlisted_pairs`, in a graph with relations."""
    shortlist = TripleShortlist(links, np.arange(links.num_relations), np.ones(links.num_nodes, bool), features)
    shuffled = rng.permutation(links.num_nodes)
    sizes = shortlist.sizes(shuffled, budget)
    costs = shortlist.costs(shuffled, sizes)
    is_chosen = costs <= budget // _FEWEST_LISTS
    is_chosen &= (costs * is_chosen).cumsum() <= budget
    return shortlist.triples(shuffled[is_chosen], sizes[is_chosen])


def _with_listed_top(sampled: Observations, listed: Observations) -> Observations:
    """The sampled rows up to the score where they become too few, and the listed rows above it."""
    if not len(listed.scores):
        return sampled
    threshold = np.sort(sampled.scores[~sampled.is_hidden])[-_RESOLVED_PAIRS]
    top = listed.rows(listed.scores > threshold)
    if len(top.scores) <= _RESOLVED_PAIRS:  # The model's best pairs are not those that shortlists hold.
        return sampled
    # The lists hold only a part of the pairs above the threshold, so each of their rows stands for several.
    is_replaced = sampled.scores > threshold
    share = np.maximum(top.share, sampled.share[is_replaced].sum() / len(top.scores))
    return Observations.joined([sampled.rows(~is_replaced), top._replace(share=share)])


def _trial_scores(model: Predictor, trial: Trial, pairs: np.ndarray, is_hidden: np.ndarray) -> np.ndarray:
    """Score pairs [n, 2] without the hidden links, on the scale that the model has with them."""
    whole_data = model._require_fitted().data
    if trial.data is whole_data:  # The validation links were never part of the graph.
        return model._score(whole_data, pairs, show=model.progress)
    judge = _fit_copy(model, trial) if _needs_a_copy(model) else model
    scores = score_in_chunks(judge._new_scorer(trial.data), trial.data.links, pairs, show=model.progress, shared=False)
    if judge is model and trial.data.links.kind.relational:
        # This network was trained on thinned graphs, so its scale holds. Matching would tie the hidden links to the
        # few triples around the facts that are really missing, and make those of other relations look likely.
        return scores
    own_scores = model._score(whole_data, renumbered(pairs[~is_hidden], trial.nodes), show=model.progress)
    return _match_scale(scores, source=scores[~is_hidden], target=own_scores)


def _fit_copy(model: Predictor, trial: Trial) -> Predictor:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # The first fit gave them.
        return type(model)(**model.settings).fit(Network(trial.data.links), trial.data.features)


def _match_scale(scores: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Map `scores` by the rising function that takes each quantile of `source` to the same quantile of `target`.

    A thinner graph has fewer paths, so its scores are lower, and a fitted copy may have a scale of its own. But a
    pair's position among the non-links means nearly the same on both.
    """
    levels, starts, counts = np.unique(np.sort(source), return_index=True, return_counts=True)
    target_levels = np.add.reduceat(np.sort(target).astype(np.float64), starts) / counts
    # Hidden links that beat every non-link must stay above them all.
    excess = scores - np.clip(scores, levels[0], levels[-1])
    stretch = np.ptp(target_levels) / np.ptp(levels) if len(levels) > 1 else 1
    return np.interp(scores, levels, target_levels) + stretch * excess
