"""What the neural predictors share: seeded weights, and weights as arrays."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from dgl_slr.predictors.storage import Arrays


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw from torch's CPU generator with this seed, then put the caller's state back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed % 2**63)
        yield


def weights_of(module: nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
