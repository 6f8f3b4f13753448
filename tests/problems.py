"""Seeded learning problems, and running one through both the trainer and the reference."""

import numpy as np

from reference import Reference
from runs import PAUSED, assert_close, train, write_hdf5


def make_problem(task, rows=41, inputs=5, outputs=3, weighted=False, seed=0):
    """Arrays x, y and perhaps weight, with y a noisy function of x. Regression is within 0 to 3."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs)).astype("f4").astype(float)
    mixing = np.random.default_rng(1).normal(size=(inputs, outputs)) * 2 / np.sqrt(inputs)
    scores = x @ mixing + 0.3 * rng.normal(size=(rows, outputs))
    y = {"classification": scores.argmax(axis=1), "multilabel": (scores > 0).astype(int),
         "regression": 1.5 + 1.5 * np.tanh(scores)}[task]
    if task == "classification":
        y[:outputs] = np.arange(outputs)[:rows]
    return {"x": x, "y": y} | ({"weight": rng.uniform(0.1, 5, rows)} if weighted else {})


def train_plainly(data, out="run", **settings):
    """Trains with --preset plain and, unless told otherwise, full batches."""
    path = write_hdf5(f"{out}.h5", **data)
    return train(path, out=out, **{"preset": "plain", "batch_size": "all"} | settings)


def initial_weights(data, **settings):
    return train_plainly(data, "initial", stop_after=0, code=PAUSED, **settings).weights


def reference_run(data, **settings):
    """The reference's weights and history, from the trainer's initial weights."""
    return Reference(**settings).train(initial_weights(data, **settings), **data)


def assert_follows(run, expected, tolerance=2e-5):
    weights, history = expected
    assert_close(run.weights, weights, tolerance)
    assert_close({name: run.history[name] for name in history}, history, tolerance)


def check_against_reference(data, tolerance=2e-5, **settings):
    assert_follows(train_plainly(data, **settings), reference_run(data, **settings), tolerance)
