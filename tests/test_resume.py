"""The same command again, --resume and --stop-after."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from jobs import (RECIPE, assert_same_run, contents, job, paused, read_record, resume,
                  the_error, write_data, write_table)
from runs import PAUSED, assert_close, held_copy, read_arrays, train, write_hdf5


@pytest.mark.parametrize("changes", [
    {}, {"optimizer": "muon", "layer_norm": True, "clip_norm": 0.5, "bins": 4},
    {"optimizer": "sgd", "momentum": 0.9, "validation": 0, "precision": "bf16"},
    {"validate_every": 7, "monitor": "accuracy"}])
def test_the_same_command_goes_on_from_any_step(changes):
    write_data()
    for step in 0, 1, 12, 13, 35, 59:
        stopped = paused("data.h5", at=step, **changes)
        assert (stopped.summary["status"], stopped.summary["step"]) == ("paused", step)
    assert_same_run(job("data.h5", **changes), job("data.h5", out="unbroken", **changes))


def test_a_run_that_has_reached_stop_after_goes_on():
    paused(write_data(), at=0)
    assert job("data.h5", stop_after=0).summary["step"] == 60


def test_unset_options_take_their_stored_values_and_the_machine_may_differ():
    paused(write_data(), precision="bf16")
    resumed = train("data.h5", threads=2, quiet=True, checkpoint_every=7, time_limit="1h")
    assert resumed.summary["precision"] == "bf16"
    assert_same_run(resumed, job("data.h5", out="unbroken", precision="bf16"))


def test_another_rank_count_goes_on_with_the_same_batches():
    paused(write_data(), precision="fp32")
    assert_close(job("data.h5", ranks=3).weights,
                 job("data.h5", out="unbroken", precision="fp32").weights, 1e-4)


def test_a_batch_that_was_cut_to_the_rows_is_the_same_setting():
    for batch in 1000, "all":
        paused(write_data(), at=2, batch_size=batch, out=f"run-{batch}")
        assert job("data.h5", batch_size=batch, out=f"run-{batch}").summary["step"] == 5


@pytest.mark.parametrize("changes, words", [
    ({"lr": 0.02}, "--lr is 0.02 but was 0.01"), ({"epochs": 6}, "--epochs is 6 but was 5"),
    ({"hidden": "12"}, "--hidden"), ({"seed": 99}, "--seed"), ({"missing": "-999"}, "--missing"),
    ({"test_data": "data.h5"}, "--test-data")])
def test_a_different_setting_is_named_and_nothing_is_touched(changes, words):
    before = contents(paused(write_data()).folder)
    error = the_error(job("data.h5", code=2, **changes))
    assert all(word in error for word in (words, "--out", "--resume", "--fresh"))
    assert contents("run") == before


@pytest.mark.parametrize("change", [
    lambda x, y: (np.where(x == x[399, 4], x + 1e-9, x), y), lambda x, y: (x[::-1], y[::-1]),
    lambda x, y: (x[:-1], y[:-1]), lambda x, y: (x[:, :4], y), lambda x, y: (x, 1 - y)])
def test_different_data_is_refused(change):
    before = contents(paused(write_data()).folder)
    x, y = change(**read_arrays("data.h5"))
    write_hdf5("data.h5", x=x, y=y)
    assert "the data differs" in the_error(job("data.h5", code=2))
    assert "--init-from" in the_error(resume(code=2)) and contents("run") == before


def test_a_changed_table_is_refused_and_its_conversion_removed():
    before = contents(paused(write_table(), target="answer").folder)
    assert "the data differs" in the_error(job(write_table(seed=1), target="answer", code=2))
    assert contents("run") == before


@pytest.mark.parametrize("option", ["validation_data", "test_data"])
def test_held_out_files_are_recognised_by_their_contents(option):
    paused(write_data(), validation=0, **{option: write_data("held.h5", seed=1)})
    other = {option: write_data("other.h5", seed=2)}
    assert option.replace("_", " ") + " differs" in the_error(train("data.h5", code=2, **other))
    os.rename("held.h5", "moved.h5")
    assert_same_run(train("data.h5", **{option: "moved.h5"}),
                    job("data.h5", out="unbroken", validation=0, **{option: "moved.h5"}))


@pytest.mark.parametrize("write, target", [(write_data, None), (write_table, "answer")])
def test_moved_data_is_the_same_data(write, target):
    data = write()
    unbroken = job(data, target=target, out="unbroken")
    paused(data, target=target)
    moved = shutil.move(data, "moved-" + data)
    paused(moved, at=30, target=target)
    assert_same_run(resume(), unbroken)


def test_resume_needs_no_other_argument_and_works_from_any_folder(monkeypatch):
    unbroken = job(write_data(), out=Path("unbroken").resolve())
    paused("data.h5")
    Path("elsewhere").mkdir()
    shutil.move("run", "renamed")
    monkeypatch.chdir("elsewhere")
    assert_same_run(resume("../renamed/checkpoint.h5"), unbroken)
    assert not os.listdir()


def test_resume_needs_no_table_once_it_is_converted():
    unbroken = job(write_table(), target="answer", out="unbroken")
    paused("table.csv", target="answer")
    os.remove("table.csv")
    assert_same_run(resume(), unbroken)


def test_resume_says_when_the_data_has_gone():
    paused(write_data())
    os.rename("data.h5", "moved.h5")
    assert "data.h5" in the_error(resume(code=2))
    assert resume("run/checkpoint.h5", "moved.h5").summary["step"] == 60


def test_a_finished_run_says_so_and_changes_nothing():
    before = contents(job(write_data()).folder)
    for again in job("data.h5"), resume(), job("data.h5", ranks=2):
        assert again.stdout.count("already finished") == 1
    assert contents("run") == before


def test_the_checkpoint_restores_the_other_files():
    unbroken = job(write_data(), out="unbroken", test_data=held_copy("data.h5"))
    for name in "model.h5", "metrics.csv", "summary.json", "settings.json":
        (job("data.h5", test_data="held-data.h5").folder / name).unlink()
    assert_same_run(job("data.h5", test_data="held-data.h5"), unbroken)


def test_a_diverged_run_stays_stopped_until_the_rate_is_lowered():
    wild = dict(optimizer="sgd", lr=1e30, warmup=0, clip_norm=0)
    assert job(write_data(), code=1, **wild).summary["status"] == "diverged"
    before = contents("run")
    error = the_error(job("data.h5", code=1, **wild))
    assert "diverged" in error and "--resume run/checkpoint.h5 --lr 1e+29" in error
    assert contents("run") == before
    assert_same_run(resume(lr=0.01), job("data.h5", out="tame", **{**wild, "lr": 0.01}))


def test_resume_applies_changes_and_prints_the_schedule():
    job(write_data(), schedule="constant", warmup=0)
    longer = resume(epochs=8, lr=0.005)
    assert "--epochs is 8 but was 5" in longer.stdout and "over 96 steps" in longer.stdout
    assert list(longer.history["lr"]) == [0.01] * 5 + [0.005] * 3
    assert (longer.settings["epochs"], longer.settings["lr"]) == (8, 0.005)
    assert "already finished" in resume(epochs=8, lr=0.005).stdout


def test_more_epochs_at_a_constant_rate_equal_a_longer_run():
    steady = dict(schedule="constant", warmup=0)
    job(write_data(), epochs=2, **steady)
    assert_same_run(resume(epochs=5), job("data.h5", out="unbroken", **steady))


def test_fewer_epochs_than_are_done_end_the_run():
    paused(write_data(), at=30, schedule="linear")
    ended = resume(epochs=1)
    assert (ended.summary["status"], ended.summary["step"]) == ("finished", 30)
    assert min(ended.history["lr"]) >= 0


def test_resume_scores_new_test_data():
    job(write_data(), test_data=held_copy("data.h5"))
    assert resume(test_data=write_data("new.h5", rows=50)).summary["test"]["rows"] == 50
    write_data("new.h5", rows=70)
    assert resume().summary["test"]["rows"] == 70


@pytest.mark.parametrize("changes", [{"hidden": "12,9"}, {"batch_size": 16},
                                     {"activation": "sigmoid"}, {"validation": 0.2}])
def test_resume_refuses_another_network_or_batch(changes):
    before = contents(paused(write_data()).folder)
    assert "--init-from" in the_error(resume(code=2, **changes)) and contents("run") == before


def test_a_requeued_resume_never_rewinds():
    shutil.copy(paused(write_data()).checkpoint, "run/early.h5")
    paused("data.h5", at=40)
    resumed = resume("run/early.h5")
    assert "is later than run/early.h5" in resumed.stdout and resumed.summary["resumes"] == [20, 40]


def test_going_back_needs_a_new_folder():
    shutil.copy(paused(write_data()).checkpoint, "early.h5")
    finished = job("data.h5")
    before = contents("run")
    again = resume("early.h5", out="again")
    assert again.summary["resumes"] == [20] and contents("run") == before
    assert_same_run(again, finished)


@pytest.mark.parametrize("stop_after", [22, 30])
def test_a_branch_is_kept_when_its_parent_overtakes_it(stop_after):
    paused(write_data())
    unbroken = resume(out="unbroken", lr=0.001)
    resume(out="branch", lr=0.001, stop_after=stop_after, code=PAUSED)
    job("data.h5")
    assert_same_run(resume(out="branch", lr=0.001), unbroken)


def test_a_later_checkpoint_brings_a_folder_forward():
    shutil.copytree(paused(write_data()).folder, "behind")
    paused("data.h5", at=40)
    assert resume(out="behind").summary["resumes"] == [20, 40]


def test_resume_never_replaces_another_run_s_files():
    paused(write_data())
    before = contents(job("data.h5", out="other").folder)
    assert "holds another run" in the_error(resume(out="other", code=2))
    assert contents("other") == before
    Path("mixed").mkdir()
    shutil.copy("other/model.h5", "mixed")
    shutil.copy("run/checkpoint.h5", "mixed/saved.h5")
    assert "mixed/model.h5 exists" in the_error(resume("mixed/saved.h5", code=2))


def write_noise():
    """Nothing to learn, so validation soon stops improving."""
    random = np.random.default_rng(0)
    return write_hdf5("noise.h5", x=random.normal(size=(400, 5)), y=random.normal(size=400))


@pytest.mark.parametrize("schedule", ["constant", "plateau"])
def test_patience_plateaus_and_the_best_model_survive(schedule):
    settings = {**RECIPE, "epochs": 200, "patience": 8, "schedule": schedule, "warmup": 0,
                "label_smoothing": 0}
    unbroken = train(write_noise(), out="unbroken", **settings)
    best, end = unbroken.summary["best_step"], unbroken.summary["step"]
    assert end == best + 8 * 12 < 200 * 12
    assert (min(unbroken.history["lr"]) < 0.01) == (schedule == "plateau")
    for step in range(best, end, 17):
        paused("noise.h5", at=step, **settings)
    assert read_record("run/checkpoint.h5")["best_step"] == best
    assert_same_run(train("noise.h5", **settings), unbroken)
    assert "--patience" in train("noise.h5", **settings).stdout
    assert resume(patience=10).summary["step"] > end
