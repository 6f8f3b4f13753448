"""Full disks, forbidden folders, second writers, wrong launchers, and ranks that fail or differ."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import (ENDLESS, Job, assert_goes_on_exactly, assert_same_run, attempt, contents, fault,
                  job, paused, read_record, the_error, write_data, write_table)
from runs import PAUSED
from support import run

# Root ignores permissions unless it gives up these two capabilities.
UNPRIVILEGED = (["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
                if os.geteuid() == 0 else [])


@pytest.mark.parametrize("share", [0.005, 0.05, 0.3, 0.6, 0.9, 0.99])
def test_a_disk_that_fills_leaves_the_old_checkpoint(share):
    stopped = paused(write_data(), hidden="64,64")
    before = contents("run")
    limit = ["prlimit", f"--fsize={max(int(share * len(before['checkpoint.h5'])), 400)}"]
    failed = attempt("data.h5", hidden="64,64", quiet=True, wrapper=limit, codes=[1])
    assert "cannot write" in the_error(failed) and "File too large" in failed.stderr
    assert failed.stderr.count("\n") == 1 and contents("run").keys() == before.keys()
    assert stopped.checkpoint.read_bytes() == before["checkpoint.h5"]
    assert_same_run(job("data.h5", hidden="64,64"), job("data.h5", hidden="64,64", out="unbroken"))


def test_a_file_system_that_is_really_full():
    private = ["unshare", "--map-root-user", "--mount"]
    Path("disk").mkdir()
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", "disk"]).returncode:
        pytest.skip("this user may not mount a file system")
    script = 'mount -t tmpfs -o size=260k none disk; "$@"; code=$?; cp -r disk/run .; exit $code'
    failed = attempt(write_data(), hidden="64,64", out="disk/run", checkpoint_every=10, codes=[1],
                     wrapper=[*private, "sh", "-c", script, "-"])
    assert "No space left" in the_error(failed) and failed.stderr.count("\n") == 1
    resumed = job("data.h5", hidden="64,64")
    assert resumed.summary["resumes"] and resumed.stderr == ""
    assert_same_run(resumed, job("data.h5", hidden="64,64", out="unbroken"))


@pytest.mark.parametrize("call, calls", [("fsync", range(6, 18)), ("rename", range(3, 9))])
def test_a_full_disk_that_shows_only_at_the_end_of_a_write(call, calls):
    unbroken = job(write_data(), out="unbroken")
    for after in calls:
        shutil.rmtree("run", ignore_errors=True)
        failed = attempt("data.h5", codes=[1], env=fault(call, after=after, errno=errno.ENOSPC))
        assert "No space left" in the_error(failed)
        assert not [name for name in contents("run") if "draft" in name]
        assert_same_run(job("data.h5"), unbroken)


def test_a_full_disk_during_conversion():
    failed = attempt(write_table(rows=5000), target="answer", codes=[1],
                     wrapper=["prlimit", "--fsize=10000"])
    assert "File too large" in the_error(failed) and contents("run") == {}


@pytest.mark.parametrize("out, ranks", [("locked", None), ("locked/run", None), ("locked", 2)])
def test_an_unwritable_folder_is_found_before_training(out, ranks):
    Path("locked").mkdir(0o555)
    failed = attempt(write_data(), out=out, ranks=ranks, wrapper=UNPRIVILEGED, codes=[1])
    assert "Permission denied" in the_error(failed) and "--out" in failed.stderr
    assert "val_loss" not in failed.stdout


def test_a_run_folder_that_is_a_file():
    before = Path(write_data()).read_bytes()
    assert "cannot create the run folder" in the_error(job("data.h5", out="data.h5", code=1))
    assert Path("data.h5").read_bytes() == before


def test_an_unreadable_checkpoint_is_not_taken_for_a_damaged_one():
    stopped = paused(write_data())
    before = contents("run")
    stopped.checkpoint.chmod(0)
    assert "Permission denied" in the_error(attempt("data.h5", wrapper=UNPRIVILEGED, codes=[2]))
    stopped.checkpoint.chmod(0o644)
    assert contents("run") == before


@pytest.mark.parametrize("name", ["model.h5", "checkpoint.h5", "metrics.csv"])
@pytest.mark.parametrize("fresh", [False, True])
def test_a_run_never_replaces_its_input(name, fresh):
    Path("run").mkdir()
    data = write_data(f"run/{name}")
    before = contents("run")
    the_error(attempt(data, fresh=fresh, codes=[1, 2]))
    the_error(attempt(write_data(), test_data=data, fresh=fresh, codes=[1, 2]))
    assert contents("run") == before


def test_one_writer_and_no_stale_lock():
    with Job(write_data(), **ENDLESS) as first:
        first.wait_for_checkpoint()
        assert "another job is running in run" in the_error(job("data.h5", fresh=True, code=2))
        assert first.kill()
    assert_goes_on_exactly(first.run, "data.h5", **ENDLESS)


def test_a_job_clears_away_only_its_own_drafts():
    Path("run").mkdir()
    for name in "checkpoint.h5", "data-0123456789abcdef.h5", "predictions.csv":
        Path(f"run/{name}.ffnn-draft-1").touch()
    job(write_data())
    assert [name for name in contents("run") if "draft" in name] == ["predictions.csv.ffnn-draft-1"]


@pytest.mark.parametrize("call, number", [("lockf", errno.ENOLCK), ("lockf", errno.ENOSYS),
                                          ("linkat", errno.EPERM), ("fsync", errno.EINVAL)])
def test_file_systems_without_locks_links_or_syncs(call, number):
    finished = job(write_data(), checkpoint_every=25, env=fault(call, errno=number))
    assert read_record(finished.folder / "checkpoint.prev.h5")["step"] == 50


def test_a_shard_that_one_rank_cannot_read():
    x = np.random.default_rng(0).normal(size=(60000, 5))
    with h5py.File("data.h5", "w") as file:
        file["y"] = x[:, 0] > 0
        chunks = file.create_dataset("x", data=x, chunks=(1000, 5), fletcher32=True).id
        offset = chunks.get_chunk_info(55).byte_offset
    with open("data.h5", "r+b") as file:
        file.seek(offset)
        file.write(b"spoilt")
    assert "data.h5" in the_error(attempt("data.h5", ranks=3, codes=[1, 2]))


@pytest.mark.parametrize("after", [3, 25, 50])
def test_one_rank_without_memory(after):
    failed = attempt(write_data(), ranks=2, codes=[1],
                     last_env=fault("posix_memalign", leaks=False, path="ffnn_train", after=after))
    assert "out of memory" in the_error(failed)


def test_ranks_whose_weights_drift_apart_save_nothing():
    failed = attempt(write_data(), ranks=2, checkpoint_every=10, codes=[1],
                     last_env=fault("MPI_Allreduce", leaks=False, after=25))
    assert "no longer identical at step 30" in the_error(failed)
    assert read_record(failed.checkpoint)["step"] == 20


def test_ranks_settle_on_the_instruction_set_that_all_can_run():
    mixed = attempt(write_data(), ranks=2, codes=[0],
                    last_arguments=["--isa", "portable", "--threads", 2])
    assert (mixed.summary["isa"], mixed.summary["precision"]) == ("portable", "fp32")
    assert_same_run(mixed, job("data.h5", out="unbroken", ranks=2, isa="portable"))


def test_ranks_that_insist_on_different_instruction_sets():
    best = job(write_data(), out="alone").summary["isa"]
    if best == "portable":
        pytest.skip("this CPU has one instruction set")
    assert "same --isa" in the_error(
        attempt("data.h5", ranks=2, isa=best, last_arguments=["--isa", "portable"], codes=[2]))


@pytest.mark.parametrize("arguments", [
    ["--epochs", 6], ["--precision", "bf16"], ["--stop-after", 3], ["--config", "absent.json"],
    ["--dry-run"]])
def test_ranks_given_different_arguments(arguments):
    error = the_error(attempt(write_data(), ranks=2, last_arguments=arguments, codes=[2]))
    assert f"rank 1 and rank 0 differ in {arguments[0]}" in error and not Path("run").exists()


def test_a_bad_option_on_one_rank():
    assert "did you mean --epochs" in the_error(
        attempt(write_data(), ranks=3, last_arguments=["--epohcs", 1], codes=[2]))


def test_a_closed_log_does_not_stop_a_run():
    stopped = attempt(write_data(), stop_after=30, codes=[PAUSED],
                      wrapper=["bash", "-c", '"$@" | true; exit "${PIPESTATUS[0]}"', "-"])
    assert stopped.summary["step"] == 30
    run("ffnn_eval", stopped.checkpoint, "data.h5")


def test_threads_stay_within_what_slurm_granted():
    plan = job(write_data(), hidden="512,512", threads=None, dry_run=True,
               env={"SLURM_CPUS_PER_TASK": "1"})
    assert "1 rank x 1 thread," in plan.stdout
