"""ffnn.load, and what a model does with rows."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from package import QUICK, arrays, ffnn, output_of, table
from support import ROOT, run

pytestmark = pytest.mark.filterwarnings("error::ffnn.DataWarning")


@pytest.fixture(scope="module")
def model():
    smooth = dict(QUICK, activation="tanh", bins=0)
    return ffnn.Regressor(**smooth, loss="gaussian").fit(*arrays()).model_


def test_deviations_and_the_description_are_those_of_the_programs(model):
    X, _ = arrays(20)
    model.save("model.h5")
    pd.DataFrame(X, columns=model.input_names).to_csv("rows.csv", index=False)
    expected = pd.read_csv(io.StringIO(run("ffnn_predict", "model.h5", "rows.csv", "--std").stdout))
    assert np.transpose(model.predict(X, return_std=True)) == pytest.approx(expected, rel=1e-6)
    assert ffnn.load("model.h5").info == json.loads(run("ffnn_info", "model.h5", "--json").stdout)


def test_the_jacobian_is_the_slope(model):
    X, _ = arrays(5000)
    X, step = X.clip(-2, 2), 0.01 * np.eye(4)
    slopes = np.transpose([model.predict(X + h) - model.predict(X - h) for h in step]) / 0.02
    assert model.jacobian(X)[:, 0] == pytest.approx(slopes, abs=2e-3)


def test_a_lone_row_has_one_dimension_less(model):
    X, _ = arrays(3)
    assert model.predict(X[1]) == model.predict(list(X[1])) == model.predict(X)[1]
    assert np.ndim(model.predict(X[1])) == 0
    assert model.predict(X[1], return_std=True)[1] == model.predict(X, return_std=True)[1][1]
    assert (model.jacobian(X[1]) == model.jacobian(X)[1]).all()
    assert model.predict(X[:0]).shape == (0,)


def test_a_row_of_a_table_may_be_a_dict_a_series_or_a_list():
    X, y = table()
    model = ffnn.Regressor(**QUICK).fit(X, y).model_
    expected = model.predict(X)
    for i in range(12):
        row = X.iloc[i]
        assert model.predict(row[::-1]) == model.predict(row.tolist()) == expected[i]
        assert model.predict(row.to_dict()).tolist() == [expected[i]]


@pytest.mark.parametrize("value, message", [
    (50, r"1 row was far outside the training range, .*: x\[2\]"),
    (np.nan, "1 value was missing .* and imputed")])
def test_a_doubtful_row_is_warned_of(model, value, message):
    with pytest.warns(ffnn.DataWarning, match=message):
        assert np.isfinite(model.predict(np.array([[0, 0, value, 0]]))).all()


def test_an_unseen_category_is_warned_of():
    X, y = table()
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    with pytest.warns(ffnn.DataWarning, match="2 values were a category unseen in training"):
        fitted.predict(X[:2].assign(site="south"))


def test_what_cannot_be_done_is_refused(model):
    plain = ffnn.Regressor(**QUICK).fit(*arrays()).model_
    for call, message in [
            (lambda: plain.predict(np.zeros(4), return_std=True), "loss='gaussian', folds=5"),
            (lambda: plain.predict_proba(np.zeros(4)), "no probabilities"),
            (lambda: plain.predict(np.zeros((2, 3))), "X has 3 features, but .* 4"),
            (lambda: plain.predict(np.zeros((2, 2, 4))), "shape"),
            (lambda: plain.predict(np.full(4, np.inf)), "infinite"),
            (lambda: ffnn.load(__file__), "test_python_model.py")]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(FileNotFoundError):
        ffnn.load("nowhere.h5")
    with pytest.raises(FileNotFoundError):
        model.save("nowhere/model.h5")


def test_the_models_of_the_first_release_load():
    paths = sorted(ROOT.glob("tests/fixtures/v1/**/*model.h5"))
    assert paths and all(ffnn.load(path).input_names for path in paths)


def test_it_pickles_and_threads_share_it(model):
    X = arrays(140000)[0].clip(-2, 2)
    expected = pickle.loads(pickle.dumps(model)).predict(X)
    sizes = [1, 100, 9000, 140000] * 4
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda size: model.predict(X[:size]), sizes)
    assert all((result == expected[:size]).all() for size, result in zip(sizes, results))


def test_only_the_estimators_need_scikit_learn(model):
    model.save("model.h5")
    said = output_of("""
import sys
sys.modules.update(sklearn=None, pandas=None, scipy=None)
import ffnn
print(ffnn.load("model.h5").predict([[0, 1, 0, 1]])[0])
ffnn.prepare({"a": [1, 2, 3], "b": ["x", "y", None]}, "data.h5")
try:
    ffnn.Regressor
except ImportError as error:
    print(error)
""").splitlines()
    assert float(said[0]) == model.predict([0, 1, 0, 1]) and "pip install scikit-learn" in said[1]


def test_threads_add_up_their_counts_and_name_the_first_bad_row(model):
    X, shared = arrays(150000)[0].clip(-2, 2), pickle.loads(pickle.dumps(model))
    shared.threads = 3
    X[::5000, 1] = 50
    with pytest.warns(ffnn.DataWarning, match=r"^30 rows were far .* in 30 rows \(.*\)$"):
        assert (shared.predict(X)[1:999] == model.predict(X[1:999])).all()
    X[4095:, 2] = np.inf
    with pytest.raises(ValueError, match=r"\(index 4095\), column 'x\[2\]'"):
        shared.predict(X)
    shared.threads = -1
    with pytest.raises(ValueError, match="threads takes a whole number"):
        shared.predict(X)


@pytest.mark.parametrize("options", [{}, dict(soft_clip=False), dict(folds=2, bins=4)])
def test_a_gap_in_one_row_changes_no_other(options):
    X, y = table(600)
    X = X[["plain", "site", "count", "zoned", "took"]]
    fitted = ffnn.Regressor(**QUICK, **options).fit(X, y)
    whole, gappy = fitted.predict(X), X.assign(plain=X["plain"].mask(X.index % 50 == 7))
    with pytest.warns(ffnn.DataWarning, match="^12 values were missing"):
        assert ((fitted.predict(gappy) == whole) == gappy["plain"].notna()).all()
