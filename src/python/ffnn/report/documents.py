"""A run folder's JSON files, checked for the shape that the report relies on."""

import json
from pathlib import Path
from typing import Any

from ffnn.tools import files
from ffnn.tools.errors import Refusal

# A shape is a type; a tuple of shapes to choose from; a list of its items' shape; or a dict of its
# fields' shapes, where "*" stands for every field. An absent field is null.
NULL = type(None)
NUMBER = (int, float)
SERIES = [(*NUMBER, NULL)]
SCORES = (NULL, {"labels": (NULL, [str]), "confusion": (NULL, [SERIES]),
                 "targets": (NULL, {"*": {"r2": (*NUMBER, NULL)}})})
MEMBER = {"member": int, "recipe": str, "share": (*NUMBER, NULL), "steps": (int, NULL),
          "val_loss": (*NUMBER, NULL), "seconds": (*NUMBER, NULL)}
SUMMARY = {"status": str, "task": str, "step": int, "steps_per_epoch": int,
           "best_step": (int, NULL), "total_steps": int, "ranks": int, "threads": int, "isa": str,
           "precision": str, "weights": int, "train_rows": int, "validation_rows": int,
           "seconds": {"*": NUMBER}, "samples_per_second": NUMBER, "resumes": [int],
           "validation": SCORES, "test": SCORES,
           "trials": (NULL, [{"*": (*NUMBER, str, NULL)}]), "folds": (int, NULL),
           "members": (NULL, [MEMBER]), "validation_fingerprint": (str, NULL)}
SETTINGS = {"monitor": (str, NULL)}
TARGET = {"name": str, "actual": SERIES, "predicted": SERIES, "deviation": (NULL, SERIES)}
CURVE = {"label": (str, NULL), "auc": NUMBER, "average_precision": NUMBER, "recall": SERIES,
         "false_positive_rate": SERIES, "precision": SERIES}
SAMPLE = {"rows": str, "targets": [TARGET], "curves": (NULL, [CURVE])}


def series_agree(plot: dict[str, Any]) -> bool:
    return len({len(series) for series in plot.values() if isinstance(series, list)}) == 1


def fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, tuple):
        return any(fits(value, choice) for choice in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return False
        fields = dict.fromkeys(value, shape["*"]) if "*" in shape else shape
        return all(fits(value.get(name), fields[name]) for name in fields) and (
            shape not in (TARGET, CURVE) or series_agree(value))
    return isinstance(value, shape)


def read(path: Path, fields: dict[str, Any]) -> dict[str, Any]:
    try:
        content = json.loads(files.read(path))
        files.check_version(path, int(content.pop("format_version", 0)))
    except (AttributeError, TypeError, ValueError) as error:
        raise Refusal(f"{path} is damaged: it is not the JSON that ffnn_train writes") from error
    for name, shape in fields.items():
        if not fits(content.get(name), shape):
            raise Refusal(f"{path} is damaged: it has no valid '{name}'")
    return {name: value for name, value in content.items() if name != "format"}
