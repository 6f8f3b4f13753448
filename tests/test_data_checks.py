"""Held-out files, fine-tuning, and data that would give a wrong model or a wrong score."""

import json
from pathlib import Path

import numpy as np
import pytest

from runs import PAUSED, assert_identical, read_arrays, refusal, train, write_csv, write_hdf5
from support import run

QUICK = dict(epochs=1, hidden=4, threads=1)
A, B = np.random.default_rng(0).normal(size=(2, 200))


def files(*names):
    for seed, name in enumerate(names):
        g = np.random.default_rng(seed)
        write_hdf5(name, x=g.normal(size=(50, 2)), y=g.normal(size=50))


@pytest.mark.parametrize("words", [
    "a.h5 --validation-data v0.h5 v1.h5",
    "a.h5 --validation-data v?.h5",
    "a.h5 --validation-data v0.h5,v1.h5",
    "--validation-data v0.h5 --validation-data v1.h5 a.h5",
    "v0.h5 a.h5 ./v1.h5 --validation-data v0.h5 v1.h5",
    "a.h5 t,1.h5 --test-data t,1.h5 --validation-data v*",
])
def test_held_out_options_take_many_files(words):
    files("a.h5", "v0.h5", "v1.h5", "t,1.h5")
    summary = train(*words.split(), **QUICK).summary
    assert (summary["train_rows"], summary["validation_rows"]) == (50, 100)


def test_held_out_files_that_are_unclear_are_refused():
    files("a.h5", "b.h5", "v.h5")
    assert "put the training data first" in refusal("--validation-data", "v.h5", "a.h5", "b.h5")
    assert "both the training data and held out" in refusal("a.h5", test_data="./a.h5")
    assert "no file matches w*.h5" in refusal("a.h5", test_data="w*.h5")
    train("a.h5", "b.h5", stop_after=1, code=PAUSED, **QUICK)
    assert "both the training data and held out" in refusal(resume="run", test_data="b.h5")


def test_none_drops_lost_files_on_a_resume():
    files("a.h5", "v.h5", "t.h5")
    train("a.h5", validation_data="v.h5", test_data="t.h5", epochs=4, stop_after=3, code=PAUSED)
    Path("v.h5").unlink(), Path("t.h5").unlink()
    train(resume="run", validation_data="none", test_data="none", stop_after=5, code=PAUSED)
    done = train(resume="run")
    assert done.summary["test"] is None and done.summary["validation"] is None
    assert list(np.isnan(done.history["val_loss"])) == [False, True, True, True]


@pytest.mark.parametrize("marker, others", [
    (-9999, A), (999.9, A), (-999, 1000 + 20 * A), (-99, 1e4 * abs(A)), (99, A.round()), (1e20, A)])
@pytest.mark.parametrize("column", ["a", "y"])
def test_a_value_like_a_marker_is_ambiguous(marker, others, column):
    values = np.where(np.arange(200) == 77, marker, others)
    data = write_csv("a.csv", **{"a": B, "y": B, column: values})
    message = refusal(data, target="y")
    assert f"'{column}' has the value" in message
    for option in ("--missing", "--not-missing"):
        value = message.split(f" {option} ")[1].split()[0]
        train(data, option, value, target="y", task="regression", dry_run=True)


@pytest.mark.parametrize("values", [np.linspace(0, 999, 200), np.arange(200) % 100,
                                    10.0 ** (np.arange(200) % 21), np.append(A[1:], 1234.5)])
def test_an_ordinary_extreme_is_no_marker(values):
    train(write_csv("a.csv", a=values, y=B), target="y", dry_run=True)


@pytest.mark.parametrize("option", ["--validation-data", "--test-data", "--init-from"])
@pytest.mark.parametrize("a, c, cause", [
    (np.append(np.exp(A[1:]), 9999), ["p", "q"] * 100, "--not-missing 9999"),
    (A, ["p", "q"] * 100, "no logarithm"),
    ([""] * 199 + [1], ["r"] * 200, "every input is missing or a category unseen"),
])
def test_other_rows_get_the_checks_that_training_rows_get(option, a, c, cause):
    words = [write_csv("a.csv", a=np.exp(A), c=["p", "q"] * 100, y=B), "--transform", "a=log"]
    write_csv("bad.csv", a=a, c=c, y=B)
    if option == "--init-from":
        train(*words, target="y", out="base", **QUICK)
    words = ["bad.csv", option, "base"] if option == "--init-from" else [*words, option, "bad.csv"]
    message = refusal(*words, target="y")
    assert cause in message and "bad.csv" in message


def test_constant_inputs_are_refused_or_warned_of():
    assert "constant" in refusal(write_csv("a.csv", a=[1] * 200, b=[""] * 200, y=A), target="y")
    warnings = train(write_csv("a.csv", a=[1] * 200, b=B, y=A), target="y", dry_run=True).stderr
    assert "constant, and of no use: a" in warnings


@pytest.mark.parametrize("low, high, new",
                         [("down", "up", "level"), (0, 1, 7), ("no", "yes", "maybe")])
def test_an_unseen_label_counts_as_an_error(low, high, new):
    write_csv("a.csv", a=np.sign(A) + B / 10, y=np.where(A > 0, high, low))
    write_csv("t.csv", a=[-1, 1, 1, 1], y=[low, high, high, new])
    done = train("a.csv", target="y", validation_data="t.csv", hidden=4, label_smoothing=0.1)
    assert done.summary["validation"]["accuracy"] == 0.75 and "count as errors" in done.stderr
    scored = run("ffnn_eval", "run", "t.csv", "--json")
    assert json.loads(scored.stdout)["accuracy"] == 0.75 and "1 label was unseen" in scored.stderr
    write_csv("t.csv", a=[1], y=[new])
    assert "no label in t.csv" in run("ffnn_eval", "run", "t.csv", code=2).stderr


def test_fine_tuning_keeps_the_first_runs_choices():
    data = write_csv("a.csv", g=np.arange(200) // 4, a=A, w=abs(B), y=(A > 1) * 1)
    kept = dict(preset="surrogate", class_weight="balanced", split="group:g", validation=0.2,
                split_seed=3)
    base = train(data, target="y", weight="w", out="base", **kept, **QUICK)
    tuned = train(data, init_from="base", epochs=1)
    assert {name: tuned.settings[name.replace("_", "-")] for name in kept} == kept
    assert tuned.description["weight"] == "w"
    assert tuned.summary["validation_rows"] == base.summary["validation_rows"]
    bare = write_csv("b.csv", g=np.arange(200) // 4, a=A, y=(A > 1) * 1)
    assert "lacks 'w'" in train(bare, init_from="base", out="bare", epochs=1).stderr


def test_fine_tuning_never_ends_worse_than_it_began():
    data = write_hdf5("a.h5", x=A, y=2 * A)
    base = train(data, out="base", hidden=8)
    train(data, init_from="base", lr=5, epochs=2, stop_after=0, code=PAUSED)
    tuned = train(resume="run")
    assert tuned.summary["best_step"] == 0 and "Nothing beat the starting weights" in tuned.stdout
    assert_identical(read_arrays(tuned.model, "layers"), read_arrays(base.model, "layers"))


def test_settings_repeat_a_fine_tuning_and_another_start_is_noticed():
    data = write_hdf5("a.h5", x=A, y=2 * A)
    train(data, out="base", **QUICK)
    tuned = train(data, init_from="base", epochs=2)
    again = train(config="run/settings.json", out="again")
    assert_identical(read_arrays(again.model), read_arrays(tuned.model))
    train(data, out="base", fresh=True, seed=1, **QUICK)
    assert "not start from the model that is now in" in refusal(data, init_from="base", epochs=2)


def test_the_summary_describes_the_values():
    data = write_csv("a.csv", a=np.exp(A), b=[""] * 50 + list(B[50:]),
                     y=["ill"] * 4 + ["well"] * 196)
    said = train(data, target="y", transform="a=log", dry_run=True).stdout
    for line in ["missing: b 25%", "each class: ill (4), well (196)", "transforms: a (log)"]:
        assert line in said


@pytest.mark.parametrize("y, metric", [(A > 1.8, "average_precision"), (A < 1.8, "auc"),
                                       (A > 0, "accuracy")])
def test_the_console_follows_a_metric_that_suits_the_classes(y, metric):
    assert f"val_{metric} " in train(write_hdf5("a.h5", x=A, y=y * 1), **QUICK).stdout


def test_a_plateau_halves_the_rate_once_at_a_time():
    data = write_hdf5("a.h5", x=A, y=(B > 0) * 1)
    rate = train(data, schedule="plateau", epochs=60, warmup=0.5, hidden=16, lr=0.1).history["lr"]
    assert (rate[:-1] / rate[1:]).max() == pytest.approx(2)


def test_fewer_threads_than_were_asked_for_give_the_same_weights():
    data = write_hdf5("a.h5", x=A, y=2 * A)
    options = dict(threads=2, hidden="64,64", batch_size=128, epochs=3)
    denied = train(data, env={"OMP_MAX_ACTIVE_LEVELS": "0"}, **options)
    assert_identical(denied.weights, train(data, out="granted", **options).weights)
