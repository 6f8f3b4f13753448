"""Ranks and threads share the reading of the data, and find what one alone would."""

import csv
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import (ENDLESS, NOTE_READS, Job, assert_same_run, attempt, bytes_read, job, paused,
                  read_record, the_error)
from runs import PAUSED, assert_identical, flags, read_arrays, write_csv, write_hdf5
from support import command, environment

ROWS = 3 * 4096
TRIES = ["--try", "--lr 0.01", "--try", "--lr 0.002"]


def write_mixed(path, rows=ROWS, seed=0, width=3):
    """Each third of the rows has towns of its own, and `key` never repeats."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width)).astype("f4")
    towns = [f"town {3 * row // rows}{row % 4}" for row in range(rows)]
    with h5py.File(path, "w") as file:
        file["x"], file["y"] = x, (x[:, 0] + random.normal(size=rows) > 0).astype("i8")
        file.create_dataset("town", data=towns, dtype=h5py.string_dtype())
        file["key"] = np.array([f"k{row}" for row in range(rows)], "S8")
    return path


def start_of(*arguments, **changes):
    started = paused(*arguments, at=0, **changes)
    return started, read_arrays(started.model)


def test_ranks_find_the_same_columns_sample_and_model():
    words = [write_mixed("data.h5"), "--features", "x,town", "--target", "y", *TRIES,
             "--validation-data", write_mixed("valid.h5", rows=25000, seed=1)]
    settings = dict(validation=None, trials=None, lr=None, epochs=1, batch_size=256)
    alone, model = start_of(*words, out="alone", **settings)
    shared, shared_model = start_of(*words, out="shared", ranks=3, **settings)
    assert_identical(shared_model, model)
    assert scores(shared) == scores(alone)
    for name in "data_fingerprint", "validation_fingerprint":
        assert read_record(shared.checkpoint)[name] == read_record(alone.checkpoint)[name]


def scores(finished):
    with open(finished.folder / "trials.csv") as file:
        return [row | {"seconds": 0} for row in csv.DictReader(file)]


@pytest.mark.parametrize("ranks", [None, 3])
def test_identifiers_and_long_labels_are_found_in_any_part(ranks):
    labels = np.arange(ROWS) % 2 + (np.arange(ROWS) > ROWS - 50) * 2**60
    rows = np.zeros(ROWS, [("size", "f8"), ("key", "S8"), ("label", "i8")])
    rows["size"], rows["label"] = np.sin(np.arange(ROWS)), labels
    rows["key"] = [f"k{row}" for row in range(ROWS)]
    said = paused(write_hdf5("data.h5", rows=rows), at=0, target="label", ranks=ranks).stdout
    assert "(identifier): key" in said and f"{2**60} (24)" in said and f"{2**60 + 1} (25)" in said


def test_threads_read_to_the_same_bits():
    x = np.random.default_rng(0).lognormal(size=(30000, 300))
    x[::7, 5] = np.nan
    write_hdf5("data.h5", x=x, y=x[:, 0] * x[:, 1], weight=np.arange(30000) % 3)
    settings = dict(epochs=1, batch_size=1000, label_smoothing=None, transform="y=log")
    assert_same_run(job("data.h5", out="many", **settings | {"threads": 3}),
                    job("data.h5", **settings))


def test_a_small_table_is_read_without_threads():
    x = np.random.default_rng(0).normal(size=(20000, 5))
    write_hdf5("data.h5", x=x, y=(x[:, 0] > 0).astype("i4"))
    settings = ENDLESS | {"threads": None, "validation": 0}
    with Job("data.h5", env={"OMP_NUM_THREADS": "4"}, **settings) as started:
        started.wait_for_checkpoint()
        assert len(os.listdir(f"/proc/{started.process.pid}/task")) == 1


def test_threads_blame_the_first_bad_row():
    y = np.ones(30000) + np.arange(30000) / 7
    y[[20100, 20110]] = -1
    write_hdf5("data.h5", x=np.random.default_rng(0).random((30000, 300), "f4"), y=y)
    assert "row 20101" in the_error(job("data.h5", transform="y=log", threads=3, code=2))


def write_text(path, seed, rows=3000, last=1.0):
    x = np.random.default_rng(seed).normal(size=rows).round(3)
    return write_csv(path, size=x, weight=np.arange(rows) % 3, y=[*np.exp(x[1:]).round(3), last])


def test_the_lead_passes_on_a_text_file_of_held_out_rows():
    words = [write_text("data.csv", 0), "--validation-data", write_text("valid.csv", 1, 90000)]
    settings = dict(validation=None, label_smoothing=None, weight="weight", transform="y=log",
                    lr=0, epochs=1, target="y")
    alone, shared = job(*words, out="alone", **settings), job(*words, ranks=3, **settings)
    for name in "rows", "rmse", "max_error":
        assert shared.summary["validation"][name] == pytest.approx(
            alone.summary["validation"][name], rel=1e-9)
    write_text("valid.csv", 1, last=-1)
    assert "valid.csv, line 3001" in the_error(job(*words, out="bad", ranks=3, code=2, **settings))


def test_ranks_rank_their_scores_together():
    words = [write_mixed("data.h5"), "--features", "x", "--target", "y"]
    alone, shared = (job(*words, out=f"on{ranks}", ranks=ranks, lr=0, epochs=1, batch_size=2000,
                         precision="fp32").summary["validation"] for ranks in (None, 3))
    for name in "auc", "average_precision":
        assert shared[name] == alone[name]


@pytest.mark.parametrize("split", ["last", "last:day", "group:day"])
def test_splitting_and_looking_for_strays_read_no_other_inputs(split):
    x = np.random.default_rng(0).random((20000, 100), "f4")
    y = x[:, 0] + 1e3 * (np.arange(20000) % 50 == 0)
    y[77] = 1.2345e9
    write_hdf5("data.h5", x=x, y=y, day=np.arange(20000) // 20)
    refused = attempt("data.h5", wrapper=NOTE_READS, codes=[2], features="x", target="y",
                      split=split, label_smoothing=None)
    assert "row 78" in the_error(refused) and "outweigh" in refused.stderr
    assert bytes_read() < 1.9 * os.path.getsize("data.h5")  # the glimpse and the statistics


def test_trials_can_use_validation_rows_from_a_pipe():
    words = [write_text("data.csv", 0), *TRIES, "--validation-data"]
    settings = dict(validation=None, label_smoothing=None, weight="weight", trials=None, lr=None,
                    epochs=1, target="y")
    os.mkfifo("pipe")
    with subprocess.Popen(["cp", write_text("valid.csv", 1), "pipe"]):
        piped = job(*words, "pipe", out="piped", **settings)
    from_file = job(*words, "valid.csv", **settings)
    assert scores(piped) == scores(from_file)
    assert piped.summary["validation"] == from_file.summary["validation"]


def test_ranks_together_read_the_files_about_twice():
    files = [write_mixed("data.h5", rows=150000, width=100),
             write_mixed("valid.h5", rows=15000, width=100)]
    words = command("ffnn_train", files[0], "--validation-data", files[1], *TRIES, ranks=4, *flags(
        features="x,town", target="y", hidden=2, bins=0, epochs=1, stop_after=0, threads=1))
    program = next(i for i, word in enumerate(words) if str(word).endswith("ffnn_train"))
    words[program:program] = ["sh", "-c", f'"$@"; test $? = {PAUSED} && cat /proc/$$/io > reads$$',
                              "sh"]
    subprocess.run(words, env=environment(4), check=True, capture_output=True)
    counts = [int(path.read_text().split()[1]) for path in Path().glob("reads*")]
    assert len(counts) == 4 and sum(counts) < 2.5 * sum(map(os.path.getsize, files))
