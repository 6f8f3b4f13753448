"""Formats can grow: a file says what it requires, and a stored run keeps its behaviour."""

import json
import shutil

import h5py
import numpy as np
import pytest

from jobs import (assert_same_run, contents, job, paused, read_record, replace_item, resume,
                  the_error, write_data)
from models import trained
from runs import read_arrays, train
from support import run


def stamp(path):
    with h5py.File(path) as file:
        return file.attrs["format_version"], set(file.attrs["requires"].decode().split())


def set_attribute(path, name, value):
    with h5py.File(path, "r+") as file:
        file.attrs[name] = value


def edit_json(path, name, change):
    record = json.loads(read_arrays(path)[name])
    change(record)
    replace_item(path, name, record)


def test_a_model_lists_what_it_requires_and_has_the_oldest_version_that_can_hold_it():
    done = job(write_data(), activation="gelu", layer_norm=True, bins=4, soft_clip="on")
    required = {"number", "soft-clip", "bins", "dense", "norm", "activation", "gelu", "softmax"}
    assert stamp(done.model) == (1, required) and stamp(done.checkpoint) == (2, required)
    assert {"category", "date", "missing-flags"} <= stamp(trained("mixed").model)[1]
    version, later = stamp(trained("looked-up").model)
    assert version == 2 and {"open-bins", "holds", "calendars", "embeddings", "missing-markers",
                             "mixed-outputs"} <= later
    assert "transform" in stamp(trained("transformed").model)[1]


@pytest.mark.parametrize("name, value, words", [
    ("format_version", 3, "format version 3"),
    ("requires", "dense quantum-layers relu", "requires 'quantum-layers'"),
    ("format", "ffnn-forest", "'ffnn-forest'")])
def test_a_file_from_a_newer_ffnn_is_refused_and_not_passed_over(name, value, words):
    stopped = paused(write_data())
    for path in stopped.checkpoint, stopped.model:
        set_attribute(path, name, value)
    before = contents("run")
    for refused in (job("data.h5", code=2), job("data.h5", init_from="run", out="new", code=2),
                    run("ffnn_predict", "run", "data.h5", code=2),
                    run("ffnn_export", "run", "-o", "model.onnx", code=2)):
        assert words in refused.stderr and "newer ffnn" in refused.stderr
    assert contents("run") == before


def test_requirements_that_cannot_be_read_are_not_taken_for_none():
    set_attribute(job(write_data()).model, "requires", np.array([b"dense", b"quantum-layers"]))
    assert "'requires' is not a text" in run("ffnn_predict", "run", "data.h5", code=2).stderr


@pytest.mark.parametrize("name, value", [("format_version", 2), ("requires", "units")])
def test_a_dataset_has_a_version_and_requirements_of_its_own(name, value):
    with open("table.csv", "w") as file:
        file.write("a,y\n1,2\n3,4\n")
    run("ffnn_prepare", "table.csv", "--target", "y", "-o", "table.h5")
    set_attribute("table.h5", name, value)
    assert "newer ffnn" in the_error(job("table.h5", code=2))


def test_parts_that_a_reader_need_not_know_may_be_added_or_absent():
    stopped = paused(write_data())
    path = stopped.checkpoint
    edit_json(path, "description", lambda about: about.update(remark="new"))
    edit_json(path, "run/state", lambda state: state.update(new_counter=7))
    edit_json(path, "run/state", lambda state: [state.pop(k) for k in ("samples", "save_seconds")])
    shutil.copytree("run", "fewer")
    replace_item(path, "run/seconds", np.ones(9))
    replace_item("fewer/checkpoint.h5", "run/seconds", np.ones(3))
    unbroken = job("data.h5", out="unbroken")
    for folder in "run", "fewer":
        resumed = job("data.h5", out=folder)
        assert resumed.stderr == ""
        assert_same_run(resumed, unbroken)


@pytest.mark.parametrize("given", [{}, {"sparsity": 0, "average": 0}])
def test_a_run_from_before_an_option_goes_on_without_it(given):
    """Today's defaults for these options are not 0."""
    plain = {"sparsity": 0, "weight_decay": 0, "average": 0}
    default = train(write_data(), out="default", epochs=1).settings
    assert all(default[name.replace("_", "-")] > 0 for name in plain)
    stopped = paused("data.h5", **plain)
    edit_json(stopped.checkpoint, "run/notes", lambda notes: [
        notes[key].pop(name.replace("_", "-")) for name in plain
        for key in ("settings", "requested")])
    assert_same_run(resume(stopped.checkpoint, **given), job("data.h5", out="unbroken", **plain))


def test_a_run_with_an_option_from_a_newer_ffnn_is_refused():
    stopped = paused(write_data())
    edit_json(stopped.checkpoint, "run/notes", lambda notes: notes["settings"].update(mixup=0.2))
    assert "--mixup, which this ffnn lacks" in the_error(resume("run", code=2))


@pytest.mark.parametrize("settings, arrays", [
    ({}, ["/optimizer/first", "/optimizer/second", "/optimizer/average", "/best/layers"]),
    ({"optimizer": "sgd", "average": 0}, ["/optimizer/first", "/best/layers"]),
    ({"optimizer": "sgd", "momentum": 0, "average": 0, "validation": 0}, [])])
def test_a_checkpoint_holds_just_the_arrays_that_its_run_uses(settings, arrays):
    stopped = paused(write_data(), **settings)
    stored = {"/" + name.rsplit("/", 2)[0] for name in read_arrays(stopped.checkpoint)
              if name.startswith(("optimizer", "best"))}
    assert read_record(stopped.checkpoint)["arrays"] == arrays and stored == set(arrays)


def test_an_array_that_the_run_needs_cannot_be_left_out():
    stopped = paused(write_data())
    edit_json(stopped.checkpoint, "run/state", lambda state: state["arrays"].pop(1))
    assert "is damaged" in the_error(resume("run", code=2))


def test_momentum_can_be_added_on_resuming():
    paused(write_data(), optimizer="sgd", momentum=0)
    resumed = resume(momentum=0.9)
    assert np.any(read_arrays(resumed.checkpoint)["optimizer/first/0/weight"] != 0)
