"""--folds: every row is judged by a network that never saw it, and the model is their average."""

import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from jobs import (NOTE_READS, RECIPE, Job, assert_same_run, bytes_read, contents, fault,
                  read_record, resume, the_error, write_data, write_table)
from kills import WITH_FOLDS, survive
from runs import (PAUSED, assert_close, assert_identical, each_case, held_copy, read_arrays,
                  refusal, train, write_csv, write_hdf5)
from support import run

FOLDS = {**RECIPE, "validation": None, "folds": 3}
SMALL = dict(hidden="16", epochs=20, threads=1, folds=4)


def out_of_fold(done):
    return read_arrays(done.folder / "out-of-fold.h5")


def member_outputs(done, x):
    """Each member's, for a model of one linear layer on unscaled inputs."""
    arrays = read_arrays(done.model)
    return np.array([x @ arrays[f"members/{i}/layers/0/weight"][0]
                     + arrays[f"members/{i}/layers/0/bias"][0]
                     for i in range(len(arrays["shares"]))])


def noisy_line(rows=200):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 3))
    return x, x @ [1, -2, 0.5] + random.normal(size=rows)


def large_table():
    """One row more than is held in memory for networks to go side by side."""
    x, y = noisy_line(100001)
    return write_hdf5("large.h5", x=x.astype(np.float32), y=y.astype(np.float32))


LARGE = dict(hidden="8", epochs=2, batch_size=4096, bins=0, threads=1, folds=2)


def test_the_model_is_the_average_and_each_row_is_judged_by_its_own_folds_network():
    x, y = noisy_line(203)
    done = train(write_hdf5("data.h5", x=x, y=y), preset="plain", hidden="none", epochs=30, folds=4,
                 test_data=held_copy("data.h5"))
    each, found = member_outputs(done, x), out_of_fold(done)
    assert list(found["row"]) == list(range(203))
    assert set(np.bincount(found["fold"])[1:]) == {50, 51}
    np.testing.assert_allclose(found["prediction"], each[found["fold"] - 1, range(203)], atol=1e-5)
    np.testing.assert_allclose(done.predict("data.h5")["prediction"], each.mean(axis=0), atol=1e-5)
    summary = done.summary
    assert summary["validation"]["rmse"] == pytest.approx(np.std(y - found["prediction"]), rel=0.02)
    assert summary["test"] == done.evaluate("data.h5")
    assert [member["share"] for member in summary["members"]] == [0.25] * 4
    assert summary["step"] == summary["total_steps"] == sum(m["steps"] for m in summary["members"])
    assert set(done.history["member"]) == {1, 2, 3, 4} and "out of fold: " in done.stdout


def test_targets_of_pure_noise_cannot_be_predicted_out_of_fold_though_copies_are_learnt():
    random = np.random.default_rng(1)
    x, y = (np.repeat(values, 4, axis=0) for values in (random.normal(size=(100, 12)),
                                                        random.normal(size=100)))
    settings = SMALL | dict(hidden="64", epochs=60)
    honest = train(write_hdf5("data.h5", x=x, y=y), **settings)
    assert honest.summary["validation"]["r2"] < 0.1
    assert (np.ptp(out_of_fold(honest)["fold"].reshape(100, 4), axis=1) == 0).all()
    leaky = train("data.h5", split="random", out="leaky", **settings)
    assert leaky.summary["validation"]["r2"] > 0.5


def test_groups_stay_whole_and_every_fold_gets_one():
    group = np.repeat(list("abcd"), [170, 10, 10, 10])
    x, y = noisy_line()
    data = write_csv("data.csv", site=group, x=x[:, 0], y=y)
    fold = out_of_fold(train(data, target="y", split="group:site", **SMALL))["fold"]
    assert sorted(int(*set(fold[group == name])) for name in "abcd") == [1, 2, 3, 4]
    assert "--folds 5 needs 5 groups, and there are only 4" in refusal(
        data, target="y", split="group:site", out="other", **SMALL | dict(folds=5))


def test_ordered_rows_are_judged_by_their_past_alone_and_then_all_learnt():
    x = np.random.default_rng(2).normal(size=(400, 1))
    y = x[:, 0] + 5 * (np.arange(400) >= 360)
    done = train(write_hdf5("data.h5", x=np.c_[x, np.arange(400) >= 360], y=y), split="last",
                 **SMALL | dict(epochs=100))
    found = out_of_fold(done)
    assert list(found["row"]) == list(range(240, 400))
    assert list(found["fold"]) == list(np.repeat([4, 3, 2, 1], 40))
    assert np.mean(y[360:] - found["prediction"][-40:]) > 3  # the jump could not be foreseen
    assert abs(np.mean(y[360:] - done.predict("data.h5")["prediction"][360:])) < 1


def test_a_class_that_one_fold_has_alone_and_rows_with_no_target():
    x = np.random.default_rng(3).normal(size=(120, 2))
    y = (x[:, 0] > 0) * 1.0
    y[7], y[[3, 50]] = 2, np.nan
    done = train(write_hdf5("data.h5", x=x, y=y), task="classification", **SMALL)
    found = out_of_fold(done)
    assert set(range(120)) - set(found["row"]) == {3, 50} and found["probability"].shape == (118, 3)
    assert done.summary["validation"]["accuracy"] == pytest.approx(
        np.mean(found["prediction"] == y[found["row"]]))


@each_case(dict(ranks=2), dict(ranks=4), dict(threads=2))
def test_a_small_tables_networks_have_the_same_bits_however_they_are_spread(case):
    alone = train(write_table(), target="answer", out="alone", **FOLDS)
    spread = train("table.csv", target="answer", **FOLDS | case)
    assert_identical(read_arrays(spread.model), read_arrays(alone.model))
    assert_identical(out_of_fold(spread), out_of_fold(alone))
    assert ("each on one rank" in spread.stdout) == ("ranks" in case)


def test_a_large_tables_networks_take_turns_on_all_the_ranks():
    alone, spread = train(large_table(), out="alone", **LARGE), train("large.h5", ranks=2, **LARGE)
    assert "in turn on all the ranks" in spread.stdout and "member 2/2" in spread.stdout
    assert spread.summary["seconds"]["allreduce"] > 0
    assert_close(*(out_of_fold(done) | {"labels": 0} for done in (spread, alone)), 1e-3)
    assert len(out_of_fold(spread)["row"]) == 100001


def test_the_next_job_takes_the_statistics_of_the_fold_under_way_from_the_cache():
    x, y = noisy_line(100001)
    write_hdf5("large.h5", x=np.tile(x, 4), y=y)
    settings = LARGE | dict(shuffle_block=1, shuffle_window=2, checkpoint_every=1, trials="off")
    train("large.h5", stop_after=30, code=PAUSED, **settings)
    with Job("large.h5", wrapper=NOTE_READS, stop_after=31, **settings) as started:
        assert "member 2/2" in started.finish(PAUSED).stdout
    assert bytes_read() < Path("large.h5").stat().st_size


@pytest.mark.parametrize("ranks", [None, 2])
def test_piped_test_rows_are_checked_first_and_scored_last(ranks):
    def piped(path, **more):
        with subprocess.Popen(["cp", path, "pipe"]):
            return train("table.csv", test_data="pipe", ranks=ranks, **settings, **more)

    os.mkfifo("pipe")
    settings = FOLDS | dict(target="answer")
    from_file = train(write_table(), test_data=write_table("test.csv", seed=1), out="file",
                      **settings)
    assert piped("test.csv").summary["test"]["loss"] == pytest.approx(
        from_file.summary["test"]["loss"], rel=1e-6)
    Path("bad.csv").write_text(Path("test.csv").read_text() + "big,red,no\n")
    assert "pipe, line 402" in the_error(piped("bad.csv", out="bad", code=2))
    assert not Path("bad/checkpoint.h5").exists()


@each_case(dict(), dict(ranks=2), dict(split="last", loss="gaussian"), dict(large=True, ranks=2))
def test_pauses_change_nothing(case):
    x, y = noisy_line()
    is_large = case.get("large")
    data = large_table() if is_large else write_hdf5("data.h5", x=x, y=y)
    settings = (LARGE if is_large else FOLDS | dict(label_smoothing=None)) | case | dict(large=None)
    unbroken = train(data, out="unbroken", **settings)
    first = unbroken.summary["members"][0]["steps"]
    for step in 7, first, first + 9:
        paused = train(data, stop_after=step, code=PAUSED, **settings)
        assert (paused.summary["status"], paused.summary["step"]) == ("paused", step)
        assert not paused.model.exists()
    done = train(data, **settings)
    assert_same_run(done, unbroken)
    assert_identical(out_of_fold(done), out_of_fold(unbroken))
    before = contents("run")
    assert "already finished" in train(data, **settings).stdout and contents("run") == before


@each_case(dict(), dict(ranks=2))
def test_a_signal_keeps_the_networks_that_are_under_way(case):
    endless = FOLDS | case | dict(epochs=10**8, warmup=0, validate_every=500)
    with Job(write_data(), checkpoint_every="0.05s", **endless) as job:
        job.wait_until(lambda: (job.run.folder / "summary.json").exists()
                       and job.run.summary["step"] > 0)
        job.process.send_signal(signal.SIGUSR1)
        job.finish(PAUSED)
    begun = [member for member in job.run.summary["members"] if member["status"] == "begun"]
    assert len(begun) == case.get("ranks", 1) and all(member["steps"] for member in begun)
    assert read_record(job.run.checkpoint)["step"] == sum(member["steps"] for member in begun)


@pytest.mark.parametrize("kind", ["bytes", "fills"])
def test_folds_that_start_after_a_pause_know_how_the_columns_are_stored(kind):
    pixels = np.random.default_rng(0).integers(0, 4 * np.arange(1, 65), (300, 64))
    data = write_hdf5("data.h5", x=pixels.astype("u1" if kind == "bytes" else "f4"),
                      y=pixels[:, 9] % 2)
    if kind == "fills":
        with h5py.File(data, "r+") as file:
            file["x"].attrs["_FillValue"] = np.float32(3)
    settings = FOLDS | dict(epochs=1)
    train(data, stop_after=2, code=PAUSED, **settings)
    assert_same_run(train(data, **settings), train(data, out="unbroken", **settings))


def test_a_signal_while_the_model_is_made_pauses_the_run():
    x, y = noisy_line()
    test = write_hdf5("test.h5", x=np.tile(x, (2000, 1)), y=np.tile(y, 2000))
    settings = SMALL | dict(hidden="256,256", epochs=1, test_data=test)
    env = fault("rename", path="checkpoint.h5", after=1, signal=int(signal.SIGUSR1))
    paused = train(write_hdf5("data.h5", x=x, y=y), code=PAUSED, env=env, **settings)
    assert "while making the model" in paused.stdout + paused.stderr
    assert paused.summary["status"] == "paused" and not paused.model.exists()
    done = resume(test_data="none")
    assert done.summary["status"] == "finished" and "trained " not in done.stdout


def test_a_finished_network_drops_its_inverse_hessian():
    x, y = noisy_line()
    settings = SMALL | dict(optimizer="bfgs", folds=2)
    unbroken = train(write_hdf5("data.h5", x=x, y=y), out="unbroken", **settings)
    paused = train("data.h5", stop_after=25, code=PAUSED, **settings)
    with h5py.File(paused.checkpoint) as file:
        assert [f"folds/{i}/optimizer/bfgs" in file for i in (0, 1)] == [False, True]
    assert_same_run(train("data.h5", **settings), unbroken)


def test_what_is_said_of_a_run_is_true_of_folds():
    x, y = noisy_line()
    label = np.where(y > 0, "up", "down")
    label[-1], weight = "late", (np.arange(200) > 0) * 1
    data = write_csv("data.csv", x=x[:, 0], label=label, w=weight, size=np.exp(y))
    done = train(data, target="label", weight="w", split="last", refit="off", **SMALL)
    assert "the latest rows are the folds" in done.stdout
    assert done.stderr.splitlines() == ["ffnn_train: warning: --refit has no effect with folds"]
    logged = SMALL | dict(target="size", features="x", transform="size=log", dry_run=True, out="a")
    assert "bars of size will have one size" in train(data, **logged).stderr
    assert not train(data, loss="gaussian", **logged).stderr
    assert "under 100 rows in the folds" in train(data, split="last", **logged).stderr


def test_a_target_that_one_fold_has_alone_is_refused_by_that_fold():
    x, y = noisy_line()
    data = write_csv("data.csv", x=x[:, 0], y=y, rare=np.where(np.arange(200) == 5, y, np.nan))
    assert "rare is missing in every row that the network for fold" in refusal(
        data, target="y,rare", **SMALL)


def test_kills_at_random_instants():
    survive(6, settings=WITH_FOLDS | dict(preset=None, folds=3, trials="off"))


def test_results_that_are_lost_and_other_test_rows_need_no_more_training():
    done = train(write_data(), **FOLDS)
    model = read_arrays(done.model)
    (done.folder / "out-of-fold.h5").unlink()
    assert len(out_of_fold(resume())["row"]) == 400
    again = resume(test_data=write_data("test.h5", seed=1))
    assert again.summary["test"] == again.evaluate("test.h5") and "trained " not in again.stdout
    assert_identical(read_arrays(again.model), model)
    assert "a run with folds, and --epochs is 9 but was 5" in the_error(resume(epochs=9, code=2))


def test_the_settings_repeat_the_run():
    first = train(write_data(), folds=2, epochs=8, threads=1, trials=None)
    again = train(config=first.folder / "settings.json", out="again", trials=None, threads=1)
    assert first.summary["trials"] and not again.summary["trials"]
    assert_identical(read_arrays(again.model), read_arrays(first.model))


def test_what_cannot_go_with_folds_is_refused():
    data = write_data()
    single = train(data, out="single", **RECIPE)
    for option, value, words in (("validation", 0.2, "not both"),
                                 ("validation_data", held_copy(data), "as --test-data"),
                                 ("init_from", single.model, "rows of any fold"),
                                 ("test_data", write_table(), "table.csv"),
                                 ("folds", 1, "--folds")):
        assert words in refusal(data, **{"folds": 3, option: value})
        assert not Path("run/checkpoint.h5").exists()


def test_the_checkpoint_is_not_taken_for_a_model():
    paused = train(write_data(), stop_after=5, code=PAUSED, **FOLDS)
    assert "a run with folds" in run("ffnn_predict", paused.checkpoint, "data.h5", code=2).stderr


def test_divergence_is_a_failure_that_leaves_no_model():
    x, y = noisy_line()
    failed = train(write_hdf5("data.h5", x=x, y=y), optimizer="sgd", lr=1e6, code=1, **SMALL)
    assert "diverged on one of the folds" in the_error(failed)
    assert failed.summary["status"] == "diverged" and not failed.model.exists()
