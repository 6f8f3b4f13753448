"""A trained model: raw rows in, labels or the targets' units out."""

import ctypes
import json
import os
import weakref
from pathlib import Path
from typing import Any, Optional, Union

import numpy as np

from ffnn import frames, native
from ffnn.calls import Call
from ffnn.columns import Array, array_of
from ffnn.few import FewRows, Raw
from ffnn.frames import Frame, Named
from ffnn.tools import files

FilePath = Union[str, "os.PathLike[str]"]
MOST_THREADS = 1024
# A new thread may wait milliseconds, so none is started for up to this many times `FewRows.most`.
THREADLESS_FACTOR = 32
first_double: Any = ctypes.c_double.from_buffer  # a third of the cost of an array's .ctypes


def load(path: FilePath) -> "Model":
    """Loads a model file, a checkpoint, or the model in a run folder."""
    file = files.locate_model(Path(path))
    return Model(file.read_bytes(), str(file))


def as_durations(seconds: Array) -> Array:
    """To the microsecond, and NaT for what is not finite."""
    return np.rint(np.where(np.abs(seconds) < 1e12, seconds, np.nan) * 1e6).astype("m8[us]")


class Model:
    """A trained model. Any number of threads may use it at once.

    Rows are a pandas, polars or Arrow table, a dict or a list of dicts, whose columns are found by
    name; or an array with a column for each of `input_names`. An array of one dimension is one row,
    and its result has one dimension less. A category is given as itself, never as a code.
    """

    def __init__(self, image: bytes, name: str = "the model") -> None:
        self.image = image  # the bytes of its file
        self.threads: Optional[int] = None  # the most that one call may use
        # A call that may outlast its caller takes the model itself, which keeps the handle alive.
        self._as_parameter_ = self._handle = ctypes.c_void_p()
        Call().here(native.load, image, len(image), os.fsencode(name), self._handle)
        weakref.finalize(self, native.free, self._handle).atexit = False
        self._info = info = self.info
        self.task: str = info["task"]
        self.output_names: list[str] = info["outputs"]
        self.input_names: list[str] = [native.input_name(self._handle, i).decode()
                                       for i in range(native.input_count(self._handle))]
        self._column_names = [column["name"] for column in info["inputs"]]
        self._wanted = {name.lower() for name in self._column_names + self.input_names}
        self._few = FewRows(info["inputs"], self.input_names, native.few_rows(self._handle))
        self._gives_dates = self.task == "regression" and all(
            column["kind"] == "date" for column in info["targets"])
        self.classes = self._find_classes() if self.task == "classification" else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.image,), {"threads": self.threads}

    def __repr__(self) -> str:
        return (f"<ffnn.Model: {self.task}, {len(self.input_names)} inputs, "
                f"{len(self.output_names)} outputs>")

    @property
    def info(self) -> dict[str, Any]:
        """What `ffnn_info --json` prints: the columns, the settings and the metrics."""
        length = ctypes.c_size_t()
        for _ in "measure", "fill":
            text = ctypes.create_string_buffer(length.value + 1)
            if native.info(self._handle, text, len(text), length):
                raise MemoryError
        return dict(json.loads(text.value))

    def save(self, path: FilePath) -> None:
        """Writes the file that every ffnn program and library reads. It is whole or not there.
        It replaces another model, but no other HDF5 file, such as data or a checkpoint."""
        Call().here(native.check_output, os.fsencode(path))
        files.replace(Path(path), self.image)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Each row's class, its labels as 0 or 1, or its targets; [rows] if there is one of those.
        With `return_std`, also the targets' standard deviations, from a model with error bars."""
        outputs, deviations = self._run(X, return_std)
        if self.classes is not None:
            return self.classes[outputs.argmax(-1)]
        if self.task == "multilabel":
            return (outputs >= 0.5).astype(int)
        return self._quantities(outputs, deviations, outputs.shape[-1] == 1)

    def _quantities(self, outputs: Array, deviations: Optional[Array], is_flat: bool) -> Any:
        if self._gives_dates:
            outputs = as_durations(outputs) + np.datetime64(0, "s")
            deviations = deviations if deviations is None else as_durations(deviations)
        if deviations is None:
            return outputs.T[0] if is_flat else outputs
        return (outputs.T[0], deviations.T[0]) if is_flat else (outputs, deviations)

    def predict_proba(self, X: Any) -> Array:
        """[rows, outputs], in the order of `output_names`."""
        if self.task == "regression":
            raise ValueError("a regression has no probabilities: use predict")
        return self._run(X, False)[0]

    def jacobian(self, X: Any) -> Array:
        """[rows, outputs, inputs]: each output's derivative by each raw input."""
        slopes = self._differentiate_few(self._raw(X))
        if slopes is not None:
            return slopes
        frame, is_lone = self._frame(X)
        slopes = self._differentiate(frame)
        return slopes[0] if is_lone else slopes

    def _differentiate_few(self, raw: Optional[Raw]) -> Optional[Array]:
        if raw is None or raw[1] not in ((), (1,)):
            return None
        slopes = np.empty((*raw[1], len(self.output_names), len(self.input_names)))
        is_done = native.jacobian_few(self._handle, raw[0], 1, first_double(slopes))
        return slopes if is_done else None

    def _differentiate(self, frame: Frame) -> Array:
        slopes = np.empty((frame.rows, len(self.output_names), len(self.input_names)))
        self._call(frame.rows * (1 + len(self.output_names)), native.jacobian, frame, slopes.ctypes)
        return slopes

    def _find_classes(self) -> Array:
        """The labels, as the numbers or booleans that they were if they were no text."""
        names, target = self.output_names, self._info["targets"][0]
        if target["kind"] == "boolean" and [n.lower() for n in names] == ["false", "true"]:
            return np.array([False, True])
        if target["kind"] != "number" or len(self._info["targets"]) > 1:
            return np.array(names, object)
        values = np.array(names, float)
        return values.astype(int) if (values == np.rint(values)).all() else values

    def _outputs_of(self, labels: Array) -> Array:
        """The output that stands for each of a classifier's labels, or -1."""
        outputs = np.empty(len(labels))
        frame = Frame("y", [(self._info["targets"][0]["name"], labels)])
        Call().here(native.classes, self._handle, frame, outputs.ctypes.data)
        return outputs.astype(int)

    def _run(self, X: Any, with_deviations: bool) -> tuple[Array, Optional[Array]]:
        results = self._run_few(self._raw(X), with_deviations)
        if results:
            return results
        frame, is_lone = self._frame(X)
        outputs, deviations = self._run_frame(frame, with_deviations)
        if is_lone:
            return outputs[0], deviations if deviations is None else deviations[0]
        return outputs, deviations

    def _raw(self, X: Any) -> Optional[Raw]:
        return self._few.by_position(X) or self._few.by_name(X)

    def _run_few(self, raw: Optional[Raw],
                 with_deviations: bool) -> Optional[tuple[Array, Optional[Array]]]:
        """The quick way, for a few rows about which there is nothing to say."""
        if raw is None:
            return None
        rows, shape = raw
        count = shape[0] if shape else 1
        if with_deviations:
            both = np.empty((2, *shape, len(self.output_names)))
            is_done = native.predict_std_few(self._handle, rows, count, first_double(both))
            return (both[0], both[1]) if is_done else None
        outputs = np.empty((*shape, len(self.output_names)))
        is_done = native.predict_few(self._handle, rows, count, first_double(outputs))
        return (outputs, None) if is_done else None

    def _run_frame(self, frame: Frame, with_deviations: bool) -> tuple[Array, Optional[Array]]:
        outputs = np.empty((frame.rows, len(self.output_names)))
        deviations = np.empty_like(outputs) if with_deviations else None
        self._call(frame.rows, native.predict, frame, outputs.ctypes,
                   None if deviations is None else deviations.ctypes)
        return outputs, deviations

    def _call(self, rows: int, function: Any, *arguments: Any) -> None:
        if self.threads is not None and self.threads not in range(1, MOST_THREADS + 1):
            raise ValueError(f"threads takes a whole number from 1 to {MOST_THREADS}, not "
                             f"{self.threads!r}")
        call = Call(self.threads and int(self.threads))
        make = call.here if rows <= THREADLESS_FACTOR * self._few.most else call.apart
        make(function, self, *arguments)

    def _used(self, named: Named) -> Named:
        """Leaves out what is surely no input, unless that would hide a misspelt one."""
        used = [(name, values) for name, values in named if name.lower() in self._wanted]
        return used if len(used) >= len(self._column_names) else named

    def _named(self, X: Any) -> Named:
        """A table or a matrix, under the model's names. A block takes a table's columns in turn."""
        names = self._column_names if len(self._column_names) == 1 else self.input_names
        width, is_table = frames.width_of(X), frames.names_of(X) is not None
        if is_table:
            named = frames.by_name(X)
            is_block = len(names) < width == len(self.input_names)
            if not is_block or any(name.lower() in self._wanted for name, _ in named):
                return self._used(named)
            frames.warn_of_unused_names(X, "the model")
        if width != len(self.input_names):
            raise ValueError(f"X has {width} features, but the model is expecting "
                             f"{len(self.input_names)} features as input: see its input_names")
        return frames.by_position(X, names)

    def _frame(self, X: Any) -> tuple[Frame, bool]:
        """Also says whether it was a lone row."""
        X, is_lone = frames.as_table(X), False
        if frames.names_of(X) is None:
            if hasattr(X, "to_frame") and len(self.input_names) > 1:  # a table's row, with names
                return Frame("X", self._named(dict(X.items()))), True
            X = array_of(X)
            is_lone = X.ndim == (1 if len(self.input_names) > 1 else 0)
            if X.ndim < 2:
                X = X.reshape((1, -1) if is_lone else (-1, 1))
            X = frames.matrix_of(X, "X")
        return Frame("X", self._named(X)), is_lone
