"""Rows that do not fit in memory train to the same bits, from cache files that can be trusted."""

import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import (ENDLESS, NOTE_READS, Job, assert_same_run, attempt, bytes_read, contents, fault,
                  job, paused, read_record, the_error)
from runs import PAUSED, assert_identical, read_arrays, train, write_csv, write_hdf5
from test_memory import NOTE_PEAK, measures

AHEAD, SINGLY = "ahead of the steps", "one at a time"

# 38 MB of rows, in windows of 1 MB.
SMALL = dict(hidden=4, epochs=2, batch_size=100, shuffle_block=2, shuffle_window=3, scale="none",
             precision="fp32")


def write_rows(path="data.h5", rows=24001, seed=0, **more):
    x = np.random.default_rng(seed).random((rows, 400), "f4")
    return write_hdf5(path, x=x, **{"y": (x[:, 0] > x[:, 1]).astype("i4")} | more)


def tight(*arguments, ranks=None, spare=5, **settings):
    """A --memory that is too small for the rows. What a process holds anyway varies by machine."""
    refused = attempt(*arguments, ranks=ranks, codes=[2], out="refused", **settings, memory="1M")
    assert not Path("refused/cache").exists()
    return f"{int(re.search(r'needs ([0-9]+) MB', the_error(refused))[1]) + spare}M"


def assert_streams_alike(*arguments, how=AHEAD, **changes):
    settings = SMALL | changes
    streamed = job(*arguments, out="streamed", memory=tight(*arguments, **settings), **settings)
    resident = job(*arguments, out="resident", **settings)
    assert how in streamed.stdout and "streaming" not in resident.stdout
    assert_same_run(streamed, resident)
    assert sorted(os.listdir("streamed")) == sorted(os.listdir("resident"))


@pytest.mark.parametrize("changes", [{}, {"threads": 3}, {"split": "last"}, {"validation": 0.5},
                                     {"class_weight": "balanced", "weight": "w"}])
def test_windows_give_the_bits_of_memory(changes):
    assert_streams_alike(write_rows(w=np.arange(24001) % 4), features="x", **changes)


@measures
def test_a_small_machine_streams_unasked():
    streamed = job(write_rows(), env=fault("sysconf", megabytes=60), **SMALL)
    assert AHEAD in streamed.stdout
    assert_same_run(streamed, job("data.h5", out="resident", **SMALL))


@measures
def test_folds_stream_each_from_its_own_rows():
    settings = SMALL | {"folds": 2, "validation": None, "epochs": 1}
    memory = tight(write_rows(rows=30001), **settings)
    paused("data.h5", at=170, memory=memory, **settings)
    streamed = job("data.h5", memory=memory, **settings)
    assert AHEAD in streamed.stdout and not Path("run/cache").exists()
    assert_identical(read_arrays(streamed.model),
                     read_arrays(job("data.h5", out="resident", **settings).model))


def test_a_fold_in_memory_keeps_its_rows_for_the_next_job():
    settings = SMALL | {"folds": 2, "validation": None, "epochs": 1, "checkpoint_every": 10}
    paused(write_rows(rows=30001), at=170, **settings)
    kept = os.stat("run/cache/rows-0.ffnn")
    paused("data.h5", at=200, **settings)
    assert os.stat("run/cache/rows-0.ffnn").st_mtime_ns == kept.st_mtime_ns
    assert_identical(*(read_arrays(job("data.h5", out=out, **settings).model)
                       for out in ("run", "whole")))


def test_three_ranks_stream():
    assert_streams_alike(write_rows(rows=48001), ranks=3, epochs=1, batch_size=500, shuffle_block=1)


@pytest.mark.parametrize("block", [None, 30])
def test_a_window_that_does_not_fit_is_read_row_by_row(block):
    assert_streams_alike(write_rows(), how=SINGLY, shuffle_block=block, threads=2,
                         shuffle_window=block and 4)


@pytest.mark.parametrize("validation", [0, 0.5])
def test_a_streamed_regression_has_the_same_plot(validation):
    assert_streams_alike(write_rows(y=np.sin(np.arange(24001))), validation=validation,
                         label_smoothing=None)
    assert Path("streamed/sample.json").read_text() == Path("resident/sample.json").read_text()


@measures
def test_the_peak_is_within_the_limit_with_held_out_files():
    words = [write_rows(), "--validation-data", write_rows("valid.h5", seed=1), "--test-data",
             write_rows("test.h5", seed=2)]
    settings = SMALL | {"validation": None}
    streamed = attempt(*words, out="streamed", memory="75M", codes=[0],
                       wrapper=[sys.executable, "-Sc", NOTE_PEAK], **settings)
    assert int(Path("peak").read_text()) * 1024 < 75e6
    assert_same_run(streamed, job(*words, **settings))


def test_trials_that_cannot_fit_are_refused():
    refused = attempt(write_rows(rows=500), memory="5M", trials=None, lr=None, hidden=None,
                      codes=[2])
    assert "--trials off" in the_error(refused)


def test_a_small_table_has_no_blocks():
    assert "shuffle-block" not in job(write_rows(rows=500), epochs=1).settings


@pytest.mark.parametrize("size", ["200", "G", "-1G", "2Q", "1Gb2", "nanG"])
def test_a_size_needs_a_number_and_a_unit(size):
    assert "such as 500M" in the_error(attempt("data.h5", f"--memory={size}", codes=[2]))


def passes_to_go_on(**settings):
    """What one more step reads, in sizes of the data's file."""
    step = read_record("run/checkpoint.h5")["step"] + 1
    attempt("data.h5", wrapper=NOTE_READS, stop_after=step, codes=[PAUSED], **settings)
    return bytes_read() / os.path.getsize("data.h5")


@pytest.mark.parametrize("streams", [True, False])
def test_the_next_job_reads_the_data_no_more(streams):
    settings = SMALL | {"checkpoint_every": 10}
    whole = job(write_rows(), out="whole", **settings)
    limit = {"memory": tight("data.h5", **settings)}
    paused("data.h5", **settings, **limit if streams else {})
    assert passes_to_go_on(**settings) < 1.3 and passes_to_go_on(**settings, **limit) < 0.5
    shutil.copytree("run/cache", "kept")
    shutil.rmtree("run/cache")
    assert passes_to_go_on(**settings) > 2
    Path("kept").rename("run/cache")
    assert_same_run(job("data.h5", **settings, **{} if streams else limit), whole)
    assert not Path("run/cache").exists()


def write_notes(path, first="a"):
    """Most of its bytes are in a column of text, which is left out."""
    size = np.arange(12000) % 1000 / 8
    words = 30 if path.endswith(".csv") else 20  # a conversion would list the shorter
    columns = dict(size=size, kind=[first, *"ab" * 5999, "b"],
                   note=[f"{'so it goes ' * words}{i}" for i in range(12000)], y=size % 3)
    if path.endswith(".csv"):
        return write_csv(path, **columns)
    types = [("size", "f8"), ("kind", "S1"), ("note", h5py.string_dtype()), ("y", "f8")]
    return write_hdf5(path, rows=np.array(list(zip(*columns.values())), types))


@pytest.mark.parametrize("path", ["data.csv", "data.h5"])
def test_the_next_job_looks_through_no_text_unless_the_file_has_changed(path):
    settings = dict(target="y", hidden=4, epochs=1, batch_size=1000, shuffle_block=2,
                    shuffle_window=3, checkpoint_every=1, label_smoothing=None)
    paused(write_notes(path), at=2, **settings)
    again = attempt(path, wrapper=NOTE_READS, stop_after=3, codes=[PAUSED], **settings)
    assert bytes_read() < os.path.getsize(path) / 2 and "(free text): note" in again.stdout
    before = os.stat(path)
    os.utime(write_notes(path, "c"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "the data differs" in the_error(attempt(path, codes=[2], **settings))
    assert_same_run(job(write_notes(path), **settings), job(path, out="whole", **settings))


@pytest.mark.parametrize("way", ["link", "virtual"])
def test_a_cache_does_not_hide_a_change_in_a_file_behind_the_data(way):
    x = np.random.default_rng(0).random((12000, 3))
    write_hdf5("behind.h5", x=x)
    with h5py.File(write_hdf5("data.h5", y=x[:, 0]), "r+") as file:
        if way == "link":
            file["x"] = h5py.ExternalLink("behind.h5", "x")
        else:
            layout = h5py.VirtualLayout(x.shape, x.dtype)
            layout[:] = h5py.VirtualSource("behind.h5", "x", x.shape)
            file.create_virtual_dataset("x", layout)
    settings = dict(hidden=4, epochs=1, batch_size=1000, shuffle_block=2, shuffle_window=3,
                    checkpoint_every=1, label_smoothing=None)
    paused("data.h5", at=2, **settings)
    write_hdf5("behind.h5", x=x + 1)
    assert "the data differs" in the_error(attempt("data.h5", codes=[2], **settings))


def test_a_cache_does_not_hide_changed_data():
    settings = SMALL | {"memory": tight(write_rows(), **SMALL)}
    paused("data.h5", **settings)
    before = os.stat("data.h5")
    with h5py.File("data.h5", "r+") as file:
        file["x"][7, 7] = 0.5
    os.utime("data.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "the data differs" in the_error(attempt("data.h5", codes=[2], **settings))
    assert_same_run(job("data.h5", fresh=True, **settings), job("data.h5", out="other", **SMALL))


@pytest.mark.parametrize("damage", [lambda whole: whole[:-1], lambda whole: b"",
                                    lambda whole: whole[:99] + b"?" + whole[100:]])
def test_a_damaged_cache_is_made_again(damage):
    settings = SMALL | {"memory": tight(write_rows(), **SMALL)}
    paused("data.h5", **settings)
    cache = Path("run/cache/rows-0.ffnn")
    cache.write_bytes(damage(cache.read_bytes()))
    assert_same_run(job("data.h5", **settings), job("data.h5", out="whole", **SMALL))


def flip_a_bit(place):
    cache = Path("run/cache/rows-0.ffnn")
    whole = bytearray(cache.read_bytes())
    whole[int(place * (len(whole) - 1))] ^= 1
    cache.write_bytes(whole)


@pytest.mark.parametrize("how, place", [(None, 0.5), (SINGLY, 0.5), (AHEAD, 0.95), (None, 1)])
def test_a_flipped_bit_in_the_rows_is_mended(how, place):
    """The file's last tenth is validation rows."""
    settings = SMALL | ({"shuffle_block": 30, "shuffle_window": 4} if how == SINGLY else {})
    memory = tight(write_rows(), **settings)
    paused("data.h5", memory=memory, **settings)
    flip_a_bit(place)
    mended = paused("data.h5", at=230, memory=how and memory, checkpoint_every=100, **settings)
    assert (how or "") in mended.stdout
    assert_same_run(mended, paused("data.h5", at=230, out="whole", memory=memory, **settings))
    assert contents("run/cache") == contents("whole/cache")


def test_a_flipped_bit_in_a_window_is_never_trained_on():
    settings = SMALL | {"memory": tight(write_rows(), **SMALL), "checkpoint_every": 50}
    paused("data.h5", **settings)
    flip_a_bit(0.5)
    assert "was damaged" in the_error(attempt("data.h5", codes=[1], **settings))
    assert_same_run(job("data.h5", **settings), job("data.h5", out="whole", **SMALL))


def test_the_users_files_in_a_folder_named_cache_are_kept():
    own = dict.fromkeys(["rows-0.bin", "rows-1.bin.gz", "rows-0", "notes.txt"], b"mine")
    os.mkdir("cache")
    for name, text in own.items():
        Path("cache", name).write_bytes(text)
    assert AHEAD in job(write_rows(), out=".", memory=tight("data.h5", **SMALL), **SMALL).stdout
    assert contents("cache") == own


def test_another_rank_count_makes_its_own_files():
    write_rows(rows=48001)
    paused("data.h5", ranks=3, memory=tight("data.h5", ranks=3, **SMALL), **SMALL)
    assert len(os.listdir("run/cache")) == 3
    shutil.copytree("run", "resident", ignore=shutil.ignore_patterns("cache"))
    streamed = paused("data.h5", at=50, memory=tight("data.h5", **SMALL), **SMALL)
    assert os.listdir("run/cache") == ["rows-0.ffnn"]
    assert_same_run(streamed, paused("data.h5", at=50, out="resident", **SMALL))


def test_kills_while_caching_and_while_training_lose_nothing():
    settings = ENDLESS | SMALL | {"epochs": 10**6, "checkpoint_every": 50}
    memory = tight(write_rows(), **settings)
    for has_come in (lambda: list(Path("run/cache").glob("rows-0.ffnn*")),
                     Path("run/checkpoint.prev.h5").exists):
        with Job("data.h5", memory=memory, **settings) as started:
            started.wait_until(has_come)
    settings.update(stop_after=read_record("run/checkpoint.h5")["step"] + 30, code=PAUSED)
    assert_same_run(train("data.h5", memory=memory, **settings),
                    train("data.h5", out="unbroken", **settings))
    assert os.listdir("run/cache") == ["rows-0.ffnn"]


def test_a_full_disk_stops_only_a_run_that_needs_the_cache():
    small_files = ["sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=20000000 "$@"', "sh"]
    failed = attempt(write_rows(), memory=tight("data.h5", **SMALL), wrapper=small_files,
                     codes=[1], **SMALL)
    assert "rows-0.ffnn" in the_error(failed) and os.listdir("run/cache") == []
    assert_same_run(attempt("data.h5", wrapper=small_files, checkpoint_every=50, codes=[0],
                            **SMALL), job("data.h5", out="roomy", **SMALL))
