"""--loss gaussian, and error bars in the programs."""

import csv
import functools
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

from grids import write_netcdf
from models import probes, scratch, trained
from runs import PAUSED, assert_identical, each_case, read_arrays, refusal, train, write_csv
from runs import write_hdf5
from support import run

QUICK = dict(loss="gaussian", hidden="16", epochs=6, threads=1)


def noisy(count, seed):
    """Inputs, targets, their true mean, and a noise that grows tenfold along the first input."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (count, 3))
    mean, noise = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2], 0.05 * 10 ** ((x[:, 0] + 1) / 2)
    return x, 1000 + 50 * (mean + noise * rng.normal(size=count)), 1000 + 50 * mean, 50 * noise


def write_noisy(path, count, seed=0):
    x, y, _, _ = noisy(count, seed)
    return write_hdf5(path, x=x, y=y)


@functools.cache
def learnt(**settings):
    folder = Path(scratch().name) / f"noisy-{abs(hash(str(settings)))}"
    return train(write_noisy(f"{folder}.h5", 6000), out=folder, threads=1,
                 **dict(loss="gaussian", hidden="48,48", epochs=30) | settings)


@each_case({}, dict(transform="y=log"), dict(precision="bf16"), dict(optimizer="muon"))
def test_the_deviation_follows_the_noise_and_covers_nine_rows_in_ten(case):
    _, y, mean, noise = noisy(4000, 1)
    found = learnt(**case).predict(write_noisy("new.h5", 4000, 1), "--std")
    covered = abs(found["prediction"] - y) < 1.645 * found["std"]
    assert 0.87 < covered.mean() < 0.93
    expected = np.hypot(noise, np.std(found["prediction"] - mean))  # its own error counts too
    for part in noise < 4, noise > 16:
        assert 0.85 < np.median(found["std"][part] / expected[part]) < 1.25
    assert np.corrcoef(np.log(found["std"]), np.log(noise))[0, 1] > 0.97


def test_a_run_that_learns_its_validation_rows_keeps_honest_bars():
    new = write_noisy("new.h5", 3000, 1)
    runs = [train(write_noisy(f"{seed}.h5", 1000, seed), out=f"run-{seed}", test_data=new,
                  split="last", validation=0.3, loss="gaussian", threads=1) for seed in (3, 4, 5)]
    assert 0.87 < np.mean([each.summary["test"]["coverage_90"] for each in runs]) < 0.94


def test_the_mean_is_as_good_as_under_mse():
    mean, path = noisy(4000, 1)[2], write_noisy("new.h5", 4000, 1)
    gaussian, mse = (np.std(model.predict(path)["prediction"] - mean)
                     for model in (learnt(), learnt(loss="mse")))
    assert gaussian < 1.1 * mse


@pytest.mark.parametrize("direction", [*np.eye(3), *-np.eye(3)], ids=str)
def test_the_deviation_grows_outside_the_training_range(direction):
    x = np.outer([0.95, 1.5, 2, 4, 30, 1e4], direction)
    deviations = learnt().predict(write_hdf5("far.h5", x=x), "--std")["std"]
    assert np.all(np.diff(deviations) > 0) and deviations[3] > np.std(noisy(1000, 0)[1])


@each_case(dict(loss="gaussian"), dict(folds=2), dict(folds=2, loss="poisson"))
def test_the_growth_is_in_the_target_s_units_even_if_that_is_not_scaled(case):
    model = train(write_noisy("data.h5", 400), scale="none", hidden="4", epochs=1, **case)
    np.testing.assert_allclose(read_arrays(model.model, "error_bars")["reach"],
                               2 * np.std(noisy(400, 0)[1]), 0.05)


def test_the_metrics_are_those_of_the_predictions_with_weights_and_missing_targets():
    x, y, _, _ = noisy(500, 0)
    y = np.column_stack([y, np.where(x[:, 1] > 0.5, np.nan, -y), 0 * y + 7])
    weight = np.random.default_rng(0).integers(4, size=500).astype(float)
    model = train(write_hdf5("a.h5", x=x[:300], y=y[:300], weight=weight[:300]),
                  test_data=write_hdf5("b.h5", x=x, y=y, weight=weight), **QUICK)
    found, scores = model.predict("b.h5", "--std"), model.evaluate("b.h5")
    assert not found["std"][:, 2].any()
    sigma = found["std"][:, :2]
    z = np.ma.masked_invalid((found["prediction"] - y)[:, :2] / sigma)
    weights = np.column_stack([weight, weight])
    expected = dict(nll=z ** 2 / 2 + np.log(np.sqrt(2 * np.pi) * sigma),
                    coverage_90=abs(z) <= 1.6448536269514722)
    for name, values in expected.items():
        assert scores[name] == pytest.approx(np.ma.average(values, weights=weights), 1e-9)
        assert scores["targets"]["y[1]"][name] == pytest.approx(
            np.ma.average(values[:, 1], weights=weight), 1e-9)
        assert model.summary["test"][name] == pytest.approx(scores[name], 1e-9)
    for target in "y[0]", "y[1]":
        assert 0.84 < model.summary["validation"]["targets"][target]["coverage_90"] <= 1
    assert np.isfinite(model.history["val_nll"]).all()


def test_a_model_with_none_says_how_to_get_them():
    model = trained("ordinary")
    probes(model)
    said = run("ffnn_predict", model.folder, "probes.csv", "--std", "-o", "o.csv", code=2).stderr
    assert "--loss gaussian" in said and "--preset best" in said and not Path("o.csv").exists()
    assert "nll" not in model.evaluate("probes.csv") and "val_nll" not in model.history
    assert "for regression" in run("ffnn_predict", trained("mixed").folder, "probes.csv", "--std",
                                   code=2).stderr


def test_bars_that_were_not_scaled_say_so():
    path = write_noisy("data.h5", 200)
    unchecked = train(path, validation=0, **QUICK)
    assert "may be far too narrow" in unchecked.stdout + unchecked.stderr
    paused = train(path, out="paused", stop_after=2, code=PAUSED, **QUICK)
    for model, warns in (unchecked, True), (paused, True), (learnt(), False):
        for words in (["ffnn_predict", "--std"], ["ffnn_eval"]):
            assert ("not scaled" in run(*words, model.folder, path).stderr) == warns


def test_each_format_has_the_deviations_under_names_of_their_own():
    x, y, _, _ = noisy(60, 0)
    path = write_csv("data.csv", a=x[:, 0], std=x[:, 1], y=y, y_std=-y)
    model = train(path, target="y,y_std", **QUICK)
    found = model.predict(path, "--std", "--keep", "std")
    np.testing.assert_allclose(found["input_std"].astype(float), x[:, 1])
    header, *rows = csv.reader(run("ffnn_predict", "run", path, "--std").stdout.splitlines())
    assert header == ["y", "y_std_std", "y_std", "y_std_std_std"]
    np.testing.assert_allclose(np.array(rows, float)[:, ::2], found["prediction"], 1e-14)
    np.testing.assert_allclose(np.array(rows, float)[:, 1::2], found["std"], 1e-14)


def test_netcdf_has_a_variable_beside_each_target():
    x, y, _, _ = noisy(60, 0)
    path = write_netcdf(x=("row level", x),
                        y=("row side", np.column_stack([y, -y]), {"units": "K"}))
    model = train(path, target="y", **QUICK)
    run("ffnn_predict", "run", path, "--std", "-o", "out.nc")
    with netCDF4.Dataset("out.nc") as out:
        assert (out["y"].ancillary_variables, out["y_std"].units) == ("y_std", "K")
        assert out["y_std"].dimensions == ("row", "side")
        np.testing.assert_array_equal(out["y_std"][:], model.predict(path, "--std")["std"])


def test_a_paused_run_ends_with_the_same_bars_and_a_finished_one_is_scaled_again():
    path = write_noisy("data.h5", 400)
    straight = train(path, out="straight", **QUICK)
    train(path, stop_after=3, code=PAUSED, **QUICK)
    resumed = train(path, **QUICK)
    assert_identical(read_arrays(resumed.model), read_arrays(straight.model))
    assert resumed.summary["validation"] == straight.summary["validation"]
    longer = train(resume=resumed.checkpoint, epochs=30, trials=None)
    assert longer.summary["validation"]["nll"] < straight.summary["validation"]["nll"]
    assert 0.87 < longer.summary["validation"]["coverage_90"] < 0.96
    with h5py.File(longer.model) as file:
        assert {"gaussian", "error-bars"} <= set(file.attrs["requires"].decode().split())


def test_ranks_scale_the_bars_on_all_the_validation_rows():
    path = write_noisy("data.h5", 400)
    one, two = (read_arrays(train(path, out=f"on-{n}", ranks=n, **QUICK).model, "error_bars")
                for n in (1, 2))
    assert one["noise_scale"] != 1
    np.testing.assert_allclose(two["noise_scale"], one["noise_scale"], 1e-3)


@pytest.mark.parametrize("before, after", [("mse", "gaussian"), ("gaussian", "mse"),
                                           ("gaussian", None)])
def test_a_model_gains_or_loses_its_bars_when_it_is_trained_further(before, after):
    first, path = learnt(loss=before), write_noisy("data.h5", 500, 2)
    second = train(path, init_from=first.folder, loss=after, lr=1e-30, epochs=1, threads=1)
    np.testing.assert_allclose(second.predict(path)["prediction"],
                               first.predict(path)["prediction"], 1e-6)
    assert second.description.get("error_bars") == (None if after == "mse" else {"scaled": True})


def test_trials_choose_among_networks_that_learn_their_noise():
    model = train(write_noisy("data.h5", 300), "--try", "--hidden 4", "--try", "--hidden 16",
                  loss="gaussian", epochs=5, trials=None, monitor="nll", threads=1)
    assert len(model.summary["trials"]) == 2 and model.description["error_bars"]["scaled"]


def test_only_a_metric_that_can_steer_is_monitored():
    path = write_noisy("data.h5", 100)
    assert "needs --loss gaussian" in refusal(path, monitor="nll")
    assert "use nll" in refusal(path, monitor="coverage_90", loss="gaussian")
