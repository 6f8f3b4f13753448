"""--optimizer bfgs: where it ends, and that ranks, threads and pauses do not move it."""

import re
import shutil

import numpy as np
import pytest

from jobs import assert_same_run, resume
from kills import survive
from problems import initial_weights, make_problem, train_plainly
from reference import Reference
from runs import (PAUSED, assert_close, assert_identical, each_case, read_arrays, refusal, train,
                  write_csv, write_hdf5)

SMALL = dict(optimizer="bfgs", hidden="19,17", activation="silu", epochs=60, threads=1)


def wave(rows, seed=0):
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return {"x": x, "y": np.sin(2 * x[:, 0]) * np.exp(x[:, 1])}


def test_it_fits_a_smooth_function_closely():
    run = train(write_hdf5("data.h5", **wave(500)), optimizer="bfgs", hidden="10,10", epochs=2000,
                test_data=write_hdf5("test.h5", **wave(500, seed=1)))
    assert run.summary["test"]["rmse"] < 2e-4
    assert len(run.history["step"]) < 150 and run.stdout.count("\n") < 50


def test_a_linear_model_ends_at_weighted_least_squares_on_the_known_targets():
    data = make_problem("regression", 200, weighted=True)
    data["y"][::3, 0] = data["y"][1::3, 2] = np.nan
    run = train_plainly(data, task="regression", optimizer="bfgs", hidden="none", epochs=300)
    for target, y in enumerate(data["y"].T):
        known = ~np.isnan(y)
        root = np.sqrt(data["weight"][known])
        x = np.column_stack([data["x"], np.ones(200)])[known]
        expected = np.linalg.lstsq(x * root[:, None], y[known] * root, rcond=None)[0]
        found = np.append(run.weights["0/weight"][target], run.weights["0/bias"][target])
        assert found == pytest.approx(expected, abs=1e-5)


@each_case(dict(task="classification", label_smoothing=0.1), dict(task="multilabel"),
           dict(task="regression", loss="huber", layer_norm=True),
           dict(task="regression", loss="poisson"))
def test_it_ends_where_the_reference_has_no_gradient(case):
    data = make_problem(case["task"], 100, weighted=True)
    settings = case | dict(hidden="4", activation="tanh", weight_decay=0.01, epochs=600, lr=1)
    run = train_plainly(data, optimizer="bfgs", **settings)
    w = {name: values.astype(float) for name, values in run.weights.items()}
    loss, gradient = Reference(**settings).gradient(
        w, data["x"], data["y"], data["weight"] / data["weight"].mean(), None)
    assert max(abs(gradient[name] + 0.01 * w[name]).max() for name in w) < 1e-5
    assert run.history["train_loss"][-1] == pytest.approx(loss, rel=1e-5)


def whole_matrix(tiles, size):
    triangle = np.zeros((size, size))
    for (row, column), tile in zip(zip(*np.tril_indices(size // 8)), tiles.reshape(-1, 8, 8)):
        triangle[8 * row:8 * row + 8, 8 * column:8 * column + 8] = tile
    return triangle + triangle.T


def test_the_inverse_hessian_explains_the_last_move_and_gives_the_direction():
    data, states = make_problem("regression", 100), []
    for step in 30, 31:
        run = train_plainly(data, task="regression", ranks=2, stop_after=step, code=PAUSED, **SMALL)
        states.append(read_arrays(run.checkpoint, "optimizer/bfgs"))
    before, now = states
    keep = now["numbers"][-4]
    inverse = (keep * whole_matrix(now["inverse_hessian"], len(now["point"]))
               + np.outer(now["move"], now["move_factor"])
               + np.outer(now["predicted"], now["predicted_factor"]))
    move = now["point"] - before["point"]
    assert abs(move).max() > 1e-3 and np.linalg.eigvalsh(inverse).min() > 0
    assert inverse @ (now["gradient"] - before["gradient"]) == pytest.approx(move, abs=1e-10)
    assert -inverse @ now["gradient"] == pytest.approx(now["direction"], abs=1e-10)


@pytest.mark.parametrize("rows, hidden", [(60, "3"), (1500, "30,30")])
def test_any_number_of_threads_gives_the_same_bits(rows, hidden):
    data = write_hdf5("data.h5", **make_problem("classification", rows))
    alone, *others = (train(data, out=f"on{threads}",
                            **SMALL | dict(hidden=hidden, epochs=25, threads=threads))
                      for threads in (1, 2, 3, 7))
    for run in others:
        assert_same_run(run, alone)


@pytest.mark.parametrize("rows, ranks", [(300, 3), (3, 4)])
def test_any_number_of_ranks_takes_the_same_steps(rows, ranks):
    data = make_problem("regression", rows, weighted=True)
    settings = SMALL | dict(task="regression", epochs=8, threads=2)
    alone = train_plainly(data, "alone", **settings).weights
    assert_close(train_plainly(data, ranks=ranks, **settings).weights, alone, 1e-4)
    start = initial_weights(data, **settings)
    assert abs(alone["2/weight"] - start["2/weight"]).max() > 0.01


@pytest.mark.parametrize("changes, steps", [
    ({}, (0, 1, 2, 3, 4, 17, 59)), ({"ranks": 2}, (17,)), ({"split": "last"}, (30, 60, 61, 70))])
def test_the_same_command_goes_on_from_any_step(changes, steps):
    data, settings = write_hdf5("data.h5", **wave(300)), SMALL | changes
    for step in steps:
        train(data, stop_after=step, code=PAUSED, **settings)
    assert_same_run(train(data, **settings), train(data, out="unbroken", **settings))


def test_folds_go_on_from_a_pause_on_any_number_of_ranks():
    data, settings = write_hdf5("data.h5", **wave(200)), SMALL | dict(folds=3)
    train(data, stop_after=80, code=PAUSED, ranks=2, **settings)
    assert_identical(read_arrays(train(data, **settings).model, "members"),
                     read_arrays(train(data, out="unbroken", **settings).model, "members"))


def test_a_resume_may_change_the_ranks_and_the_decay():
    data = make_problem("regression", 100)
    settings = dict(task="regression", optimizer="bfgs", hidden="none", epochs=200)
    train_plainly(data, ranks=2, stop_after=100, code=PAUSED, **settings)
    assert_close(resume(weight_decay=0.5).weights,
                 train_plainly(data, "direct", weight_decay=0.5, **settings).weights)


def test_relative_decay_ends_in_proportion_to_the_loss():
    data = make_problem("regression", 100)
    data["y"] = data["x"][:, :1] + 1e-3 * data["y"][:, :1]
    run = train_plainly(data, task="regression", optimizer="bfgs", hidden="none", epochs=300,
                        relative_decay=100)
    x = np.column_stack([data["x"], np.ones(100)])
    w = np.append(run.weights["0/weight"], run.weights["0/bias"]).astype(float)
    errors = x @ w - data["y"][:, 0]
    decay = -2 * np.mean(errors * x[:, 0]) / w[0]
    assert 99 < decay / np.mean(errors**2) < 201


def test_more_targets_outweigh_the_decay_as_more_rows_do():
    run = train(write_hdf5("data.h5", **make_problem("regression", 500, outputs=20)),
                task="regression", validation=0, **SMALL | dict(epochs=1))
    assert run.settings["relative-decay"] == 10 / (500 * 20)


def test_random_kills_lose_nothing():
    survive(6, settings=dict(target="answer", optimizer="bfgs", epochs=60, checkpoint_every=3,
                             threads=1, trials="off", quiet=True))


def test_validation_chooses_the_step():
    data = wave(120)
    data["y"] += np.random.default_rng(1).normal(0, 0.3, 120)
    run = train(write_hdf5("data.h5", **data), validation=0.3, **SMALL | dict(epochs=400))
    losses = run.history["val_loss"]
    assert run.summary["validation"]["loss"] == pytest.approx(losses.min(), rel=1e-5)
    assert losses.min() < losses[-1] / 1.2


@each_case(dict(dropout=0.1), dict(precision="bf16"), dict(lr=0.01), dict(schedule="cosine"),
           dict(warmup=0.1), dict(clip_norm=1), dict(sparsity=0.1), dict(average=0.1))
def test_an_option_that_it_cannot_follow_is_refused(case):
    error = refusal(write_hdf5("data.h5", **wave(50)), **SMALL | case)
    assert f"--{next(iter(case)).replace('_', '-')}" in error and "--optimizer bfgs" in error


@each_case(dict(batch_size=10), dict(momentum=0.5))
def test_an_idle_option_gets_a_warning(case):
    data = write_hdf5("data.h5", **wave(50))
    run = train(data, **SMALL | case)
    assert "has no effect with --optimizer bfgs" in run.stderr
    assert_same_run(run, train(data, out="without", **SMALL))


def test_its_settings_serve_for_more_rows():
    shutil.copy(train(write_hdf5("few.h5", **wave(50)), **SMALL).folder / "settings.json", ".")
    run = train(write_hdf5("more.h5", **wave(80)), config="settings.json", out="again")
    assert (run.summary["steps_per_epoch"], run.stderr) == (1, "")


def test_too_large_a_network_is_refused_with_the_size_that_would_do():
    data = write_hdf5("data.h5", **wave(50))
    width = int(re.search(r"--hidden (\d+),\1 ", refusal(data, **SMALL | dict(hidden="300,50")))[1])
    refusal(data, dry_run=True, **SMALL | dict(hidden=f"{width + 1},{width + 1}"))
    plan = train(data, dry_run=True, **SMALL | dict(hidden=f"{width},{width}")).stdout
    assert int(re.search(r"about (\d+) MB", plan)[1]) > 380


def test_a_loss_that_overflows_gets_advice_that_it_can_follow():
    data = wave(50)
    data["y"] *= 1e25
    error = train_plainly(data, task="regression", code=1, **SMALL).stderr
    assert "--scale standard" in error and "--lr" not in error


def test_embeddings_are_refused():
    data = write_csv("data.csv", shop=[f"s{i % 300}" for i in range(1500)],
                     y=np.random.default_rng(0).normal(size=1500))
    assert "embeddings" in refusal(data, target="y", **SMALL)
