"""Unset options are settled by trial, and the defaults give no confident wrong answer."""

import contextlib
import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest

from jobs import Job, assert_same_run, resume, the_error, write_data
from kills import WITH_TRIALS, survive
from runs import PAUSED, assert_identical, read_arrays, train, write_hdf5
from support import run
from test_report import Page

QUICK = dict(trials=None, epochs=8, threads=1)


def table(done):
    with open(done.folder / "trials.csv", newline="") as file:
        return list(csv.DictReader(file))


def scores(done):
    return [{**row, "seconds": 0} for row in done.summary["trials"]]


def winner(done):
    (won,) = [row for row in table(done) if row["result"] == "won"]
    return won


def noisy_classes(rows, seed=0, slope=2.0, offset=0.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    chance = 1 / (1 + np.exp(-(slope * (x[:, 0] + x[:, 1] / 2) + offset)))
    return x, (random.random(rows) < chance) * 1, chance


def test_the_trials_are_printed_listed_and_reported_and_the_winner_is_trained():
    done = train(write_data(), **QUICK | dict(epochs=80))
    rows, won = table(done), winner(done)
    assert [row["recipe"] for row in rows] == ["linear", "usual", "unbinned", "sharp"]
    assert sum(row["val_loss_longer"] != "" for row in rows) == 2
    assert won["recipe"] != "linear"  # the classes depend on a product
    assert (done.settings["hidden"], done.settings["epochs"]) == (won["hidden"], 80)
    assert all(f"{row['recipe']:10}val_loss" in done.stdout for row in rows)
    assert "(inferred" in done.stdout and done.summary["seconds"]["trials"] > 0
    page = Page(done.folder)
    assert {"Trials", "sharp", "won"} <= set(page.texts)
    assert not (done.folder / ".trials.json").exists()


def test_a_loser_with_a_better_score_is_marked_as_tied():
    results = set()
    for seed in range(4):
        x, y, _ = noisy_classes(600, seed)
        done = train(write_hdf5(f"{seed}.h5", x=x, y=y), out=f"run{seed}", **QUICK)
        best = {row["trial"]: min(float(row[name] or "inf")
                                  for name in ("val_loss", "val_loss_longer"))
                for row in table(done)}
        ahead = {trial for trial in best if best[trial] < best[winner(done)["trial"]]}
        assert ahead == {row["trial"] for row in table(done) if row["result"] == "tied"}
        assert ("the simpler recipe wins" in done.stdout) == bool(ahead)
        results.add(bool(ahead))
    assert results == {False, True}


def test_the_settings_repeat_the_winner_with_no_trials():
    first = train(write_data(), **QUICK)
    again = train(config=first.folder / "settings.json", out="again", trials=None, threads=1)
    assert_identical(read_arrays(again.model), read_arrays(first.model))
    assert again.summary["trials"] is None and not (again.folder / "trials.csv").exists()


@pytest.mark.parametrize("layout", [dict(threads=3), dict(ranks=3)], ids=str)
def test_any_ranks_and_threads_give_the_same_trials(layout):
    alone = train(write_data(), **QUICK, stop_after=0, code=PAUSED)
    shared = train("data.h5", out="shared", **QUICK | layout, stop_after=0, code=PAUSED)
    assert scores(shared) == scores(alone) and shared.settings == alone.settings


def test_a_given_option_holds_in_every_trial_and_trials_stay_short():
    done = train(write_data(), trials=None, hidden="9", optimizer="adamw", epochs=10**8, threads=1,
                 stop_after=3, code=PAUSED)
    assert not {"hidden", "optimizer"} & set(table(done)[0]) and len(table(done)) > 1
    assert done.settings["hidden"] == "9" and done.summary["step"] == 3


@pytest.mark.parametrize("settings", [
    dict(preset="plain"), dict(preset="surrogate", optimizer="muon", epochs=1), dict(trials="off"),
    dict(dry_run=True),
    dict(hidden="8", activation="relu", optimizer="sgd", bins=0, scale="none", soft_clip="off",
         batch_size=32, dropout=0, sparsity=0)], ids=str)
def test_there_is_no_trial_where_there_is_nothing_to_choose(settings):
    done = train(write_data(), **QUICK | settings)
    assert "val_loss" not in done.stdout.split("features")[0]
    assert not Path("run/trials.csv").exists()


def test_the_users_own_sweep():
    tries = ["--try", "--lr 1e-7", "--try", "--lr=0.01  --hidden 16,16 --layer-norm",
             "--try", "--optimizer sgd --lr 1e30"]
    done = train(write_data(), *tries, lr=0.5, **QUICK)
    assert [(row["lr"], row["result"]) for row in table(done)] == [
        ("1e-07", "lost"), ("0.01", "won"), ("1e+30", "diverged")]
    assert winner(done)["hidden"] == done.settings["hidden"] == "16,16"
    assert done.settings["layer-norm"] and "try" not in done.settings
    assert "already finished" in train("data.h5", *tries, lr=0.5, **QUICK).stdout
    assert "--try" in the_error(train("data.h5", *tries[:4], code=2, **QUICK))


def test_unlike_losses_are_judged_in_the_targets_units():
    x = np.random.default_rng(0).normal(size=(300, 2))
    done = train(write_hdf5("data.h5", x=x, y=x.sum(1)), "--try", "--loss mae", "--try",
                 "--loss quantile:0.01", **QUICK)
    assert winner(done)["loss"] == "mae" and "val_rmse" in winner(done)


def test_a_sweep_from_a_model():
    base = train(write_data(), out="base", hidden=16, epochs=2, threads=1)
    done = train("data.h5", "--try", "--lr 1e-9", "--try", "--lr 0.02", init_from=base.folder,
                 **QUICK)
    assert winner(done)["lr"] == "0.02" and done.settings["hidden"] == "16"


@pytest.mark.parametrize("text, words", [
    ("--lr fast", "--lr takes"), ("--rl 1", "unknown option --rl"), ("lr 1", "'lr' is not"),
    ("--lr", "needs a value"), ("--validation 0.5", "same in every trial"),
    ("--loss poisson", "does not suit")])
def test_a_candidate_that_cannot_be_run_is_refused(text, words):
    refused = train(write_data(), "--try", "--lr 0.01", "--try", text, code=2, **QUICK)
    assert words in the_error(refused) and not Path("run/model.h5").exists()


def test_a_validation_file_judges_the_trials_and_is_read_whole_for_the_run():
    """Only a model that goes on in a straight line can fit rows so far from the training rows."""
    x = np.random.default_rng(0).random((400, 2))
    write_hdf5("far.h5", x=x[:70] + 5, y=x[:70].sum(1) + 10)
    done = train(write_hdf5("near.h5", x=x, y=x.sum(1)), validation_data="far.h5", trials=None,
                 threads=1)
    assert winner(done)["recipe"] == "linear" and done.summary["validation_rows"] == 70
    assert done.summary["validation"]["rmse"] < 0.1


def has_results(memo):
    with contextlib.suppress(FileNotFoundError):
        return bool(json.loads(memo.read_text())["results"])
    return False


@pytest.mark.parametrize("by_resume", [False, True])
def test_a_pause_among_the_trials_keeps_those_that_are_done(by_resume):
    settings = dict(trials="on", threads=1, epochs=60)
    unbroken = train(write_data(rows=1500), out="unbroken", **settings)
    memo = Path("run/.trials.json")
    with Job("data.h5", **settings) as started:
        started.wait_until(lambda: started.run.checkpoint.exists() or has_results(memo))
        started.process.send_signal(signal.SIGUSR1)
        started.finish(PAUSED)
    kept = json.loads(memo.read_text())["results"] if memo.exists() else {}
    if kept:  # a result that is used again brings its time with it
        memo.write_text(json.dumps({**json.loads(memo.read_text()), "results": {
            key: [*result[:2], 1000.0] for key, result in kept.items()}}))
    finished = resume("run", out="run") if by_resume else train("data.h5", **settings)
    assert_same_run(finished, unbroken)
    assert scores(finished) == scores(unbroken)
    assert sum(row["seconds"] for row in finished.summary["trials"]) // 1000 == len(kept)


def test_a_time_limit_that_allows_no_trial_does_not_ask_to_be_run_again():
    failed = train(write_data(rows=5000), trials="on", time_limit="0.001s", threads=1, code=1)
    assert "give the job more time" in the_error(failed)


def test_kills_among_the_trials():
    runs, _ = survive(kills=6, settings=WITH_TRIALS)
    assert runs >= 1


def test_a_sum_of_skewed_inputs_keeps_its_tails_and_goes_on_beyond_them():
    x = np.random.default_rng(0).lognormal(0, 2, (800, 2))
    done = train(write_hdf5("data.h5", x=x, y=x.sum(1)), trials=None, threads=1)
    assert done.evaluate("data.h5")["r2"] > 0.999
    beyond = 3 * x.max(0)
    assert done.predict(write_hdf5("new.h5", x=[beyond]))["prediction"][0] == pytest.approx(
        beyond.sum(), rel=0.02)


@pytest.mark.parametrize("rows", [40, 99, 101])
def test_a_few_noisy_rows_do_not_make_a_model_certain(rows):
    x, y, _ = noisy_classes(3000)
    write_hdf5("test.h5", x=x[rows:], y=y[rows:])
    done = train(write_hdf5("data.h5", x=x[:rows], y=y[:rows]), test_data="test.h5", trials=None,
                 threads=1)
    assert done.summary["test"]["log_loss"] < 0.62  # a coin gives 0.69, and the truth 0.43


def test_small_risks_stay_small():
    x, y, chance = noisy_classes(30000, slope=3, offset=-1)
    done = train(write_hdf5("data.h5", x=x, y=y), hidden=16, epochs=5, threads=1)
    assert done.settings["label-smoothing"] > 0
    assert done.predict("data.h5")["probability"][chance < 1e-3, 1].mean() < 0.004


def test_a_class_that_a_fold_lacks_does_not_spoil_the_trials():
    x, y, _ = noisy_classes(200)
    y[7] = 5
    done = train(write_hdf5("data.h5", x=x, y=y), **QUICK)
    assert all(row["val_loss"] for row in table(done))
    assert json.loads(run("ffnn_eval", "run", "data.h5", "--json").stdout)["labels"] == list("015")


@pytest.mark.parametrize("rows, settings, batch", [
    (921_599, {}, 1024), (921_600, {}, 2048), (3_686_400, {}, 8192),
    (921_600, dict(lr=0.001), 1024), (921_600, dict(epochs=33), 1024),
    (921_600, dict(optimizer="sgd"), 1024), (921_600, dict(task="regression"), 1024),
    (1_000_000, dict(folds=2), 1024)], ids=str)
def test_the_batch_grows_with_a_large_table_unless_other_choices_rely_on_it(rows, settings, batch):
    x = np.random.default_rng(0).random((rows, 1), np.float32)
    plan = train(write_hdf5("data.h5", x=x, y=np.arange(rows) % 2), dry_run=True, threads=1,
                 validation=None if "folds" in settings else 0, **settings)
    assert f"steps at batch {batch}," in plan.stdout


@pytest.mark.parametrize("rows, settings, expected", [
    (49_999, {}, (256, 0.0026, "cosine", 0.2)), (50_000, {}, (2048, 0.0052, "linear", 0.1)),
    (50_000, dict(batch_size=128), (128, 0.0026, "cosine", 0.2)),
    (50_000, dict(warmup=0), (256, 0.0026, "cosine", 0.2)),
    (50_000, dict(schedule="constant"), (256, 0.0026, "constant", 0.2))], ids=str)
def test_a_larger_batch_of_images_comes_with_its_own_rate_and_schedule(rows, settings, expected):
    x = np.random.default_rng(0).integers(0, 256, (rows, 64), np.uint8)
    chosen = train(write_hdf5("data.h5", x=x, y=x[:, 0] // 128), validation=0, threads=1,
                   stop_after=0, code=PAUSED, **settings).settings
    assert tuple(chosen[name] for name in ("batch-size", "lr", "schedule", "dropout")) == expected
