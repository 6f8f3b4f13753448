"""Ranks divide large CSV files, and find the rows and the faults that one alone would."""

import errno
import gzip
import signal
from pathlib import Path

import h5py
import pytest

from jobs import Job, attempt, fault, job, paused, read_record, the_error
from runs import PAUSED, assert_identical, read_arrays
from support import run

ROWS = 6600  # of a kilobyte, which makes three shares
HEADER = "remark,size,town,late,key,y\n"
SETTINGS = dict(target="y", ignore="remark", label_smoothing=None, epochs=1, batch_size=500)


def row(i, y=None):
    """Nearly every line begins within quotes, and those look like rows. Towns come in another
    order in each share, `late` is text only near the end, and `key` is too long for a level."""
    remark = '"' + f'said ""{i}"",1,b,2,k,3\n' * 42 + 'end"'
    town = "" if i % 11 == 0 else f"town {(i // 500 + i % 3) % 5}"
    late = "abcdefg"[i % 7] + "x" * (i % 3) if i > 1000 else ""
    key = "k" * 300 if i == 5000 else f"key {i}"
    return f"{remark},{i % 97 / 8},{town},{late},{key},{y or 1 + i % 13 / 4}\n" + "\n" * (i % 9 < 1)


def write(path, rows=range(ROWS), end="", **changed):
    text = HEADER + "".join(changed.get(f"row{i}") or row(i) for i in rows) + end
    with (gzip.open(path, "wt", 0) if path.endswith(".gz") else open(path, "w")) as file:
        file.write(text)
    return path


def converted(*files, ranks=None):
    started = paused(*files, at=0, out=f"on{ranks}", ranks=ranks, **SETTINGS)
    [path] = started.folder.glob("data-*")
    return path


def test_the_rows_that_suggest_a_type_do_not_depend_on_the_threads():
    ids = [*range(1, 200), "007", *range(201, 600)]
    Path("wide.csv").write_text("remark,shop_id,y\n" + "".join(
        f"{'r' * 4000},{shop},{i % 7 / 2}\n" for i, shop in enumerate(ids)))
    for threads in "12":
        run("ffnn_prepare", "wide.csv", "--ignore", "remark", "-o", f"{threads}.h5",
            env={"OMP_NUM_THREADS": threads})
    assert_identical(read_arrays("2.h5"), read_arrays("1.h5"))


@pytest.mark.parametrize("files", [["all.csv"], ["a.csv", "b.csv.gz", "c.csv"]])
def test_ranks_convert_to_the_same_dataset(files):
    ends = [0, ROWS] if len(files) == 1 else [0, 4000, 5000, ROWS]
    for path, *part in zip(files, ends, ends[1:]):
        write(path, range(*part))
    alone, shared = converted(*files), converted(*files, ranks=3)
    assert alone.name == shared.name
    assert_identical(read_arrays(shared), read_arrays(alone))
    with h5py.File(shared) as file:
        assert file["values"].shape == (ROWS, 6) and file["values"].chunks is None  # as ranks write
        assert file["kinds"].asstr()[()].tolist() == "text number code code text number".split()


def test_ranks_divide_text_as_windows_writes_it():
    text = "\ufeff" + Path(write("data.csv")).read_text().rstrip("\n")
    Path("data.csv").write_text(text, "utf-8", newline="\r\n")
    shared = converted("data.csv", ranks=3)
    assert_identical(read_arrays(shared), read_arrays(converted("data.csv")))
    with h5py.File(shared) as file:
        assert file["values"].shape == (ROWS, 6) and file["values"].chunks is None


@pytest.mark.parametrize("mishap, code", [
    (dict(call="fsync", errno=errno.ENOSPC), 1),
    (dict(call="unlink", path="data-", signal=int(signal.SIGUSR1)), PAUSED)])
def test_one_rank_ends_a_conversion_for_all_and_leaves_no_draft(mishap, code):
    last = fault(leaks=False, **mishap)
    attempt(write("data.csv"), ranks=3, last_env=last, codes=[code], **SETTINGS)
    assert not list(Path().rglob("*draft*"))
    assert_identical(read_arrays(converted("data.csv")),
                     read_arrays(next(job("data.csv", **SETTINGS).folder.glob("data-*"))))


def test_a_cut_within_quotes_is_noticed():
    """Seen from within, each of these cells ends where the next begins."""
    rows = ('"\n' + "a,1,2\n" * 160 + f'",{i},{i % 7}\n' for i in range(ROWS))
    Path("data.csv").write_text("remark,size,y\n" + "".join(rows))
    shared = converted("data.csv", ranks=3)
    assert_identical(read_arrays(shared), read_arrays(converted("data.csv")))
    with h5py.File(shared) as file:
        assert file["values"].chunks  # as one rank writes


def test_text_that_changes_while_it_is_converted_leaves_no_conversion():
    halted = fault("rename", path="data-", signal=int(signal.SIGSTOP))
    with Job(write("data.csv", range(900, 1300)), env=halted, **SETTINGS) as started:
        state = Path(f"/proc/{started.process.pid}/status")
        started.wait_until(lambda: "(stopped)" in state.read_text())
        write("data.csv", range(900, 1400))
        started.process.send_signal(signal.SIGCONT)
        assert "data.csv changed while it was being read" in the_error(started.finish(1))
    assert not list(Path().rglob("data-*"))


def line_of(i):
    return 2 + sum(row(before).count("\n") for before in range(i))


@pytest.mark.parametrize("faults, expected", [
    (dict(row3000="a,1\n", row6000="a,1\n"), f"line {line_of(3000)}"),
    (dict(row6000=row(6000, "much")), f"line {line_of(6000)}, column 'y'"),
    (dict(end="Total,1,,,,9\n"), f"line {line_of(ROWS)}: the last row looks like a total")])
def test_ranks_name_the_first_fault(faults, expected):
    settings = SETTINGS | dict(ignore="remark,late" if "end" not in faults else "remark")
    assert expected in the_error(job(write("data.csv", **faults), ranks=3, code=2, **settings))
    assert not list(Path().rglob("data-*"))


def test_ranks_divide_held_out_text():
    words = [write("data.csv", range(900, 1300)), "--validation-data", write("valid.csv"),
             "--try", "--lr 0", "--try", "--lr 1e-30"]
    settings = SETTINGS | dict(validation=None, transform="y=log", lr=None, trials=None)
    alone, shared = job(*words, out="alone", **settings), job(*words, ranks=3, **settings)
    for name in "rows", "rmse", "max_error":
        assert shared.summary["validation"][name] == pytest.approx(
            alone.summary["validation"][name], rel=1e-9)
    assert (read_record(shared.checkpoint)["validation_fingerprint"]
            == read_record(alone.checkpoint)["validation_fingerprint"])
    write("valid.csv", row4000=row(4000, -1), row4500=row(4500, -1))
    assert f"valid.csv, line {line_of(4000)}" in the_error(
        job(*words, out="bad", ranks=3, code=2, **settings))
