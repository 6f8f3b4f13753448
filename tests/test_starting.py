"""Ways to start a run: --init-from, --fresh, --dry-run and --config."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from jobs import (RECIPE, assert_same_run, attempt, contents, fault, job, paused, resume,
                  the_error, write_data, write_table)
from runs import PAUSED, Run, assert_identical, read_arrays, train, write_csv, write_hdf5
from support import run

TUNING = {**RECIPE, "hidden": None, "bins": None, "init_from": "base"}
REQUEUED = {"SLURM_JOB_ID": "7", "SLURM_RESTART_COUNT": "1"}


def write_shifted():
    data = read_arrays(write_data("new.h5", seed=1))
    return write_hdf5("new.h5", x=3 * data["x"] + 5, y=data["y"])


def write_other_levels():
    return write_table("new.csv", seed=1, colours=("amber", "red", "violet", "white"))


FINE_TUNINGS = [(write_data, None, write_shifted), (write_table, "answer", write_other_levels)]


@pytest.mark.parametrize("write_base, target, write_new", FINE_TUNINGS)
def test_fine_tuning_starts_as_the_model_and_keeps_its_featuriser(write_base, target, write_new):
    base, data = job(write_base(), target=target, out="base", bins=4), write_new()
    start = train(data, stop_after=0, code=PAUSED, **TUNING)
    assert_identical(start.predict(data), base.predict(data))
    tuned = train(data, **TUNING)
    kept = [{name: values for name, values in read_arrays(r.model).items()
             if not name.startswith("layers/")} for r in (tuned, base)]
    (least, least_before), (greatest, greatest_before) = (
        [arrays.pop(f"features/{end}") for arrays in kept] for end in ("least", "greatest"))
    assert np.all(least <= least_before) and np.all(greatest >= greatest_before)
    assert_identical(*kept)
    assert tuned.evaluate(data)["loss"] < base.evaluate(data)["loss"]


@pytest.mark.parametrize("write_base, target, write_new", FINE_TUNINGS)
def test_fine_tuning_resumes_wherever_the_first_model_has_gone(write_base, target, write_new):
    job(write_base(), target=target, out="base")
    data = write_new()
    unbroken = train(data, out="unbroken", **TUNING)
    train(data, stop_after=10, code=PAUSED, **TUNING)
    shutil.move("base/model.h5", "copy.h5")
    shutil.rmtree("base")
    train(data, stop_after=20, code=PAUSED, **TUNING)
    train(data, stop_after=30, code=PAUSED, **{**TUNING, "init_from": "copy.h5"})
    assert_same_run(resume(), unbroken)


def test_fine_tuning_matches_columns_by_name_and_keeps_the_labels():
    base = job(write_table(), target="answer", out="base")
    data = write_csv("new.csv", answer=["yes"] * 50, note=range(50), colour=["red"] * 50,
                     size=np.linspace(0, 1, 50))
    assert train(data, ranks=2, **TUNING).description == base.description
    strange = write_table("strange.csv", labels=("no", "perhaps"))
    assert "perhaps" in the_error(train(strange, out="strange", code=2, **TUNING))


def test_fine_tuning_refuses_another_network_or_other_columns():
    job(write_data(), out="base")
    assert "--hidden, which is 12,8" in the_error(
        job("data.h5", init_from="base", hidden=4, code=2))
    narrow = write_hdf5("narrow.h5", x=np.eye(50, 3), y=np.arange(50) % 2)
    assert "x" in the_error(train(narrow, code=2, **TUNING)) and not Path("run").exists()


def test_fine_tuning_does_not_go_on_from_some_other_start():
    job(write_data(), out="base")
    job("data.h5", out="other", seed=5)
    before = contents(train("data.h5", stop_after=5, code=PAUSED, **TUNING).folder)
    assert "did not start from" in the_error(
        train("data.h5", code=2, **{**TUNING, "init_from": "other"}))
    assert "did not start from" in the_error(train("data.h5", out="base", code=2, **TUNING))
    assert contents("run") == before


def test_fresh_moves_old_runs_aside():
    first = contents(job(write_data()).folder)
    second = job("data.h5", fresh=True, hidden=4)
    assert "run/old-1" in second.stdout and second.summary["resumes"] == []
    assert "without --fresh" in paused("data.h5", fresh=True).stdout
    assert contents("run/old-1") == first and Run("run/old-2").settings["hidden"] == "4"


def test_a_run_that_was_moved_aside_resumes_there():
    unbroken = job(write_table(), target="answer", out="unbroken")
    paused("table.csv", target="answer")
    job(write_table(seed=1), target="answer", fresh=True)
    assert_same_run(resume("run/old-1/checkpoint.h5"), unbroken)


def test_fresh_moves_nothing_if_the_new_run_cannot_start():
    before = contents(job(write_data()).folder)
    job("absent.h5", fresh=True, code=2)
    job("data.h5", fresh=True, validation=0, validation_data="absent.h5", code=2)
    assert contents("run") == before


def test_a_requeued_job_ignores_fresh():
    job(write_data(), hidden=4)
    paused("data.h5", fresh=True, env={"SLURM_JOB_ID": "7"})
    assert job("data.h5", fresh=True, env=REQUEUED).summary["resumes"] == [20]
    assert not Path("run/old-2").exists()


def test_a_job_that_was_requeued_before_it_carried_out_fresh_still_does():
    job(write_data(), hidden=4)
    kill = fault("rename", path="old-1/model.h5", signal=int(signal.SIGKILL))
    attempt("data.h5", fresh=True, codes=[-signal.SIGKILL], env={"SLURM_JOB_ID": "7", **kill})
    assert_same_run(job("data.h5", fresh=True, env=REQUEUED), job("data.h5", out="unbroken"))
    assert len(list(Path("run").glob("old-*/model.h5"))) == 1


@pytest.mark.parametrize("write, target, ranks", [(write_data, None, None),
                                                  (write_table, "answer", 2)])
def test_a_dry_run_prints_the_plan_and_writes_nothing(write, target, ranks):
    data = write()
    plan = job(data, target=target, ranks=ranks, dry_run=True).stdout
    assert "5 epochs of 12 steps" in plan and "memory per rank" in plan and os.listdir() == [data]


def test_a_dry_run_leaves_an_old_run_alone():
    before = contents(paused(write_data()).folder)
    assert "at step 20" in job("data.h5", dry_run=True).stdout
    assert "resuming" not in job("data.h5", dry_run=True, fresh=True).stdout
    assert contents("run") == before


@pytest.mark.parametrize("write, settings", [
    (write_data, {}), (write_table, {"target": "answer", "bins": 4, "missing": "-1,none"}),
    (write_data, {"validation": None, "validation_data": "held.h5", "preset": "plain"})])
def test_settings_json_repeats_the_run(write, settings):
    write_data("held.h5")
    first = job(write(), out="first", **settings)
    second = train(config="first/settings.json")
    assert second.settings == first.settings
    assert_same_run(second, first)


def write_config(path="config.json", **settings):
    Path(path).write_text(json.dumps(settings))
    return path


def test_the_command_line_wins_over_the_config():
    config = write_config(data="absent.h5", hidden=[6, 4], epochs=9, batch_size=50, layer_norm=True,
                          betas=[0.8, 0.9], out="elsewhere", lr=None)
    chosen = train(write_data(), config=config, epochs=2).settings
    assert [chosen[name] for name in ("hidden", "epochs", "batch-size", "layer-norm", "betas")] == [
        "6,4", 2, 50, True, "0.8,0.9"]


def test_the_command_line_s_validation_wins_over_the_config_s():
    held = write_data("held.h5", rows=33)
    by_file = job(write_data(), config=write_config(validation=0.5), validation=None,
                  validation_data=held, out="file")
    by_share = job("data.h5", config=write_config(validation_data=held), validation=0.25,
                   split="random")
    assert [r.summary["validation_rows"] for r in (by_file, by_share)] == [33, 100]


@pytest.mark.parametrize("text, words", [
    ('{"epochs": 3,\n "lr" 1}', "line 2"), ('{"epohcs": 3}', "did you mean --epochs"),
    ('{"epochs": 1.5}', "whole number"), ('[1]', "JSON object"), ("", "config.json"),
    ('{"lr": 1, "lr": 2}', "duplicate"), ('{"batch_size": 1, "batch-size": 2}', "twice"),
    ('{"lr": {}}', "cannot be an object"),
    ('{"validation": 0.2, "validation-data": "held.h5"}', "not both")])
def test_a_bad_config(text, words):
    write_data("held.h5")
    Path("config.json").write_text(text)
    assert words in the_error(train(write_data(), config="config.json", code=2))


def test_a_bare_command_takes_ffnn_json():
    write_config("ffnn.json", data=write_data(), hidden=4, epochs=1)
    assert "ffnn.json" in run("ffnn_train").stdout
    assert Run("ffnn-run").settings["hidden"] == "4"


def test_fine_tuning_on_images_gets_the_defaults_for_images():
    pixels = np.random.default_rng(0).integers(0, 256, (3000, 64), "u1")
    data = write_hdf5("images.h5", x=pixels, y=pixels[:, 0] // 128)
    base = train(data, out="base", hidden=8, epochs=1, trials="off")
    tuned = train(data, init_from="base", epochs=1, trials="off")
    expected, found = (json.loads((r.folder / "settings.json").read_text()) for r in (base, tuned))
    for name in "sparsity", "batch-size":
        assert found.get(name) == expected.get(name), name
