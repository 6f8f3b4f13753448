"""What people who work in pandas and scikit-learn really pass, and the slips that they make."""

import datetime
import errno
import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from package import QUICK, arrays, ffnn, output_of, table

pytestmark = pytest.mark.filterwarnings("error::ffnn.DataWarning")
LEARNS = dict(QUICK, epochs=20)


def named():
    X, _ = arrays()
    return pd.DataFrame(X, columns=[*"abcd"]), pd.Series(3 * X[:, 0], name="t")


def test_an_index_in_another_order_is_warned_of():
    X, y = named()
    for call in (lambda: ffnn.Regressor(**QUICK).fit(X, y[::-1]),
                 lambda: ffnn.Regressor(**QUICK).fit(X, y, y.abs()[::-1]),
                 lambda: ffnn.Regressor(**QUICK).fit(X, y, validation_data=(X, y[::-1])),
                 lambda: ffnn.prepare(X, "data.h5", y[::-1])):
        with pytest.warns(ffnn.DataWarning, match="has the index of X in another order"):
            call()
    ffnn.Regressor(**QUICK).fit(X[::-1], y[::-1])
    ffnn.Regressor(**QUICK).fit(X[100:].reset_index(drop=True), y[100:])


def test_rows_with_no_target_are_warned_of():
    X, y = named()
    with pytest.warns(ffnn.DataWarning, match="^100 of the rows lack a target, and are left out"):
        ffnn.Regressor(**QUICK).fit(X, y.mask(X.index < 100))


def test_a_target_left_among_the_inputs_is_warned_of():
    X, y = named()
    with pytest.warns(ffnn.DataWarning, match="X has the target 't' among its columns"):
        ffnn.Regressor(**QUICK).fit(X.assign(t=y), y)
    ffnn.Regressor(**QUICK, ignore=["t"]).fit(X.assign(t=y), y)
    ffnn.Regressor(**QUICK).fit(X.assign(t=y.shift(1)), y)


def test_targets_with_names_are_found_by_them():
    X, y = named()
    Y = pd.DataFrame({"up": y, "down": -y})
    turned = Y[["down", "up"]]
    fitted = ffnn.Regressor(**LEARNS).fit(X, Y, validation_data=(X, turned))
    assert fitted.info["metrics"]["validation"]["r2"] > 0.9
    assert fitted.score(X, turned) == fitted.score(X, Y.to_numpy()) > 0.9
    assert ffnn.Regressor(**QUICK, init_from=fitted.model_).fit(X, turned).score(X, Y) > 0.9
    with pytest.raises(ValueError, match="y has the columns"):
        fitted.fit(X, Y, test_data=(X, turned.rename(columns={"up": "rise"})))


def test_names_that_training_lacked_are_warned_of():
    X, y = named()
    fitted = ffnn.Regressor(**QUICK).fit(X.to_numpy(), y)
    for model in fitted, fitted.model_:
        with pytest.warns(ffnn.DataWarning, match="taken in the order given"):
            assert (model.predict(X) == fitted.predict(X.to_numpy())).all()


def test_labels_may_be_pandas_own_arrays():
    X, y = named()
    words = pd.Categorical(np.where(y > 0, "hi", "lo"), ["lo", "mid", "hi"])
    assert ffnn.Classifier(**QUICK).fit(X, words).classes_.tolist() == ["hi", "lo"]
    with pytest.warns(ffnn.DataWarning, match="lack a target"):
        fitted = ffnn.Classifier(**QUICK).fit(X, (y > 0).astype("Int64").mask(X.b > 2).array)
    assert fitted.predict(X).dtype.kind == "i"
    with pytest.raises(ValueError, match=r"class_weight names \['low'\], which y lacks"):
        ffnn.Classifier(**QUICK, class_weight={"hi": 1, "low": 9}).fit(X, words)


def test_a_date_is_predicted_as_one():
    X, y = named()
    when = pd.Timestamp("2024-06-01", tz="Asia/Tokyo") + pd.to_timedelta(y, "D")
    fitted = ffnn.Regressor(**LEARNS, loss="gaussian").fit(X, when)
    dates, spreads = fitted.predict(X, return_std=True)
    errors = np.abs(dates - when.dt.tz_convert(None).to_numpy())
    assert np.median(errors) < np.timedelta64(6, "h") and spreads.dtype.kind == "m"
    assert fitted.model_.predict(X.iloc[3]) == dates[3] and fitted.score(X, when) > 0.9


def test_records_are_a_table():
    X, y = table()
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    for model in fitted, fitted.model_:
        assert (model.predict(X.to_dict("records")) == fitted.predict(X)).all()


def test_a_few_plain_rows_need_no_frame_and_give_the_same(monkeypatch):
    X, y = table()
    X = X[["plain", "gappy", "count", "flag", "answer", "site", "zip", "zoned"]].assign(
        size=pd.Categorical(X["count"] % 3 * 10), day=X["zoned"].dt.date)
    fitted = ffnn.Regressor(**QUICK, loss="gaussian").fit(X, y)
    model, both = fitted.model_, np.array(fitted.predict(X, return_std=True))
    slopes = fitted.jacobian(X)
    monkeypatch.setattr(ffnn.frames.Frame, "hold", None)
    for i in range(30):
        one = X[i:i + 1]
        for rows in (one, one.iloc[:, ::-1].assign(other="?"), one.to_numpy(), one.to_dict("list"),
                     one.to_numpy().tolist(), one.to_dict("records")[0]):
            for taker in fitted, model:
                assert (taker.predict(rows, return_std=True) == both[:, i:i + 1]).all()
                assert taker.predict(rows) == both[0, i]
        assert model.predict(X.iloc[i]) == model.predict(X.iloc[i].tolist()) == both[0, i]
        np.testing.assert_array_equal(fitted.jacobian(one), slopes[i:i + 1])


@pytest.mark.parametrize("change, problem", [
    (dict(site="south"), "unseen"), (dict(site=0), "unseen"), (dict(plain=None), "imputed"),
    (dict(plain=99), "far outside"), (dict(zoned=pd.NaT), "imputed"),
    (dict(zoned=datetime.date(1990, 1, 1)), "far outside")])
def test_a_doubtful_row_still_goes_the_long_way(change, problem):
    X, y = table()
    X = X[["plain", "site", "zoned"]]
    model = ffnn.Regressor(**QUICK).fit(X, y).model_
    with pytest.warns(ffnn.DataWarning, match=problem):
        model.predict({**X.iloc[0], **change})


def test_saving_replaces_a_model_and_no_data(monkeypatch):
    X, y = arrays()
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    ffnn.prepare(X, "data.h5", y)
    with h5py.File("own.h5", "w") as file:
        file["x"] = X
    for path in "data.h5", "own.h5":
        with pytest.raises(ValueError, match="is not replaced"):
            fitted.save(path)
    with pytest.raises(ValueError, match="looks like an input"):
        ffnn.prepare(X, "table.csv")
    os.mkfifo("pipe")
    for path in "pipe", ".", "no/model.h5":
        with pytest.raises(OSError) as caught:
            fitted.save(path)
        assert caught.value.filename == path
    Path("model.h5").touch()
    fitted.save("model.h5")
    fitted.save("model.h5")

    def fail(_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError):
        ffnn.Regressor(**QUICK).fit(X, -y).save("model.h5")
    assert Path("model.h5").read_bytes() == fitted.model_.image
    assert sorted(os.listdir()) == ["data.h5", "model.h5", "own.h5", "pipe"]


def test_a_second_ctrl_c_frees_nothing_that_c_still_uses():
    assert output_of("""
import gc, threading, weakref, numpy as np, ffnn
from ffnn import calls, native
X = np.random.default_rng(0).uniform(size=(200000, 2))
model = ffnn.Regressor(trials=False, epochs=1, hidden=[4]).fit(X[:99], X[:99, 0]).model_
alive, go, predict = weakref.ref(model), threading.Event(), native.predict
native.predict = lambda *arguments: go.wait() and predict(*arguments)
def interrupt(*_):
    raise KeyboardInterrupt
class Interrupted(threading.Event):
    wait = interrupt
calls.Call.listen = interrupt
calls.threading = type("", (), dict(Event=Interrupted, Thread=threading.Thread))
try:
    model.predict(X)
except KeyboardInterrupt:
    del model
gc.collect()
print(alive() is not None)
go.set()
""") == "True\n"
