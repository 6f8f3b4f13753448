"""The page: which figures and tables it has, and in what order."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from ffnn_tools.report import curves, figures, markup, outcomes, ranking
from ffnn_tools.report.markup import Html, element
from ffnn_tools.report.ranking import Ranking
from ffnn_tools.report.runs import Run

TITLES = {"loss": "Loss", "accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy",
          "f1_macro": "Macro F1", "log_loss": "Log loss", "auc": "AUC",
          "average_precision": "Average precision", "rmse": "RMSE", "nrmse": "Normalised RMSE",
          "mae": "MAE", "r2": "R²", "max_error": "Largest error"}
HEADLINES = ("accuracy", "auc", "average_precision", "rmse", "nrmse", "r2")
ALWAYS_PLOTTED = ("accuracy", "rmse", "nrmse")


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def in_one_unit(metrics: Collection[str]) -> list[str]:
    """The RMSE of several targets is ruled by the largest unit, so the normalised one stands in."""
    return [name for name in metrics if name != "rmse" or "nrmse" not in metrics]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 7200 else ("min", 60) if seconds >= 120 else ("s", 1)
    return f"{seconds / size:.3g} {unit}"


def badge(status: str) -> Html:
    return element("span", status, kind=f"badge {status}")


def run_header(run: Run) -> Html:
    s = run.summary
    facts = [s["task"], counted(s["train_rows"], "training row"), counted(s["weights"], "weight"),
             f"{counted(s['ranks'], 'rank')} × {counted(s['threads'], 'thread')}",
             f"{s['isa']} {s['precision']}"]
    tiles: list[tuple[str, object]] = [
        (f"{title(name)}, {rows}", run.scores(rows)[name]) for rows in ("validation", "test")
        for name in in_one_unit(run.scores(rows)) if name in HEADLINES]
    tiles = tiles or [("Loss, training", run.best.get("train_loss"))]
    if run.scores("validation"):
        tiles.append(("Best epoch", run.best.get("epoch")))
    tiles += [("Epochs", f"{markup.text(run.epochs)} of "
                         f"{markup.text(run.epoch_of(s['total_steps']))}"),
              ("Time", duration(run.seconds)), ("Samples a second", s["samples_per_second"])]
    return element("header", element("h1", run.name, badge(s["status"])),
                   element("p", " · ".join(facts), kind="remark"), markup.pairs(tiles, "tiles"))


def ranking_header(ranked: Ranking) -> Html:
    remark = f"Ranked by {ranked.column}, of each run's best model."
    unlike = [f"--{name}" for name in ranked.varied if name in ranking.CHOOSE_THE_ROWS]
    if unlike:
        remark += f" They differ in {', '.join(unlike)}, so they may be scored on different rows."
    rows = ranking.table(ranked)
    for place, (run, row) in enumerate(zip(ranked.runs, rows)):
        key = element("i", kind="key", style=f"background:{figures.colour(place)}")
        row.update(run=element("b", key, run.name), status=badge(run.summary["status"]))
    first = dict.fromkeys(["rank", "run", "status", ranked.column, *ranked.varied, *rows[0]])
    return element("header", element("h1", counted(len(rows), "run")),
                   element("p", remark, kind="remark"),
                   markup.table((name.replace("_", " ") for name in first),
                                ([row[name] for name in first] for row in rows)))


def curve_figures(ranked: Ranking) -> list[Html]:
    runs = ranked.runs
    if not any(run.history for run in runs):
        return [element("p", "No epoch has ended yet.", kind="card")]
    metrics = ranking.metric_names(runs, "validation")
    plots = [("Loss", "validation; training dashed", ["val_loss", "train_loss"]) if metrics
             else ("Loss", "training", ["train_loss"])]
    usual = [name for name in in_one_unit(metrics) if name in ALWAYS_PLOTTED]
    plots += [(title(name), "validation", [f"val_{name}"]) for name in metrics if name != "loss"
              and (name in usual or name == runs[0].settings["monitor"]
                   or f"val_{name}" == ranked.column)]
    plots.append(("Learning rate", "", ["lr"]))
    return [markup.figure(name, remark,
                          figures.draw(partial(curves.plot, runs=runs, columns=columns)))
            for name, remark, columns in plots]


def outcome_figures(run: Run) -> list[Html]:
    plots = [("Confusion", f"{rows} rows", partial(outcomes.plot_confusion, scores=scores))
             for rows in ("validation", "test")
             if "confusion" in (scores := run.summary.get(rows) or {})]
    plots += [(target["name"], counted(len(target["actual"]), f"{run.sample['rows']} row"),
               partial(outcomes.plot_predictions, target=target))
              for target in run.sample.get("targets", [])]
    plots.append(("Where the time went", "", partial(outcomes.plot_time, run=run)))
    return [markup.figure(name, remark, figures.draw(paint, 3.5)) for name, remark, paint in plots]


def score_table(run: Run) -> list[Html]:
    """Over all targets, and for each of several."""
    lines = {}
    for rows in ("validation", "test"):
        scores = run.summary.get(rows) or {}
        targets = scores.get("targets", {})
        lines.update({rows: scores} if scores else {})
        lines.update({f"{rows}: {name}": targets[name] for name in targets if len(targets) > 1})
    names = [name for name in TITLES if any(name in scores for scores in lines.values())]
    return [markup.table(["Rows", *map(title, names)],
                         ([line, *map(scores.get, names)] for line, scores in lines.items()))
            ] if lines else []


def trials_section(run: Run) -> list[Html]:
    trials = run.summary.get("trials")
    if not trials:
        return []
    return [markup.section(
        "Trials", "Short runs that chose the unset options, scored on held-out rows.",
        markup.table((name.replace("_", " ") for name in trials[0]),
                     ([ranking.setting_cell(trial.get(name)) for name in trials[0]]
                      for trial in trials)))]


def settings_section(ranked: Ranking) -> Html:
    shared = [(name, str(ranking.setting_cell(value)))
              for name, value in ranked.runs[0].settings.items() if name not in ranked.varied]
    return markup.section("Settings", "Those that the runs share." if ranked.runs[1:] else "",
                          markup.pairs(shared, "card settings"))


def render(ranked: Ranking) -> str:
    best, several = ranked.runs[0], len(ranked.runs) > 1
    marks = ["A ring marks the best epoch."] if best.scores("validation") else []
    if any(run.summary["resumes"] for run in ranked.runs):
        marks.append("A dotted line marks each resume.")
    if any(r.settings.get(name) for r in ranked.runs for name in ("dropout", "label-smoothing")):
        marks.append("Only the training loss includes dropout and label smoothing.")
    saved = f"As of the checkpoint at epoch {markup.text(best.epoch_of(best.summary['step']))}."
    body = element(
        "main", ranking_header(ranked) if several else run_header(best),
        markup.section("Training", " ".join(marks),
                       element("div", *curve_figures(ranked), kind="grid")),
        markup.section(f"The best model: {best.name}" if several else "The model",
                       saved if best.summary["status"] == "running" else "",
                       element("div", *outcome_figures(best), kind="grid"), *score_table(best)),
        *trials_section(best), settings_section(ranked))
    name = counted(len(ranked.runs), "run") if several else best.name
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    return ('<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'{element("title", f"{name} · ffnn")}{element("style", Html(style))}</head>\n'
            f"<body>{body}</body></html>\n")
