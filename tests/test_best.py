"""--preset best, and the error bars of a run with folds."""

import re

import numpy as np
import pytest

from jobs import assert_same_run, write_data
from pages import Page
from runs import PAUSED, assert_identical, each_case, read_arrays, train, write_hdf5
from support import run

BEST = dict(preset="best", trials=None, hidden="24", epochs=12, folds=3, threads=1)


def uneven_noise(path, rows, seed):
    """The noise is 0.1 at one end of the second input, and 1 at the other."""
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, size=(rows, 2))
    noise = 0.1 * 10 ** ((x[:, 1] + 1) / 2)
    write_hdf5(path, x=x, y=2 * x[:, 0] + noise * random.normal(size=rows))
    return noise


def shares(done):
    totals = {}
    for member in done.summary["members"]:
        totals[member["recipe"]] = totals.get(member["recipe"], 0) + member["share"]
    return totals


@each_case(dict(), dict(preset=None, loss="gaussian", trials="off"))
def test_error_bars_follow_the_noise_cover_as_they_say_and_grow_outside_the_range(case):
    uneven_noise("data.h5", 3000, 0)
    noise = uneven_noise("test.h5", 4000, 1)
    done = train("data.h5", test_data="test.h5", **BEST | case)
    assert 0.87 < done.summary["test"]["coverage_90"] < 0.93
    assert done.summary["validation"]["coverage_90"] == pytest.approx(0.9, abs=0.01)
    ratio = done.predict("test.h5", "--std")["std"] / noise
    assert 0.75 < np.quantile(ratio, 0.05) and np.quantile(ratio, 0.95) < 1.35
    outward = write_hdf5("far.h5", x=np.array([[0.0, 0], [1.5, 0], [3, 0]]))
    inside, near, far = done.predict(outward, "--std")["std"]
    assert 1.3 * inside < near < far / 2
    assert read_arrays(done.folder / "out-of-fold.h5")["std"].shape == (3000,)


def test_plain_folds_have_error_bars_too_but_a_quantile_has_none():
    uneven_noise("data.h5", 1500, 0)
    uneven_noise("test.h5", 3000, 1)
    done = train("data.h5", test_data="test.h5", **BEST | dict(preset=None, trials="off"))
    assert 0.87 < done.summary["test"]["coverage_90"] < 0.93
    train("data.h5", loss="quantile:0.9", out="quantile", **BEST)
    assert "error bars" in run("ffnn_predict", "quantile", "test.h5", "--std", code=2).stderr


@each_case(dict(known=100), dict(known=100, preset=None), dict(known=320))
def test_a_target_that_few_folds_or_none_have_still_gets_honest_bars(case):
    """The last 120 of the 400 rows are the three folds."""
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, size=(400, 2))
    y = (x + 0.2 * random.normal(size=x.shape)) * [1, 1000]
    y[case["known"]:, 1] = np.nan
    done = train(write_hdf5("data.h5", x=x, y=y), split="last",
                 **BEST | case | dict(known=None, trials="off", epochs=40))
    expected = np.nanstd(y[:, 1]) if case["known"] == 100 else 200
    assert np.median(done.predict("data.h5", "--std")["std"], axis=0) == pytest.approx(
        [0.2, expected], rel=0.35)


def test_a_dry_run_plans_the_networks_of_trials_off():
    plans = [train(write_data(), dry_run=True, **BEST | dict(trials=trials)).stdout
             for trials in (None, "off")]
    networks = [re.search(r"so (\d+) networks", plan)[1] for plan in plans]
    assert networks[0] == networks[1] != "3"


def test_a_recipe_that_does_not_help_is_left_out_and_one_that_diverges_does_no_harm():
    x = np.random.default_rng(0).normal(size=(600, 2))
    done = train(write_hdf5("data.h5", x=x, y=x[:, 0] * x[:, 1]), "--try", "--hidden none", "--try",
                 "--hidden 32", "--try", "--optimizer sgd --lr 1e6",
                 **BEST | dict(hidden=None, epochs=60))
    assert shares(done)["--hidden 32"] == pytest.approx(1)
    assert len(read_arrays(done.model)["shares"]) == 6  # its three folds, and the noise's
    assert done.summary["validation"]["r2"] > 0.9


def test_the_same_bits_on_two_ranks_and_across_pauses():
    uneven_noise("data.h5", 300, 0)
    unbroken = train("data.h5", out="unbroken", **BEST)
    members = unbroken.summary["members"]
    assert len(shares(unbroken)) > 2 and members[-1]["recipe"] == "noise"
    for step in 30, unbroken.summary["step"] - members[-1]["steps"] // 2:
        train("data.h5", stop_after=step, code=PAUSED, ranks=2, **BEST)
    assert_same_run(train("data.h5", **BEST), unbroken)


def test_classes_the_report_and_the_settings():
    done = train(write_data(), **BEST)
    assert sum(shares(done).values()) == pytest.approx(1) and "noise" not in shares(done)
    assert {row["Recipe"] for row in Page(done.folder).tables()[0]} == set(shares(done))
    again = train(config=done.folder / "settings.json", out="again", trials=None, threads=1)
    assert_identical(read_arrays(again.model), read_arrays(done.model))


def test_the_bars_of_a_tiny_table_are_not_too_narrow():
    uneven_noise("test.h5", 1000, 99)
    covered = []
    for seed in range(6):
        uneven_noise("data.h5", 20, seed)
        done = train("data.h5", test_data="test.h5", folds=5, threads=1, out=f"run{seed}")
        covered.append(done.summary["test"]["coverage_90"])
    assert np.mean(covered) > 0.86


@pytest.mark.parametrize("has_tail", [False, True])
def test_an_unclipped_network_joins_a_clipped_winner_only_where_no_input_has_a_long_tail(has_tail):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 3))
    y = np.sin(2 * x[:, 0]) + 0.2 * random.normal(size=1500)
    x[:, 2] = np.exp(5 * x[:, 2]) if has_tail else x[:, 2]
    unclipped = "--soft-clip off --scale standard --hidden none"
    done = train(write_hdf5("data.h5", x=x, y=y), "--try", "--hidden 24", "--try", unclipped,
                 **BEST | dict(hidden=None))
    assert (unclipped in shares(done)) == (not has_tail)
