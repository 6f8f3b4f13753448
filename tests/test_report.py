"""ffnn_report's page about one run."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from models import trained
from pages import SMALL, Page, curve, svg_texts
from runs import PAUSED, Run, held_copy, train, write_csv, write_hdf5
from support import run


def test_a_classification():
    model = trained("mixed")
    page, scores = Page(model.folder), model.summary["validation"]
    assert list(page.figures) == ["Loss", "Accuracy", "Learning rate", "Confusion", "ROC",
                                  "Precision-recall", "Where the time went"]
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


@pytest.mark.parametrize("name", ["<script>x</script>", r"$\frac{$ & $5", "_温度 url(#a)"])
def test_labels_and_names_stay_text(name):
    x = np.arange(100)
    write_csv("data.csv", x=x, kind=np.where(x < 50, name, "other"), **{name: np.sin(x)})
    train("data.csv", features="x", target="kind", out="classes", **SMALL)
    train("data.csv", features="x", target=name, out=name.replace("/", ""), **SMALL)
    write_csv("three.csv", x=x, kind=np.array([name, "b", "c"])[x % 3])
    train("three.csv", target="kind", out="labels", validation=0.5, **SMALL)
    classes, labels, values = Page("classes"), Page("labels"), Page(name.replace("/", ""))
    assert svg_texts(classes.figures["Confusion"]).count(name) == 2
    assert any(name in text for text in svg_texts(labels.figures["ROC"]))
    assert name in values.figures and values.after("target") == name
    assert "<script" not in classes.source + labels.source + values.source


@pytest.mark.parametrize("name, text, message", [
    ("summary.json", "{", "summary.json is damaged"),
    ("summary.json", '{"format_version": 1}', "no valid 'status'"),
    ("settings.json", '{"format_version": 2}', "use a newer ffnn"),
    ("sample.json", "[]", "sample.json is damaged"),
    ("sample.json", '{"format_version": 1, "rows": "", "targets": [{}]}', "no valid 'targets'"),
    ("sample.json", '{"format_version": 1, "rows": "", "targets": [{"name": "y", "actual": [1], '
                    '"predicted": []}]}', "no valid 'targets'"),
    ("metrics.csv", "", "its header"),
    ("metrics.csv", "epoch,step,seconds,lr,train_loss,val_loss\n1,2\n", "in line 2"),
])
def test_a_damaged_folder_is_refused(name, text, message):
    (shutil.copytree(trained("ordinary").folder, Path("run")) / name).write_text(text)
    assert message in run("ffnn_report", "run", code=2).stderr
    assert not Path("report.html").exists()


def edit(path, **fields):
    Path(path).write_text(json.dumps({**json.loads(Path(path).read_text()), **fields}))


def dots(page, figure, series):
    """Where a series' markers are in the picture, whose y runs downwards."""
    group = re.search(rf'<g id="f\d+-{series}">(.*?)</g>', page.figures[figure], re.S)
    return np.array(re.findall(r'<use [^>]*x="([-.\d]+)" y="([-.\d]+)"', group[1]), float)


def test_residuals_and_intervals():
    train(curve(), **SMALL)
    assert "y: 90% intervals" not in Page("run").figures
    edit("run/sample.json", targets=[dict(name="y", actual=[1.16, 1.83, 3.5, 4, 7],
                                          predicted=[1, 2, 3, 4, None],
                                          deviation=[0.1, 0.1, 1, 1, 1])])
    page = Page("run")
    x, y = dots(page, "y: residuals", "residuals-0").T
    assert np.corrcoef(x, [1, 2, 3, 4])[0, 1] == pytest.approx(1)
    assert np.corrcoef(y, [0.16, -0.17, 0.5, 0])[0, 1] == pytest.approx(-1)
    assert {"3 inside", "1 outside"} < set(svg_texts(page.figures["y: 90% intervals"]))


def test_many_targets_show_each_r2_and_the_weakest_first():
    g = np.random.default_rng(0)
    x, noise = g.normal(size=(1000, 1)), np.full(20, 0.1)
    noise[[17, 3, 19]] = 3, 1, 0.5
    y = x + g.normal(size=(1000, 20)) * noise
    y[:, 5] = 1
    model = train(write_hdf5("data.h5", x=x, y=y), lr=0.03, **SMALL)
    page = Page("run")
    names = [name for name in page.figures if re.fullmatch(r"y\[\d+]", name)]
    assert names[:3] == ["y[17]", "y[3]", "y[19]"] and len(names) == 12 and "y[5]" not in names
    r2 = [one["r2"] for one in model.summary["validation"]["targets"].values()]
    heights = dots(page, "R² of each target", "r2-0")[:, 1]
    assert np.corrcoef(heights, r2[:5] + r2[6:])[0, 1] == pytest.approx(-1)
    assert len(page.tables()[1]) == 20


def test_an_r2_near_one_keeps_its_digits():
    x = np.linspace(-1, 1, 200)[:, None]
    scores = train(write_hdf5("data.h5", x=x, y=x * [1, 2, 3, 4]), **SMALL).summary["validation"]
    for i, one in enumerate(scores["targets"].values()):
        one["r2"] = 1 - 0.5 * 10.0 ** -(3 + i)
    edit("run/summary.json", validation={**scores, "r2": 0.9999966})
    page = Page("run")
    assert page.after("R², validation") == "0.9999966"
    assert {"0.999", "0.999999"} < set(svg_texts(page.figures["R² of each target"]))


def test_of_many_classes_the_weakest_are_named():
    x = np.random.default_rng(0).normal(size=(2000, 10))
    train(write_hdf5("data.h5", x=x, y=x.argmax(axis=1)), **SMALL)
    page, curves = Page("run"), json.loads(Path("run/sample.json").read_text())["curves"]
    weakest = sorted(curves[:10], key=lambda curve: curve["average_precision"])[:5]
    for figure, area in ("ROC", "auc"), ("Precision-recall", "average_precision"):
        assert page.marks(figure, "curve") == 11
        assert [text[1:] for text in svg_texts(page.figures[figure]) if ": " in text] == [
            f"{curve['label'] or 'all pooled'}: {curve[area]:.3f}"
            for curve in [*weakest, curves[10]]]


def test_a_folder_from_before_there_were_curves():
    shutil.copytree(trained("mixed").folder, "run")
    Path("run/sample.json").unlink()
    edit("run/summary.json", validation_fingerprint=None)
    figures = Page("run").figures
    assert "Confusion" in figures and "ROC" not in figures
