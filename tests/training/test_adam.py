"""The fused step is Thinc's step."""

import numpy as np
import pytest
from thinc.api import SGD, Adam, RAdam
from thinc.schedules import decaying

from spacy_debias.training.adam import FusedAdam

KEY = (1, "W")


def stepped(optimizer, steps=40):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(101, 128)).astype("f")
    for _ in range(steps):
        gradient = (rng.normal(size=weights.shape) * (rng.random((101, 1)) < 0.5)).astype("f")
        gradient[0] = 0
        weights, gradient = optimizer(KEY, weights, gradient)
        assert not gradient.any()
        optimizer.step_schedules()
    return weights, (optimizer.averages or {KEY: weights})[KEY]


@pytest.mark.parametrize(
    "make, fused",
    [
        (lambda: Adam(0.01, grad_clip=0, L2=0.25), True),
        (lambda: Adam(0.01, grad_clip=0, beta1=0.5, beta2=0.9, eps=0.01), True),
        (lambda: Adam(decaying(0.01, 0.1), grad_clip=0), True),
        (lambda: Adam(0.01, grad_clip=1), False),
        (lambda: Adam(0.01, grad_clip=0, L2=0.25, L2_is_weight_decay=False), False),
        (lambda: Adam(0.01, grad_clip=0, use_averages=False), False),
        (lambda: RAdam(0.01, grad_clip=0), False),
        (lambda: SGD(0.01, grad_clip=0), False),
    ],
)
def test_weights_and_averages_are_those_of_thinc(make, fused):
    ours = FusedAdam(make())
    for found, expected in zip(stepped(ours), stepped(make())):
        np.testing.assert_allclose(found, expected, atol=1e-5)
        assert ours._fuses(KEY, found) == fused
