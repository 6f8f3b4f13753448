"""ffnn_report, and the sample of predictions that a regression leaves for it."""

import csv
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from models import trained
from runs import PAUSED, Run, held_copy, train, write_csv, write_hdf5
from support import run

SMALL = dict(hidden=8, bins=0, epochs=4, batch_size=50, optimizer="adamw", threads=1)


class Page:
    def __init__(self, *arguments):
        assert run("ffnn_report", *arguments).stderr == ""
        self.source = Path("report.html").read_text()
        self.texts = [html.unescape(text) for text in re.findall(r">([^<>]+)<", self.source)]
        self.figures = {html.unescape(title): svg for title, svg in
                        re.findall(r"<figcaption><b>(.*?)</b>(.*?)</svg>", self.source, re.S)}

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]

    def marks(self, figure, kind):
        return len(re.findall(rf'id="f\d+-{kind}-', self.figures[figure]))


def svg_texts(svg):
    return [html.unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", svg)]


def curve(rows=400):
    x = np.linspace(-1, 1, rows)
    return write_hdf5("data.h5", x=x[:, None], y=np.sin(x))


def test_a_classification():
    model = trained("mixed")
    page, scores = Page(model.folder), model.summary["validation"]
    assert list(page.figures) == ["Loss", "Accuracy", "Learning rate", "Confusion",
                                  "Where the time went"]
    assert page.after("Accuracy, validation") == f"{scores['accuracy']:.4g}"
    assert float(page.after("Best epoch")) == model.summary["best_epoch"]
    assert page.after("hidden") == "19,10"
    assert (page.marks("Loss", "best"), page.marks("Loss", "resume")) == (1, 0)
    assert [text for text in svg_texts(page.figures["Confusion"]) if text.isdigit()] == [
        str(count) for row in scores["confusion"] for count in row]
    assert {"compute", "Allreduce"} < set(svg_texts(page.figures["Where the time went"]))
    ids = re.findall(r' id="([^"]*)"', page.source)
    assert len(ids) == len(set(ids))
    assert not re.search(r'<script|<link|(src|href)="(?!#|data:)', page.source)


def test_a_resumed_regression():
    for step in (5, 17):
        train(curve(), stop_after=step, code=PAUSED, **SMALL)
    train(curve(), test_data=held_copy("data.h5"), out="tested", **SMALL)
    model = train(curve(), **SMALL)
    page = Page("run")
    assert page.marks("Loss", "resume") == page.marks("Learning rate", "resume") == 2
    assert f"{model.summary['validation_rows']} validation rows" in page.figures["y"]
    assert Page("tested").after("RMSE, test") == f"{Run('tested').summary['test']['rmse']:.4g}"


@pytest.mark.parametrize("settings, code, status", [
    (dict(stop_after=0), PAUSED, "paused"),
    (dict(validation=0), 0, "finished"),
    (dict(preset="plain", lr=1e12, optimizer="sgd"), 1, "diverged"),
])
def test_a_run_with_little_to_show(settings, code, status):
    train(curve(), code=code, **{**SMALL, **settings})
    assert Page("run").after("run") == status


def test_a_run_in_progress_shows_the_epochs_since_its_checkpoint():
    model = train(curve(), stop_after=9, code=PAUSED, validation=0.1, **SMALL)
    (model.folder / "summary.json").write_text(json.dumps({**model.summary, "status": "running"}))
    with open(model.folder / "metrics.csv", "a") as file:
        file.write("2,16,9,0.1,0.5,1e-9,0.00125,1,1,1\n3,24,10,0.1,0.5,7,7,7,7,7\n4,32,11,0.1,0.")
    page = Page("run")
    assert [page.after(name) for name in ("run", "Epochs", "Best epoch", "RMSE, validation")] == [
        "running", "3 of 4", "2", "0.00125"]


def read_table():
    with open("runs.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_several_runs_are_ranked():
    rates = {"sweep/slow": 1e-5, "sweep/=1+1": 3e-2, "sweep/middle": 3e-3}
    models = [train(curve(), out=name, lr=lr, **SMALL) for name, lr in rates.items()]
    page, table = Page(*rates, "sweep/slow/", "--csv", "runs.csv"), read_table()
    assert [row["run"] for row in table] == ["'=1+1", "middle", "slow"]
    assert [float(row["lr"]) for row in table] == [3e-2, 3e-3, 1e-5]
    assert float(table[2]["val_r2"]) == pytest.approx(models[0].summary["validation"]["r2"])
    assert "hidden" not in table[0] and page.marks("Loss", "best") == 3
    assert "The best model: =1+1" in page.texts
    Page(*rates, "--csv", "runs.csv", "--by", "r2")
    assert read_table() == table
    assert "did you mean rmse?" in run("ffnn_report", *rates, "--by", "rsme", code=2).stderr


def test_average_precision_rises_and_several_targets_are_compared_in_one_unit():
    x = np.random.default_rng(0).normal(size=(600, 2))
    write_hdf5("rare.h5", x=x, y=1 * (x[:, 0] > 1))
    for name, lr in dict(idle=0, learnt=0.03).items():
        train("rare.h5", out=name, lr=lr, monitor="average_precision", **SMALL)
    assert "Average precision, validation" in Page("learnt").texts
    Page("idle", "learnt", "--csv", "runs.csv")
    first, second = read_table()
    assert float(first["val_average_precision"]) > float(second["val_average_precision"])
    write_hdf5("two.h5", x=x, y=x * [1, 1e6])
    for name in "0", "1":
        train("two.h5", out=name, target_weights=f"y[{name}]=3", **SMALL)
    assert any("Ranked by val_nrmse" in text for text in Page("0", "1").texts)
    texts = Page("0").texts
    assert "Normalised RMSE, validation" in texts and "RMSE, validation" not in texts


def test_the_table_has_the_calibrated_models_loss():
    x = np.linspace(-1, 1, 400)
    model = train(write_hdf5("data.h5", x=x[:, None], y=1 * (x > 0)), label_smoothing=0.3, lr=0.05,
                  **SMALL)
    Page("run", "--csv", "runs.csv")
    loss = float(read_table()[0]["val_loss"])
    assert loss == model.summary["validation"]["loss"] < 0.9 * model.history["val_loss"].min()


def test_unlike_losses_and_rows_are_not_compared_as_if_alike():
    train(curve(), out="a", loss="mse", **SMALL)
    train(curve(), out="b", loss="mae", split_seed=1, **SMALL)
    remark = Page("a", "b").after("2 runs")
    assert "Ranked by val_rmse" in remark and "They differ in --split-seed" in remark


@pytest.mark.parametrize("name", ["<script>x</script>", r"$\frac{$ & $5", "_温度 url(#a)"])
def test_labels_and_names_stay_text(name):
    x = np.arange(100)
    write_csv("data.csv", x=x, kind=np.where(x < 50, name, "other"), **{name: np.sin(x)})
    train("data.csv", features="x", target="kind", out="classes", **SMALL)
    train("data.csv", features="x", target=name, out=name.replace("/", ""), **SMALL)
    classes, values = Page("classes"), Page(name.replace("/", ""))
    assert svg_texts(classes.figures["Confusion"]).count(name) == 2
    assert name in values.figures and values.after("target") == name
    assert "<script" not in classes.source + values.source


@pytest.mark.parametrize("name, text, message", [
    ("summary.json", "{", "summary.json is damaged"),
    ("summary.json", '{"format_version": 1}', "no valid 'status'"),
    ("settings.json", '{"format_version": 2}', "use a newer ffnn"),
    ("sample.json", "[]", "sample.json is damaged"),
    ("sample.json", '{"format_version": 1, "rows": "", "targets": [{}]}', "no valid 'targets'"),
    ("metrics.csv", "", "its header"),
    ("metrics.csv", "epoch,step,seconds,lr,train_loss,val_loss\n1,2\n", "in line 2"),
])
def test_a_damaged_folder_is_refused(name, text, message):
    (shutil.copytree(trained("ordinary").folder, Path("run")) / name).write_text(text)
    assert message in run("ffnn_report", "run", code=2).stderr
    assert not Path("report.html").exists()


def sample_of(model):
    (target,) = json.loads((model.folder / "sample.json").read_text())["targets"]
    return np.array([target["actual"], target["predicted"]])


@pytest.mark.parametrize("rows", [dict(validation=0.4), dict(validation=0),
                                  dict(validation_data="held-data.h5")])
def test_the_sample_is_the_best_models_on_any_ranks_and_after_a_resume(rows):
    settings = {**SMALL, "epochs": 2, "batch_size": 300, **rows}
    held_copy(curve(3000))
    alone = train("data.h5", out="alone", **settings)
    train("data.h5", ranks=3, stop_after=4, code=PAUSED, **settings)
    actual, predicted = sample_of(alone)
    assert 400 < len(actual) < 600
    resumed = train("data.h5", ranks=2, **settings)
    np.testing.assert_allclose(sample_of(resumed), [actual, predicted], atol=1e-4)
    again = alone.predict(write_hdf5("sample.h5", x=np.arcsin(actual)[:, None]))["prediction"]
    np.testing.assert_allclose(again.ravel(), predicted, atol=1e-5)
