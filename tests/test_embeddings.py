"""Categories with many levels, which are looked up in a table of learnt inputs."""

import numpy as np
import pytest

from runs import PAUSED, assert_close, assert_identical, each_case, read_arrays, train, write_csv

LEVELS = 400
SHORT = dict(target="y", hidden="40,24", epochs=2, batch_size=100, bins=0, sparsity=0)


def shops(path="shops.csv", rows=3000, seed=0, **more):
    effect = np.random.default_rng(0).normal(size=LEVELS)
    rng = np.random.default_rng(seed + 1)
    shop, a = rng.integers(LEVELS, size=rows), rng.normal(size=rows)
    return write_csv(path, a=a, shop=[f"s{n:03}" for n in shop], y=effect[shop] + a, **more)


def two_categories():
    return shops(street=[f"t{n * 7 % 500}" for n in range(3000)])


@pytest.mark.parametrize("optimizer", ["adamw", "sgd", "muon"])
def test_each_level_s_effect_is_learnt(optimizer):
    run = train(shops(), target="y", optimizer=optimizer, hidden="32", epochs=25)
    assert read_arrays(run.model, "layers")["0/embeddings"].shape[1] == 16
    assert run.evaluate(shops("new.csv", seed=1))["r2"] > 0.95
    unseen = run.predict(write_csv("unseen.csv", a=[0], shop=["other"]))["prediction"]
    assert abs(unseen) < 0.4


def test_levels_that_tie_all_have_codes():
    path = write_csv("ties.csv", shop=[f"s{n % 70001}" for n in range(210003)],
                     y=np.arange(210003) % 7 / 2)
    run = train(path, target="y", hidden="none", epochs=1, validation=0)
    assert sorted(read_arrays(run.model, "features")["level_codes"]) == list(range(70001))


def test_a_step_moves_a_level_by_its_rows_mean_gradient():
    path = shops()
    plain = dict(target="y", preset="plain", hidden="none", batch_size="all", epochs=1)
    before = train(path, out="before", lr=0, **plain).weights
    after = train(path, lr=0.1, **plain).weights
    table = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="ascii")
    level = np.unique(table["shop"], return_inverse=True)[1]
    weight = before["0/weight"][0]
    error = weight[0] * table["a"] + before["0/bias"] - table["y"]
    gradient = np.outer(2 * np.bincount(level, error) / np.bincount(level), weight[1:])
    np.testing.assert_allclose(after["0/embeddings"], -0.1 * gradient, atol=1e-6)


@each_case({}, dict(optimizer="muon", clip_norm=0.1, layer_norm=True),
           dict(precision="bf16", batch_size=1000, optimizer="sgd"))
def test_any_number_of_threads_gives_the_same_bits(case):
    path = two_categories()
    one, many = (train(path, out=f"on{n}", threads=n, **SHORT | case).weights for n in (1, 3))
    assert one["0/embeddings"].any()
    assert_identical(many, one)


def test_ranks_take_the_same_steps():
    path, settings = two_categories(), SHORT | dict(optimizer="sgd", activation="tanh", clip_norm=1)
    assert_close(train(path, out="many", ranks=3, threads=2, **settings).weights,
                 train(path, **settings).weights)


def test_a_pause_changes_nothing():
    path = two_categories()
    train(path, stop_after=17, code=PAUSED, **SHORT)
    assert_identical(read_arrays(train(path, **SHORT).model, "layers"),
                     read_arrays(train(path, out="whole", **SHORT).model, "layers"))
