"""Strays, ranges, markers and dates among the inputs, and targets that differ from each other."""

import ctypes

import h5py
import numpy as np
import pytest

import models
from runs import each_case, read_arrays, refusal, train, write_csv, write_hdf5
from support import BIN, ROOT, run

QUICK = dict(hidden="32,32", epochs=40, batch_size=32, threads=1)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@each_case(dict(loss="huber"), dict(loss="mae"), dict(loss="quantile:0.5"))
def test_a_robust_loss_ignores_a_stray_target(case):
    x = normal(1000, 2)
    y = x @ [3, -2] + 20
    clean = write_hdf5("clean.h5", x=x, y=y)
    y[5] = 3.7e18
    assert train(write_hdf5("data.h5", x=x, y=y), **QUICK | case).evaluate(clean)["r2"] > 0.99


@each_case(dict(ranks=None), dict(ranks=3), dict(loss="poisson"))
def test_a_stray_target_is_refused_with_its_row_and_ways_out_that_work(case):
    a = normal(1000)
    y = 20 + 3 * a
    clean = write_csv("clean.csv", a=a, y=y)
    y[[5, 700]] = 3e6, 4.1e6
    path, settings = write_csv("data.csv", a=a, y=y), dict(target="y", epochs=1, **case)
    message = refusal(path, **settings)
    assert "702" in message and "'y' is 4100000" in message and "--loss huber" in message
    assert "data.csv, data row 701" in refusal(clean, test_data=path, **settings)
    assert "'y' is 3000000" in refusal(path, missing="4100000", **settings)
    train(path, out="without", missing="4100000,3000000", **settings)
    train(path, out="with", not_missing="4100000", **settings)


def test_a_stray_is_found_in_a_target_that_is_mostly_zero():
    x = normal(200)
    y = np.where(x > 1.5, x, 0)
    y[3] = 4.1e6
    assert "(index 3): the target 'y' is 4100000" in refusal(write_hdf5("data.h5", x=x, y=y))


@pytest.mark.parametrize("rows", [40, 1000, 30000])
def test_long_tails_are_not_taken_for_strays(rows):
    rng = np.random.default_rng(0)
    shape = rows, 8
    y = np.hstack([rng.lognormal(0, 3, shape), rng.standard_cauchy(shape), rng.zipf(2, shape),
                   rng.lognormal(7, 2, shape) * (rng.random(shape) < 0.05)])
    train(write_hdf5("data.h5", x=normal(rows, 1), y=y), hidden="none", epochs=1)


@each_case(dict(scale="standard", soft_clip="off"), dict(scale="robust", soft_clip="on"))
def test_a_stray_does_not_spoil_a_column_that_is_mostly_zero(case):
    x = normal(1000, 2)
    x[np.arange(1000) % 5 > 0, 0] = 0
    y = x @ [3, 1]
    clean = write_hdf5("clean.h5", x=x, y=y)
    x[6, 0] = 1e8
    assert train(write_hdf5("data.h5", x=x, y=y), **QUICK | case).evaluate(clean)["r2"] > 0.97


def test_bins_go_on_and_rows_outside_the_range_are_counted():
    x = np.linspace(0, 1, 1000)
    path = write_hdf5("line.h5", x=x, y=2 * x)
    model = train(path, soft_clip="off", bins=8, **QUICK | dict(hidden="none", sparsity=0))
    asked = write_hdf5("asked.h5", x=[0.5, 1.1, 2, -1], y=[1, 2.2, 4, -2])
    predicted = model.predict(asked)["prediction"].ravel()
    np.testing.assert_allclose(predicted, [1, 2.2, 4, -2], atol=0.2)
    for program in "ffnn_predict", "ffnn_eval":
        note = run(program, model.folder, asked).stderr
        assert "2 rows were far outside the training range" in note
        assert ": x in 2 rows (trained on 0 to 1)" in note
        assert not run(program, model.folder, path).stderr
    tuned = train(asked, init_from=model.model, out="tuned", epochs=1, validation=0)
    assert not run("ffnn_predict", tuned.folder, asked).stderr


@pytest.mark.skipif(bool(models.SANITIZE), reason="Python cannot load a sanitized library")
def test_the_library_gives_an_input_s_range_unless_the_model_is_old():
    library = ctypes.CDLL(str(BIN.parent / "lib" / "libffnn.so"))

    def ends(path, index):
        model, least, greatest = ctypes.c_void_p(), ctypes.c_double(), ctypes.c_double()
        assert library.ffnn_model_load(str(path).encode(), ctypes.byref(model)) == 0
        status = library.ffnn_model_input_range(model, ctypes.c_size_t(index), ctypes.byref(least),
                                                ctypes.byref(greatest))
        library.ffnn_model_free(model)
        return status or (least.value, greatest.value)

    x = normal(200, 2)
    new = train(write_hdf5("data.h5", x=x, y=x.sum(1)), validation=0, epochs=1).model
    assert ends(new, 1) == (x[:, 1].min(), x[:, 1].max())
    assert ends(new, 2) == ends(ROOT / "tests/fixtures/v1/model.h5", 0) == 2


def test_the_library_takes_a_fill_value_as_missing():
    x = normal(300, 2)
    x[::4, 0] = 1e20
    path = write_hdf5("data.h5", x=x, y=x[:, 1])
    with h5py.File(path, "r+") as file:
        file["x"].attrs["_FillValue"] = 1e20
        rows = file["x"][:20].astype(float)
    model = train(path, epochs=1)
    rows[19, 1] = 1e20  # where training had none missing
    outputs = models.call(model, rows).outputs.ravel()
    np.testing.assert_array_equal(outputs[:19], model.predict(path)["prediction"].ravel()[:19])
    assert np.isnan(outputs[19])


def test_a_date_gives_its_month_and_day():
    days = np.datetime64("1899-06-01") + np.random.default_rng(0).integers(0, 50000, 600)
    path = write_csv("days.csv", day=days, y=normal(600))
    model = train(path, target="y", preset="plain", scale="standard", hidden="none", lr=0, epochs=1)
    arrays, seconds = read_arrays(model.model), days.astype("M8[s]").astype(float)
    angles = [2 * np.pi * seconds / (period * 86400) for period in [365.2425, 7, 1]]
    inputs = np.column_stack([
        (seconds - seconds.mean()) / seconds.std(),
        *(wave(angle) for angle in angles for wave in [np.sin, np.cos]),
        np.eye(12)[[day.month - 1 for day in days.tolist()]],
        np.eye(31)[[day.day - 1 for day in days.tolist()]]])
    z = inputs @ arrays["layers/0/weight"][0] + arrays["layers/0/bias"]
    np.testing.assert_allclose(model.predict(path)["prediction"].ravel(),
                               z * arrays["targets/spread"] + arrays["targets/centre"], atol=1e-5)


def test_asinh_finds_its_unit():
    x = normal(400, 1)
    model = train(write_hdf5("data.h5", x=x, y=1e-9 * np.sinh(3 * x)), transform="y=asinh",
                  validation=0, epochs=1)
    unit = read_arrays(model.model, "targets")["unit"]
    assert unit == pytest.approx(np.quantile(1e-9 * np.sinh(3 * abs(x)), 0.25), rel=0.05)


def test_targets_of_unlike_size_bounds_and_coverage_train_together():
    a, land = normal(1500).clip(-2, 2), np.arange(1500) % 5 == 0
    path = write_csv("data.csv", a=a, land=1 * land, air=290 + 5 * np.sin(a) + 9 * land,
                     rain=1e-8 * (2.1 + a), share=1e-5 * (3 - a), flat=[0.5] * 1500,
                     soil=[value if known else "" for value, known in zip(a, land)])
    settings = dict(QUICK, target="air,rain,share,flat,soil",
                    output_activation="r*=softplus,share=sigmoid")
    model = train(path, **settings)
    metrics = model.evaluate(path)
    errors = [1 - metrics["targets"][name]["r2"] for name in ("air", "rain", "share", "soil")]
    assert metrics["rows"] == 1500 and max(errors) < 0.01
    assert metrics["nrmse"] == pytest.approx(np.mean(errors) ** 0.5)
    assert metrics["r2"] == pytest.approx(1 - np.mean(errors))
    whole = train(path, out="whole", partial_targets="off", **settings | dict(epochs=1)).summary
    assert whole["train_rows"] + whole["validation_rows"] == 300


def test_target_weights_scale_each_target_s_gradient():
    path = write_hdf5("data.h5", x=normal(50, 2), y=normal(50, 3) + 1)
    plain = dict(preset="plain", hidden="none", batch_size="all", epochs=1)
    start = train(path, out="start", lr=0, **plain).weights["0/weight"]
    even = train(path, out="even", lr=0.1, **plain).weights["0/weight"]
    weighed = train(path, lr=0.1, target_weights="*=4,y[1]=2,y[2]=0", **plain).weights["0/weight"]
    np.testing.assert_allclose(weighed - start, (even - start) * [[2], [1], [0]], atol=1e-6)
    assert "names z" in refusal(path, out="refused", target_weights="z=1")


def test_average_precision_is_the_mean_precision_at_each_positive():
    x = normal(400, 2)
    y = 1 * (x[:, 0] + normal(800)[400:] > 1.5)
    path = write_hdf5("data.h5", x=x, y=y)
    model = train(path, monitor="average_precision", epochs=3)
    p = model.predict(path)["probability"][:, 1]
    expected = np.mean([y[p >= threshold].mean() for threshold in p[y == 1]])
    assert model.evaluate(path)["average_precision"] == pytest.approx(expected)
