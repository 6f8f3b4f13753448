"""Signals, time limits and kills: a job stops when asked, and goes on as if it had not."""

import os
import shutil
import signal
import time

import pytest

from jobs import (ENDLESS, Job, assert_goes_on_exactly, assert_same_run, attempt, contents,
                  fault, job, paused, read_record, replace_item, the_error, write_data,
                  write_table)
from kills import survive
from runs import PAUSED, train
from support import IS_OPEN_MPI, MPIRUN

USR1, KILL = int(signal.SIGUSR1), int(signal.SIGKILL)


def signalled(only_if="true"):
    """A wrapper, after which the signal is waiting when the program starts to listen."""
    script = f'{only_if} && kill -USR1 $$; exec "$@"'
    return ["env", "--block-signal=USR1", "bash", "-c", script, "-"]


@pytest.mark.parametrize("name", ["SIGUSR1", "SIGUSR2", "SIGTERM", "SIGINT"])
def test_a_signal_pauses(name):
    with Job(write_data(), **ENDLESS) as running:
        running.wait_for_record()
        running.process.send_signal(signal.Signals[name])
        stopped = running.finish(PAUSED)
    assert stopped.summary["status"] == "paused" and stopped.summary["step"] >= 500
    assert "on a signal" in stopped.stdout and stopped.stderr == ""
    assert_goes_on_exactly(stopped, "data.h5", **ENDLESS)


@pytest.mark.parametrize("rank, name", [(None, "SIGUSR1"), (0, "SIGINT"), (1, "SIGTERM")])
def test_a_signal_to_mpirun_or_to_one_rank_pauses_all(rank, name):
    settings = {**ENDLESS, "ranks": 2, "validate_every": 5}
    with Job(write_data(), **settings) as running:
        running.wait_for_record()
        os.kill(running.process.pid if rank is None else running.rank(rank), signal.Signals[name])
        stopped = running.finish(PAUSED)
    assert stopped.stdout.count("Paused at step") == 1 and stopped.summary["status"] == "paused"
    assert_goes_on_exactly(stopped, "data.h5", **settings)


def test_ranks_pause_within_a_step_of_one_hearing_the_signal():
    stopped = attempt(write_data(), ranks=3, codes=[PAUSED],
                      last_env=fault("MPI_Allreduce", leaks=False, after=6, signal=USR1))
    assert stopped.summary["step"] == 8


def test_terminating_mpirun_leaves_a_run_that_goes_on():
    settings = {**ENDLESS, "ranks": 2, "validate_every": 5, "checkpoint_every": 50}
    with Job(write_data(), **settings) as running:
        running.wait_for_record()
        # mpirun gives its ranks a second or less, so they may or may not finish a checkpoint.
        running.process.terminate()
        running.process.wait()
    assert train("data.h5", code=PAUSED, **settings,
                 stop_after=read_record(running.run.checkpoint)["step"] + 1).summary["resumes"]


def test_a_signal_while_loading_touches_nothing():
    before = contents(paused(write_data()).folder)
    stopped = attempt("data.h5", wrapper=signalled(), codes=[PAUSED])
    assert "while the data was loading" in stopped.stdout and contents("run") == before


def test_a_signal_to_a_waiting_rank_stops_the_conversion_on_the_lead():
    wrapper = ["env", "ASAN_OPTIONS=detect_leaks=0", *MPIRUN, "-n", 2,
               *signalled(only_if='[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ]')]
    stopped = attempt(write_table(), target="answer", wrapper=wrapper, codes=[PAUSED])
    assert stopped.stdout.count("while the data was loading") == 1 and contents("run") == {}


def test_a_signal_during_conversion_leaves_no_part_of_it():
    data = write_table(rows=60000)
    attempt(data, target="answer", codes=[PAUSED], env=fault("unlink", path="data-", signal=USR1),
            **ENDLESS)
    assert not [name for name in contents("run") if "draft" in name]
    assert_same_run(paused(data, target="answer", **ENDLESS),
                    paused(data, target="answer", out="unbroken", **ENDLESS))


def test_a_finished_conversion_survives_a_pause():
    attempt(write_table(rows=60000), target="answer", codes=[PAUSED],
            env=fault("rename", path="data-", signal=USR1), **ENDLESS)
    assert len([name for name in contents("run") if name.startswith("data-")]) == 1


def test_a_signal_does_not_wait_for_validation():
    settings = {**ENDLESS, "validation": None, "validate_every": 1,
                "validation_data": write_data("large.h5", rows=50000)}
    write_data()
    for width in 32, 96, 256, 512, 768, 1024:  # until the signal falls within the first validation
        shutil.rmtree("run", ignore_errors=True)
        settings["hidden"] = f"{width},{width}"
        with Job("data.h5", **settings) as running:
            running.wait_for_checkpoint()
            time.sleep(0.02)
            running.process.send_signal(USR1)
            stopped = running.finish(PAUSED)
        if stopped.summary["seconds"]["validation"] > 0.01 and not stopped.history["step"].size:
            return assert_goes_on_exactly(stopped, "data.h5", steps=1, **settings)
    pytest.fail("validation always ran to its end")


def test_a_pause_before_the_last_validation_still_records_it():
    settings = dict(ranks=2, test_data=write_data("test.h5", seed=1))
    stopped = attempt(write_data(), codes=[PAUSED], **settings,
                      last_env=fault("MPI_Allreduce", leaks=False, after=59, signal=USR1))
    assert stopped.summary["step"] == 60 and len(stopped.history["step"]) == 4
    assert_same_run(job("data.h5", **settings), job("data.h5", out="unbroken", **settings))


@pytest.mark.parametrize("source", ["option", "slurm"])
def test_a_time_limit_pauses(source):
    write_data()
    for seconds in 0.5, 2, 8, 32:  # a busy machine may spend a short limit on starting
        limit = ({"time_limit": f"{seconds}s"} if source == "option"
                 else {"env": {"SLURM_JOB_END_TIME": str(time.time() + seconds)}})
        stopped = attempt("data.h5", codes=[PAUSED, 1], **ENDLESS, **limit)
        if not stopped.stderr:
            break
        assert "time limit" in the_error(stopped)
    assert "before the time limit" in stopped.stdout and stopped.summary["step"] > 0
    assert_goes_on_exactly(stopped, "data.h5", **ENDLESS)


@pytest.mark.parametrize("limit", [
    {"time_limit": "0.000001s"}, {"time_limit": "0.000001s", "ranks": 2},
    {"env": {"SLURM_JOB_END_TIME": "1000000000"}}])
def test_no_time_for_a_step_is_a_failure_so_that_the_job_is_not_requeued(limit):
    before = contents(paused(write_data()).folder)
    assert "more time" in the_error(job("data.h5", code=1, **limit))
    assert contents("run") == before


def test_a_time_limit_keeps_back_the_time_that_a_checkpoint_took():
    stopped = paused(write_data())
    replace_item(stopped.checkpoint, "run/state",
                 {**read_record(stopped.checkpoint), "save_seconds": 3000.0})
    assert "no time for one step and a checkpoint" in the_error(
        job("data.h5", time_limit="1h", code=1))
    assert job("data.h5", time_limit="1d").summary["status"] == "finished"


def test_the_option_wins_over_slurm_s_end_time():
    assert job(write_data(), time_limit="01:00:00",
               env={"SLURM_JOB_END_TIME": "1000000000"}).summary["status"] == "finished"


def test_checkpoints_by_time():
    with Job(write_data(), checkpoint_every="0.01s", **ENDLESS) as running:
        running.wait_for_checkpoint()
        running.wait_until(lambda: running.run.summary["step"] > 0)
    assert_goes_on_exactly(running.run, "data.h5", **ENDLESS)


def test_twenty_kills_at_random_instants():
    _, steps = survive(kills=20)
    assert steps


def test_a_kill_before_each_change_to_the_folder():
    unbroken = job(write_data(), out="unbroken", checkpoint_every=30)
    for calls in range(100):
        shutil.rmtree("run", ignore_errors=True)
        killed = attempt("data.h5", checkpoint_every=30, codes=[-KILL, 0],
                         env=fault("rename", after=calls, signal=KILL))
        if "Finished" in killed.stdout:
            break
        resumed = job("data.h5")
        assert resumed.stderr == ""
        assert_same_run(resumed, unbroken)
    assert 10 < calls < 99


def test_a_killed_rank_ends_the_job_and_the_next_goes_on():
    settings = dict(ranks=2, checkpoint_every=10)
    attempt(write_data(), codes=[128 + KILL if IS_OPEN_MPI else KILL], **settings,
            last_env=fault("MPI_Allreduce", after=25, signal=KILL))
    resumed = job("data.h5", **settings)
    assert resumed.summary["resumes"] == [20]
    assert_same_run(resumed, job("data.h5", out="unbroken", **settings))
