"""The trainer's gradient against finite differences of the loss, one weight at a time."""

import numpy as np
import pytest

from problems import make_problem, train_plainly
from reference import Reference, derivative
from runs import PAUSED, assert_close, each_case

OBJECTIVES = [
    dict(task="classification"),
    dict(task="classification", label_smoothing=0.2),
    dict(task="multilabel"),
    dict(task="multilabel", label_smoothing=0.2),
    *(dict(task="regression", loss=loss) for loss in
      ["mse", "mae", "huber", "poisson", "quantile:0.9"]),
    *(dict(task="regression", loss=loss, output_activation=output) for loss, output in
      [("mse", "sigmoid"), ("huber", "tanh"), ("mae", "softplus"), ("poisson", "softplus")]),
    # A whole step would leave a noise so small that single precision loses the gradient's digits.
    *(dict(task="regression", loss="gaussian", output_activation=output, lr=1 / 16)
      for output in ["identity", "softplus"]),
]


def check_gradient(weighted, lr=1, **settings):
    """A step is the gradient times the rate. After the first, layer norm's gains are not 1."""
    settings |= dict(hidden="7,4", lr=lr, epochs=2)
    data = make_problem(settings["task"], weighted=weighted)
    before = train_plainly(data, stop_after=1, code=PAUSED, **settings).weights
    after = train_plainly(data, **settings).weights
    reference = Reference(**settings)
    weight = data["weight"] / data["weight"].mean() if weighted else 1

    def slope(name, index):
        nudge = np.zeros(before[name].shape)
        nudge[index] = 1

        def loss(step):
            z, _ = reference.forward(before | {name: before[name] + step * nudge}, data["x"])
            return np.mean(weight * reference.row_losses(z, data["y"]))

        return derivative(loss)

    expected = {name: np.reshape([slope(name, i) for i in np.ndindex(w.shape)], w.shape)
                for name, w in before.items()}
    assert all(abs(values).max() > 1e-4 for values in expected.values())
    assert_close({name: (before[name] - after[name]) / lr for name in before}, expected, 3e-6)


@pytest.mark.parametrize("layer_norm", [False, True])
@pytest.mark.parametrize("activation", ["relu", "leaky-relu", "sigmoid", "tanh", "gelu", "silu"])
def test_every_activation(activation, layer_norm):
    check_gradient(layer_norm, task="classification", activation=activation, layer_norm=layer_norm)


@each_case(*OBJECTIVES)
def test_every_loss_with_layer_norm_and_weights(case):
    check_gradient(True, activation="tanh", layer_norm=True, **case)
