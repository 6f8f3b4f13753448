"""The memory that a job says it needs is what it takes, and a lack of it is called by its name."""

import bisect
import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import RECIPE, Job, attempt, contents, fault, paused, the_error, write_data
from models import SANITIZE
from runs import PAUSED, write_hdf5

measures = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer takes memory of its own")
WIDE = dict(hidden="1500,1500", epochs=1, batch_size=128, label_smoothing=0, precision="fp32")

# A child's peak is at least its parent's size, so the parent must be smaller than pytest.
NOTE_PEAK = """import os, sys
_, ending, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
with open("peak", "w") as file:
    print(used.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(ending))"""


def assert_says_the_peak(ended):
    said = int(re.search(r"about (\d+) MB", ended.stdout)[1])
    assert said == pytest.approx(int(Path("peak").read_text()) * 1.024e-3, rel=0.2)


def assert_takes_what_it_says(*arguments, code=0, **settings):
    assert_says_the_peak(attempt(*arguments, wrapper=[sys.executable, "-Sc", NOTE_PEAK],
                                 codes=[code], **settings))


@measures
@pytest.mark.parametrize("threads", [1, 64])
def test_the_plan_holds_at_the_start_and_on_resuming(threads):
    assert_takes_what_it_says(write_data(), stop_after=1, code=PAUSED, threads=threads, **WIDE)
    shutil.copytree("run", "copy")
    assert_takes_what_it_says("data.h5", stop_after=2, code=PAUSED, threads=threads, **WIDE)
    assert_takes_what_it_says("data.h5", resume="run", out="copy", threads=threads, **WIDE)


@measures
@pytest.mark.parametrize("held_out", [{"test_data": "large.h5"},
                                      {"validation": None, "validation_data": "large.h5"}])
def test_the_plan_counts_held_out_files(held_out):
    write_hdf5("large.h5", x=np.ones((600000, 5), "f4"), y=np.arange(600000) % 2)
    assert_takes_what_it_says(write_data(), epochs=1, **held_out)


@measures
@pytest.mark.parametrize("threads, inputs, hidden", [(1, 500, "12,8"), (2, 5, "1000,1000")])
def test_the_plan_and_a_dry_run_count_the_trials(threads, inputs, hidden):
    """A dry run allows for trials side by side that are all at their peaks. Many inputs make a peak
    of a moment, while the rows are loaded. Wide layers make one that lasts as long as the trial."""
    x = np.random.default_rng(0).normal(size=(5000, inputs)).astype("f4")
    settings = dict(epochs=1, threads=threads, hidden=hidden)
    words = [write_hdf5("data.h5", x=x, y=x[:, 0] > 0), "--try", "--lr 0.01", "--try", "--lr 0.02"]
    assert_takes_what_it_says(*words, **settings)
    assert_says_the_peak(attempt(*words, out="dry", dry_run=True, codes=[0], **settings))


@measures
def test_folds_are_refused_before_any_work_or_else_keep_within_the_limit():
    x = np.random.default_rng(0).standard_normal((500000, 30), "f4")
    data = write_hdf5("data.h5", x=x, y=x[:, 0])
    settings = dict(folds=2, validation=None, label_smoothing=None, epochs=1, batch_size=1024,
                    bins=0)
    refused = attempt(data, memory="75M", codes=[2], **settings)
    assert not Path("run/checkpoint.h5").exists()
    need = int(re.search(r"folds need (\d+) MB", the_error(refused))[1])
    assert_takes_what_it_says(data, memory=f"{need}M", **settings)
    assert int(Path("peak").read_text()) * 1.024e-3 < need


@measures
def test_no_more_networks_go_side_by_side_than_fit():
    settings = dict(optimizer="bfgs", hidden="60,60", lr=None, dropout=None, average=None,
                    schedule=None, warmup=None, validation=None, folds=4, epochs=3, threads=4)
    assert_takes_what_it_says(write_data(), memory="150M", **settings)
    assert int(Path("peak").read_text()) * 1.024e-3 < 150
    assert "--batch-size" not in the_error(attempt(
        "data.h5", memory="20M", out="less", codes=[2], **settings | dict(hidden="8")))


@measures
def test_the_plan_counts_the_inverse_hessian():
    settings = dict(optimizer="bfgs", hidden="60,60", lr=None, dropout=None, average=None,
                    schedule=None, warmup=None, code=PAUSED)
    assert_takes_what_it_says(write_data(), stop_after=2, **settings)
    assert_takes_what_it_says("data.h5", stop_after=3, **settings)


@measures
def test_a_dry_run_allows_for_the_largest_candidate():
    words = [write_data(), "--try", "--hidden 4", "--try", "--hidden 1500,1500"]
    assert_takes_what_it_says(*words, **WIDE)
    assert_says_the_peak(attempt(*words, **WIDE | {"hidden": 4}, out="dry", dry_run=True,
                                 codes=[0]))


def within(megabytes, **settings):
    """A job's errors in so much address space. In far too little, it cannot even start."""
    limit = ["prlimit", f"--as={int(megabytes * 2**20)}"]
    with Job("data.h5", wrapper=limit, **RECIPE | settings) as job:
        code = job.process.wait()
        return "" if code in (0, PAUSED) else f"exit {code}: {job.logs[1].read_text()}"


def least_megabytes(fails):
    return bisect.bisect(range(2048), False, key=lambda size: not fails(size))


@measures
@pytest.mark.parametrize("threads", [1, 2])
def test_a_run_resumes_in_the_address_space_that_starting_took(threads):
    settings = WIDE | {"threads": threads}
    write_data()
    enough = least_megabytes(lambda size: within(size, stop_after=0, out=f"in{size}", **settings))
    Path(f"in{enough}").rename("run")
    assert within(enough + 3, stop_after=1, **settings) == ""
    before = contents("run")
    # With more threads, OpenMP may be the first to run short, and then has its own words for it.
    for megabytes in range(enough - 50, enough - 20, 6) if threads == 1 else []:
        assert "out of memory" in within(megabytes, stop_after=2, **settings)
    assert contents("run") == before


@measures
def test_hdf5_does_not_crash_for_want_of_room_to_start_or_to_open_a_file():
    paused(write_data())
    enough = least_megabytes(lambda size: within(size, dry_run=True))
    errors = [within(size / 4, dry_run=True) for size in range(4 * enough, 4 * enough - 28, -1)]
    assert [error for error in errors if error.startswith("exit -") or "damaged" in error] == []
    assert any("out of memory" in error for error in errors)


@measures
def test_a_chunk_that_there_is_no_room_to_unpack_is_not_damaged():
    with h5py.File("data.h5", "w") as file:
        x = np.arange(2e6).reshape(50000, 40) % 97
        file.create_dataset("x", data=x, chunks=x.shape, compression="gzip", compression_opts=1)
        file["y"] = np.arange(50000) % 2
    enough = least_megabytes(lambda size: within(size, dry_run=True))
    for megabytes in range(enough - 16, enough, 4):
        assert "out of memory" in within(megabytes, dry_run=True)


@pytest.mark.parametrize("ranks", [None, 2])
def test_no_failed_allocation_is_taken_for_damage(ranks):
    before = contents(paused(write_data()).folder)
    for after in range(2, 30, 9 if ranks else 1):
        lack = fault("posix_memalign", leaks=not ranks, path="ffnn_train", after=after)
        failed = attempt("data.h5", ranks=ranks, codes=[1],
                         **{"last_env" if ranks else "env": lack})
        assert "out of memory" in the_error(failed) and "damaged" not in failed.stderr
    assert contents("run") == before
