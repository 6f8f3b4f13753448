"""ffnn_report on a model of several networks, in a folder put together from single runs."""

import json
import shutil
from pathlib import Path

import pytest

from pages import SMALL, Page, curve, read_table
from runs import train

RECIPES = [("plain", 0.1), ("plain", 0.1), ("usual", 0.4), ("usual", 0.4), ("wide", 0), ("wide", 0)]


def folded(**fields):
    runs = [train(curve(), out=f"member{i}", seed=i, **SMALL) for i in range(len(RECIPES))]
    folder, lines = shutil.copytree("member0", Path("run")), []
    for number, one in enumerate(runs, 1):
        header, *rows = (one.folder / "metrics.csv").read_text().splitlines()
        lines += [f"{number},{row}\n" for row in rows]
    (folder / "metrics.csv").write_text("".join([f"member,{header}\n", *lines]))
    members = [dict(member=i + 1, recipe=recipe, fold=i % 2 + 1, share=share, steps=32,
                    val_loss=0.25 * i, seconds=0.5) for i, (recipe, share) in enumerate(RECIPES)]
    summary = {**runs[0].summary, "folds": 2, "members": members, "validation_fingerprint": "1",
               "best_step": None, **fields}
    (folder / "summary.json").write_text(json.dumps(summary))
    return summary


def test_recipes_and_each_networks_curve():
    summary, page = folded(), Page("run")
    assert page.after("RMSE, out-of-fold") == f"{summary['validation']['rmse']:.4g}"
    assert "Best epoch" not in page.texts and "out-of-fold rows" in page.figures["y"]
    assert [(row["Recipe"], row["Share"], row["Mean loss"]) for row in page.tables()[0]] == [
        ("usual", "80.0%", "0.625"), ("plain", "20.0%", "0.125"), ("wide", "0.0%", "1.125")]
    assert page.marks("Loss", "line") == page.marks("Training loss", "line") == 6


def test_out_of_fold_scores_are_not_ranked_with_a_splits():
    summary = folded()
    Page("member1", "member2", "run", "--csv", "runs.csv")
    last = read_table()[2]
    assert (last["run"], last["group"], last["rank"]) == ("run", "2", "")
    assert float(last["val_rmse"]) == pytest.approx(summary["validation"]["rmse"])


def test_a_paused_run_with_no_scores_yet():
    folded(status="paused", validation=None, members=None)
    page = Page("run")
    assert page.after("run") == "paused" and page.marks("Loss", "line") == 6
    assert "Networks" not in page.texts


def test_a_run_whose_networks_have_not_begun():
    waiting = dict(member=1, recipe="usual", share=None, steps=0, val_loss=None, seconds=0)
    folded(status="running", validation=None, members=[waiting])
    Path("run/metrics.csv").write_text("member,epoch,step,seconds,lr,train_loss\n")
    page = Page("run")
    assert page.tables()[0][0]["Share"] == "–" and "No epoch has ended yet." in page.texts
