import pytest
import torch

import dgl_slr as slr
from dgl_slr.nn import single_pass_nets, subgraph_nets
from dgl_slr.nn.mlp import mlp

MODULES = {
    "LineGINConv": lambda: slr.nn.LineGINConv(mlp(4, 4, 2), init_eps=0.5),
    "EdgeGINConv": lambda: slr.nn.EdgeGINConv(mlp(4, 4, 2), torch.nn.Linear(4, 4), init_eps=0.5),
    "EdgeGATv2Conv": lambda: slr.nn.EdgeGATv2Conv(4, 4, 4),
    "EdgeSetAttention": lambda: slr.nn.EdgeSetAttention(4, 4, 8, 2),
    "RandomSignFlip": slr.nn.RandomSignFlip,
    "SignInvariantEncoder": lambda: slr.nn.SignInvariantEncoder(4, 4, 4),
    "SLRGNN": lambda: slr.nn.SLRGNN(3, encoding_feats=2),
    "SLRGNN with GATv2": lambda: slr.nn.SLRGNN(3, conv="gatv2"),
    "AutoEncoder": lambda: single_pass_nets.AutoEncoder(5, None, 4, variational=True),
    "NCNNet": lambda: single_pass_nets.NCNNet(5, 3, 4, 2),
    "BUDDYNet": lambda: single_pass_nets.BUDDYNet(9, 3, 4),
    "SEALNet": lambda: subgraph_nets.SEALNet(3, 4, 2),
}


@pytest.mark.parametrize("make", MODULES.values(), ids=MODULES)
def test_reset_parameters_forgets_all_that_was_learned(make):
    module = make()
    for values in module.state_dict().values():
        values.fill_(77)
    module.reset_parameters()
    fresh = make().state_dict()
    for name, values in module.state_dict().items():
        assert (values != 77).all(), name
        if name.endswith("eps"):
            assert values == fresh[name]
