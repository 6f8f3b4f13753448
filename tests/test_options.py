"""The trainer's command line, and how it ends when it cannot train."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from problems import make_problem, train_plainly
from runs import assert_identical, refusal, train, write_hdf5
from support import run

PROGRAMS = ["ffnn_train", "ffnn_prepare", "ffnn_predict", "ffnn_eval", "ffnn_info"]


@pytest.fixture
def data():
    return write_hdf5("data.h5", **make_problem("classification"))


@pytest.mark.parametrize("program", [*PROGRAMS, "ffnn_export", "ffnn_report"])
def test_help_version_and_a_mistyped_option(program):
    text = run(program, "--help").stdout
    assert text.startswith(f"Usage: {program} ") and f"Examples:\n  {program} " in text
    assert max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", run(program, "--version").stdout)
    typed, meant = ("--jsom", "--json") if "info" in program else ("--delimeter", "--delimiter")
    if program not in PROGRAMS:
        typed, meant = "--outptu", "--output"
    assert f"did you mean {meant}" in run(program, typed, ";", code=2).stderr


@pytest.mark.parametrize("arguments", [
    "--hidden 0", "--hidden 8,", "--hidden 2.5", "--activation swish", "--dropout 1", "--lr -1",
    "--lr nan", "--lr 0.1x", "--lr", "--lr --quiet", "--loss quantile:1", "--loss hinge",
    "--betas 0.9", "--betas 0.9,1", "--epochs 0", "--epochs 1.5", "--epochs 1e30", "--batch-size 0",
    "--seed -1", "--validation 1", "--validation 0.1 --validation-data data.h5", "--bins -2",
    "--transform x", "--transform x=log:0", "--transform z=log", "--soft-clip maybe",
    "--layer-norm=yes", "--threads 0", "--time-limit 10", "--checkpoint-every 0", "--isa mmx",
])
def test_a_bad_option_gets_one_line_that_names_it(data, arguments):
    message = run("ffnn_train", data, *arguments.split(), code=2).stderr
    assert re.match(r"--[a-z-]+", arguments)[0] in message and message.count("\n") == 1
    assert not Path("ffnn-run").exists()


@pytest.mark.parametrize("arguments, words", [
    (["--epochs", 3], "no data"),
    (["absent.h5"], "absent.h5"),
    (["data.h5", "--target", "z"], "weight"),
    (["uneven.h5"], "rows"),
    (["data.h5", "--epocs", 3], "did you mean --epochs"),
])
def test_bad_input_is_reported_once_by_many_ranks(arguments, words):
    write_hdf5("data.h5", **make_problem("classification", weighted=True))
    write_hdf5("uneven.h5", x=np.eye(5), y=np.ones(4))
    lines = [line for line in refusal(*arguments, ranks=3).splitlines() if "error:" in line]
    assert len(lines) == 1 and words in lines[0]


def test_settings_json_repeats_a_run_and_the_command_line_wins(data):
    first = train(data, out="first", hidden="9,4", epochs=3, dropout=0.1, optimizer="muon", bins=3)
    config = first.folder / "settings.json"
    assert_identical(train(config=config, out="again").weights, first.weights)
    assert train(config=config, epochs=2).settings == first.settings | {"epochs": 2}


@pytest.mark.parametrize("text, words", [
    ('{"epochs": 3,\n}', "line 2"), (json.dumps({"epocs": 3}), "did you mean"),
    (json.dumps({"epochs": "many"}), "epochs"), ("[1]", "object")])
def test_a_bad_config_is_refused(data, text, words):
    Path("bad.json").write_text(text)
    message = refusal(data, config="bad.json")
    assert "bad.json" in message and words in message


def test_a_dry_run_prints_the_plan_and_writes_nothing(data):
    plan = train(data, preset="plain", hidden="7", batch_size=1000, dry_run=True).stdout
    assert "5-7-3" in plan and "at batch 41" in plan and "memory per rank" in plan
    assert [path.name for path in Path().iterdir()] == [data]


def test_quiet_prints_nothing(data):
    quiet = train(data, epochs=1, quiet=True)
    assert quiet.stdout + quiet.stderr == ""


def test_a_network_too_large_for_memory_is_refused_with_a_size_that_fits(data):
    assert re.search(r"at most \S+ weights", refusal(data, hidden="16000000,16000000"))


def test_data_too_large_for_memory_is_refused_with_the_nodes_it_needs():
    with h5py.File("huge.h5", "w") as file:  # what lies between the writes takes no room on disk
        for name, shape in ("x", (2 * 10**9, 1000)), ("y", (2 * 10**9,)):
            file.create_dataset(name, shape, "u1")[-1] = 1
    write_hdf5("few.h5", x=np.eye(50, 1000), y=np.arange(50.0))
    for words in [], ["few.h5", "--test-data"], ["few.h5", "--validation-data"]:
        assert re.search(r"at least \d+ such nodes", refusal(*words, "huge.h5"))
    Path("huge.h5").unlink()


@pytest.mark.parametrize("ranks, threads", [(None, 1), (None, 3), (3, 1)])
def test_divergence_stops_at_once_and_keeps_a_good_checkpoint(ranks, threads):
    diverged = train_plainly(make_problem("regression"), hidden="16,16", lr=10, epochs=10**6,
                             checkpoint_every=1, ranks=ranks, threads=threads, code=1)
    (step,) = map(int, re.findall(r"diverged at step (\d+)", diverged.stderr))
    assert 2 < step < 20 and "--lr 1" in diverged.stderr
    assert diverged.summary["status"] == "diverged"
    assert all(np.isfinite(values).all() for values in diverged.weights.values())
    assert np.isfinite(diverged.history["train_loss"]).all()


def test_weights_that_overflow_in_the_last_step_are_not_a_finished_run():
    data = make_problem("regression")
    data["x"] *= 1e6
    diverged = train_plainly(data, hidden="none", lr=1e38, epochs=1, code=1)
    assert "diverged" in diverged.stderr and diverged.summary["status"] == "diverged"
    assert np.isfinite(diverged.weights["0/weight"]).all()
