"""Plots of what a model of classes or labels gets right and wrong."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ffnn.report.figures import COLOURS, FAINT, INK, colour, label

Curve = dict[str, Any]  # one of sample.json's

MOST_NUMBERED, MOST_NAMED = 12, 24  # classes for which a matrix has room
WEAKEST = 5  # curves that keep a colour where there are too many for one each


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


def named_curves(curves: list[Curve]) -> list[Curve]:
    own = [curve for curve in curves if curve.get("label") is not None]
    if len(own) <= len(COLOURS):
        return own
    return sorted(own, key=lambda curve: curve["average_precision"])[:WEAKEST]


def plot_curves(axes: Axes, curves: list[Curve], area: str) -> None:
    """ROC curves if `area` is "auc", or else precision against recall."""
    named, is_roc = named_curves(curves), area == "auc"
    pooled = [curve for curve in curves if curve.get("label") is None]
    for place, curve in enumerate([*named, *(c for c in curves if c not in named)]):
        name = "all pooled" if curve in pooled else label(curve["label"])
        is_named = curve in named or curve in pooled
        x, y = ([0, *curve["false_positive_rate"]], [0, *curve["recall"]]) if is_roc else (
            [0, *curve["recall"]], [*curve["precision"][:1], *curve["precision"]])
        # A legend passes over a label that starts with an underscore, hence the invisible space.
        axes.plot(x[:len(y)], y, "--" if curve in pooled else "-", gid=f"curve-{place}",
                  color=INK if curve in pooled else colour(place if is_named else len(COLOURS)),
                  linewidth=1.2 if curves[1:] else None, zorder=3 if is_named else 2,
                  drawstyle="default" if is_roc else "steps-pre",
                  label=f"\u200b{name}: {curve[area]:.3f}" if is_named else None)
    if is_roc:  # and what guessing would give
        axes.plot([0, 1], [0, 1], ":", color=FAINT, linewidth=1)
    elif len(curves) == 1:
        axes.plot([0, 1], np.array((curves[0]["precision"] or [None])[-1:] * 2, float), ":",
                  color=FAINT, linewidth=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02),
             xlabel="false positive rate" if is_roc else "recall",
             ylabel="true positive rate" if is_roc else "precision")
    axes.legend(loc="lower right" if is_roc else "best", title_fontsize=9,
                title=("AUC" if is_roc else "average precision")
                + (", weakest" if len(named) + len(pooled) < len(curves) else ""))
