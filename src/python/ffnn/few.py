"""A few rows as the library's raw values, for which a frame would cost far more than the model.

Only what has one plain reading is taken here, such as a category spelt just as the model has it.
Anything else gives None, and goes the long way: there C finds its meaning, and warns or refuses."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timezone
from functools import cached_property
from math import nan
from struct import pack
from typing import Any, Optional

import numpy as np

from ffnn import frames
from ffnn.columns import library_of

MOST_CELLS = 1024  # past this, a frame is quicker than a loop over them
DOUBLE = np.dtype(float)
INTEGERS = {int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
NUMBERS = {float, np.float64, *INTEGERS}
LABELS = {str, np.str_, *INTEGERS}
Shape = tuple[int, ...]  # (rows,), or () for a lone row
Raw = tuple[bytes, Shape]


class NotPlain(Exception):
    pass


def missing(value: Any) -> float:
    if value is None or isinstance(value, float) and value != value:
        return nan
    raise NotPlain


def number(value: Any) -> float:
    return float(value) if type(value) in NUMBERS else missing(value)


def boolean(value: Any) -> float:
    return float(value) if type(value) in (bool, np.bool_) else missing(value)


def seconds(value: Any) -> float:
    if type(value) is date:
        value = datetime(value.year, value.month, value.day)
    if not isinstance(value, datetime) or value.microsecond or getattr(value, "nanosecond", 0):
        return missing(value)  # pandas' NaT is here too, as its parts are NaN
    return (value if value.tzinfo else value.replace(tzinfo=timezone.utc)).timestamp()


def reader_of(column: dict[str, Any]) -> Callable[[Any], float]:
    otherwise = {"number": number, "boolean": boolean, "date": seconds}.get(column["kind"], missing)
    codes = {level: float(code) for code, level in enumerate(column["levels"])}

    def level(value: Any) -> float:
        code = codes.get(str(value)) if type(value) in LABELS else None
        return otherwise(value) if code is None else code

    return level if codes else otherwise


class FewRows:
    """`columns` are the model's inputs as its info has them, and `names` those of their values."""

    def __init__(self, columns: list[dict[str, Any]], names: list[str], most: int) -> None:
        self.columns, self.names, self.most = columns, names, most
        self.takes_numbers = all(column["kind"] == "number" for column in columns)

    @cached_property
    def readers(self) -> list[Callable[[Any], float]]:
        return [reader for column in self.columns
                for reader in [reader_of(column)] * column["width"]]

    def by_position(self, X: Any) -> Optional[Raw]:
        """An array or a list, of rows or of one row's values."""
        width = len(self.names)
        if type(X) is list or type(X) is tuple:
            if X and type(X[0]) in (list, tuple):
                return self.encode(X, (len(X),))
            return self.encode([X], ()) if width > 1 else None
        if type(X) is not np.ndarray:
            return None
        shape = X.shape[:-1]
        if not (0 < X.size <= self.most * width and X.shape[-1:] == (width,)
                and (len(shape) == 1 or not shape and width > 1)):
            return None
        if X.dtype is DOUBLE and self.takes_numbers:
            return X.tobytes(), shape
        if X.dtype.kind in "iuf" and self.takes_numbers:
            return X.astype(DOUBLE).tobytes(), shape
        if X.dtype.kind not in "iufOU" or X.size > MOST_CELLS:
            return None
        return self.encode(X.tolist() if shape else [X.tolist()], shape)

    def by_name(self, X: Any) -> Optional[Raw]:
        """A table, a row of one, or a dict of values or of lists."""
        if type(X) is dict:
            return self.of_dict(X)
        library = library_of(X)
        shape: Shape = getattr(X, "shape", ())
        if library == "pandas" and len(shape) == 1 and len(self.names) > 1:
            return self.of_table(X.index.tolist(), [X.tolist()], ())
        if len(shape) != 2 or library not in ("pandas", "polars") or shape[0] > self.most:
            return None
        labels = frames.names_of(X) or []
        if self.takes_numbers and labels == self.names and library == "pandas":
            values = X.to_numpy()
            if values.dtype.kind == "f":
                return self.by_position(values)
        if shape[0] * shape[1] > MOST_CELLS:
            return None
        rows = X.rows() if library == "polars" else X.to_numpy(object).tolist()
        return self.of_table(labels, rows, shape[:1])

    def of_dict(self, X: dict[Any, Any]) -> Optional[Raw]:
        columns = [X.get(name, NotPlain) for name in self.names]
        if type(columns[0]) is not list:
            return self.encode([columns], (1,))
        count = len(columns[0])
        if count > self.most or any(type(c) is not list or len(c) != count for c in columns):
            return None
        return self.encode(list(zip(*columns)), (count,))

    def of_table(self, labels: list[Any], rows: Sequence[Any], shape: Shape) -> Optional[Raw]:
        if labels == self.names:
            return self.encode(rows, shape)
        places = {label: place for place, label in enumerate(labels)}
        if len(places) < len(labels) or not places.keys() >= set(self.names):
            return None
        return self.encode([[row[places[name]] for name in self.names] for row in rows], shape)

    def encode(self, rows: Sequence[Any], shape: Shape) -> Optional[Raw]:
        readers = self.readers
        if not 0 < len(rows) <= min(self.most, MOST_CELLS // len(readers)):
            return None
        values: list[float] = []
        try:
            for row in rows:
                if type(row) not in (list, tuple) or len(row) != len(readers):
                    return None
                values += [read(value) for read, value in zip(readers, row)]
        except (NotPlain, OverflowError):
            return None
        return pack(f"{len(values)}d", *values), shape
