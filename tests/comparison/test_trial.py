from helpers import karate

import dgl_slr as slr
from dgl_slr.comparison.trial import Trial


def test_the_default_baselines_run_on_the_device_that_was_asked_for():
    trial = Trial(device="cpu")
    trial.hide(slr.as_network(karate()))
    assert len(trial.models) > 1
    assert {model.device for model in trial.models.values()} == {"cpu"}
