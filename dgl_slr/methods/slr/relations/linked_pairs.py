"""How often a missing triple joins two nodes that are already linked, in another relation or in reverse.

Triples that are hidden at random often do, and a model learns to expect it. Some tasks ask only about unlinked pairs.
Their validation triples show that, and training then follows them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dgl_slr.graph.keys import pair_keys
from dgl_slr.methods.slr.views import ViewPlan

_PRIOR_COUNT = 3  # This is added to the validation triples of linked pairs, so that a few triples prove nothing.
_CLEARLY_RARER = 0.25  # A ratio of odds.


def match_validation(plans: Sequence[ViewPlan], rng: np.random.Generator) -> Sequence[ViewPlan]:
    """Thin out the hidden triples of linked pairs, if these are clearly rarer in the last view, which validates."""
    *others, reference = plans
    if not others or not reference.validates:
        return plans
    in_training = _is_linked(others[0])
    in_validation = _is_linked(reference)
    if in_training.all() or not in_training.any() or in_validation.all():
        return plans
    training_odds = in_training.sum() / (~in_training).sum()
    validation_odds = (in_validation.sum() + _PRIOR_COUNT) / (~in_validation).sum()
    kept_share = validation_odds / training_odds
    if kept_share > _CLEARLY_RARER:
        return plans

    thinned = []
    for plan in others:
        is_kept = ~_is_linked(plan) | (rng.random(len(plan.hidden)) < kept_share)
        if is_kept.any():
            thinned.append(ViewPlan(plan.visible, plan.hidden[is_kept], plan.is_validation[is_kept]))
    return [*thinned, reference]


def _is_linked(plan: ViewPlan) -> np.ndarray:
    """Whether the pair of each hidden triple has a link in the view."""
    visible = plan.visible()
    return np.isin(pair_keys(plan.hidden[:, :2], visible.num_nodes), pair_keys(visible.ends, visible.num_nodes))
