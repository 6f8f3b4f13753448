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
from ffnn.frames import Frame, Named
from ffnn.tools import files

FilePath = Union[str, "os.PathLike[str]"]
MOST_THREADS = 1024
FEW_REPAYING_THREADS = 32  # times the rows that wake a thread: a new one may wait milliseconds
DOUBLE = np.dtype(float)
first_double: Any = ctypes.c_double.from_buffer  # a third of the cost of an array's .ctypes


def load(path: FilePath) -> "Model":
    """Loads a model file, a checkpoint, or the model in a run folder."""
    file = files.locate_model(Path(path))
    return Model(file.read_bytes(), str(file))


class Model:
    """A trained model. Any number of threads may use it at once.

    Rows are a pandas, polars or Arrow table or a dict, whose columns are found by name; or an array
    with a column for each of `input_names`. An array of one dimension is one row, and its result
    has one dimension less. A category is given as itself, never as a code.
    """

    def __init__(self, image: bytes, name: str = "the model") -> None:
        self.image = image  # the bytes of its file
        self.threads: Optional[int] = None  # the most that one call may use
        self._handle = ctypes.c_void_p()
        Call().here(native.load, image, len(image), os.fsencode(name), self._handle)
        weakref.finalize(self, native.free, self._handle).atexit = False
        self._info = info = self.info
        self.task: str = info["task"]
        self.output_names: list[str] = info["outputs"]
        self.input_names: list[str] = [native.input_name(self._handle, i).decode()
                                       for i in range(native.input_count(self._handle))]
        self._column_names = [column["name"] for column in info["inputs"]]
        self._wanted = {name.lower() for name in self._column_names + self.input_names}
        self._takes_numbers = all(column["kind"] == "number" for column in info["inputs"])
        self._few = native.few_rows(self._handle)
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
        """Writes the file that every ffnn program and library reads. It is whole or not there."""
        files.replace(Path(path), self.image)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Each row's class, its labels as 0 or 1, or its targets; [rows] if there is one of those.
        With `return_std`, also the targets' standard deviations, from a model with error bars."""
        outputs, deviations = self._run(X, return_std)
        if self.classes is not None:
            return self.classes[outputs.argmax(-1)]
        if self.task == "multilabel":
            return (outputs >= 0.5).astype(int)
        if outputs.shape[-1] == 1:
            outputs = outputs.T[0]
            deviations = deviations if deviations is None else deviations.T[0]
        return (outputs, deviations) if return_std else outputs

    def predict_proba(self, X: Any) -> Array:
        """[rows, outputs], in the order of `output_names`."""
        if self.task == "regression":
            raise ValueError("a regression has no probabilities: use predict")
        return self._run(X, False)[0]

    def jacobian(self, X: Any) -> Array:
        """[rows, outputs, inputs]: each output's derivative by each raw input."""
        frame, is_lone = self._frame(X)
        slopes = self._differentiate(frame)
        return slopes[0] if is_lone else slopes

    def _differentiate(self, frame: Frame) -> Array:
        slopes = np.empty((frame.rows, len(self.output_names), len(self.input_names)))
        self._call(frame.rows * (1 + len(self.output_names)), native.jacobian, frame,
                   slopes.ctypes.data)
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
        outputs = None if with_deviations else self._run_few(X)
        if outputs is not None:
            return outputs, None
        frame, is_lone = self._frame(X)
        outputs, deviations = self._run_frame(frame, with_deviations)
        if is_lone:
            return outputs[0], deviations if deviations is None else deviations[0]
        return outputs, deviations

    def _run_few(self, X: Any) -> Optional[Array]:
        """The quick way, for a few rows of plain numbers about which there is nothing to say."""
        if type(X) is not np.ndarray:
            if not (self._takes_numbers and type(X).__name__ == "DataFrame" and len(X) <= self._few
                    and frames.names_of(X) == self.input_names):
                return None
            X = X.to_numpy()
        shape = X.shape
        count = shape[0] if len(shape) == 2 else 1
        if not (self._takes_numbers and 0 < len(shape) < 3 and 0 < count <= self._few
                and shape[-1] == len(self.input_names) and (len(shape) == 2 or shape[0] > 1)):
            return None
        if X.dtype is not DOUBLE:
            if X.dtype.kind not in "iuf":
                return None
            X = X.astype(DOUBLE)
        outputs = np.empty((*shape[:-1], len(self.output_names)))
        is_done = native.predict_few(self._handle, X.tobytes(), count, first_double(outputs))
        return outputs if is_done else None

    def _run_frame(self, frame: Frame, with_deviations: bool) -> tuple[Array, Optional[Array]]:
        outputs = np.empty((frame.rows, len(self.output_names)))
        deviations = np.empty_like(outputs) if with_deviations else None
        self._call(frame.rows, native.predict, frame, outputs.ctypes.data,
                   None if deviations is None else deviations.ctypes.data)
        return outputs, deviations

    def _call(self, rows: int, function: Any, *arguments: Any) -> None:
        if self.threads is not None and self.threads not in range(1, MOST_THREADS + 1):
            raise ValueError(f"threads takes a whole number from 1 to {MOST_THREADS}, not "
                             f"{self.threads!r}")
        call = Call(self.threads and int(self.threads))
        make = call.here if rows <= FEW_REPAYING_THREADS * self._few else call.apart
        make(function, self._handle, *arguments)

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
        if width != len(self.input_names):
            raise ValueError(f"X has {width} features, but the model is expecting "
                             f"{len(self.input_names)} features as input: see its input_names")
        return frames.by_position(X, names)

    def _frame(self, X: Any) -> tuple[Frame, bool]:
        """Also says whether it was a lone row."""
        is_lone = False
        if frames.names_of(X) is None:
            if hasattr(X, "to_frame") and len(self.input_names) > 1:  # a table's row, with names
                return Frame("X", self._named(dict(X.items()))), True
            X = array_of(X)
            is_lone = X.ndim == (len(self.input_names) > 1)
            if X.ndim < 2:
                X = X.reshape((1, -1) if is_lone else (-1, 1))
            X = frames.matrix_of(X, "X")
        return Frame("X", self._named(X)), is_lone
