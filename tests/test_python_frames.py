"""Frames and arrays give the models and the predictions that files do."""

import io
import re
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest

from package import QUICK, arrays, assert_same_model, ffnn, table, train
from support import run

pytestmark = pytest.mark.filterwarnings("error::ffnn.DataWarning")


def write(X, y, path="table.csv", **more):
    X.assign(**{y.name: y}, **more).to_csv(path, index=False)
    return path


def predicted(*arguments):
    return pd.read_csv(io.StringIO(run("ffnn_predict", *arguments).stdout), keep_default_na=False)


@pytest.mark.parametrize("options", [
    QUICK, dict(QUICK, folds=2, loss="gaussian"),
    dict(epochs=2, hidden=[8]), dict(epochs=1, hidden=[4], preset="best", folds=2),
    dict(QUICK, categorical=["count"], ignore=["s*"], missing=["tin", 3], split="last:day"),
], ids=["one", "folds", "trials", "best", "columns"])
def test_a_frame_gives_the_model_of_its_csv_file(options):
    X, y = table()
    train(write(X, y), target="price", **options)
    fitted = ffnn.Regressor(**options).fit(X, y)
    assert_same_model(fitted)
    expected = predicted("ffnn-run", "table.csv")["price"]
    assert fitted.predict(X) == pytest.approx(expected, rel=1e-6)


def test_so_does_what_pandas_reads_from_that_file():
    train(write(*table()), target="price", **QUICK)
    X = pd.read_csv("table.csv", float_precision="round_trip", dtype={"zip": str})
    assert_same_model(ffnn.Regressor(**QUICK).fit(X.drop(columns="price"), X["price"]))


@pytest.mark.parametrize("library", ["polars", "pyarrow", "pandas on pyarrow"])
def test_other_libraries_tables_give_it_too(library):
    arrow = pytest.importorskip("pyarrow")
    X, y = table()
    train(write(X, y), target="price", **QUICK)
    given = arrow.Table.from_pandas(X)
    given = arrow.concat_tables([given.slice(0, 100), given.slice(100)])
    if library == "polars":
        polars = pytest.importorskip("polars")
        given, y = polars.from_arrow(given), polars.from_pandas(y)
    elif library != "pyarrow":
        given = given.to_pandas(types_mapper=pd.ArrowDtype)
    fitted = ffnn.Regressor(**QUICK).fit(given, y)
    assert_same_model(fitted)
    assert (fitted.predict(given) == fitted.predict(X)).all()


def test_weights_groups_and_held_out_rows_are_those_of_the_command_line():
    (X, y), held, test = table(), table(80, 1), table(60, 2)
    weights, groups = 1 + np.arange(300) % 3, np.array([f"g{i % 30}" for i in range(300)])
    write(*test, "test.csv", weight=1)
    train(write(X, y, weight=weights, groups=groups), test_data="test.csv", target="price",
          weight="weight", ignore="groups", split="group:groups", **QUICK)
    fitted = ffnn.Regressor(**QUICK).fit(X, y, weights, groups, test_data=test)
    assert_same_model(fitted)
    assert fitted.info["metrics"] == ffnn.load("ffnn-run").info["metrics"]
    train(write(X, y), "--validation-data", write(*held, "held.csv"), target="price", epochs=2)
    assert_same_model(ffnn.Regressor(epochs=2).fit(X, y, validation_data=held))


def test_training_goes_on_from_a_model():
    first, (X, y) = ffnn.Regressor(**QUICK).fit(*table()), table(seed=1)
    first.save("first.h5")
    train(write(X, y), init_from="first.h5", epochs=2)
    for start in "first.h5", first.model_:
        assert_same_model(ffnn.Regressor(init_from=start, epochs=2).fit(X, y.to_numpy()))


def test_identifiers_are_left_out_with_the_command_lines_warnings():
    X, y = table()
    X = X[["plain", "metal"]].assign(id=np.arange(300) + 7, same=1.5, serial=np.arange(300.0),
                                     note=[f"seen on visit {i}" for i in range(300)])
    X[""] = X["plain"] * 2
    said = train(write(X, y), target="price", **QUICK)
    with pytest.warns(ffnn.DataWarning) as heard:
        fitted = ffnn.Regressor(**QUICK).fit(X, y)
    assert_same_model(fitted)
    expected = re.sub(r"in \S+csv", "in X", said).replace("--features", "features").splitlines()
    assert [f"ffnn_train: warning: {w.message}" for w in heard] == expected and len(expected) > 2
    assert {w.filename for w in heard} == {__file__}
    assert (fitted.predict(X.to_numpy()) == fitted.predict(X.drop(columns="id"))).all()


def test_a_categorical_column_of_numbers_is_categories():
    X, y = table()
    train(write(X[["plain", "count"]], y), target="price", categorical="count", **QUICK)
    X = X[["plain", "count"]].astype({"count": "category"})
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    assert_same_model(fitted)
    assert (fitted.model_.predict(X.to_numpy(float)[:3]) == fitted.predict(X)[:3]).all()


def test_arrays_give_the_model_of_an_hdf5_file():
    X, y = arrays()
    y = np.column_stack([y, X[:, 2]])
    with h5py.File("data.h5", "w") as file:
        file["x"], file["y"] = X, y
    train("data.h5", **QUICK)
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    assert_same_model(fitted)
    assert fitted.predict(X).shape == (300, 2)


def test_an_arrays_layout_and_type_change_nothing():
    X, y = arrays()
    X = np.rint(20 * X)
    frozen = X.copy()
    frozen.flags.writeable = False
    forms = [np.asfortranarray(X), np.repeat(X, 2, 1)[:, ::2], X[::-1].copy()[::-1], frozen,
             X.tolist(), pd.DataFrame(X), np.ma.masked_invalid(X),
             *(X.astype(kind) for kind in ("f2", "f4", ">f8", "g", "i2", "i8", object))]
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    expected = fitted.predict(X)
    for form in forms:
        assert (ffnn.Regressor(**QUICK).fit(form, y).predict(X) == expected).all()
        for model in fitted, fitted.model_:
            assert (model.predict(form) == expected).all()
            assert (model.predict(form[:1]) == expected[:1]).all()


def test_masked_values_are_missing():
    X, y = arrays()
    masked = np.ma.masked_greater(X, 1)
    expected = ffnn.Regressor(**QUICK).fit(masked.filled(np.nan), y).predict(masked.filled(np.nan))
    assert (ffnn.Regressor(**QUICK).fit(masked, y).predict(masked) == expected).all()


def test_columns_are_found_by_name_whatever_their_labels():
    X, y = arrays()
    X = pd.DataFrame(X, columns=[3, ("a", 1), "y", 0.5])
    fitted = ffnn.Regressor(**QUICK).fit(X, y)
    shuffled = X.iloc[:, ::-1].assign(extra=[[i] for i in range(300)])
    for model in fitted, fitted.model_:
        assert (model.predict(shuffled) == fitted.predict(X.to_numpy())).all()
        with pytest.raises(ValueError, match="X has no column 'y', which is an input"):
            model.predict(X.drop(columns="y"))


def test_an_arrays_columns_are_chosen_by_position():
    X, y = arrays()
    X[:, 1] = X[:, 1] > 0
    fitted = ffnn.Regressor(**QUICK, categorical=[1], ignore=[2]).fit(X, y)
    assert [(c["name"], c["kind"]) for c in fitted.info["inputs"]] == [
        ("x[0]", "number"), ("x[1]", "category"), ("x[3]", "number")]
    assert (fitted.predict(X) == fitted.model_.predict(X[:, [0, 1, 3]])).all()


@pytest.mark.parametrize("labels", [
    np.array([7, -2, 30], "i2"), np.array([2.0, 10.0, 1.0]), np.array([True, False]),
    np.array(["yes", "no"]), np.array(["b", "10", "9"]), np.array(["10", "9", "100"], object),
    np.array([2 ** 62, 2 ** 62 + 1]), np.array([b"x", b"w"]), pd.Categorical([5, 3], [5, 4, 3]),
    pd.array(["b", "a"], "string"), pd.array([4, 1], "Int64"),
], ids=lambda labels: f"{labels.dtype}-{labels[0]}")
def test_labels_come_back_as_they_were(labels):
    which = np.arange(240) % len(labels)
    X = np.eye(3)[which] + arrays(240, 3)[0] / 20
    y = labels[which] if isinstance(labels, np.ndarray) else pd.Series(labels[which])
    fitted = ffnn.Classifier(**dict(QUICK, epochs=30, lr=0.03)).fit(X, y)
    assert fitted.classes_.tolist() == sorted(labels.tolist())
    assert fitted.predict(X).tolist() == y.tolist()
    assert fitted.classes_[fitted.predict_proba(X).argmax(1)].tolist() == y.tolist()
    assert not isinstance(labels, np.ndarray) or fitted.predict(X).dtype == labels.dtype


@pytest.mark.parametrize("target", ["answer", "flag", "metal", "maybe"])
def test_a_classifier_is_that_of_the_command_line(target):
    X, _ = table()
    X, y = X[["plain", "site", "day"]], X[target]
    said = train(write(X, y), target=target, task="classification", **QUICK)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        fitted = ffnn.Classifier(**QUICK).fit(X, y)
    assert_same_model(fitted)
    # Python alone warns that Zinc is zinc, and of the gaps that ffnn_train counts in its plan.
    assert len(heard) == said.count("warning") + (target in ("metal", "maybe"))
    expected = predicted("ffnn-run", "table.csv").iloc[:, 0].tolist()
    assert ffnn.load("ffnn-run").predict(X).tolist() == expected


def test_labels_that_are_one_class_are_warned_of():
    with pytest.warns(ffnn.DataWarning, match=r"other spellings .*: \['cat'\]"):
        fitted = ffnn.Classifier(**QUICK).fit(arrays()[0], ["cat", "Cat", "dog"] * 100)
    assert fitted.classes_.tolist() == ["Cat", "dog"]


def test_several_columns_of_labels():
    X, _ = arrays()
    y = pd.DataFrame({"hot": X[:, 0] > 0, "wet": X[:, 1] > 0})
    fitted = ffnn.Classifier(**dict(QUICK, epochs=30, lr=0.03)).fit(X, y)
    assert fitted.model_.output_names == ["hot", "wet"] and fitted.predict(X).dtype == bool
    assert (fitted.predict(X) == y.to_numpy()).mean() > 0.95


@pytest.mark.parametrize("change, error, message", [
    (dict(plain=[np.inf] + [0.5, 1] * 149 + [2]), ValueError,
     r"X, row 1 \(index 0\), column 'plain': the value is infinite .* add missing='inf' to"),
    (dict(plain=[str(i / 7) for i in range(299)] + ["n.d."]), ValueError,
     r"row 300 .* add missing='n.d.' if .* add categorical='plain' or ignore='plain'"),
    (dict(plain=["01/02/2020", "03/04/2020"] * 150, written=1), ValueError,
     "ambiguous; add date_order='dmy' if the day comes first, or date_order='mdy'"),
    (dict(plain=[-999] * 30 + list(np.linspace(0, 1, 270))), ValueError, "missing=-999"),
    (dict(plain=[[1]] * 300), ValueError, "in X, 'plain' holds lists .* with ignore"),
    (dict(plain=1j), ValueError, "Complex"),
], ids=["infinite", "stray", "date", "marker", "list", "complex"])
def test_a_bad_column_is_refused_by_name(change, error, message):
    X, y = table()
    with pytest.raises(error, match=message):
        ffnn.Regressor(**QUICK).fit(X.assign(**change), y)


def test_two_columns_may_not_share_a_name():
    X, y = arrays()
    with pytest.raises(ValueError, match="two columns named '1'"):
        ffnn.Regressor(**QUICK).fit(pd.DataFrame(X, columns=[1, "1", "a", "b"]), y)
