"""What ffnn_train chooses, and what it warns of, away from ordinary tables and settings."""

import numpy as np
import pytest

from runs import PAUSED, each_case, read_arrays, train, write_hdf5


def write_counts(scale=1e5):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2))
    return write_hdf5("data.h5", x=x, y=rng.poisson(scale * np.exp(0.3 * np.tanh(x[:, 0]))))


def write_classes(rare_share=0.5, rows=200):
    return write_hdf5("data.h5", x=np.arange(rows), y=np.arange(rows) < rare_share * rows)


def chosen(path, **settings):
    return train(path, stop_after=0, code=PAUSED, **settings).settings


@each_case(dict(loss="poisson"), dict(output_activation="softplus"), dict(scale="none"))
def test_an_unscaled_target_starts_at_its_mean(case):
    path = write_counts()
    start = train(path, hidden="16,16", stop_after=0, code=PAUSED, **case)
    assert start.predict(path)["prediction"].mean() == pytest.approx(
        read_arrays(path)["y"].mean(), rel=0.3)


@each_case(dict(hidden="none"), dict(hidden=16), dict(hidden=16, optimizer="sgd"))
def test_large_counts_are_learnt_under_the_poisson_loss(case):
    path = write_counts()
    assert train(path, loss="poisson", **case).evaluate(path)["r2"] > 0.9


def test_sgd_learns_a_large_target_through_softplus():
    path = write_counts(300)
    assert train(path, output_activation="softplus", optimizer="sgd").evaluate(path)["r2"] > 0.5


@pytest.mark.parametrize("rare_share, smoothing", [(0.5, 0.1), (0.05, 0.04), (0.01, 0.008)])
def test_label_smoothing_stays_below_the_rarest_class(rare_share, smoothing):
    found = chosen(write_classes(rare_share))["label-smoothing"]
    assert found == pytest.approx(smoothing, rel=0.4) and found / 2 < rare_share


@pytest.mark.parametrize("rows, batch_size, rate", [(200, 32, 0.016), (200, 2, 0.0039),
                                                    (4, "all", 0.016)])
def test_a_small_batch_of_many_rows_gets_a_lower_rate(rows, batch_size, rate):
    assert chosen(write_classes(rows=rows), batch_size=batch_size)["lr"] == rate


def test_fine_tuning_gets_a_tenth_of_the_rate():
    assert chosen(write_classes(), out="base")["lr"] == 0.016
    assert chosen("data.h5", init_from="base")["lr"] == 0.0016


@pytest.mark.parametrize("settings, words", [
    (dict(output_activation="sigmoid"), "sigmoid gives only 0 to 1"),
    (dict(output_activation="tanh"), "tanh gives only -1 to 1"),
    (dict(momentum=0.5), "--momentum has no effect with --optimizer adamw"),
    (dict(preset="plain", nesterov=True), "--nesterov has no effect with --momentum 0"),
    (dict(hidden="none", dropout=0.1), "--dropout has no effect with --hidden none"),
    (dict(validation=0, monitor="r2"), "--monitor has no effect with no validation rows"),
])
def test_an_option_that_cannot_do_its_job_gets_one_warning(settings, words):
    (warning,) = train(write_counts(), dry_run=True, **settings).stderr.splitlines()
    assert words in warning


def test_a_target_within_the_output_activation_gets_no_warning():
    assert train(write_counts(), dry_run=True, output_activation="softplus").stderr == ""


def test_a_target_with_one_class_gets_a_warning():
    path = write_hdf5("data.h5", x=np.arange(20), y=[3] * 20)
    assert "the target is 3 in every row" in train(path, dry_run=True).stderr


def test_no_hint_asks_for_a_batch_larger_than_the_data():
    printed = train(write_classes(rows=20), ranks=2, dry_run=True).stdout
    assert "fewer ranks would be faster" in printed and "--batch-size" not in printed


def test_the_hint_names_the_ranks_and_the_batch_that_would_pay():
    path = write_classes(rows=2000)
    settings = dict(ranks=2, dry_run=True, hidden="64,64", threads=1)
    printed = train(path, batch_size=8, **settings).stdout
    batch = printed.split("have work for 1, and 2 would need --batch-size ")[1].split()[0]
    assert "fewer ranks" not in train(path, batch_size=batch, **settings).stdout


@pytest.mark.parametrize("ranks", [2, 3])
def test_folds_side_by_side_repay_a_rank_each(ranks):
    printed = train(write_classes(rows=200), ranks=ranks, folds=2, dry_run=True).stdout
    assert ("fewer ranks" in printed) == ("each of these 2 networks" in printed) == (ranks > 2)


@pytest.mark.parametrize("shape, name", [((400,), "y"), ((400, 2), "y[0]")])
def test_a_long_tailed_target_gets_a_hint_that_works(shape, name):
    x = np.random.default_rng(0).normal(size=shape)
    path = write_hdf5("data.h5", x=x, y=np.exp(2 * x))
    assert f"--transform '{name}=log'" in train(path, dry_run=True).stdout
    assert f"'{name}=log'" not in train(path, dry_run=True, transform=f"{name}=log").stdout
    assert "long tail" not in train(write_counts(), dry_run=True).stdout


def test_many_rows_get_little_smoothing():
    x = np.random.default_rng(0).normal(size=(6000, 2))
    run = train(write_hdf5("data.h5", x=x, y=np.arange(6000) % 3), epochs=1, validation=0)
    assert run.settings["label-smoothing"] == 0.01
