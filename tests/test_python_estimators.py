"""The estimators among scikit-learn's tools, and in a process that has other things to do."""

import inspect
import pickle
import re
import signal
import subprocess

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from models import SANITIZE
from package import PATH, QUICK, arrays, assert_same_model, ffnn, output_of, python, table, train
from support import run

LEARNS = dict(trials=False, epochs=40, hidden=[32], lr=0.02, batch_size=32)
unsanitized = pytest.mark.skipif(bool(SANITIZE), reason="slow, and no other C code is reached")

# Under its names in each version of scikit-learn.
EXPECTED_FAILURES = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weights_invariance"],
    "a weight of 2 is not a row given twice, nor one of 0 a row removed: the split and the batches "
    "are drawn by row")


@unsanitized
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_scikit_learns_checks_pass(kind):
    estimator = getattr(ffnn, kind)(**LEARNS)
    if hasattr(estimator_checks, "estimator_checks_generator"):
        checks = estimator_checks.estimator_checks_generator(estimator)
    else:
        checks = estimator_checks.check_estimator(estimator, generate_only=True)
    failures, count = {}, 0
    for count, (instance, check) in enumerate(checks, 1):
        try:
            check(instance)
        except estimator_checks.SkipTest:
            pass
        except Exception as error:
            failures[check.func.__name__] = error
    assert not failures.keys() - EXPECTED_FAILURES, str(failures)
    assert count > 40 and len(failures) <= 1


@unsanitized
def test_they_work_in_pipelines_and_searches(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PATH)
    X, y = table()
    scores = cross_val_score(ffnn.Classifier(**LEARNS), X[["plain", "flag", "metal"]],
                             np.where(y > 0.5, "dear", "cheap"), scoring="roc_auc", cv=3)
    assert scores.min() > 0.95
    search = GridSearchCV(make_pipeline(StandardScaler(), ffnn.Regressor(**LEARNS)),
                          {"regressor__hidden": ["none", (32, 32)]}, n_jobs=2, cv=2,
                          error_score="raise").fit(*arrays(600))
    assert search.best_params_ == {"regressor__hidden": (32, 32)} and search.best_score_ > 0.7


def test_a_fitted_estimator_pickles_and_a_clone_fits_the_same():
    X, y = table()
    fitted = ffnn.Regressor(**QUICK, random_state=5).fit(X, y)
    assert fitted.info["settings"]["seed"] == 5 and list(fitted.feature_names_in_) == list(X)
    for other in pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(X, y):
        assert (other.predict(X) == fitted.predict(X)).all()


def test_every_option_of_the_model_is_a_keyword():
    text = run("ffnn_train", "--help").stdout
    text = text[text.index("\nTrials:"):text.index("\nMachine:")]
    options = {name.replace("-", "_") for name in re.findall(r"^  --([\w-]+)", text, re.M)}
    keywords = inspect.signature(ffnn.Regressor).parameters
    assert options - {*keywords} == {"try", "validation_data", "test_data"}
    assert "tries" in keywords and "--" not in ffnn.Classifier.__doc__.replace("-" * 10, "")


def test_values_may_be_pythons_own():
    X, y = table()
    X[["plain", "gappy"]].assign(price=y).to_csv("table.csv", index=False)
    train("table.csv", "--try", "--lr 0.01 --hidden 4,4", "--try", "--hidden none", "--layer-norm",
          target="price", epochs=2, transform="plain=asinh", betas="0.8,0.9")
    assert_same_model(ffnn.Regressor(
        tries=[dict(lr=np.float64(0.01), hidden=np.array([4, 4])), dict(hidden=())],
        layer_norm=True, epochs=np.int32(2), transform={"plain": "asinh"}, betas=(0.8, 0.9),
    ).fit(X[["plain", "gappy"]], y))


@pytest.mark.parametrize("options, message", [
    (dict(batch_size=-1), "^batch_size takes "),
    (dict(weight_decay=np.nan), "^weight_decay takes a number from 0 to 1000000, not 'nan'"),
    (dict(optimizer="bfgs", clip_norm=1), "^clip_norm does not go with optimizer='bfgs', which"),
    (dict(loss="cross-entropy"), "^loss='cross-entropy' does not suit regression"),
    (dict(ignore="--lr"), "X has no dataset '--lr' for ignore"),
], ids=lambda value: [*value][0])
def test_refusals_name_keywords(options, message):
    with pytest.raises(ValueError, match=message):
        ffnn.Regressor(**{**QUICK, **options}).fit(*arrays())


def test_other_mistakes_are_ordinary_exceptions():
    X, y = arrays()
    with pytest.raises(TypeError, match="'epoch'; did you mean epochs"):
        ffnn.Regressor(epoch=3)
    with pytest.raises(ValueError, match="holds categories .* ffnn.Classifier"):
        ffnn.Regressor(**QUICK).fit(X, np.where(y > 0, "high", "low"))
    with pytest.raises(ValueError, match="'x' has 300 rows, and 'y' has 299"):
        ffnn.Regressor(**QUICK).fit(X, y[1:])
    with pytest.raises(RuntimeError, match="diverged"):
        ffnn.Regressor(**QUICK, optimizer="sgd", lr=1e30).fit(X, y)


def test_advice_reaches_the_user(capfd):
    X, y = arrays()
    with pytest.warns(ffnn.DataWarning, match="^momentum has no effect with optimizer='adamw'$"):
        fitted = ffnn.Regressor(**QUICK, optimizer="adamw", momentum=0.5).fit(X, np.exp(2 * y))
    assert "add transform='y=log'" in fitted.hints_[0] and capfd.readouterr() == ("", "")
    ffnn.Regressor(**QUICK, progress=True).fit(X, np.exp(2 * y))
    assert re.search(r"% .*\nvalidation: .*rmse.*\nhint: the target", capfd.readouterr().err)


INTERRUPTED = """
import json, signal, sys, threading, numpy as np, ffnn
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(4000, 8))
try:
    ffnn.Regressor(progress=True, **json.loads(sys.argv[1])).fit(X, X[:, 0])
except KeyboardInterrupt:
    ffnn.Regressor(trials=False, epochs=1, hidden=[2]).fit(X, X[:, 0])
    print("stopped, with", threading.active_count(), "thread")
"""


@pytest.mark.parametrize("options, activity", [
    ('{"trials": false, "epochs": 100000000, "patience": 0}', "training"),
    ('{"trials": false, "epochs": 100000000, "patience": 0, "folds": 3}', "training"),
    ('{"tries": ["--hidden 900,900 --epochs 9999", "--hidden 800,800 --epochs 9999"]}', "tri"),
], ids=["one", "folds", "trials"])
def test_ctrl_c_stops_it(options, activity):
    process = python(INTERRUPTED, options, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        assert any(re.search(rf"% {activity}", line) for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "stopped, with 1 thread\n"
    finally:
        process.kill()


@unsanitized
def test_the_process_is_left_as_it_was_and_may_fork():
    assert output_of("""
import ctypes, multiprocessing, os, h5py, numpy as np, ffnn
from sklearn.cluster import KMeans
X = np.random.default_rng(0).uniform(size=(20000, 8))
def work(_=None):
    fitted = ffnn.Regressor(trials=False, epochs=1, hidden=[64, 64], threads=2).fit(X, X[:, 0])
    return fitted.predict(np.tile(X, (4, 1))).tobytes(), fitted.jacobian(X).tobytes()
cpus, tiny, maths = os.sched_getaffinity(0), 1e-310, ctypes.CDLL("libm.so.6")
KMeans(2, n_init=1).fit(X)  # which leaves this thread with OpenMP's, that no child gets
with h5py.File("open.h5", "w") as file:
    expected = work()
    file["x"] = X[:2]
print(os.sched_getaffinity(0) == cpus, tiny * 0.5 > 0, maths.fegetround() == 0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, range(2)) == [expected] * 2)
""").split() == ["True"] * 4
