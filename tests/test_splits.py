"""Which rows validate, and which columns must not be inputs for the score to be honest."""

import datetime
import itertools
import json

import numpy as np
import pytest

from runs import PAUSED, assert_identical, read_arrays, refusal, train, write_csv, write_hdf5

QUICK = dict(epochs=1, hidden=4, threads=1)


def inputs(run):
    return [column["name"] for column in run.description["inputs"]]


def days(count):
    return [datetime.date(2015, 1, 1) + datetime.timedelta(i) for i in range(count)]


def validated(run):
    """The targets of the validation rows, which the tests make the rows' labels."""

    sample = json.loads((run.folder / "sample.json").read_text())
    assert len(sample["targets"][0]["actual"]) == run.summary["validation_rows"]
    return np.round(sample["targets"][0]["actual"]).astype(int)


def test_copies_of_a_row_fall_on_one_side():
    x = np.random.default_rng(0).normal(size=(300, 3))
    data = write_hdf5("a.h5", x=np.tile(x, (4, 1)), y=np.tile(np.arange(300.0), 4))
    run = train(data, task="regression", **QUICK)
    assert "split     content" in run.stdout and "chosen since" in run.stdout
    assert set(np.unique(validated(run), return_counts=True)[1]) == {4}


def test_a_grown_file_keeps_its_split_though_its_codes_change():
    g = np.random.default_rng(0)
    a, c = g.normal(size=900), [*g.choice(["m", "n"], 800), *["a"] * 100]
    y = g.permutation(900)
    runs = [train(write_csv(f"{n}.csv", a=a[:n], c=c[:n], y=y[:n]), target="y", task="regression",
                  out=f"run{n}", **QUICK) for n in (800, 900)]
    assert set(validated(runs[0])) == set(validated(runs[1])) & set(y[:800])


def test_a_few_combinations_are_not_held_out_whole():
    g = np.random.default_rng(0)
    data = write_csv("a.csv", u=g.choice(list("abcdefgh"), 900), v=g.integers(8, size=900),
                     y=g.normal(size=900))
    assert train(data, target="y", **QUICK).settings["split"] == "random"


def visits(name, spell=lambda who: who + 5000, shuffled=False, path="a.csv"):
    g = np.random.default_rng(0)
    who = np.repeat(np.arange(200), 5)
    who = g.permutation(who) if shuffled else who
    traits = g.normal(size=(200, 2))
    return write_csv(path, **{name: [spell(k) for k in who]}, a=traits[who, 0], b=traits[who, 1],
                     pulse=g.normal(size=1000), y=g.permutation(200)[who])


def test_spellings_of_a_name_are_one_group():
    cases = itertools.cycle([str.lower, str.upper, str.title])
    data = visits("town", spell=lambda who: next(cases)(f"town {who}"))
    run = train(data, target="y", task="regression", split="group:town", **QUICK)
    assert set(np.unique(validated(run), return_counts=True)[1]) == {5}


@pytest.mark.parametrize("name, table, options", [
    ("patient_id", {}, {}),
    ("Subject", dict(spell="S{}".format, shuffled=True), {}),
    ("who", dict(spell="w{}".format, shuffled=True), {}),
    ("loan_id", {}, dict(ignore="loan_id")),
])
def test_a_repeating_identifier_makes_groups_and_is_no_input(name, table, options):
    run = train(visits(name, **table), target="y", task="regression", **options, **QUICK)
    assert run.settings["split"] == f"group:{name}" and inputs(run) == ["a", "b", "pulse"]
    assert set(np.unique(validated(run), return_counts=True)[1]) == {5}
    assert ("it names the groups" in run.stderr) == (not options)


@pytest.mark.parametrize("name", ["store", "store_id", "user_id", "patient_ward"])
def test_a_category_whose_effect_can_be_learnt_stays_an_input(name):
    g = np.random.default_rng(0)
    k = g.integers(100, size=1000)
    data = write_csv("a.csv", **{name: [f"s{i}" for i in k]}, a=g.normal(size=1000),
                     y=g.normal(size=100)[k] + g.normal(size=1000))
    run = train(data, target="y", **QUICK)
    assert run.settings["split"] == "content" and name in inputs(run)


@pytest.mark.parametrize("ranks", [None, 3])
def test_one_of_a_few_groups_is_held_out(ranks):
    site = np.repeat(np.arange(4), 300)
    data = write_csv("a.csv", site=site, a=np.random.default_rng(0).normal(size=1200), y=site)
    run = train(data, target="y", task="regression", split="group:site", ranks=ranks, **QUICK)
    assert run.summary["validation_rows"] == 300 and len(set(validated(run))) == 1


def test_a_split_that_cannot_be_made_is_refused():
    data = write_csv("a.csv", site=["p"] * 200, a=np.linspace(0, 1, 200), y=np.linspace(1, 2, 200))
    assert "holds out no row" in refusal(data, target="y", split="group:site")
    assert "no column 'cite'" in refusal(data, target="y", split="group:cite")
    assert "a date or a number" in refusal(data, target="y", split="last:site")
    for wrong in ["group", "group:", "random:a", "latest"]:
        assert "--split takes" in refusal(data, target="y", split=wrong)


@pytest.mark.parametrize("order, options", [
    (np.arange(500), {}),
    (np.arange(500)[::-1], {}),
    (np.arange(500).reshape(-1, 2).T.ravel(), {}),
    (np.arange(500), dict(ignore="day")),
    (np.random.default_rng(0).permutation(500), dict(split="last:day")),
])
def test_the_latest_rows_validate(order, options):
    data = write_csv("a.csv", day=np.array(days(500))[order],
                     a=np.random.default_rng(0).normal(size=500), y=order)
    run = train(data, target="y", task="regression", **options, **QUICK)
    assert run.settings["split"] == "last:day" and set(validated(run)) == set(range(450, 500))
    assert run.summary["train_rows"] == 450


@pytest.mark.parametrize("columns, split", [
    (dict(day=[f"{day:%Y%m%d}" for day in days(500)]), "last:day"),
    (dict(ts=1_600_000_000 + 60 * np.arange(500)), "last:ts"),
    (dict(time=1_600_000_000_000 + 60_000 * np.arange(500)), "last:time"),
    (dict(Year=[day.year for day in days(500)], Month=[day.month for day in days(500)]), "last"),
    (dict(year=np.arange(500) // 20 + 1990), "content"),
    (dict(year=np.arange(500) // 20 + 1990, month=np.arange(500) % 12 + 1), "content"),
    (dict(frequency=1e9 + 1e7 * np.arange(500)), "content"),
    (dict(load=20_000_000 + 7 * np.arange(500)), "content"),
], ids=lambda value: "-".join(value) if isinstance(value, dict) else value)
def test_dates_that_are_written_as_numbers(columns, split):
    a = np.random.default_rng(0).normal(size=500)
    run = train(write_csv("a.csv", **columns, a=a, y=a + np.arange(500) / 100), target="y", **QUICK)
    assert run.settings["split"] == split


def shifting():
    """The last tenth lies 10 higher, which only those rows show."""
    a = np.random.default_rng(0).normal(size=600)
    return write_csv("a.csv", day=days(600), a=a, y=a + 10 * (np.arange(600) >= 540))


def test_the_final_model_learns_the_latest_rows_and_the_score_stays_honest():
    run = train(shifting(), target="y", hidden=32, threads=1)
    assert run.summary["validation"]["rmse"] > 8 and run.evaluate("a.csv")["rmse"] < 1.5
    assert np.isnan(run.history["val_loss"][-1])


@pytest.mark.parametrize("ranks", [None, 2])
def test_pauses_around_the_refit_change_nothing(ranks):
    a = np.random.default_rng(0).normal(size=300)
    data = write_csv("a.csv", day=days(300), a=a, y=(a > 0) * 1)
    options = dict(target="y", epochs=8, batch_size=60, hidden=8, label_smoothing=0.1, ranks=ranks)
    whole = train(data, out="whole", **options)
    assert whole.summary["step"] > 43
    for step in (39, 40, 43):
        train(data, stop_after=step, code=PAUSED, **options)
    paused = train(data, **options)
    assert_identical(read_arrays(paused.model), read_arrays(whole.model))
    assert paused.summary["validation"] == whole.summary["validation"]
    longer = train(resume="run", epochs=10, ranks=ranks)
    assert longer.summary["step"] == whole.summary["step"] + 10
    assert longer.summary["validation"] == whole.summary["validation"]


@pytest.mark.parametrize("name, counter, y, is_input", [
    ("No", np.arange(1, 601), np.repeat(list("pqr"), 200), False),
    ("t", np.arange(600) * 3 + 7, np.repeat(list("pqr"), 200), False),
    ("obs", np.arange(600), np.sort(np.random.default_rng(1).normal(size=600)), False),
    ("obs", np.arange(600), np.random.default_rng(1).normal(size=600), False),
    ("k", np.arange(600), np.sin(np.arange(600) / 30), True),
    ("k", np.arange(600), np.exp(-np.arange(600) / 300), True),
    ("k", np.arange(600), np.random.default_rng(1).normal(size=600) + np.arange(600) / 500, True),
])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_row_counter_is_known_by_its_values(name, counter, y, is_input, shuffled):
    g = np.random.default_rng(0)
    order = g.permutation(600) if shuffled else np.arange(600)
    is_idle = y.dtype == float and name == "obs" and (np.diff(y) < 0).any()
    data = write_csv("a.csv", **{name: counter[order]}, a=g.normal(size=600), y=y[order])
    run = train(data, target="y", **QUICK)
    assert (name in inputs(run)) == (is_input or (is_idle and shuffled))
    assert ("warning: left out (a row counter" in run.stderr) == (name not in inputs(run))


def test_a_whole_measurement_that_never_repeats_and_sets_the_target_is_an_input():
    g = np.random.default_rng(0)
    area = g.choice(np.arange(500, 2500), 600, replace=False)
    data = write_csv("a.csv", area=area, a=g.normal(size=600), y=3.5 * area)
    assert "area" in inputs(train(data, target="y", **QUICK))


def test_a_counter_stays_out_on_a_resume_and_in_when_it_is_named():
    data = write_csv("a.csv", No=np.arange(300), a=np.random.default_rng(0).normal(size=300),
                     y=np.repeat(list("pq"), 150))
    train(data, target="y", stop_after=2, code=PAUSED, **QUICK)
    assert inputs(train(resume="run")) == ["a"]
    assert inputs(train(data, target="y", features="No,a", out="named", **QUICK)) == ["No", "a"]


def test_rows_of_weight_zero_change_nothing():
    g = np.random.default_rng(0)
    a, y, w = g.normal(size=300), g.integers(2, size=300) * 1.0, np.ones(300)
    a[::10], y[::10], w[::10] = -9999, 7.5, 0
    kept = w > 0
    options = dict(target="y", weight="w", epochs=3, hidden=4)
    padded = train(write_csv("a.csv", a=a, y=y, w=w), **options)
    clean = train(write_csv("b.csv", a=a[kept], y=y[kept], w=w[kept]), out="clean", **options)
    assert "30 left out for a weight of zero" in padded.stdout
    assert_identical(read_arrays(padded.model), read_arrays(clean.model))


def test_a_label_that_only_rows_of_weight_zero_have_is_no_class():
    a = np.linspace(-1, 1, 200)
    y = np.where(np.arange(200) % 20, np.where(a > 0, "up", "down"), "junk")
    run = train(write_csv("a.csv", a=a, y=y, w=(y != "junk") * 1), target="y", weight="w", hidden=8)
    assert run.description["labels"] == ["down", "up"] and run.evaluate("a.csv")["accuracy"] > 0.95
