"""Steps on shapes and options drawn from a seed, beside the reference and beside one thread."""

from pathlib import Path

import numpy as np
import pytest

from problems import initial_weights, make_problem, train_plainly
from reference import Reference
from runs import assert_identical, read_arrays

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
ISAS = ["portable", "auto"] + ["avx2"] * ("avx2" in CPU_FLAGS)

# The largest batch and the widest layer: short panels, then partial batches, then several passes.
SCALES = [(40, 150), (200, 90), (1500, 50), (12000, 8)]


def draw_case(seed):
    """A problem, the settings that the reference takes too, and those of the kernels."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def up_to(most):
        return int(rng.integers(1, most + 1))

    most_rows, most_units = SCALES[seed % len(SCALES)]
    batch, task = up_to(most_rows), pick("regression", "classification", "multilabel")
    widths = [2 + up_to(most_units) for _ in range(up_to(3))]
    data = make_problem(task, batch + 8 + up_to(batch), up_to(most_units), 1 + up_to(4),
                        weighted=pick(False, True), seed=seed)
    settings = dict(task=task, hidden=",".join(map(str, widths)), batch_size=batch, epochs=2,
                    activation=pick("relu", "relu", "tanh", "silu"), lr=0.02, momentum=0.9,
                    layer_norm=pick(False, False, True), dropout=pick(0, 0.2),
                    clip_norm=pick(0, 0, 0.3), precision=pick("fp32", "bf16"))
    others = dict(optimizer=pick("sgd", "adamw", "adamw", "muon"), average=pick(0, 0.5),
                  isa=pick(*ISAS))
    return data, settings, others, [1 + up_to(2), 3 + up_to(9)]


@pytest.mark.parametrize("seed", range(8))
def test_the_weights_move_as_in_the_reference(seed):
    """It is SGD, since AdamW and Muon make much of the rounding in a small gradient."""
    data, settings, others, threads = draw_case(seed)
    initial = initial_weights(data, **settings)
    expected, history = Reference(**settings).train(initial, **data)
    run = train_plainly(data, isa=others["isa"], threads=threads[0], **settings)
    tolerance = 0.02 if settings["precision"] == "bf16" else 0.001
    np.testing.assert_allclose(run.history["train_loss"], history["train_loss"], tolerance / 10)
    for name, values in run.weights.items():
        error, moved = (np.linalg.norm(each - expected[name]) for each in (values, initial[name]))
        assert error < tolerance * moved + 1e-6 * np.linalg.norm(values), name


@pytest.mark.parametrize("seed", range(8))
def test_threads_change_no_bit(seed):
    data, settings, others, threads = draw_case(seed)
    settings |= others | (dict(momentum=None) if others["optimizer"] == "adamw" else {})
    alone, *runs = (train_plainly(data, f"on{count}", threads=count, **settings)
                    for count in [1, *threads])
    for run in runs:
        assert_identical(run.weights, alone.weights)
        assert_identical(read_arrays(run.model, "layers"), read_arrays(alone.model, "layers"))
        np.testing.assert_array_equal(run.history["train_loss"], alone.history["train_loss"])
