"""The part of the page about one model: what it gets right and wrong, and where its time went."""

import math
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from ffnn.report import classes, figures, markup, quantities
from ffnn.report.figures import COLOURS, Paint
from ffnn.report.markup import Html, counted
from ffnn.report.metrics import TITLES, title
from ffnn.report.runs import Run

WHOLE_ROW = 14  # inches
FEW_TARGETS = 3  # whose plots and scores are in sight; those of more are folded away
TIMES = {"compute": "compute", "allreduce": "Allreduce", "waiting": "waiting for ranks",
         "validation": "validation", "io": "checkpoint I/O", "load": "loading data",
         "trials": "trials"}


def plot_time(axes: Axes, run: Run) -> None:
    spent = run.summary["seconds"]
    kinds = [kind for kind in TIMES if kind != "trials" or spent.get(kind)]
    seconds = [spent.get(kind, 0) for kind in kinds]
    bars = axes.barh([TIMES[kind] for kind in kinds], seconds, 0.62, color=COLOURS[0])
    axes.bar_label(bars, [f"{part / (sum(seconds) or 1):.1%}" for part in seconds], padding=4)
    axes.set(xlabel="seconds", xlim=(0, 1.2 * max(seconds) or 1))
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def drawn(name: str, remark: str, paint: Paint) -> Html:
    return markup.figure(name, remark, figures.draw(paint, 3.5))


def class_figures(run: Run) -> list[Html]:
    found = [drawn("Confusion", f"{run.called(rows)} rows",
                   partial(classes.plot_confusion, scores=scores))
             for rows in ("validation", "test")
             if "confusion" in (scores := run.summary.get(rows) or {})]
    curves = run.sample.get("curves")
    if not curves:
        return found
    remark = f"{run.called(run.sample['rows'])} rows"
    return found + [drawn(name, remark, partial(classes.plot_curves, curves=curves, area=area))
                    for name, area in (("ROC", "auc"), ("Precision-recall", "average_precision"))]


def target_figures(run: Run, target: quantities.Target) -> list[Html]:
    name, rows = target["name"], counted(len(target["actual"]),
                                         f"{run.called(run.sample['rows'])} row")
    plots = [(name, rows, quantities.plot_predictions),
             (f"{name}: residuals", "", quantities.plot_residuals)]
    if target.get("deviation"):
        plots.append((f"{name}: 90% intervals", "", quantities.plot_intervals))
    return [drawn(name, remark, partial(plot, target=target)) for name, remark, plot in plots]


def r2_of(scores: dict[str, Any], name: str) -> float:
    """Infinite where it is undefined, so that such a target is never the weakest."""
    r2 = scores.get(name, {}).get("r2")
    return math.inf if r2 is None else float(r2)


def target_scores(run: Run, rows: str) -> dict[str, Any]:
    return (run.summary.get(rows) or {}).get("targets") or {}


def r2_figure(run: Run) -> Html:
    rows = "validation" if target_scores(run, "validation") else "test"
    scores = target_scores(run, rows)
    weakest = min(scores, key=partial(r2_of, scores), default="")
    if len(scores) <= FEW_TARGETS or r2_of(scores, weakest) == math.inf:
        return Html()
    lowest = markup.text(r2_of(scores, weakest))
    return markup.grid(markup.figure(
        "R² of each target", f"{run.called(rows)} rows; the lowest is {lowest}, of {weakest}",
        figures.draw(partial(quantities.plot_r2, scores=scores), 3.2, WHOLE_ROW)))


def with_time(run: Run, others: list[Html]) -> list[Html]:
    """Where the time went fills the last gap in a row of three, or else lies flat below."""
    name, paint = "Where the time went", partial(plot_time, run=run)
    if len(others) % 3 == 2:
        return [markup.grid(*others, drawn(name, "", paint))]
    return [markup.grid(*others),
            markup.grid(markup.figure(name, "", figures.draw(paint, 2, WHOLE_ROW)))]


def figure_rows(run: Run) -> list[Html]:
    """Several targets have a row each, and of many the weakest come first."""
    targets = run.sample.get("targets", [])
    if len(targets) <= 1:
        return with_time(run, target_figures(run, targets[0]) if targets else class_figures(run))
    if len(targets) > FEW_TARGETS:
        scores = target_scores(run, "validation")
        targets = sorted(targets, key=lambda target: r2_of(scores, target["name"]))
    rows = [markup.grid(*target_figures(run, target)) for target in targets]
    if rest := rows[FEW_TARGETS:]:
        rows[FEW_TARGETS:] = [markup.folded(f"Plots of {counted(len(rest), 'more target')}", *rest)]
    return [r2_figure(run), *rows, *with_time(run, [])]


def score_table(lines: dict[str, dict[str, Any]]) -> Html:
    names = [name for name in TITLES if any(name in scores for scores in lines.values())]
    return markup.table(["Rows", *map(title, names)],
                        ([markup.element("span", line, kind="name"), *map(scores.get, names)]
                         for line, scores in lines.items())) if lines else Html()


def score_tables(run: Run) -> list[Html]:
    """Over all targets, and for each of several."""
    whole = {run.called(rows): run.summary[rows] for rows in ("validation", "test")
             if run.summary.get(rows)}
    each = {f"{run.called(rows)}: {name}": scores for rows in ("validation", "test")
            for name, scores in target_scores(run, rows).items()}
    if len(each) > FEW_TARGETS * len(whole):
        return [score_table(whole), markup.folded("Every target's metrics", score_table(each))]
    return [score_table({**whole, **each} if len(each) > len(whole) else whole)]


def section(run: Run, heading: str) -> Html:
    remarks = []
    if run.has_folds:
        remarks.append("Out-of-fold metrics score each row by networks that did not train on it.")
    elif run.summary["status"] == "running":
        epoch = run.epoch_of(run.summary["step"])
        remarks.append(f"As of the checkpoint at epoch {markup.text(epoch)}.")
    if "coverage_90" in run.scores("validation") and run.summary["status"] == "finished":
        remarks.append(f"The intervals were scaled on the {run.called('validation')} rows, so only "
                       "test rows can check their coverage.")
    return markup.section(heading, " ".join(remarks), *figure_rows(run), *score_tables(run))
