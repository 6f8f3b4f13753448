"""Which task a target means, its labels, and how it is scaled."""

import numpy as np
import pytest

from runs import read_arrays, refusal, train, write_csv, write_hdf5

QUICK = dict(preset="plain", scale="standard", hidden="16", optimizer="adamw", lr=0.03,
             batch_size=32, epochs=30)


def cycle(values, rows=120):
    """A table in which one input gives the target away."""
    which = np.arange(rows) % len(values)
    return write_hdf5("data.h5", x=np.eye(len(values))[which], y=np.array(values)[which])


@pytest.mark.parametrize("values, settings, task", [
    ([0.0, 1.0], {}, "classification"),
    (range(5, 15), {}, "classification"),
    (np.eye(3), {}, "classification"),
    ([[0, 1], [1, 1], [0, 0]], {}, "multilabel"),
    ([0.5, 1, 2], {}, "regression"),
    (range(5, 16), {}, "regression"),
    ([[0, 2], [1, 0]], {}, "regression"),
    ([0, 1], dict(loss="mse"), "regression"),
    ([0, 1], dict(output_activation="sigmoid"), "regression"),
    ([1, 10, 100], dict(transform="y=log"), "regression"),
    (range(12), dict(loss="cross-entropy"), "classification"),
    (range(12), dict(task="regression"), "regression"),
    (np.eye(3), dict(task="multilabel"), "multilabel"),
])
def test_the_task_is_inferred_unless_an_option_settles_it(values, settings, task):
    printed = train(cycle(values), dry_run=True, **settings).stdout
    assert f"task      {task}" in printed
    assert ("--task overrides" in printed) == ("task" not in settings)


@pytest.mark.parametrize("values, settings, words", [
    (range(11), {}, "--task classification or --task regression"),
    (range(1, 12), {}, "--task classification or --task regression"),
    ([b"cat", b"dog"], dict(task="regression"), "holds categories"),
    ([[0, 1], [1, 1]], dict(task="classification"), "--task multilabel"),
    ([[0, 1], [2, 1]], dict(task="multilabel"), "data.h5, row 2"),
    ([0, 1], dict(task="classification", loss="mae"), "does not suit"),
    ([0.5, 1], dict(label_smoothing=0.1), "--label-smoothing"),
    ([0.5, 1], dict(class_weight="balanced"), "--class-weight"),
    ([0, 1, 2], dict(monitor="auc"), "--monitor auc"),
    ([-1, 3], dict(loss="poisson"), "goes down to -1"),
    ([np.nan, np.nan], {}, "120 have no target"),
])
def test_what_is_ambiguous_or_contradictory_is_refused(values, settings, words):
    assert words in refusal(cycle(values), **settings)


@pytest.mark.parametrize("labels", [["cat", "dog", "élan"], ["False", "True"], ["-1", "1"],
                                    list("1234567"), ["2", "11", "13", "211"]], ids=",".join)
def test_predictions_use_the_original_labels_in_sorted_order(labels):
    y = labels[::-1] * 40
    path = write_csv("table.csv", clue=["c" + label for label in y], y=y)
    run = train(path, target="y", **QUICK)
    assert run.description["labels"] == labels
    predicted = run.predict(path)
    assert [labels[i] for i in predicted["probability"].argmax(axis=1)] == y
    assert run.evaluate(path)["accuracy"] == 1


def test_one_hot_rows_train_as_their_classes_do():
    by_class = train(cycle(range(3)), out="classes", **QUICK).weights
    np.testing.assert_array_equal(train(cycle(np.eye(3)), **QUICK).weights["1/weight"],
                                  by_class["1/weight"])


def test_a_class_on_one_rank_only():
    y = np.repeat([7, 2, 40], [70, 40, 10])
    path = write_hdf5("data.h5", x=np.column_stack([y == 7, y == 2]).astype(float), y=y)
    run = train(path, ranks=4, **QUICK)
    np.testing.assert_array_equal(run.predict(path)["prediction"].ravel(), y)


def test_a_label_that_training_never_saw_is_told_of_before_training():
    path = cycle([0, 1])
    held = write_hdf5("held.h5", x=np.eye(2), y=[1, 5])
    for option in ["validation_data", "test_data"]:
        warning = train(path, dry_run=True, **{option: held}).stderr
        assert "held.h5 have a label unseen in training" in warning


@pytest.mark.parametrize("settings", [{}, dict(output_activation="sigmoid"), dict(loss="poisson")])
def test_a_constant_target_is_predicted_as_that_constant(settings):
    path = cycle([[0.3, 0.1], [0.3, 0.7]])
    predicted = train(path, **QUICK | settings).predict(path)["prediction"]
    assert (predicted[:, 0] == 0.3).all()
    np.testing.assert_allclose(predicted[:2, 1], [0.1, 0.7], atol=0.05)


@pytest.mark.parametrize("centre, spread", [(1e9, 1), (0, 1e-20), (-5e30, 1e30)])
def test_targets_of_any_magnitude_are_learnt(centre, spread):
    path = cycle(centre + spread * np.array([0.25, 1.5, -2.125]))
    assert train(path, task="regression", **QUICK).evaluate(path)["r2"] > 0.99


@pytest.mark.parametrize("settings", [dict(output_activation="softplus", scale="none"),
                                      dict(loss="poisson")])
def test_targets_are_not_scaled_under_poisson_or_scale_none(settings):
    targets = read_arrays(train(cycle([2.5, 9]), **QUICK | settings).model, "targets")
    assert targets["centre"] == 0 and targets["spread"] == 1


@pytest.mark.parametrize("loss, statistic", [("mse", np.mean), ("poisson", np.mean),
                                             ("mae", np.median),
                                             ("quantile:0.9", lambda y: np.quantile(y, 0.9))])
def test_each_loss_finds_its_statistic(loss, statistic):
    y = np.random.default_rng(0).exponential(3, 1000)
    path = write_hdf5("data.h5", x=np.zeros(1000), y=y)
    run = train(path, preset="plain", hidden="none", loss=loss, optimizer="adamw", lr=0.1,
                betas="0.9,0.9", schedule="cosine", batch_size="all", epochs=500)
    assert run.predict(path)["prediction"].flat[0] == pytest.approx(statistic(y), rel=0.01)


@pytest.mark.parametrize("weight, words", [([0, 0], "more than zero"), ([3, -1], "class 1 add up"),
                                           ([1, np.nan], "row 2")])
def test_weights_that_make_no_sense_are_refused(weight, words):
    path = write_hdf5("data.h5", x=np.arange(20.0), y=[0, 1] * 10, weight=weight * 10)
    assert words in refusal(path)
