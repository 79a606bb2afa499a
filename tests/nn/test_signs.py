import pytest
import torch
from helpers import BRIDGE, OTHER_DEVICES, dgl, from_edges

import dgl_slr as slr


def test_signs_flip_by_graph_and_column_in_training_only():
    torch.manual_seed(0)
    batch, flip = dgl.batch([from_edges(BRIDGE)] * 2), slr.nn.RandomSignFlip()
    signs = flip(batch, torch.ones(14, 30)).view(2, 7, 30)
    assert torch.equal(signs, signs[:, :1].expand_as(signs))
    assert set((signs[0, 0] * signs[1, 0]).tolist()) == {-1, 1}
    assert (flip.eval()(batch, torch.ones(14, 30)) == 1).all()
    with pytest.raises(slr.InputError, match="12 nodes"):
        slr.nn.RandomSignFlip("nodes")(batch, torch.ones(14, 30))


def test_the_invariant_encoder_ignores_signs_and_nothing_else():
    vectors, values = slr.edge_lap_pe(from_edges(BRIDGE), 4, return_eigval=True)
    encoder = slr.nn.SignInvariantEncoder(4, 16, 3)
    out = encoder(vectors, values)
    torch.testing.assert_close(encoder(vectors * torch.tensor([1, -1, -1, 1]), values), out)
    assert not torch.allclose(encoder(3 * vectors, values), out)
    assert not torch.allclose(encoder(vectors), out)


@pytest.mark.parametrize("device", OTHER_DEVICES)
def test_signs_flip_on_another_device_than_the_graph(device):
    assert slr.nn.RandomSignFlip()(from_edges(BRIDGE), torch.ones(7, 2, device=device)).device.type == device


def test_signs_flip_by_graph_with_a_row_for_each_link():
    torch.manual_seed(0)
    batch = dgl.batch([dgl.add_reverse_edges(from_edges(BRIDGE))] * 2)
    signs = slr.nn.RandomSignFlip(on="links")(batch, torch.ones(14, 30)).view(2, 7, 30)
    assert (signs == signs[:, :1]).all()
    assert not torch.equal(signs[0], signs[1])
