"""ffnn_eval --importance."""

import numpy as np
import pytest

from runs import Run, train, write_csv, write_hdf5
from support import ROOT, run

SLOPES = np.array([3, 1, 0.3, 0])


def plane(name, x, **others):
    """Columns a to d, and a target that is linear in them."""
    return write_hdf5(name, **dict(zip("abcd", x.T)), **{"y": x @ SLOPES, **others})


def draw(rows, seed):
    return np.random.default_rng(seed).normal(size=(rows, 4))


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    """Its loss is the squared error in the target's units."""
    folder = tmp_path_factory.mktemp("linear")
    return train(plane(folder / "data.h5", draw(500, 0)), out=folder / "run", target="y",
                 preset="plain", hidden="none", loss="mse", optimizer="bfgs", epochs=50, threads=1)


def measure(model, data, *options, key="rise"):
    found = model.evaluate(data, "--importance", *options)["importance"]
    return {one["name"]: one[key] for one in found["inputs"]}


def test_the_rise_is_the_known_one_and_the_error_is_its_true_scatter(linear):
    found = [linear.evaluate(plane("new.h5", draw(300, seed)), "--importance", "--seed", seed)
             ["importance"]["inputs"][:3] for seed in range(1, 41)]
    assert all([one["name"] for one in inputs] == list("abc") for inputs in found)
    rises, errors = (np.array([[one[key] for one in inputs] for inputs in found])
                     for key in ("rise", "standard_error"))
    np.testing.assert_allclose(rises.mean(0), 2 * SLOPES[:3] ** 2, rtol=0.04)
    np.testing.assert_allclose(errors.mean(0), rises.std(0), rtol=0.25)


def test_a_sample_of_a_sorted_file_is_of_all_of_it(linear):
    x = draw(30_000, 1)
    data = plane("sorted.h5", x[np.argsort(x[:, 0])])
    found = linear.evaluate(data, "--importance", "--importance-rows", 2000)
    assert found["rows"] == 30_000 and found["importance"]["rows"] == 2000
    assert found["importance"]["inputs"][0]["rise"] == pytest.approx(18, rel=0.1)


@pytest.mark.parametrize("options", [[], ["--importance-rows", 2000]])
def test_a_weight_counts_in_the_loss_and_in_the_shuffle(linear, options):
    x, weights = draw(8000, 2), np.where(np.arange(8000) % 20 == 0, 19.0, 1.0)
    x[weights > 1, 0] *= 3  # half of the weight has a variance of 9
    expected = 2 * 9 * np.cov(x[:, 0], aweights=weights)
    found = measure(linear, plane("new.h5", x, w=weights), "--weight", "w", *options)
    assert found["a"] == pytest.approx(expected, rel=0.08)


def test_rows_with_no_target_or_no_weight_play_no_part(linear):
    x, is_kept = draw(300, 3), np.arange(300) % 3 == 0
    x[~is_kept] *= 100
    y = np.where(np.arange(300) % 3 == 1, np.nan, x @ SLOPES)
    padded = plane("padded.h5", x, y=y, w=np.arange(300) % 3 != 2.0)
    assert measure(linear, padded, "--weight", "w") == measure(linear, plane("new.h5", x[is_kept]))


def mixed(name, rows, seed):
    rng = np.random.default_rng(seed)
    day = np.datetime64("2020-01-01") + rng.integers(0, 1400, rows)
    shop, town = rng.integers(0, 150, rows), rng.integers(0, 3, rows)
    x = rng.normal(size=(rows, 7))
    y = 3 * (day.astype(int) % 7 < 2) + (shop % 2) + 0.7 * town + 0.5 * x[:, 0] + x[:, 6] / 3
    return write_csv(name, day=day, shop=[f"s{i}" for i in shop], town=[f"t{i}" for i in town],
                     size=x[:, 0], **{f"noise{i}": x[:, i] for i in range(1, 6)}, y=y)


@pytest.mark.parametrize("folds", [None, 2])
def test_each_column_is_shuffled_whole_and_noise_is_no_finding(folds):
    done = train(mixed("data.csv", 3000, 0), target="y", hidden=64, epochs=15, folds=folds)
    new = mixed("new.csv", 1000, 1)
    found = done.evaluate(new, "--importance", "--threads", 1)
    assert found == done.evaluate(new, "--importance", "--threads", 3)
    assert found != done.evaluate(new, "--importance", "--seed", 1)
    inputs = found.pop("importance")["inputs"]
    assert found == done.evaluate(new) and len(inputs) == 9
    rises = {one["name"]: one["rise"] for one in inputs if one["clear"]}
    variances = {"day": 9 * 10 / 49, "town": 0.49 * 2 / 3, "shop": 0.25, "size": 0.25}
    scale = rises["size"] / variances["size"]
    assert rises == pytest.approx({name: scale * v for name, v in variances.items()}, rel=0.25)
    lines = run("ffnn_eval", done.folder, new, "--importance").stdout.splitlines()
    assert [line.split()[0][:5] for line in lines if "no clear rise" in line] == ["noise"] * 5


def test_a_block_is_one_input_unless_it_is_split():
    x = draw(600, 4)
    data = write_hdf5("data.h5", x=x, y=(x[:, 2] > 0) * 1)
    done = train(data, hidden=8, epochs=20, class_weight="balanced")
    assert list(measure(done, data)) == ["x"]
    assert "--split-blocks" in run("ffnn_eval", done.folder, data, "--importance").stderr
    split = measure(done, data, "--split-blocks")
    assert next(iter(split)) == "x[2]" and len(split) == 4
    assert split["x[2]"] == pytest.approx(measure(done, data)["x"], rel=0.05)


def test_a_model_of_version_1_has_importances():
    old = Run(ROOT / "tests/fixtures/v1")
    assert max(measure(old, old.folder / "table.csv").values()) > 0


def test_what_cannot_be_measured_is_refused(linear):
    data = plane("one.h5", draw(1, 0))
    assert "two or more" in run("ffnn_eval", linear.folder, data, "--importance", code=2).stderr
    assert "without --importance" in run("ffnn_eval", "run", data, "--seed", 1, code=2).stderr
