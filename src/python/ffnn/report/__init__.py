"""ffnn_report: one page of plots and tables from run folders."""

import logging
from pathlib import Path

from ffnn.tools import files
from ffnn.tools.command import Command, Option
from ffnn.tools.errors import Refusal


def run(operands: list[str], given: dict[str, str]) -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it tells of its font cache
    from ffnn.report import page, ranking, runs

    folders = [Path(operand) for operand in operands]
    output = Path(given.get("output", "report.html"))
    table = Path(given["csv"]) if "csv" in given else None
    if table and table.resolve() == output.resolve():
        raise Refusal(f"{output} cannot be both the page and the table; name another file")
    for path in filter(None, (output, table)):
        files.check_output(path, [folder / name for folder in folders for name in files.RUN_FILES])
    ranked = ranking.rank(runs.load_all(folders), given.get("by"))
    files.write(output, page.render(ranked).encode(errors="replace"))
    if table:
        files.write(table, ranking.to_csv(ranked).encode(errors="replace"))
    print(f"Wrote {output}{f' and {table}' if table else ''}")


COMMAND = Command(
    name="ffnn_report",
    usage="RUN_DIR... [options]",
    about="Write one self-contained HTML page about training runs, finished or in progress.\n\n"
          "It has the loss and metric curves, the learning rate, a confusion matrix and ROC\n"
          "curves or residuals and intervals, where the time went, and the settings. Several\n"
          "runs are overlaid and ranked.",
    options=(Option("output", "FILE", "The page to write. By default, report.html.", "o"),
             Option("csv", "FILE", "Also write the table of runs as CSV."),
             Option("by", "METRIC", "Rank by this validation metric, such as accuracy or rmse. By "
                    "default, the one that the runs monitored.")),
    examples=("ffnn_report ffnn-run", "ffnn_report sweep/* -o sweep.html --csv sweep.csv"),
    packages=("numpy", "matplotlib"),
    run=run,
)
