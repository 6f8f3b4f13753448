"""From the arguments of `fit` to a model."""

import numbers
import os
import sys
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np

from ffnn import frames, keywords, native
from ffnn.calls import Call, warn
from ffnn.columns import array_of, library_of
from ffnn.frames import Frame, Named
from ffnn.model import Model, load

BLOCK = "x"  # the name of an array of inputs, as in an HDF5 file


@dataclass
class Inputs:
    """The columns that training had. Later rows with no names have them in the same order."""

    width: int
    names: Optional[list[str]]  # None for an array

    def of(self, X: Any, owner: str) -> Named:
        is_table = frames.names_of(X) is not None
        if is_table and self.names:
            return frames.by_name(X)
        X = X if is_table else frames.matrix_of(X, "X")
        if frames.width_of(X) != self.width:
            raise ValueError(f"X has {frames.width_of(X)} features, but {owner} is expecting "
                             f"{self.width} features as input")
        frames.warn_of_unused_names(X, owner)
        return frames.by_position(X, self.names or [BLOCK])


def inputs_of(X: Any, start: Optional[Model]) -> Inputs:
    labels = frames.names_of(X)
    if labels is not None:
        return Inputs(len(labels), [str(label) for label in labels])
    shape = frames.matrix_of(X, "X").shape
    if not shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    return Inputs(len(start.input_names), start.input_names) if start else Inputs(shape[1], None)


def starting_model(given: Any) -> Optional[Model]:
    if not isinstance(given, (str, os.PathLike, Model, type(None))):
        raise TypeError("init_from takes a path, or a model such as a fitted estimator's model_, "
                        f"not a {type(given).__name__}")
    return given if given is None or isinstance(given, Model) else load(given)


def in_order(targets: Named, labels: list[Any], names: list[str]) -> Named:
    """Gives the targets the names that they have in training. If their own `labels` are those
    names, they go by them, and otherwise by position."""
    own = [str(label).rstrip("_") for label in labels]  # `unused` may have lengthened a name
    wanted = [name.rstrip("_") for name in names]
    if len(set(own)) == len(own) and sorted(own) == sorted(wanted):
        targets = [targets[own.index(name)] for name in wanted]
    elif set(own) & set(wanted) and own != wanted:
        raise ValueError(f"y has the columns {labels}, and training's are {names}")
    if len(names) != len(targets):
        return targets
    return [(name, values) for name, (_, values) in zip(names, targets)]


def warn_of_copies(X: Any, y: Any, options: dict[str, Any]) -> None:
    """As in fit(table, table["price"]). The command line never takes its target for an input."""
    if frames.names_of(X) is None or not library_of(y) or "features" in options:
        return
    targets = frames.by_name(y) if frames.names_of(y) else [(str(getattr(y, "name", "")), y)]
    inputs = dict(frames.by_name(X))
    for name, values in targets:
        if name in inputs and name not in listed(options.get("ignore")) \
                and isinstance(inputs[name], type(values)) and values.equals(inputs[name]):
            warn(f"X has the target {name!r} among its columns, so the model will learn to copy "
                 f"it: drop it from X, or add ignore=[{name!r}]")


def one_each(values: Any, what: str, rows: int) -> Any:
    if isinstance(values, numbers.Real):
        return np.full(rows, values)
    values = values if library_of(values) else array_of(values)
    if len(getattr(values, "shape", [0])) != 1:
        raise ValueError(f"{what} has the shape {values.shape}, and needs one value for each row")
    return values


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else str(value).split(",")


def add_weights(named: Named, options: dict[str, Any], sample_weight: Any, rows: int) -> None:
    if sample_weight is None:
        return
    if "weight" in options:
        raise ValueError("give sample_weight or the keyword weight, not both")
    options["weight"] = frames.unused("weight", [name for name, _ in named])
    named.append((options["weight"], one_each(sample_weight, "sample_weight", rows)))


def add_groups(named: Named, options: dict[str, Any], groups: Any, rows: int) -> None:
    if groups is None:
        return
    name = frames.unused("groups", [name for name, _ in named])
    named.append((name, one_each(groups, "groups", rows)))
    options["ignore"] = [*listed(options.get("ignore")), name]
    if not str(options.setdefault("split", f"group:{name}")).endswith(f":{name}"):
        raise ValueError(f"split={options['split']!r} would not use groups: leave one of them out")


def name_positions(options: dict[str, Any], width: int) -> None:
    """An array's columns may be chosen by their positions."""
    names = dict(enumerate(frames.elements(BLOCK, width)))
    for keyword in keywords.in_groups("Columns"):
        if isinstance(options.get(keyword), list):
            options[keyword] = [names.get(item, item) for item in options[keyword]]


class Training:
    """`options` are by the options' own names, and get the names of the columns that are added."""

    def __init__(self, options: dict[str, Any], start: Optional[Model], inputs: Inputs) -> None:
        self.options, self.start, self.inputs = options, start, inputs
        self.notes: list[str] = []
        if not inputs.names:
            name_positions(options, inputs.width)

    def labelled(self, X: Any, y: Any) -> tuple[Named, int]:
        X = frames.as_table(X)
        frames.warn_of_other_orders(X, y=y)
        named = self.inputs.of(X, "the estimator")
        targets = frames.target_columns(y, [name for name, _ in named])
        if self.start:
            self.options["target"] = [column["name"] for column in self.start.info["targets"]]
        names = self.options.setdefault("target", [name for name, _ in targets])
        targets = in_order(targets, frames.names_of(y) or [], names)
        columns = [(name, frames.read(name, values)) for name, values in targets]
        for _, column in columns:
            column.is_categorical |= self.options["task"] == "classification"
        return named + columns, len(columns[0][1].values) if columns else 0

    def frame(self, title: str, named: Named) -> Frame:
        frame = Frame(title, named, is_arrays=named[0][0] == BLOCK and not self.inputs.names)
        if not frame.rows:
            raise ValueError(f"{title} has 0 sample(s), while a minimum of 1 is required")
        return frame

    def held_out(self, title: str, data: Any) -> Optional[Frame]:
        if data is None:
            return None
        if not isinstance(data, (tuple, list)) or len(data) not in (2, 3):
            raise ValueError(f"{title} is (X, y) or (X, y, sample_weight)")
        named, rows = self.labelled(*data[:2])
        weight = self.options.get("weight")
        if len(data) == 3 and not weight:
            raise ValueError(f"{title} has weights, so the training rows need them too")
        if weight and all(name != weight for name, _ in named):
            named.append((weight, one_each(data[2] if data[2:] else 1, "sample_weight", rows)))
        return self.frame(title, named)

    def run(self, X: Any, y: Any, sample_weight: Any, groups: Any, validation_data: Any,
            test_data: Any) -> Model:
        named, rows = self.labelled(X, y)
        frames.warn_of_other_orders(X, sample_weight=sample_weight, groups=groups)
        warn_of_copies(X, y, self.options)
        add_weights(named, self.options, sample_weight, rows)
        add_groups(named, self.options, groups, rows)
        held_out = (self.held_out("validation_data", validation_data),
                    self.held_out("test_data", test_data))
        call = Call(progress=bool(self.options.get("progress")))
        start = self.start.image if self.start else None
        model = Model(call.apart(native.fit, keywords.encode(self.options), self.frame("X", named),
                                 *held_out, start, len(start or b"")))
        self.notes = call.notes
        if call.struct.wants_progress:
            print(*summary(model, self.notes), sep="\n", file=sys.stderr)
        return model


def summary(model: Model, notes: list[str]) -> list[str]:
    lines = [f"Trained on {model.info['rows']} rows."]
    for rows, metrics in model.info["metrics"].items():
        shown = [f"{name} {value:.4g}" for name, value in (metrics or {}).items()
                 if isinstance(value, float)]
        lines += [f"{rows}: {', '.join(shown)}"] if shown else []
    return lines + [f"hint: {note}" for note in notes]
