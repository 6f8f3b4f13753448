"""Checkpoints and models that are cut short, corrupt, at odds with themselves, or too new."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import (assert_same_run, contents, job, paused, read_record, replace_item, resume,
                  the_error, write_data)
from runs import read_arrays, write_hdf5
from support import run


def flip(image, bit):
    return image[:bit // 8] + bytes([image[bit // 8] ^ 1 << bit % 8]) + image[bit // 8 + 1:]


def truncate(path):
    Path(path).write_bytes(Path(path).read_bytes()[:5000])


def damaged_copies(image, flips, cuts):
    random = np.random.default_rng(0)
    yield from (flip(image, bit) for bit in random.integers(8 * len(image), size=flips))
    yield from (image[:size] for size in [0, 7, len(image) - 1,
                                          *random.integers(len(image), size=cuts)])


def test_damage_is_detected_or_changes_nothing(flips=50, cuts=5):
    unbroken = job(write_data(), out="unbroken")
    image = paused("data.h5", out="saved", at=50, checkpoint_every=40).checkpoint.read_bytes()
    detected = 0
    for copy in damaged_copies(image, flips, cuts):
        shutil.rmtree("run", ignore_errors=True)
        shutil.copytree("saved", "run")
        Path("run/checkpoint.h5").write_bytes(copy)
        # HDF5 1.10 itself leaks an object header whose checksum is wrong.
        resumed = job("data.h5", env={"ASAN_OPTIONS": "detect_leaks=0"})
        warned = "going on from run/checkpoint.prev.h5, at step 40" in resumed.stderr
        assert resumed.summary["resumes"] == [40 if warned else 50]
        assert resumed.stderr.count("\n") == warned and (warned or len(copy) == len(image))
        assert_same_run(resumed, unbroken)
        detected += warned
    assert detected > flips / 2


@pytest.mark.parametrize("how", [{}, {"resume": "run/checkpoint.h5"}, {"resume": "run"},
                                 {"ranks": 2}])
@pytest.mark.parametrize("harm", [truncate, Path.unlink])
def test_a_lost_checkpoint_never_becomes_the_previous_one(harm, how):
    harm(paused(write_data(), at=25, checkpoint_every=10).checkpoint)
    resumed = paused("data.h5", at=21, **how)
    assert resumed.stderr.count("warning") == 1
    assert read_record("run/checkpoint.prev.h5")["step"] == 20
    assert list(resumed.history["step"]) == [12]


@pytest.mark.parametrize("harm", [truncate, Path.unlink])
def test_no_good_checkpoint_stops_the_run(harm):
    truncate(paused(write_data()).checkpoint)
    harm(Path("run/checkpoint.prev.h5"))
    before = contents("run")
    error = the_error(job("data.h5", code=1))
    assert "no good checkpoint" in error and "--fresh" in error and contents("run") == before


def test_results_without_a_checkpoint_are_not_overwritten():
    job(write_data())
    for path in Path("run").glob("checkpoint*"):
        path.unlink()
    before = contents("run")
    assert "no checkpoint to go on from" in the_error(job("data.h5", code=2))
    assert contents("run") == before


def edit_json(name, change):
    def edit(path):
        record = json.loads(read_arrays(path)[name])
        change(record)
        replace_item(path, name, record)
    return edit


def edit_settings(**changes):
    return edit_json("run/notes", lambda notes: notes["settings"].update(changes))


def edit_array(name, change):
    return lambda path: replace_item(path, name, change(read_arrays(path)[name]))


def graft_another_model(path):
    other = paused(write_hdf5("other.h5", x=np.eye(400, 9), y=np.arange(400) % 2), out="other")
    with h5py.File(path, "r+") as file, h5py.File(other.checkpoint) as donor:
        for name in set(donor) - {"run"}:
            del file[name]
            donor.copy(name, file)


MODEL_CONTRADICTIONS = {
    "shape": edit_array("layers/1/weight", lambda values: values[:-1]),
    "not finite": edit_array("layers/0/bias", lambda values: values * np.nan),
    "sizes": edit_json("description", lambda d: d.update(sizes=[5, 12, 9, 2])),
    "vast sizes": edit_json("description", lambda d: d.update(sizes=[5, 10**6, 10**6, 2])),
    "labels": edit_json("description", lambda d: d["labels"].append("third")),
}
RUN_CONTRADICTIONS = {
    "optimiser": edit_array("optimizer/second/0/bias", lambda values: values[:-1]),
    "steps": edit_json("run/state", lambda state: state.update(best_step=21)),
    "negative step": edit_json("run/state", lambda state: state.update(step=-1)),
    "no step": edit_json("run/state", lambda state: state.pop("step")),
    "hidden": edit_settings(hidden="12,9"),
    "activation": edit_settings(activation="sigmoid"),
    "task": edit_settings(task="regression"),
    "rate": edit_settings(lr="fast"),
    "columns": graft_another_model,
}


@pytest.mark.parametrize("name", [*MODEL_CONTRADICTIONS, *RUN_CONTRADICTIONS])
def test_a_checkpoint_that_disagrees_with_itself(name):
    shutil.copy(paused(write_data(), activation="relu").checkpoint, "odd.h5")
    {**MODEL_CONTRADICTIONS, **RUN_CONTRADICTIONS}[name]("odd.h5")
    refused = resume("odd.h5", out="new", code=2)
    assert "odd.h5 is damaged" in the_error(refused) and not Path("new").exists()


def test_an_edit_that_contradicts_nothing_is_accepted():
    stopped = paused(write_data())
    edit_settings(epochs=3)(stopped.checkpoint)
    assert resume(stopped.checkpoint).summary["step"] == 36


@pytest.mark.parametrize("name", MODEL_CONTRADICTIONS)
def test_a_model_that_disagrees_with_itself(name):
    MODEL_CONTRADICTIONS[name](job(write_data()).model)
    assert "model.h5 is damaged" in run("ffnn_predict", "run", "data.h5", code=2).stderr
    assert "model.h5 is damaged" in the_error(job("data.h5", init_from="run", out="new", code=2))


@pytest.mark.parametrize("path, words", [
    ("run/model.h5", "--init-from"), ("data.h5", "not a model or a checkpoint"),
    ("run/metrics.csv", "not an HDF5 file"), ("absent/checkpoint.h5", "No such file")])
def test_resuming_from_what_is_no_checkpoint(path, words):
    paused(write_data())
    assert words in the_error(resume(path, code=2))
