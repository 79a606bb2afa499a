import numpy as np
from helpers import random_triples

from dgl_slr.methods.slr.relations.linked_pairs import match_validation
from dgl_slr.methods.slr.views import plan_views

LINKS = random_triples(60, 900)


def linked_share(plans):
    return np.mean(np.concatenate([plan.visible().undirected.find(plan.hidden[:, :2]) >= 0 for plan in plans]))


def plans_with(val):
    return plan_views(LINKS, 12, 900, val, np.random.default_rng(0))


def test_training_follows_validation_triples_that_avoid_linked_pairs():
    triples = np.random.default_rng(0).integers([60, 60, 3], size=(600, 3))
    unlinked = triples[LINKS.undirected.is_new(triples[:, :2])]
    plans = plans_with(unlinked)
    matched = match_validation(plans, np.random.default_rng(0))
    assert linked_share(plans[:-1]) > 0.25
    assert linked_share(matched[:-1]) < 0.03
    assert matched[-1] is plans[-1]
    few = plans_with(unlinked[:5])
    assert match_validation(few, np.random.default_rng(0)) is few


def test_validation_triples_like_the_others_change_nothing():
    plans = plans_with(None)
    assert match_validation(plans, np.random.default_rng(0)) is plans
