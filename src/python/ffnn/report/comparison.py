"""The tables that compare runs or trials, made to fit a window."""

from collections.abc import Collection, Sequence

from ffnn.report import figures, markup, ranking
from ffnn.report.markup import Html, counted, element
from ffnn.report.metrics import HEADLINES, in_one_unit
from ffnn.report.ranking import Cell, Ranking
from ffnn.report.runs import Run

Columns = dict[str, Sequence[object]]  # by their headers

MOST_HEADLINES = 2  # for each kind of rows; the CSV has every metric
TABLE_WIDTH, NAME_WIDTH = 1100, 180  # pixels, in a window of 1,200
LONGEST_SETTING = 120


def headlines(ranked: Ranking, prefix: str, rows: str, shown: Collection[str]) -> list[str]:
    names = in_one_unit(ranking.metric_names(ranked.runs, rows))
    return [column for name in names if name in HEADLINES
            and (column := f"{prefix}_{name}") not in shown][:MOST_HEADLINES]


def metric_columns(ranked: Ranking, rows: list[dict[str, Cell]]) -> Columns:
    """What ranks them, and a few more.
    Groups that are ranked by different metrics share a column."""
    ranks = [group.column for group in ranked.groups for _ in group.runs]
    if len(set(ranks)) == 1:
        columns = columns_of(rows, [ranks[0], *headlines(ranked, "val", "validation", ranks)])
    else:
        columns = {"ranked by": ranks, "score": [row.get(by) for row, by in zip(rows, ranks)]}
    return {**columns, **columns_of(rows, headlines(ranked, "test", "test", ()))}


def columns_of(rows: list[dict[str, Cell]], names: list[str]) -> Columns:
    return {name.replace("_", " "): [row.get(name) for row in rows] for name in names}


def shortened(value: Cell) -> str:
    """Unrounded, since runs may differ in a late digit. Paths mostly differ in their ends."""
    text = "–" if value is None else str(value)
    return text if len(text) <= LONGEST_SETTING else f"…{text[1 - LONGEST_SETTING:]}"


def width(name: str, cells: Sequence[object]) -> int:
    """About the least pixels that a column takes, in a wide font. Its header may wrap."""
    cell = max(NAME_WIDTH if isinstance(cell, Html) else 9 * len(markup.text(cell))
               for cell in cells)
    return 14 + max(cell, *(7 * len(word) for word in name.split(" ")))


def setting_columns(names: list[str], rows: list[dict[str, Cell]], beside: Columns) -> Columns:
    """A column for each if there is room, or else one for all, whose cells wrap."""
    own: Columns = {name: [shortened(row.get(name)) for row in rows] for name in names}
    if not own or sum(width(*column) for column in [*own.items(), *beside.items()]) <= TABLE_WIDTH:
        return own
    return {"settings that differ": [
        markup.pairs(((name, own[name][i]) for name in own if row.get(name) is not None), "inline")
        for i, row in enumerate(rows)]}


def grouping_remark(ranked: Ranking) -> str:
    within = {name for group in ranked.groups for name in ranking.varied_settings(group.runs)}
    causes = [f"--{name}" for name in ranked.varied if name not in within | ranking.LEAVE_THE_LOSS]
    return (" They are not all scored on the same rows in the same way, so each is ranked only "
            "within its group." + (f" The groups differ in {', '.join(causes)}." if causes else ""))


def remark(ranked: Ranking) -> str:
    columns = dict.fromkeys(group.column for group in ranked.groups)
    text = f"Ranked by {' or '.join(columns)}, of each run's best model."
    if any(run.has_folds for run in ranked.runs):
        text += " The validation metrics of a run with folds are out-of-fold."
    return text + (grouping_remark(ranked) if ranked.groups[1:] else "")


def name_cell(ranked: Ranking, place: int) -> Html:
    run = ranked.runs[place]
    status = run.summary["status"]
    return element("span", markup.key(figures.colour(place)), element(
        "span", element("b", run.name), "" if status == "finished" else markup.badge(status)),
        kind="name")


def header(ranked: Ranking) -> Html:
    rows = ranking.table(ranked)
    columns = columns_of(rows, ["group", "rank"] if ranked.groups[1:] else ["rank"])
    columns["run"] = [name_cell(ranked, place) for place in range(len(rows))]
    columns.update(metric_columns(ranked, rows), **columns_of(rows, ["best_epoch"]))
    columns["time"] = [markup.duration(run.seconds) for run in ranked.runs]
    columns.update(setting_columns(ranked.varied, rows, columns))
    lines = zip(*columns.values())
    bodies = [[next(lines) for _ in group.runs] for group in ranked.groups]
    return element("header", element("h1", counted(len(rows), "run")),
                   element("p", remark(ranked), kind="remark"), markup.table(columns, *bodies))


def trials_section(run: Run) -> Html:
    trials = run.summary.get("trials")
    if not trials:
        return Html()
    rows = [{name: ranking.setting_cell(value) for name, value in trial.items()}
            for trial in trials]
    first, last = (columns_of(rows, [name for name in rows[0] if name.startswith(starts)])
                   for starts in (("trial", "recipe"), ("val_", "seconds", "result")))
    names = [name for name in rows[0] if name.replace("_", " ") not in {**first, **last}]
    columns = {**first, **setting_columns(names, rows, {**first, **last}), **last}
    return markup.section(
        "Trials", "Short runs that chose the unset options, scored on held-out rows.",
        markup.table(columns, zip(*columns.values())))
