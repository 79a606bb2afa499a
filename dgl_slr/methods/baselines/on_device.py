"""Baselines whose work for each pair needs nothing from the host."""

from __future__ import annotations

import torch
from torch import Tensor

from dgl_slr.methods.baselines.trained import TrainedPredictor
from dgl_slr.methods.neural import Net
from dgl_slr.pairs.prepared import device_chunks
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import DeviceScorer, Scorer


class DevicePredictor(TrainedPredictor[Net]):
    """A predictor whose `GraphPass.logits` also takes a tensor of pairs that is on its device."""

    def _scorer(self, data: Data) -> Scorer:
        device = self._torch_device()
        if device.type == "cpu":
            return super()._scorer(data)
        logits = self._pass_over(data.links, self._put(self._features(data)), self._put(data.fitted_rows)).logits
        degree = torch.as_tensor(data.links.degree, device=device)

        def score(ends: Tensor) -> Tensor:
            return torch.cat([logits(chunk) for chunk in device_chunks(ends, degree)])  # type: ignore[arg-type]

        return DeviceScorer(score, device)
