"""ffnn.prepare: tables and arrays as the HDF5 dataset that ffnn_train reads in place."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Optional

import numpy as np

from ffnn import frames, keywords, native, training
from ffnn.calls import Call
from ffnn.columns import array_of
from ffnn.frames import Frame, Named
from ffnn.model import FilePath

KEYWORDS = ["target", *keywords.in_groups("Columns", "Reading")]
PART_VALUES = 4 << 20  # that are in memory at once


class Parts(Frame):
    """A frame whose rows come a part at a time. `start` gives the parts anew, from the first."""

    def __init__(self, title: str, start: Callable[[], Iterator[Named]], rows: int,
                 is_arrays: bool = False) -> None:
        self.start, self.parts = start, start()
        self.error: Optional[Exception] = None
        super().__init__(title, next(self.parts, []), is_arrays)
        self.struct.rows = self.rows = rows
        self.struct.fetch = native.Fetch(self.fetch)

    def fetch(self, row: int) -> int:
        try:
            self.parts = self.parts if row else self.start()
            self.hold(next(self.parts), row)
        except Exception as error:  # C cannot pass it on
            self.error = error
            return 1
        return 0


def signature(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        return file.read(6)


def from_parquet(path: FilePath) -> Frame:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from error
    file = pyarrow.parquet.ParquetFile(path)
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in file.schema_arrow.names
             if not (name in index and name.startswith("__index_level_"))]

    def start() -> Iterator[Named]:
        batches = file.iter_batches(max(PART_VALUES // max(len(names), 1), 1), columns=names)
        return (frames.by_name(batch) for batch in batches if batch.num_rows)

    return Parts(os.fsdecode(path), start, file.metadata.num_rows)


def loaded(data: Any) -> Any:
    """A .npy file is mapped, so that it need not fit in memory."""
    if not isinstance(data, (str, os.PathLike)):
        return data
    return np.load(os.fspath(data), mmap_mode="r", allow_pickle=False)


def as_rows(data: Any) -> Any:
    """Each row's values side by side, such as a picture's."""
    array = array_of(data)
    return array.reshape(len(array), -1) if array.ndim > 2 and array.size else array


def from_arrays(arrays: Named, options: dict[str, Any]) -> Frame:
    """x and y, and perhaps weight, keep their shapes and types."""
    arrays = [(name, as_rows(values)) for name, values in arrays]
    rows = len(arrays[0][1])
    if any(len(values) != rows for _, values in arrays):
        raise ValueError("inconsistent numbers of samples: " + ", ".join(
            f"{name} has {len(values)}" for name, values in arrays))
    if len(arrays) == 3:
        options["weight"] = "weight"
    step = max(PART_VALUES * rows // max(arrays[0][1].size, 1), 1)

    def start() -> Iterator[Named]:
        for first in range(0, rows, step):
            yield [(name, values[first:first + step].copy(order="C")) for name, values in arrays]

    return Parts("X", start, rows, is_arrays=True)


def frame_of(data: Any, y: Any, sample_weight: Any, options: dict[str, Any]) -> Frame:
    data = frames.as_table(data)
    frames.warn_of_other_orders(data, y=y, sample_weight=sample_weight)
    if frames.names_of(data) is None:
        data = {training.BLOCK: data}
    named = [(name, values if frames.library_of(values) else as_rows(values))
             for name, values in frames.by_name(data)]
    if y is not None:
        targets = frames.target_columns(y, [name for name, _ in named])
        options.setdefault("target", [name for name, _ in targets])
        named += targets
    training.add_weights(named, options, sample_weight, len(named[0][1]) if named else 0)
    arrays = dict(named)
    if sorted(arrays) in (["x", "y"], ["weight", "x", "y"]) and np.ndim(arrays["x"]) == 2 \
            and arrays["x"].dtype.kind in "biuf":
        return from_arrays([(name, arrays[name]) for name in ("x", "y", "weight")[:len(arrays)]],
                           options)
    return Frame("the table", [column for name, values in named for column in (
        frames.by_position(values, [name]) if np.ndim(values) == 2 else [(name, values)])])


def prepare(data: Any, output: FilePath, y: Any = None, sample_weight: Any = None, *,
            progress: bool = False, **options: Any) -> None:
    """Writes a dataset for ffnn_train, which reads it in place on any number of ranks.

    `data` is a pandas, polars or Arrow table, a dict of arrays, an array, (X, y), or the path of a
    Parquet, .npy or .npz file. `y` and `sample_weight` may be arrays or .npy files. The
    keywords are ffnn_prepare's options, such as target, ignore, categorical and missing.
    """
    keywords.check_known(options, KEYWORDS, "prepare")
    options = keywords.options_of(options)
    if isinstance(data, tuple) and len(data) == 2 and y is None:
        data, y = data
    for path in data, y, sample_weight:
        if isinstance(path, (str, os.PathLike)) and Path(output).exists() \
                and Path(output).samefile(path):
            raise ValueError(f"the output {output} is also an input; name another file")
    kind = signature(data) if isinstance(data, (str, os.PathLike)) else None
    frame: Optional[Frame] = None
    if kind is None or kind.startswith((b"\x93NUMPY", b"PK")):
        frame = frame_of(loaded(data), loaded(y), loaded(sample_weight), options)
    elif y is not None or sample_weight is not None:
        raise ValueError("name a file's columns with the keywords target and weight")
    elif kind.startswith(b"PAR1"):
        frame = from_parquet(data)
    try:
        Call(progress=progress).apart(native.prepare, keywords.encode(options), frame,
                                      None if frame else os.fsencode(data), os.fsencode(output))
    except RuntimeError:
        if isinstance(frame, Parts) and frame.error:
            raise frame.error from None
        raise
