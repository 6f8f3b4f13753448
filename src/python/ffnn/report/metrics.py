"""What the report knows about each metric."""

import math
from collections.abc import Collection

TITLES = {"loss": "Loss", "accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy",
          "f1_macro": "Macro F1", "log_loss": "Log loss", "auc": "AUC",
          "average_precision": "Average precision", "rmse": "RMSE", "nrmse": "Normalised RMSE",
          "mae": "MAE", "r2": "R²", "max_error": "Largest error", "nll": "Negative log-likelihood",
          "coverage_90": "90% coverage"}
HEADLINES = ("accuracy", "auc", "average_precision", "rmse", "nrmse", "r2")
RISING = ("accuracy", "balanced_accuracy", "f1_macro", "auc", "average_precision", "r2")


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def in_one_unit(metrics: Collection[str]) -> list[str]:
    """The RMSE of several targets is ruled by the largest unit, so the normalised one stands in."""
    return [name for name in metrics if name != "rmse" or "nrmse" not in metrics]


def badness(metric: str, value: float) -> float:
    """Lower is better, and an undefined value is worst."""
    if math.isnan(value):
        return math.inf
    return abs(value - 0.9) if metric == "coverage_90" else -value if metric in RISING else value
