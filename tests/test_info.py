"""What a model records of itself, and ffnn_info."""

import ctypes
import json
import shutil
from datetime import datetime, timezone
from pathlib import Path

import h5py
import numpy as np
import pytest

from models import BUILD, SANITIZE
from runs import PAUSED, held_copy, train, write_csv, write_hdf5
from support import ROOT, run

SMALL = dict(target="price", hidden=8, epochs=3, threads=1)


def houses(name="houses.csv", rows=200):
    i = np.arange(rows)
    Path(name).parent.mkdir(exist_ok=True)
    return write_csv(name, area=30.5 + i * 7 % 100, town=np.array(["Ely", "Rye", "Wye"])[i % 3],
                     sold=np.datetime64("2020-01-01") + i * 3 % 50,
                     garden=np.array(["no", "yes", "", "yes"])[i % 4], price=i * 7 % 100 + i / 9)


def info(model):
    return json.loads(run("ffnn_info", model, "--json").stdout)


@pytest.mark.parametrize("folds", [None, 2])
def test_a_model_records_its_run_and_none_of_its_makers_folders(folds):
    began = datetime.now(timezone.utc).replace(microsecond=0)
    options = dict(SMALL, out="private/run", folds=folds, split="random",
                   test_data=houses("private/new.csv", 50))
    train(houses("private/houses.csv"), stop_after=2, code=PAUSED, **options)
    done = train("private/houses.csv", **options)
    said = info(shutil.copy(done.model, "passed-on.h5"))
    assert said == info(done.folder)
    assert b"private" not in done.model.read_bytes()
    assert f"ffnn_info {said['version']}\n" == run("ffnn_info", "--version").stdout
    written = datetime.strptime(said["written"], "%Y-%m-%dT%H:%M:%S%z")
    assert began <= written <= datetime.now(timezone.utc)
    assert said["finished"] and not said["fine_tuned"]
    assert said["rows"] == (200 if folds else done.summary["train_rows"])
    expected = {**done.settings, "data": ["houses.csv"], "test-data": ["new.csv"]}
    assert said["settings"] == {k: v for k, v in expected.items() if not k.startswith("format")}
    assert said["metrics"] == {kind: done.summary[kind] for kind in ("validation", "test")}
    assert len(said["networks"]) == (folds or 1)
    assert sum(network["weights"] for network in said["networks"]) == done.summary["weights"]


def test_the_rows_of_a_refit_are_counted():
    assert info(train(houses(), split="last", **SMALL).model)["rows"] == 200


def test_each_input_is_described():
    done = train(houses(), validation=0, **SMALL)
    area, town, sold, garden = info(done.model)["inputs"]
    assert (area["kind"], area["range"], area["may_be_missing"]) == ("number", [30.5, 129.5], False)
    assert (town["levels"], town["range"]) == (["Ely", "Rye", "Wye"], None)
    assert sold["range"] == [1577836800, 1577836800 + 49 * 86400]
    assert garden["may_be_missing"]
    text = " ".join(run("ffnn_info", done.folder).stdout.split())
    for line in ["area number, 30.5 to 129.5", "town category, 3 levels: Ely, Rye, Wye",
                 "sold date, 2020-01-01 to 2020-02-19", "garden boolean: no, yes; may be missing",
                 "200 rows of houses.csv", "hidden 8;"]:
        assert line in text


def test_a_model_does_not_claim_what_came_before_or_after_it():
    data = houses()
    paused = train(data, stop_after=1, code=PAUSED, **SMALL)
    assert not info(paused.model)["finished"]
    assert "had not finished" in run("ffnn_info", paused.model).stdout
    first = train(data, **SMALL)
    before, steps = info(first.model), first.summary["step"]
    assert info(first.checkpoint)["metrics"] == {"validation": None, "test": None}
    train(resume="run", epochs=9, stop_after=steps + 1, code=PAUSED)
    assert {**info(first.model), "written": 0} == {**before, "written": 0}
    assert info(first.checkpoint)["settings"]["epochs"] == 9
    tuned = info(train(held_copy(data), init_from="run", epochs=2, out="tuned").model)
    assert tuned["fine_tuned"] and tuned["settings"]["data"] == ["held-houses.csv"]


def test_a_model_of_version_1_is_described_with_what_it_has():
    old = ROOT / "tests/fixtures/v1/model.h5"
    said = info(old)
    with h5py.File(old) as file:
        stored = json.loads(file["description"][()])
    assert [c["name"] for c in said["inputs"]] == [c["name"] for c in stored["inputs"]]
    assert said["networks"][0]["sizes"] == stored["sizes"]
    assert said["settings"] is said["metrics"] is said["inputs"][0]["range"] is None
    assert "did not record" in run("ffnn_info", old).stdout


def test_wide_blocks_and_many_levels_stay_short_and_names_stay_text():
    rng = np.random.default_rng(0)
    shops = np.array([f"shop {i % 2000}" for i in range(6000)], "S")
    many = {f"level_{i}": rng.normal(size=6000) for i in range(60)}
    data = write_hdf5("data.h5", field=rng.normal(size=(6000, 300)), shop=shops,
                      y=rng.normal(size=6000), **many, **{"a\x1b[2J\nb": rng.normal(size=6000)})
    with h5py.File(data, "a") as file:
        file["field"].attrs["units"] = "K"
    done = train(data, target="y", features="field,shop,level_*,a*", hidden=4, epochs=1, bins=0)
    text = run("ffnn_info", done.model).stdout
    assert "2000 levels" in text and "300 numbers in K" in text and "a\\u001b[2J\\u000ab" in text
    assert len(text.splitlines()) < 40 and max(map(len, text.splitlines())) <= 80
    field = next(c for c in info(done.model)["inputs"] if c["name"] == "field")
    assert len(field["least"]) == 300 and min(field["least"]) == field["range"][0]


def test_a_changed_record_is_refused():
    done = train(houses(), **SMALL)
    with h5py.File(done.model, "a") as file:
        file.attrs["provenance"] = np.bytes_(file.attrs["provenance"].replace(b"hous", b"hors"))
    assert "provenance does not match" in run("ffnn_info", done.model, code=2).stderr


@pytest.mark.skipif(bool(SANITIZE), reason="Python loads the library")
def test_the_library_gives_the_same_json():
    done = train(houses(), **SMALL)
    library = ctypes.CDLL(str(BUILD / "lib/libffnn.so"))
    model, length = ctypes.c_void_p(), ctypes.c_size_t()
    assert library.ffnn_model_load(bytes(done.model), ctypes.byref(model)) == 0
    assert library.ffnn_model_info(model, None, ctypes.c_size_t(0), ctypes.byref(length)) == 0
    text = ctypes.create_string_buffer(length.value + 1)
    library.ffnn_model_info(model, text, ctypes.c_size_t(len(text)), ctypes.byref(length))
    library.ffnn_model_free(model)
    assert json.loads(text.value) == info(done.model)
