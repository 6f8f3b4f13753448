"""Plots of what the best model gets right and wrong, and of where the time went."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ffnn_tools.report.figures import COLOURS, FAINT, INK, label
from ffnn_tools.report.runs import Run

MOST_NUMBERED, MOST_NAMED = 12, 24  # classes for which a matrix has room
TIMES = {"compute": "compute", "allreduce": "Allreduce", "waiting": "waiting for ranks",
         "validation": "validation", "io": "checkpoint I/O", "load": "loading data"}


def plot_confusion(axes: Axes, scores: dict[str, Any]) -> None:
    """Shaded by each cell's share of its row, so that rare classes show as well as common ones."""
    counts = np.array(scores["confusion"], float)
    totals = counts.sum(axis=1, keepdims=True)
    shares = np.divide(counts, totals, np.zeros_like(counts), where=totals > 0)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.15, aspect="auto", interpolation="none")
    if len(counts) <= MOST_NUMBERED:
        for (actual, predicted), count in np.ndenumerate(counts):
            axes.text(predicted, actual, f"{count:.0f}" if abs(count) >= 100 else f"{count:.3g}",
                      ha="center", va="center", fontsize=9 if len(counts) < 7 else 7,
                      color="white" if shares[actual, predicted] > 0.6 else INK if count else FAINT)
    ticks = range(0, len(counts), -(-len(counts) // MOST_NAMED))
    names = [label(scores["labels"][tick]) for tick in ticks]
    slanted = max(map(len, names)) * len(names) > 40
    axes.set_xticks(ticks)
    axes.set_yticks(ticks)
    axes.set_xticklabels(names, **({"rotation": 40, "ha": "right"} if slanted else {}))
    axes.set(yticklabels=names, xlabel="predicted", ylabel="actual", frame_on=False)
    axes.tick_params(length=0, labelsize=9 if len(names) <= MOST_NUMBERED else 6)
    axes.grid(False)


def plot_predictions(axes: Axes, target: dict[str, Any]) -> None:
    points = np.array([target["actual"], target["predicted"]], float)
    points = points[:, np.isfinite(points).all(axis=0)]
    axes.plot(*points, "o", color=COLOURS[0], markersize=3.5, markeredgewidth=0, alpha=0.5)
    if points.size:
        low, high = points.min(), points.max()
        axes.plot([low, high], [low, high], color=FAINT, linewidth=1, zorder=1)
        if 0 < 1000 * low < high and 20 * np.median(points) < high:
            axes.set(xscale="log", yscale="log")
    axes.set(xlabel="actual", ylabel="predicted")


def plot_time(axes: Axes, run: Run) -> None:
    seconds = [run.summary["seconds"].get(kind, 0) for kind in TIMES]
    bars = axes.barh(list(TIMES.values()), seconds, 0.62, color=COLOURS[0])
    axes.bar_label(bars, [f"{part / (sum(seconds) or 1):.1%}" for part in seconds], padding=4)
    axes.set(xlabel="seconds", xlim=(0, 1.2 * max(seconds) or 1))
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
