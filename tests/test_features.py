"""What the featuriser makes of each kind of column, and that it is the same on any ranks."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from runs import assert_identical, read_arrays, refusal, train, write_csv, write_hdf5

ROWS = 201


def noise(seed, rows=ROWS):
    return np.random.default_rng(seed).normal(size=rows)


def write_table(path, **columns):
    """NaN is written as an empty cell."""
    return write_csv(path, **{name: ["" if cell != cell else cell for cell in cells]
                              for name, cells in columns.items()})


def fit(columns, **settings):
    """A linear model with its initial weights, whose predictions give its inputs away."""
    rows = len(next(iter(columns.values())))
    path = write_table("table.csv", **{"y": noise(99, rows)} | columns)
    return train(path, **dict(target="y", task="regression", preset="plain", hidden="none", lr=0,
                              epochs=1, scale="standard") | settings)


def assert_inputs(run, *expected, table="table.csv", undo=lambda y: y):
    model = read_arrays(run.model)
    z = np.column_stack(expected) @ model["layers/0/weight"][0] + model["layers/0/bias"]
    np.testing.assert_allclose(run.predict(table)["prediction"].ravel(),
                               undo(z * model["targets/spread"] + model["targets/centre"]),
                               rtol=1e-5, atol=1e-5, equal_nan=False)


def standard(x):
    return (x - np.nanmean(x)) / np.nanstd(x)


def robust(x):
    low, median, high = np.nanquantile(x, [0.25, 0.5, 0.75])
    return (x - median) / (high - low or np.nanstd(x))


def one_hot(cells, *groups):
    return np.array([[cell in group for group in groups] for cell in cells], float)


@pytest.mark.parametrize("scale, formula", [("standard", standard), ("robust", robust)])
def test_scaling_keeps_the_signal_at_any_magnitude(scale, formula):
    a, b, mostly_zero = noise(0), noise(1), noise(2) * (np.arange(ROWS) % 10 == 0)
    run = fit(dict(tiny=1e-20 * a, far=1e9 + b, huge=1e100 * b, sparse=mostly_zero), scale=scale)
    assert_inputs(run, formula(a), formula(b), formula(b), formula(mostly_zero))


def test_a_stray_value_neither_erases_its_column_nor_gets_past_the_soft_clip():
    a = np.append(noise(0), [-876543, 3e30])
    z = robust(a)
    assert_inputs(fit(dict(a=a), scale="robust", soft_clip="on"), z / np.sqrt(1 + (z / 3)**2))


def test_images_share_one_spread():
    pixels = np.random.default_rng(0).integers(0, 256, (ROWS, 8, 8), "u1")
    pixels[1:, 0, 0] = 0
    run = train(write_hdf5("images.h5", x=pixels, y=noise(1)), preset="plain", scale="robust",
                hidden="none", lr=0, epochs=1)
    x = pixels.reshape(ROWS, -1)
    assert_inputs(run, (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0).mean()), table="images.h5")


def test_a_constant_column_contributes_nothing_even_when_it_changes():
    a = noise(0)
    run = fit(dict(a=a, level=[0.1] * ROWS, site=["north"] * ROWS))
    changed = write_table("changed.csv", a=a, level=1e6 * noise(1), site=["south"] * ROWS)
    assert_inputs(run, standard(a), np.zeros(ROWS), table=changed)


@pytest.mark.parametrize("scale, formula", [
    ("standard", standard), ("robust", robust),
    ("none", lambda x: np.where(np.isnan(x), np.nanmean(x), x))])
def test_missing_numbers_are_imputed_and_flagged(scale, formula):
    a, whole = np.exp(noise(0)), noise(1)
    a[::7] = np.nan
    assert_inputs(fit(dict(a=a, whole=whole), scale=scale),
                  np.nan_to_num(formula(a)), formula(whole), np.isnan(a))


def test_rare_and_unseen_categories_share_a_code_and_missing_has_its_own():
    cells = ["ash"] * 100 + ["elm"] * 95 + ["fir", "fir", "oak", "", "", ""]
    run = fit(dict(tree=cells))
    asked = ["elm", "ash", "fir", "oak", "yew", ""]
    assert_inputs(run, one_hot(asked, ["ash"], ["elm"], ["fir", "oak", "yew"], [""]),
                  table=write_table("asked.csv", tree=asked, other=range(6)))


def test_with_no_rare_category_an_unseen_one_is_all_zeros():
    run = fit(dict(code=[30, 4, 200] * 67), categorical="code")
    asked = [200, 4, 30, 7]
    assert_inputs(run, one_hot(asked, [4], [30], [200]), table=write_table("asked.csv", code=asked))


def test_a_date_is_a_time_and_its_place_in_the_year_week_and_day():
    start = datetime(2021, 3, 1, tzinfo=timezone.utc)
    times = [start + timedelta(hours=77 * i) for i in range(ROWS)]
    seconds = np.array([time.timestamp() for time in times])
    angles = [2 * np.pi * seconds / (days * 86400) for days in [365.2425, 7, 1]]
    assert_inputs(fit(dict(when=[time.isoformat() for time in times])), standard(seconds),
                  *(wave(angle) for angle in angles for wave in [np.sin, np.cos]))


def test_transforms_apply_before_scaling_and_are_undone_in_predictions():
    a, b, y = np.exp(10 * noise(0)), np.sinh(5 * noise(1)), np.exp(noise(2))
    run = fit(dict(a=a, b=b, y=y), transform="a=log,b=asinh:0.01,y=log")
    targets = read_arrays(run.model, "targets")
    assert [*targets["centre"], *targets["spread"]] == pytest.approx([np.log(y).mean(),
                                                                      np.log(y).std()])
    assert_inputs(run, standard(np.log(a)), standard(np.arcsinh(b / 0.01)), undo=np.exp)


def test_the_logarithm_of_zero_is_refused_with_its_row():
    path = write_table("table.csv", a=[3, 2, 0, 1], y=noise(0, 4))
    message = refusal(path, target="y", transform="a=log")
    assert "table.csv, line 4: a is 0" in message and "a=asinh" in message


def test_bins_are_ramps_between_quantiles_and_ties_merge_them():
    a, tied, flag = np.exp(noise(0)), np.maximum(noise(1), 0.3), np.arange(ROWS) % 2

    def ramps(x):
        knots = np.unique(np.quantile(x, [0, 0.25, 0.5, 0.75, 1]))
        return np.clip((x[:, None] - knots[:-1]) / np.diff(knots), 0, 1) - 0.5

    assert_inputs(fit(dict(a=a, tied=tied, flag=flag), bins=4),
                  standard(a), standard(tied), standard(flag), ramps(a), ramps(tied))


def test_held_out_and_unlabelled_rows_do_not_shape_the_featuriser():
    """The columns are powers of two, so a mean names the rows that it was taken over."""
    y = noise(0, 40)
    y[:4] = np.nan
    run = fit(dict(a=2.0 ** np.arange(40), y=y), validation=0.25, split="random")
    rows = run.summary["train_rows"]
    used = round(read_arrays(run.model)["features/centre"][0] * rows)
    assert rows + run.summary["validation_rows"] == 36 and "4 left out" in run.stdout
    assert bin(used).count("1") == rows < 30 and used % 2**4 == 0


@pytest.mark.parametrize("scale", ["robust", "standard"])
def test_the_featuriser_is_the_same_on_any_number_of_ranks(scale):
    rows = 30011  # more than the quantiles' sample
    a = np.sort(np.exp(noise(0, rows)))
    columns = dict(a=a, b=np.where(a > 9, np.nan, 1e9 + noise(1, rows)),
                   kind=[f"k{int(value)}" for value in a], y=np.where(a < 0.1, np.nan, a))

    def fitted(ranks):
        run = fit(columns, out=f"on{ranks}", ranks=ranks, scale=scale, bins=8, validation=0.1)
        return read_arrays(run.model)

    assert_identical(fitted(5), fitted(None))
