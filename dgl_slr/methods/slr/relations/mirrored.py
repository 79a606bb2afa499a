"""Learning to find a fact that a graph would state twice, when both of its triples are missing.

If a triple is hidden and its mirror stays, a network learns little but to look for the mirror. That is right for a
triple that went missing alone, and of no use for a fact that is not known at all. So training shows it both cases.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from dgl_slr.evaluation.mirrors import Mirror, number_facts
from dgl_slr.graph.links import Links
from dgl_slr.methods.slr.views import ViewPlan

_SHARE_WITH_MIRROR = 0.5  # Of the hidden triples, this share are hidden together with their mirrors.


def hide_mirrors_too(
    links: Links, plans: list[ViewPlan], mirrors: list[Mirror], rng: np.random.Generator
) -> list[ViewPlan]:
    """Take the mirrors of some hidden triples out of their views. Views by time stay as they are."""
    if not mirrors:
        return plans
    fact = number_facts(links, mirrors)
    changed = []
    for plan in plans:
        ids = links.find(plan.hidden)
        # The triples that a user gives for validation are not in the graph.
        if not plan.is_by_time and (ids >= 0).all():
            hidden_facts = fact[ids[rng.random(len(ids)) < _SHARE_WITH_MIRROR]]
            removed = links.triples[np.isin(fact, hidden_facts)]
            plan = plan._replace(visible=partial(_visible_without, plan, removed))
        changed.append(plan)
    return changed


def _visible_without(plan: ViewPlan, triples: np.ndarray) -> Links:
    visible = plan.visible()
    ids = visible.find(triples)
    return visible.without(ids[ids >= 0])
