"""Users' tables and arrays as named columns, and those as the frame that C reads."""

import ctypes
from collections.abc import Mapping, Sequence, Sized
from typing import Any, Optional

import numpy as np

from ffnn import native
from ffnn.calls import warn
from ffnn.columns import Array, Column, array_of, column_of, library_of
from ffnn.native import Kind

UNREADABLE = b"holds lists or the like, and not single values; leave it out with --ignore"
Named = list[tuple[str, Any]]  # each column as the user has it; one of numbers may be a block


def as_table(data: Any) -> Any:
    """A list of dicts becomes a dict of lists, and a lazy frame is collected."""
    if isinstance(data, (list, tuple)) and data and all(isinstance(row, Mapping) for row in data):
        labels = dict.fromkeys(label for row in data for label in row)
        return {label: [row.get(label) for row in data] for label in labels}
    return data.collect() if library_of(data) == "polars" and hasattr(data, "collect") else data


def warn_of_unused_names(table: Any, owner: str) -> None:
    if any(isinstance(label, str) for label in names_of(table) or []):
        warn(f"X has column names, but {owner} was fitted without them, so its columns are taken "
             "in the order given; pass X.to_numpy() if that is the order of training")


def warn_of_other_orders(X: Any, **others: Any) -> None:
    """Rows are paired by position, as scikit-learn does it, where pandas would go by the index."""
    for name, other in others.items():
        if library_of(X) == library_of(other) == "pandas" and hasattr(other, "index") \
                and len(X) == len(other) and not X.index.equals(other.index) \
                and X.index.nlevels == other.index.nlevels and X.index.isin(other.index).all():
            warn(f"{name} has the index of X in another order, and rows are paired by position: "
                 f"pass {name}.loc[X.index] to pair them by index, or {name}.to_numpy() if the "
                 "positions are right")


def names_of(data: Any) -> Optional[list[Any]]:
    """The labels of a table's columns, or None if the data has none."""
    if isinstance(data, np.ndarray):
        return list(data.dtype.names) if data.dtype.names else None
    library = library_of(data)
    if library and hasattr(data, "columns"):
        labels = data.schema.names if library == "pyarrow" else data.columns
        return labels.tolist() if library == "pandas" else labels
    return list(data) if isinstance(data, Mapping) and not hasattr(data, "toarray") else None


def by_name(data: Any) -> Named:
    labels = names_of(data) or []
    if library_of(data) == "pandas":  # whose labels may repeat
        values = [series for _, series in data.items()]
    else:
        values = [data[label] for label in labels]
    return [(str(label) or f"Unnamed: {i}",  # as C names a file's, which it then leaves out
             value if isinstance(value, Sized) and not np.isscalar(value) else [value])
            for i, (label, value) in enumerate(zip(labels, values))]


def matrix_of(data: Any, what: str) -> Array:
    array = array_of(data)
    if array.ndim != 2:
        raise ValueError(f"{what} has the shape {array.shape}, and should be rows of values. "
                         f"Reshape your data, as with {what}.reshape(len({what}), -1)")
    return array


def width_of(data: Any) -> int:
    labels = names_of(data)
    return data.shape[1] if labels is None else len(labels)


def elements(name: str, width: int) -> list[str]:
    return [f"{name}[{i}]" for i in range(width)] if width > 1 else [name]


def by_position(data: Any, names: Sequence[str]) -> Named:
    """`data` is a table or a matrix, with a column for each name; or one name is for a block."""
    width = width_of(data)
    is_table = names_of(data) is not None
    if len(names) == 1 and not is_table and data.dtype.kind in "biuf":
        return [(names[0], data)]
    values = [column for _, column in by_name(data)] if is_table else list(data.T)
    return list(zip(elements(names[0], width) if len(names) == 1 else names, values))


def unused(name: str, taken: Sequence[str]) -> str:
    """C matches names in any letter case."""
    lowered = {other.lower().partition("[")[0] for other in taken} | {t.lower() for t in taken}
    while name.lower() in lowered:
        name += "_"
    return name


def target_columns(y: Any, taken: Sequence[str]) -> Named:
    """Under their own names if they have them, and no input does."""
    if names_of(y) is not None:
        return [(unused(name, taken), values) for name, values in by_name(y)]
    name = getattr(y, "name", None)
    name = unused(name if isinstance(name, str) and name else "y", taken)
    if library_of(y):
        return [(name, y)]
    y = array_of(y)
    return [(name, y)] if y.ndim == 1 else by_position(matrix_of(y, "y"), [name])


def read(name: str, data: Any) -> Column:
    try:
        column = data if isinstance(data, Column) else column_of(data)
    except TypeError as error:
        if library_of(data):
            return Column(Kind.TEXT, np.full(len(data), -1), [], obstacle=UNREADABLE)
        raise TypeError(f"in the column {name!r}, each argument must be a string, a number, a date "
                        f"or missing ({error})") from error
    if column.values.ndim not in (1, 2) or (column.kind == Kind.DATES and column.width > 1):
        raise ValueError(f"{name!r} has the shape {column.values.shape}, and is no column")
    return column


def read_all(named: Named) -> tuple[list[Column], int]:
    """Also returns the number of rows."""
    columns = [read(name, data) for name, data in named]
    rows = len(columns[0].values) if columns else 0
    for (name, _), column in zip(named, columns):
        if len(column.values) != rows:
            raise ValueError(f"inconsistent numbers of samples: {named[0][0]!r} has {rows} rows, "
                             f"and {name!r} has {len(column.values)}")
    return columns, rows


class Frame:
    """It stands for its struct in a call, and keeps alive all that the struct points into."""

    def __init__(self, title: str, named: Named, is_arrays: bool = False) -> None:
        self.columns = (native.Column * len(named))()
        self.struct = native.Frame(title.encode(errors="backslashreplace"), self.columns,
                                   len(named), 0, is_arrays)
        self.hold(named, 0)
        self.struct.rows = self.rows = self.struct.held_end
        self._as_parameter_ = ctypes.pointer(self.struct)

    def hold(self, named: Named, first: int) -> None:
        """Makes these the rows from `first` on."""
        columns, rows = read_all(named)
        self.kept: list[Any] = []
        for i, ((name, _), column) in enumerate(zip(named, columns)):
            made = column.struct(name, self.kept)
            if self.struct.held_end:  # C has judged the first part's
                made.obstacle = self.columns[i].obstacle
            self.columns[i] = made
        self.struct.held_begin, self.struct.held_end = first, first + rows
