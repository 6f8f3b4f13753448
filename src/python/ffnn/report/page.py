"""The page: which parts it has, and in what order."""

import math
from functools import partial
from pathlib import Path

from ffnn.report import comparison, curves, figures, markup, outcomes, ranking
from ffnn.report.markup import Html, counted, element
from ffnn.report.metrics import HEADLINES, in_one_unit, title
from ffnn.report.ranking import Ranking
from ffnn.report.runs import Run, total

ALWAYS_PLOTTED = ("accuracy", "rmse", "nrmse")
MOST_DASHED = 5  # members whose training and validation losses can share a plot


def run_header(run: Run) -> Html:
    s = run.summary
    facts = [s["task"], counted(s["train_rows"], "training row"), counted(s["weights"], "weight"),
             f"{counted(s['ranks'], 'rank')} × {counted(s['threads'], 'thread')}",
             f"{s['isa']} {s['precision']}"]
    tiles: list[tuple[str, object]] = [
        (f"{title(name)}, {run.called(rows)}", run.scores(rows)[name])
        for rows in ("validation", "test")
        for name in in_one_unit(run.scores(rows)) if name in HEADLINES]
    if run.has_folds:
        counts = {"Folds": s.get("folds"), "Networks": len(run.members)}
        tiles += [(name, count) for name, count in counts.items() if count]
    else:
        tiles = tiles or [("Loss, training", run.best.get("train_loss"))]
        if run.scores("validation"):
            tiles.append(("Best epoch", run.best.get("epoch")))
        tiles.append(("Epochs", f"{markup.text(run.epochs)} of "
                                f"{markup.text(run.epoch_of(s['total_steps']))}"))
    tiles += [("Time", markup.duration(run.seconds)), ("Samples a second", s["samples_per_second"])]
    return element("header", element("h1", run.name, markup.badge(s["status"])),
                   element("p", " · ".join(facts), kind="remark"), markup.pairs(tiles, "tiles"))


def recipes_section(run: Run, has_colours: bool) -> Html:
    def mean(members: list[dict[str, object]], field: str) -> object:
        known = [member for member in members if member.get(field) is not None]
        return total(known, field) / len(known) if known else None

    def share(members: list[dict[str, object]]) -> object:
        return None if mean(members, "share") is None else f"{total(members, 'share'):.1%}"

    if not run.recipes:
        return Html()
    return markup.section(
        "Recipes", "The model is a mix of these networks. Each loss is the recipe's own, on the "
                   "networks' held-out folds.",
        markup.table(["Recipe", "Share", "Networks", "Mean loss", "Mean steps", "Time"], (
            [element("b", markup.key(figures.colour(place)) if has_colours else "", name),
             share(members), len(members), mean(members, "val_loss"),
             mean(members, "steps"), markup.duration(total(members, "seconds"))]
            for place, (name, members) in enumerate(run.recipes.items()))))


def curve_figures(ranked: Ranking) -> list[Html]:
    runs = ranked.runs
    if not any(run.history for run in runs):
        return [element("p", "No epoch has ended yet.", kind="card")]
    recorded = dict.fromkeys(name[4:] for run in runs for records in run.histories.values()
                             for name, value in records[0].items()
                             if name.startswith("val_") and math.isfinite(value))
    if len(runs) == 1 and len(runs[0].histories) > MOST_DASHED:
        plots = [("Loss", "validation", ["val_loss"]), ("Training loss", "", ["train_loss"])]
    elif recorded:
        plots = [("Loss", "validation; training dashed", ["val_loss", "train_loss"])]
    else:
        plots = [("Loss", "training", ["train_loss"])]
    wanted = {*(name for name in in_one_unit(recorded) if name in ALWAYS_PLOTTED),
              runs[0].monitor, *(group.column[4:] for group in ranked.groups)}
    plots += [(title(name), "validation", [f"val_{name}"]) for name in recorded
              if name != "loss" and name in wanted]
    plots.append(("Learning rate", "", ["lr"]))
    return [markup.figure(name, remark,
                          figures.draw(partial(curves.plot, runs=runs, columns=columns)))
            for name, remark, columns in plots]


def training_section(ranked: Ranking) -> Html:
    runs = ranked.runs
    remarks = {
        "A ring marks the best epoch.": any(run.validates and run.best for run in runs),
        "A dotted line marks each resume.": any(run.resumes for run in runs),
        "With folds, each network has a line, and is validated on its own fold.":
            any(run.has_folds for run in runs),
        "Only the training loss includes dropout and label smoothing.":
            any(run.settings.get(name) for run in runs for name in ("dropout", "label-smoothing")),
        "The runs' losses may be defined differently, so a lower one need not be better.":
            not ranking.losses_are_alike(runs),
        "Curves of different groups cannot be compared.": len(ranked.groups) > 1}
    return markup.section("Training", " ".join(text for text in remarks if remarks[text]),
                          markup.grid(*curve_figures(ranked)))


def settings_section(ranked: Ranking) -> Html:
    shared = [(name, str(ranking.setting_cell(value)))
              for name, value in ranked.runs[0].settings.items() if name not in ranked.varied]
    return markup.section("Settings", "Those that the runs share." if ranked.runs[1:] else "",
                          markup.pairs(shared, "card settings"))


def model_heading(ranked: Ranking) -> str:
    first = ranked.groups[0]
    if len(ranked.runs) == 1:
        return "The model"
    if first.runs[0].name not in ranked.places:
        return f"The first model: {first.runs[0].name}"
    return f"The best model{' of group 1' if ranked.groups[1:] else ''}: {first.runs[0].name}"


def render(ranked: Ranking) -> str:
    best, several = ranked.runs[0], len(ranked.runs) > 1
    training, model = training_section(ranked), outcomes.section(best, model_heading(ranked))
    parts = ([comparison.header(ranked), training, model, recipes_section(best, False)] if several
             else [run_header(best), recipes_section(best, True), training, model])
    body = element("main", *parts, comparison.trials_section(best), settings_section(ranked))
    name = counted(len(ranked.runs), "run") if several else best.name
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    return ('<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'{element("title", f"{name} · ffnn")}{element("style", Html(style))}</head>\n'
            f"<body>{body}</body></html>\n")
