"""Launchers, the cores that ranks get, and the Slurm job script."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from jobs import ENDLESS, RECIPE, Job, attempt, job, the_error, write_data
from runs import PAUSED, Run, flags
from support import BIN, IS_OPEN_MPI, MPIRUN, ROOT, environment

NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # MPI is started, and leaks
SLURM_STEP = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0"}


@pytest.mark.parametrize("launch, words", [
    (SLURM_STEP, "4 tasks (SLURM_STEP_NUM_TASKS=4)"),
    ({**SLURM_STEP, "SLURM_PTY_PORT": "4000", "SLURM_TASK_PID": "5000000"}, "4 tasks"),
    ({"PMI_SIZE": "4", "PMI_RANK": "0"}, "4 tasks"),
    ({"PMI_ID": "0", "MPI_LOCALNRANKS": "4"}, "4 tasks"),
    ({"PALS_RANKID": "0", "PALS_LOCAL_SIZE": "4"}, "4 tasks"),
    ({"PALS_RANKID": "2"}, "several tasks (PALS_RANKID=2)"),
    ({"NOVEL_RANK": "0", "NOVEL_SIZE": "4"}, "4 tasks (NOVEL_SIZE=4)"),
    ({"RANK": "0", "WORLD_SIZE": "4"}, "4 tasks")])
def test_a_launcher_that_mpi_cannot_use(launch, words):
    error = the_error(job(write_data(), env=launch | NO_LEAK_CHECK, code=2))
    assert words in error and "srun --mpi=pmix" in error and not Path("run").exists()


def test_only_the_first_of_the_separate_tasks_speaks():
    assert job(write_data(), env=SLURM_STEP | {"SLURM_PROCID": "3"}, code=2).stderr == ""


@pytest.mark.parametrize("shell", [
    {"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, {**SLURM_STEP, "SLURM_PTY_PORT": "4000"},
    {"PALS_RANKID": "0", **NO_LEAK_CHECK}, {"MATRIX_RANK": "8"}])
def test_a_lone_process_trains(shell):
    assert job(write_data(), env=shell).summary["ranks"] == 1


def test_a_command_typed_in_a_slurm_shell_waits_for_no_other_task():
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(["cat"], stdin=terminal) as shell:
        try:
            typed = job(write_data(), env={**SLURM_STEP, "SLURM_PTY_PORT": "4000", "PMIX_RANK": "0",
                                           "SLURM_TASK_PID": str(shell.pid)})
        finally:
            shell.kill()
            os.close(keyboard), os.close(terminal)
    assert typed.summary["ranks"] == 1


def test_ranks_that_are_started_from_a_slurm_shell_connect():
    as_srun = ["env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "OMPI_COMM_WORLD_RANK", "-u",
               "MPI_LOCALRANKID", "SLURM_PTY_PORT=1", "SLURM_STEP_NUM_TASKS=2"]
    started = attempt(write_data(), wrapper=[*MPIRUN, "-n", 2, *as_srun], env=NO_LEAK_CHECK,
                      codes=[0])
    assert started.summary["ranks"] == 2


@pytest.mark.skipif(IS_OPEN_MPI, reason="the option is MPICH's")
def test_mpich_with_a_port_in_place_of_a_descriptor():
    started = attempt(write_data(), wrapper=[*MPIRUN, "-pmi-port", "-n", 2], codes=[0])
    assert started.summary["ranks"] == 2


CPUS = os.sched_getaffinity(0)
needs_two_cores = pytest.mark.skipif(len(CPUS) < 2, reason="it needs two cores")


@needs_two_cores
@pytest.mark.parametrize("binding", ["OMP_PLACES=cores", "OMP_PLACES=threads(1)",
                                     "OMP_PROC_BIND=spread", "OMP_PROC_BIND=master"])
def test_ranks_that_openmp_would_pin_together_get_cores_of_their_own(binding):
    settings = {**ENDLESS, "threads": 2, "validate_every": 5}
    with Job(write_data(), ranks=2, env=dict([binding.split("=")]), **settings) as running:
        running.wait_for_record()
        # MPI's own threads stay where they began. OpenMP's come last.
        threads = [sorted(map(int, os.listdir(f"/proc/{running.rank(r)}/task"))) for r in (0, 1)]
        first, second = (os.sched_getaffinity(t[0]) | os.sched_getaffinity(t[-1]) for t in threads)
    assert not first & second


def wait_for_affinities(process, are_right):
    """Until the CPUs of a process's first and last threads are as wanted."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        threads = sorted(map(int, os.listdir(f"/proc/{process}/task")))
        if are_right(os.sched_getaffinity(threads[0]), os.sched_getaffinity(threads[-1])):
            return
        time.sleep(0.002)
    pytest.fail("the threads never had the right CPUs")


@needs_two_cores
def test_threads_are_pinned_to_cores_of_their_own():
    with Job(write_data(), env={"OMP_PLACES": "sockets"}, **ENDLESS | {"threads": 2}) as running:
        wait_for_affinities(running.process.pid, lambda first, last: not first & last)


@needs_two_cores
@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="waiting is not counted")
def test_a_pinned_thread_leaves_a_core_that_another_job_wants():
    with Job(write_data(), **ENDLESS | {"threads": 2, "validate_every": 5}) as running:
        running.wait_for_record()
        held = os.sched_getaffinity(max(map(int, os.listdir(f"/proc/{running.process.pid}/task"))))
        rivals = [subprocess.Popen(["taskset", "-c", str(cpu), "yes"], stdout=subprocess.DEVNULL)
                  for cpu in sorted(held)[:2] * 2]
        try:
            wait_for_affinities(running.process.pid, lambda first, last: first == last == CPUS)
        finally:
            for rival in rivals:
                rival.kill(), rival.wait()


@needs_two_cores
@pytest.mark.skipif(not IS_OPEN_MPI, reason="only Open MPI binds unasked")
@pytest.mark.parametrize("wrapper, threads", [
    ([], 4), (["env", "OMP_NUM_THREADS=4"], None), (["sh", "-c", '"$@"; exit', "sh"], 4)])
def test_threads_that_mpirun_bound_to_one_core_get_a_warning(wrapper, threads):
    bound = attempt(write_data(), wrapper=["mpirun", "-n", 1, *wrapper], threads=threads,
                    dry_run=True, codes=[0])
    assert "4 threads take turns" in bound.stderr and "--bind-to none" in bound.stderr


def write_script(name, text):
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(f"#!/bin/sh\n{text}\n")
    Path("bin", name).chmod(0o755)


def submit(settings, **variables):
    """Starts train.sbatch as job 7, with a scontrol that notes its words and the run's status."""
    write_script("scontrol", "echo $* $(grep -o paused run/summary.json) >>requeued")
    path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    return subprocess.Popen(
        map(str, [ROOT / "scripts/train.sbatch", write_data(), *flags(out="run", **settings)]),
        env=environment(1, PATH=path, SLURM_JOB_ID="7", SLURM_NTASKS="1",
                        FFNN_TRAIN=str(BIN / "ffnn_train"), **variables),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)


def signal_once_training(script):
    while script.poll() is None and not Path("run/summary.json").exists():
        time.sleep(0.01)
    script.send_signal(signal.SIGUSR1)
    script.communicate(timeout=200)
    return script.returncode


@pytest.mark.parametrize("array, name", [
    ({}, "7"), ({"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "3"}, "7_3")])
def test_a_signalled_job_requeues_itself_alone(array, name):
    assert signal_once_training(submit({**ENDLESS, "stop_after": 10**8}, **array)) == PAUSED
    assert Path("requeued").read_text() == f"requeue {name} paused\n"


def test_a_launcher_that_is_a_shell_script_lives_to_see_the_checkpoint():
    write_script("mpirun", 'PATH=${PATH#*:}\nmpirun "$@"\nexit $?')
    assert signal_once_training(submit(ENDLESS)) == PAUSED
    assert Path("requeued").read_text() == "requeue 7 paused\n"


@pytest.mark.parametrize("changes, code, step", [({"stop_after": 3, "quiet": True}, PAUSED, 3),
                                                 ({}, 0, 60)])
def test_a_job_that_has_done_as_asked_is_not_requeued(changes, code, step):
    script = submit(RECIPE | changes)
    script.communicate(timeout=200)
    assert (script.returncode, Run("run").summary["step"]) == (code, step)
    assert not Path("requeued").exists()
