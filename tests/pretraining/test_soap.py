import torch

from dgl_slr.methods.neural import update
from dgl_slr.pretraining.soap import Soap


def loss_after_training(make_optimizer):
    """A regression whose answer lies in the small differences between nearly equal inputs."""
    torch.manual_seed(0)
    differences = torch.randn(200, 6)
    inputs = torch.randn(200, 1) + 0.05 * differences
    targets = 0.05 * (differences[:, :3] - differences[:, 3:])
    layer = torch.nn.Linear(6, 3)
    optimizer = make_optimizer(layer.parameters())
    for step in range(150):
        loss = (layer(inputs) - targets).square().mean()
        loss.backward()
        update(optimizer, 0.03, done=(step + 0.5) / 150)
    return loss.item()


def test_soap_learns_from_correlated_inputs_sooner_than_adam():
    assert loss_after_training(lambda weights: Soap(weights, 0)) < loss_after_training(torch.optim.Adam) / 3
