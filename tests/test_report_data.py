"""sample.json, which the trainer leaves for the report."""

import json

import numpy as np
import pytest

from pages import SMALL, Page, curve
from runs import PAUSED, each_case, held_copy, train, write_hdf5


def read_sample(model):
    return json.loads((model.folder / "sample.json").read_text())


def sample_of(model):
    (target,) = read_sample(model)["targets"]
    return np.array([target["actual"], target["predicted"]])


@pytest.mark.parametrize("rows", [dict(validation=0.4), dict(validation=0),
                                  dict(validation_data="held-data.h5")])
def test_the_sample_is_the_best_models_on_any_ranks_and_after_a_resume(rows):
    settings = {**SMALL, "epochs": 2, "batch_size": 300, **rows}
    held_copy(curve(3000))
    alone = train("data.h5", out="alone", **settings)
    train("data.h5", ranks=3, stop_after=4, code=PAUSED, **settings)
    actual, predicted = sample_of(alone)
    assert 400 < len(actual) < 600
    resumed = train("data.h5", ranks=2, **settings)
    np.testing.assert_allclose(sample_of(resumed), [actual, predicted], atol=1e-4)
    again = alone.predict(write_hdf5("sample.h5", x=np.arcsin(actual)[:, None]))["prediction"]
    np.testing.assert_allclose(again.ravel(), predicted, atol=1e-5)


def test_after_a_refit_the_sample_is_of_the_model_that_had_not_seen_it():
    model = train(curve(), split="last", **SMALL)
    actual, predicted = sample_of(model)
    assert np.sqrt(np.mean((actual - predicted) ** 2)) == pytest.approx(
        model.summary["validation"]["rmse"], rel=1e-4)


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_intervals_are_the_models_own_beyond_the_training_range_too(ranks):
    g = np.random.default_rng(0)
    for name, reach in ("data.h5", 1), ("held.h5", 2):
        x = g.uniform(-reach, reach, (300, 2))
        write_hdf5(name, x=x, y=x + 0.1 * g.normal(size=x.shape))
    model = train("data.h5", validation_data="held.h5", loss="gaussian", ranks=ranks, **SMALL)
    plotted = [target["deviation"] for target in read_sample(model)["targets"]]
    given = model.predict("held.h5", "--std")["std"]
    np.testing.assert_allclose(np.transpose(plotted), given, 1e-5)
    page = Page("run")
    assert "y[1]: 90% intervals" in page.figures
    assert page.tables()[0][0]["90% coverage"] == (
        f"{model.summary['validation']['coverage_90']:.4g}")


def test_rows_of_no_weight_are_not_plotted():
    x = np.linspace(-1, 1, 400)
    write_hdf5("data.h5", x=x[:, None], y=x, w=1.0 * (x > 0))
    model = train("data.h5", features="x", target="y", weight="w", **SMALL)
    assert sample_of(model)[0].min() > 0


def labelled(name, classes, is_multilabel, rows, seed):
    g = np.random.default_rng(seed)
    x, weights = g.normal(size=(rows, classes)), g.integers(4, size=rows) / 2
    noisy = x + g.normal(size=x.shape)
    y = 1.0 * (noisy > 1) if is_multilabel else noisy.argmax(axis=1)
    if is_multilabel:
        y[::7, 0] = np.nan
    write_hdf5(name, x=x, y=y, w=weights)
    return y if is_multilabel else np.eye(classes)[y], weights


def exact_curve(probability, truth, weights):
    """Recall, false positive rate and precision at every threshold."""
    kept = np.isfinite(truth) & (weights > 0)
    order = np.argsort(-probability[kept])
    hits, misses = (np.cumsum((weights * kind)[kept][order]) for kind in (truth, 1 - truth))
    return np.array([hits / hits[-1], misses / misses[-1], hits / (hits + misses)])


@each_case(dict(classes=2), dict(classes=2, ranks=3), dict(classes=4, ranks=2),
           dict(classes=3, task="multilabel"), dict(classes=3, rows="test"), dict(classes=51))
def test_the_curves_are_those_of_the_models_predictions(case):
    classes, is_multilabel, rows = case["classes"], "task" in case, case.get("rows", "validation")
    labelled("data.h5", classes, is_multilabel, 2000, 0)
    truth, weights = labelled("held.h5", classes, is_multilabel, 1500, 1)
    held = dict(test_data="held.h5", validation=0) if rows == "test" else dict(
        validation_data="held.h5")
    model = train("data.h5", features="x", target="y", weight="w", ranks=case.get("ranks"),
                  task=case.get("task", "classification"), **held, **SMALL)
    probability, sample = model.predict("held.h5")["probability"], read_sample(model)
    own = {2: [1], 51: []}.get(classes, range(classes))
    expected = {model.description["labels"][i]: (probability[:, i], truth[:, i], weights)
                for i in own}
    if classes > 2:
        expected[None] = probability.ravel(), truth.ravel(), np.repeat(weights, classes)
    assert sample["rows"] == rows and [one["label"] for one in sample["curves"]] == list(expected)
    for one in sample["curves"]:
        recall, rate, precision = exact = exact_curve(*expected[one["label"]])
        points = np.array([one["recall"], one["false_positive_rate"], one["precision"]])
        assert all(np.abs(exact.T - point).max(axis=1).min() < 1e-6 for point in points.T)
        assert 50 < len(one["recall"]) < 600 and list(points[:2, -1]) == [1, 1]
        assert one["auc"] == pytest.approx(np.diff(rate, prepend=0) @ recall, abs=1e-4)
        assert one["average_precision"] == pytest.approx(np.diff(recall, prepend=0) @ precision,
                                                         abs=1e-3)


def test_curves_come_when_a_run_finishes_and_are_made_again_if_lost():
    labelled("data.h5", 3, False, 600, 0)
    settings = dict(features="x", target="y", label_smoothing=0.1, **SMALL)
    unbroken = read_sample(train("data.h5", out="unbroken", **settings))
    model = train("data.h5", stop_after=15, code=PAUSED, **settings)
    assert not (model.folder / "sample.json").exists()
    assert read_sample(train("data.h5", **settings)) == unbroken
    (model.folder / "sample.json").unlink()
    again = read_sample(train("data.h5", ranks=3, **settings))
    assert again == unbroken
