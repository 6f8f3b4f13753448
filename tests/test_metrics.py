"""Every metric against its definition, and what the trainer does with validation scores."""

import numpy as np
import pytest

from problems import make_problem, train_plainly
from reference import Reference
from runs import read_arrays, train, write_hdf5

QUICK = dict(hidden="8", lr=0.3, epochs=10)
PLATEAU_PATIENCE = 3


def binary_scores(actual, predicted, weight):
    """Recall and F1."""
    hits = weight @ (actual & predicted)
    return hits / (weight @ actual), 2 * hits / (weight @ actual + weight @ predicted)


def class_metrics(p, y, weight):
    classes, predicted = range(p.shape[1]), p.argmax(axis=1)
    recall, f1 = np.mean([binary_scores(y == c, predicted == c, weight) for c in classes], axis=0)
    confusion = [[weight @ ((y == a) & (predicted == b)) for b in classes] for a in classes]
    found = dict(accuracy=np.average(predicted == y, weights=weight), balanced_accuracy=recall,
                 f1_macro=f1, confusion=confusion,
                 log_loss=np.average(-np.log(p[np.arange(len(y)), y]), weights=weight))
    if len(classes) == 2:
        wins = (1 + np.sign(np.subtract.outer(p[y == 1, 1], p[y == 0, 1]))) / 2
        found["auc"] = np.average(wins, weights=np.outer(weight[y == 1], weight[y == 0]))
    return found


def label_metrics(p, y, weight):
    each = [class_metrics(np.column_stack([1 - p[:, i], p[:, i]]), y[:, i], weight)
            for i in range(y.shape[1])]
    found = {name: np.mean([one[name] for one in each])
             for name in ["accuracy", "balanced_accuracy", "log_loss"]}
    f1 = [binary_scores(y[:, i] == 1, p[:, i] > 0.5, weight)[1] for i in range(y.shape[1])]
    return found | {"f1_macro": np.mean(f1)}


def error_metrics(predicted, y, weight):
    def mean(values):
        return np.average(values, axis=0, weights=weight)

    error = predicted - y
    return dict(rmse=np.sqrt(mean(error**2).mean()), mae=mean(abs(error)).mean(),
                r2=np.mean(1 - mean(error**2) / mean((y - mean(y))**2)),
                max_error=abs(error[weight != 0]).max())


def assert_metrics(actual, expected):
    for name, value in expected.items():
        np.testing.assert_allclose(actual[name], value, rtol=1e-5, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("ranks", [None, 4])
@pytest.mark.parametrize("task, outputs", [("classification", 2), ("classification", 4),
                                           ("multilabel", 3), ("regression", 3)])
def test_validation_test_and_eval_give_the_defined_metrics(task, outputs, ranks):
    held = make_problem(task, 21, outputs=outputs, weighted=True, seed=9)
    held["x"][10:15] = held["x"][:5]  # tied scores
    held["weight"][7] = 0
    path = write_hdf5("held.h5", **held)
    run = train_plainly(make_problem(task, 100, outputs=outputs, weighted=True), task=task,
                        validation_data=path, test_data=path, ranks=ranks, **QUICK)
    reference = Reference(task, **QUICK)
    z, _ = reference.forward(read_arrays(run.model, "layers"), held["x"])
    measure, outputs = {
        "classification": (class_metrics, np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)),
        "multilabel": (label_metrics, 1 / (1 + np.exp(-z))),
        "regression": (error_metrics, z)}[task]
    expected = measure(outputs, held["y"], held["weight"])
    expected["loss"] = np.average(reference.row_losses(z, held["y"]), weights=held["weight"])
    for actual in [run.summary["validation"], run.summary["test"], run.evaluate(path)]:
        assert actual["rows"] == 21
        assert_metrics(actual, expected)
    best = list(run.history["step"]).index(run.summary["best_step"])
    expected.pop("confusion", None)
    assert_metrics({name: run.history["val_" + name][best] for name in expected}, expected)


def test_errors_are_in_each_target_s_own_units():
    data = make_problem("regression", 100, outputs=2)
    data["y"] = data["y"] * [1e-3, 1e4] + [5, -1e9]
    run = train_plainly(data, scale="standard", **QUICK)
    predicted = run.predict("run.h5")["prediction"]
    for i, actual in enumerate(run.evaluate("run.h5")["targets"].values()):
        expected = error_metrics(predicted[:, [i]], data["y"][:, [i]], np.ones(100))
        assert {name: pytest.approx(value, rel=1e-6) for name, value in expected.items()} == actual
        assert actual["r2"] > 0.3


def test_the_split_is_the_same_rows_on_any_ranks_and_for_any_seed():
    """Each row has its own power of two as its weight, so the total names the rows."""
    data = make_problem("classification", 42) | {"weight": 2.0 ** np.arange(42)}

    def held_out(out, **settings):
        summary = train_plainly(data, out, validation=0.5, split="random",
                                **QUICK | settings).summary
        assert (summary["train_rows"], summary["validation"]["rows"]) == (21, 21)
        return int(np.sum(summary["validation"]["confusion"]))

    rows = held_out("alone")
    assert bin(rows).count("1") == 21
    assert held_out("ranks", ranks=8) == held_out("seed", seed=3) == rows
    assert held_out("split", split_seed=3) != rows


def test_an_undefined_metric_is_null_and_never_steers():
    data = make_problem("classification", 100, outputs=2)
    path = write_hdf5("held.h5", x=data["x"][data["y"] == 0], y=data["y"][data["y"] == 0])
    run = train_plainly(data, validation_data=path, monitor="auc", **QUICK)
    scores = run.summary["validation"]
    assert scores["auc"] is scores["balanced_accuracy"] is scores["f1_macro"] is None
    assert np.isnan(run.history["val_auc"]).all()
    assert run.summary["best_step"] == run.history["val_loss"].argmin() + 1 > 1


def test_r2_of_a_constant_is_null():
    data = make_problem("regression", outputs=1)
    run = train_plainly(data, **QUICK)
    scores = run.evaluate(write_hdf5("flat.h5", x=data["x"], y=np.full((41, 1), 0.1)))
    assert scores["r2"] is None and scores["rmse"] > 0


@pytest.mark.parametrize("task, ranks", [("classification", 3), ("multilabel", None)])
def test_calibration_undoes_label_smoothing(task, ranks):
    held = make_problem(task, 2000, seed=9)
    run = train_plainly(make_problem(task, 500), validation_data=write_hdf5("held.h5", **held),
                        label_smoothing=0.3, ranks=ranks, **QUICK | dict(epochs=100))
    reference = Reference(task, **QUICK)
    z, _ = reference.forward(read_arrays(run.model, "layers"), held["x"])
    softer, found, sharper = (reference.row_losses(z * factor, held["y"]).mean()
                              for factor in [0.9, 1, 1.1])
    assert found < min(softer, sharper, 0.8 * run.history["val_log_loss"].min())
    assert run.summary["validation"]["log_loss"] == pytest.approx(found, rel=1e-5)


def test_a_run_that_goes_on_without_smoothing_reports_its_uncalibrated_model():
    held = write_hdf5("held.h5", **make_problem("classification", 200, seed=9))
    first = train_plainly(make_problem("classification", 500), validation_data=held,
                          label_smoothing=0.3, **QUICK | dict(epochs=20))
    calibrated = first.summary["validation"]["log_loss"]
    run = train("--resume", first.folder, label_smoothing=0)
    assert run.summary["validation"]["log_loss"] == pytest.approx(run.evaluate(held)["log_loss"])
    assert run.summary["validation"]["log_loss"] > calibrated


def overfit(**settings):
    """A run whose validation scores get better and then worse."""
    data, held = (make_problem("classification", rows, seed=rows) for rows in [30, 200])
    data["y"][::4] = (data["y"][::4] + 1) % 3
    return train_plainly(data, validation_data=write_hdf5("held.h5", **held), hidden="64",
                         optimizer="adamw", lr=0.02, epochs=60, **settings)


@pytest.mark.parametrize("monitor, best_of", [("loss", np.argmin), ("accuracy", np.argmax)])
def test_the_best_model_is_kept_and_patience_ends_the_run(monitor, best_of):
    run = overfit(monitor=monitor, patience=7)
    scores = run.history["val_" + monitor]
    assert run.summary["best_step"] == best_of(scores) + 1 == run.summary["step"] - 7
    assert run.evaluate("held.h5")[monitor] == pytest.approx(scores[best_of(scores)])


def test_the_plateau_schedule_halves_the_rate_when_scores_stall():
    history = overfit(schedule="plateau").history
    rate, best, stale = 0.02, np.inf, 0
    for used, loss in zip(history["lr"], history["val_loss"]):
        assert used == pytest.approx(rate)
        best, stale = (loss, 0) if loss < best else (best, stale + 1)
        if stale == PLATEAU_PATIENCE:
            rate, stale = rate / 2, 0
    assert rate < 0.02 / 4


def test_validate_every_counts_steps_and_the_last_step_is_scored():
    assert list(overfit(validate_every=25).history["step"]) == [25, 50, 60]
