"""Training a new `SLRNet` on the views of one graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from dgl_slr import _ranks as ranks
from dgl_slr._progress import progress
from dgl_slr.graph.sampling import induced, sample_nodes
from dgl_slr.methods.neural import is_checkpoint
from dgl_slr.methods.slr.batches import Batch, make_view
from dgl_slr.methods.slr.training import BatchLoss, Trainer, adamw, fit_standardizers
from dgl_slr.methods.slr.views import ViewPlan
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.predictors.checkpoint import Checkpoint

DEFAULT_STEPS = 200
_MOST_LINKS = 100_000  # Of a larger view a step sees a subgraph, so its cost does not grow with the graph.
_MOST_TARGETS = 2000
_PEAK_RATE = 0.005
_LEAST_DECAY = 0.05
_DECAY_LINKS = 1500  # On a small graph the pass could learn to recognise single links, so it is held back more.


def training_batch(
    net: SLRNet,
    plan: ViewPlan,
    features: np.ndarray | None,
    is_new: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> Batch | None:
    """One view as a batch on the CPU, or None if it has no link to learn from."""
    visible = plan.visible()
    nodes = np.arange(visible.num_nodes)
    hidden = plan.hidden[~plan.is_validation]
    if len(visible) > _MOST_LINKS:
        nodes = sample_nodes(visible, _MOST_LINKS, rng)
        visible = induced(visible, nodes)
        hidden = nodes.searchsorted(hidden[np.isin(hidden, nodes).all(axis=1)])
    if not len(hidden):
        return None
    own_features = None if features is None else features[nodes]
    encoder = PairEncoder(visible, own_features, blocks=net.blocks, settings=net.settings)
    return make_view(encoder, hidden[:_MOST_TARGETS], lambda pairs: is_new(nodes[pairs]), net.inputs, rng)


def train_from_nothing(
    net: SLRNet, batches: Sequence[Batch], steps: int, num_links: int, checkpoint: Checkpoint, show: bool
) -> None:
    """Train all the weights. Every rank has all batches, and in each step takes another one than the others."""
    device = net._device
    batches = [batch.to(device) for batch in batches]
    fit_standardizers(net, batches)
    weight_decay = max(_LEAST_DECAY, _DECAY_LINKS / max(num_links, 300))
    trainer = Trainer(BatchLoss(net), adamw(net, weight_decay), _PEAK_RATE)
    saved = trainer.resume(checkpoint, "training")
    steps_done = 0 if saved is None else saved["steps"]
    for step in progress(range(steps_done, steps), "Training", show):
        trainer.step(batches[(step * ranks.count() + ranks.rank()) % len(batches)], done=(step + 0.5) / steps)
        steps_done = step + 1
        if is_checkpoint(step, steps) and ranks.rank() == 0:
            checkpoint.save("training", (trainer.state_dict() | {"steps": steps_done}).copy)
