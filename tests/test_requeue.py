"""What a job finds in a folder that earlier jobs have used, and what it leaves there."""

import fcntl
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from jobs import (RECIPE, Job, assert_same_run, attempt, contents, fault, job, paused, resume,
                  the_error, write_data, write_table)
from runs import PAUSED, Run, assert_identical, held_copy, read_arrays, write_hdf5

KILL = int(signal.SIGKILL)
SWEEP = ("--try", "--weight-decay 0.01", "--try", "--weight-decay 0.1")


def slurm(number, restarts, cluster="north"):
    return {"SLURM_JOB_ID": str(number), "SLURM_RESTART_COUNT": str(restarts),
            "SLURM_CLUSTER_NAME": cluster}


def write_regression():
    x = np.random.default_rng(0).normal(size=(400, 2))
    return write_hdf5("data.h5", x=x, y=x.sum(1))


def conversion(folder="run"):
    [path] = Path(folder).glob("data-*.h5")
    return path


@pytest.mark.parametrize("first, second, is_skipped", [
    (slurm(7, 1), slurm(7, 2), True), (slurm(7, 0), slurm(7, 0), False),
    (slurm(7, 0), slurm(8, 1), False), (slurm(7, 0), slurm(7, 1, "south"), False),
    ({}, slurm(7, 1), False)])
def test_fresh_is_skipped_only_by_the_job_that_carried_it_out(first, second, is_skipped):
    paused(write_data(), fresh=True, env=first)
    assert job("data.h5", fresh=True, env=second).summary["resumes"] == [20] * is_skipped


def test_a_requeued_job_does_not_take_over_a_run_that_replaced_its_own():
    paused(write_data(), fresh=True, env=slurm(7, 0))
    paused("data.h5", fresh=True, at=30)
    assert job("data.h5", fresh=True, env=slurm(7, 1)).summary["resumes"] == []


def on_keeping_trials(number, after):
    """A signal comes as the trials' results are written. They first are before any trial."""
    return fault("rename", path=".trials.json", after=after, signal=int(number))


def test_fresh_outlasts_a_pause_among_the_trials():
    old = contents(job(write_data()).folder)
    job("data.h5", *SWEEP, fresh=True, code=PAUSED,
        env=slurm(7, 0) | on_keeping_trials(signal.SIGUSR1, 0))
    assert old.items() <= contents("run").items()
    paused("data.h5", *SWEEP, fresh=True, env=slurm(7, 1))
    finished = job("data.h5", *SWEEP, fresh=True, env=slurm(7, 2))
    assert contents("run/old-1") == old and not Path("run/old-2").exists()
    assert_same_run(finished, job("data.h5", *SWEEP, out="unbroken"))


@pytest.mark.parametrize("named", ["run", "run/checkpoint.h5"])
def test_resume_goes_on_with_a_fresh_run_that_paused_among_its_trials(named):
    old = contents(job(write_data()).folder)
    job("data.h5", *SWEEP, fresh=True, code=PAUSED, env=on_keeping_trials(signal.SIGUSR1, 0))
    assert "run/old-1" in resume(named).stdout and contents("run/old-1") == old
    assert_same_run(Run("run"), job("data.h5", *SWEEP, out="unbroken"))
    assert "already finished" in resume(named).stdout


def test_a_fresh_run_whose_trials_fail_leaves_the_old_one_to_resume():
    job(write_data())
    job("data.h5", "--try", "--optimizer sgd --lr 1e30", "--try", "--optimizer sgd --lr 1e31",
        fresh=True, code=1)
    assert "already finished" in resume("run").stdout


def test_the_winner_of_a_sweep_still_replaces_a_given_option_on_resuming():
    sweep = (write_data(), "--try", "--lr 0.02 --hidden 9", "--try", "--lr 0.03 --hidden 7")
    paused(*sweep)
    shutil.copytree("run", "copy")
    assert_same_run(job(*sweep), job(*sweep, out="unbroken"))
    assert "--lr is 0.01 but was" in resume("copy/checkpoint.h5", lr=RECIPE["lr"]).stdout


def test_a_job_whose_trials_took_all_its_time_asks_to_be_run_again():
    with Job(write_data(), *SWEEP, time_limit="3s", env=on_keeping_trials(signal.SIGSTOP, 1),
             **RECIPE) as held:
        status = Path(f"/proc/{held.process.pid}/status")
        held.wait_until(lambda: "T (stopped)" in status.read_text())
        time.sleep(3)
        held.process.send_signal(signal.SIGCONT)
        held.finish(PAUSED)
    assert_same_run(job("data.h5", *SWEEP), job("data.h5", *SWEEP, out="unbroken"))


def test_a_second_copy_is_stopped_before_it_runs_a_trial():
    endless = ("--try", "--epochs 100000000", "--try", "--epochs 100000001")
    with Job(write_data(), *endless, **RECIPE) as first:
        first.wait_until(Path("run/.trials.json").exists)
        assert "another job is running" in the_error(job("data.h5", *endless, code=2))
        assert first.kill()


def test_the_lock_is_of_the_kind_that_nodes_share():
    paused(write_data())
    with open("run/.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "another job is running" in the_error(job("data.h5", code=2))


@pytest.mark.parametrize("validation", [0, 0.1])
@pytest.mark.parametrize("out", [None, "branch"])
def test_a_finished_model_stays_until_the_run_finishes_again(validation, out):
    finished = job(write_data(), validation=validation, test_data=held_copy("data.h5"))
    model, summary = read_arrays(finished.model), finished.summary
    longer = resume(epochs=20, stop_after=100, code=PAUSED, out=out)
    shutil.copytree(longer.folder, "spoilt")
    spoilt = resume("spoilt/checkpoint.h5", lr=1e30, code=1)
    for run, status in (longer, "paused"), (spoilt, "diverged"):
        assert_identical(read_arrays(run.model), model)
        assert run.summary["status"] == status
        assert all(run.summary[key] == summary[key] for key in ("best_step", "validation", "test"))
    ended = resume(longer.checkpoint)
    assert ended.summary["test"]["loss"] < summary["test"]["loss"]
    assert ended.evaluate("data.h5")["loss"] == pytest.approx(ended.summary["test"]["loss"])


@pytest.mark.parametrize("name, ranks", [("model.h5", None), ("sample.json", None),
                                         ("sample.json", 2), ("summary.json", None)])
def test_a_kill_in_the_last_write_is_made_good(name, ranks):
    settings = dict(label_smoothing=None, ranks=ranks)
    unbroken = job(write_regression(), out="unbroken", **settings)
    attempt("data.h5", codes=[-KILL, 128 + KILL, KILL], **settings,
            env=fault("rename", leaks=False, path=name, after=1, signal=KILL))
    for _ in range(2):
        again = job("data.h5", **settings)
        assert "already finished" in again.stdout
        assert_same_run(again, unbroken)
        assert Path("run/sample.json").read_text() == Path("unbroken/sample.json").read_text()
        Path("run/sample.json").unlink()


@pytest.mark.parametrize("env", [None, "no links"])
def test_a_branch_needs_neither_the_text_nor_its_parent(env):
    unbroken = job(write_table(), target="answer", out="unbroken")
    paused("table.csv", target="answer")
    Path("table.csv").unlink()
    resume(out="branch", stop_after=30, code=PAUSED, env=env and fault("linkat", errno=1))
    shutil.rmtree("run")
    assert_same_run(resume("branch/checkpoint.h5"), unbroken)


@pytest.mark.parametrize("again", [lambda: job("table.csv", target="answer"), resume])
def test_a_conversion_that_is_cut_short_is_made_again(again):
    unbroken = job(write_table(), target="answer", out="unbroken")
    paused("table.csv", target="answer")
    conversion().write_bytes(conversion().read_bytes()[:3000])
    assert_same_run(again(), unbroken)


def test_fresh_trusts_no_conversion_and_removes_none():
    unbroken = job(write_table(), target="answer", out="unbroken")
    paused("table.csv", target="answer")
    job(write_table("other.csv", seed=1), target="answer", out="other")
    shutil.copy(conversion("other"), conversion())
    job("table.csv", target="answer", fresh=True, hidden="1000000,1000000", code=2)
    assert conversion().exists()
    assert_same_run(job("table.csv", target="answer", fresh=True), unbroken)
