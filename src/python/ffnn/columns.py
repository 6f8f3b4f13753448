"""The columns of numpy, pandas, polars and Arrow, as the numbers and texts that C reads. What
they mean is for C to find. None of those libraries but numpy is imported unless the data is its."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from ffnn import native
from ffnn.native import Kind

Array = NDArray[Any]
SECOND, DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")
EXACT = 2 ** 53  # past this, a double does not hold every integer


@dataclass
class Column:
    kind: Kind
    values: Array  # [rows] or [rows, width]. For text, int64 indices of `texts`, or -1 for missing
    texts: Optional[list[str]] = None
    is_categorical: bool = False
    obstacle: Optional[bytes] = None  # why it cannot be read, for C to say if it is used

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.values.ndim > 1 else 1

    def struct(self, name: str, kept: list[Any]) -> native.Column:
        """`kept` gets what the struct points into."""
        values = self.values
        if not values.dtype.isnative or min(values.strides) < 0:
            values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
        made = native.Column(
            encode([name])[:-1], self.obstacle, self.kind,
            native.ELEMENTS.index(values.dtype.str[1:]), values.ctypes.data, self.width,
            values.strides[0], values.strides[1] if self.width > 1 else values.itemsize)
        kept += values, made
        if self.texts is not None:
            made.texts = texts = encode(self.texts)
            starts = np.append(0, 1 + np.flatnonzero(np.frombuffer(texts, np.uint8) == 0))
            made.starts, made.text_count = starts.ctypes.data, len(self.texts)
            made.is_categorical = self.is_categorical
            kept.append(starts)
        return made


def encode(texts: list[str]) -> bytes:
    """With a NUL after each. C refuses what is not UTF-8, with its place, if it is ever used."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") != len(texts):
        joined = "".join(text.replace("\0", "\\0") + "\0" for text in texts)
    return joined.encode(errors="surrogatepass")


def library_of(data: Any) -> str:
    """The library whose type this is, or is derived from; or an empty text."""
    for cls in type(data).__mro__:
        library = cls.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow"):
            return library
    return ""


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or bool(pandas and value is pandas.NA) or bool(value != value)


def text_of(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise TypeError(f"unhashable type: {type(value).__name__!r}")
    return "" if is_missing(value) else str(value)


def coded(codes: Any, uniques: Iterable[Any], is_categorical: bool = False) -> Column:
    texts = [value if type(value) is str else text_of(value) for value in uniques]
    return Column(Kind.TEXT, np.asarray(codes, np.int64), texts, is_categorical)


def from_objects(values: list[Any]) -> Column:
    if all(type(value) is float for value in values):
        return Column(Kind.NUMBERS, np.array(values, float))
    index: dict[Any, int] = {}
    return coded([index.setdefault(value, len(index)) for value in values], index)


def seconds_since_1970(dates: Array) -> Array:
    """Days, then seconds, then their fraction, so that it rounds as reading the text would."""
    days, seconds = dates.astype("M8[D]"), dates.astype("M8[s]")
    fraction = (dates - seconds) / SECOND
    return (days - np.datetime64(0, "D")) / DAY * 86400 + ((seconds - days) / SECOND + fraction)


def from_array(values: Array) -> Column:
    """Numbers and booleans may be a block, of two dimensions."""
    kind = values.dtype.kind
    if np.ma.is_masked(values):
        values = np.ma.filled(values.astype(float if kind in "iuf" else object), np.nan)
        return from_array(values)
    values = np.asarray(values)
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind in "iuf":
        return Column(Kind.NUMBERS, values if values.itemsize <= 8 else values.astype(float))
    if kind == "b":
        return Column(Kind.BOOLEANS, values.view(np.uint8))
    if kind == "M":
        return Column(Kind.DATES, seconds_since_1970(values))
    return Column(Kind.NUMBERS, values / SECOND) if kind == "m" else from_objects(values.tolist())


def from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        return coded(series.cat.codes, series.cat.categories, is_categorical=True)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    if hasattr(dtype, "pyarrow_dtype"):
        return from_arrow(sys.modules["pyarrow"].array(series))
    if dtype.kind == "M":
        return from_array(series.dt.tz_convert(None).to_numpy())
    if dtype.kind in "biuf":
        values = series.to_numpy(float, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(values) >= EXACT).any():
            return Column(Kind.BOOLEANS if dtype.kind == "b" else Kind.NUMBERS, values)
    codes, uniques = series.factorize()
    return coded(codes, uniques.tolist())


def from_polars(series: Any) -> Column:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype in (polars.String, polars.Categorical, polars.Enum):
        texts = series.cast(polars.String)
        uniques = texts.drop_nulls().unique(maintain_order=True)
        codes = texts.cast(polars.Enum(uniques)).to_physical().cast(polars.Int64).fill_null(-1)
        return coded(codes.to_numpy(), uniques.to_list(), dtype != polars.String)
    if dtype == polars.Boolean:
        return Column(Kind.BOOLEANS, series.cast(polars.Float32).to_numpy())
    if dtype.is_float() or dtype in (polars.Date, polars.Datetime, polars.Duration):
        return from_array(series.to_numpy())
    if dtype.is_integer() and dtype not in (getattr(polars, "Int128", None),):
        return from_integers(series.to_numpy(), series.to_list)
    return from_objects(series.to_list())


def from_integers(values: Array, exactly: Any) -> Column:
    """A library makes floats of integers if one is missing, which long ones do not survive."""
    is_rounded = values.dtype.kind == "f" and (np.abs(values) >= EXACT).any()
    return from_objects(exactly()) if is_rounded else from_array(values)


def from_arrow(values: Any) -> Column:
    arrow, dtype = sys.modules["pyarrow"], values.type
    types = arrow.types
    if types.is_nested(dtype):
        raise TypeError(f"unhashable type: '{dtype}'")
    if isinstance(values, arrow.ChunkedArray):
        values = values.combine_chunks()
    if types.is_string(dtype) or types.is_large_string(dtype):
        values = values.dictionary_encode()
    if types.is_dictionary(values.type):
        codes = values.indices.cast("int64").fill_null(-1).to_numpy()
        return coded(codes, values.dictionary.to_pylist(), types.is_dictionary(dtype))
    if types.is_boolean(dtype):
        return Column(Kind.BOOLEANS, values.cast("float32").to_numpy(zero_copy_only=False))
    if types.is_integer(dtype):
        return from_integers(values.to_numpy(zero_copy_only=False), values.to_pylist)
    return from_array(values.to_numpy(zero_copy_only=False))


def column_of(data: Any) -> Column:
    """It raises TypeError for values that are lists or the like."""
    read = {"pandas": from_pandas, "polars": from_polars, "pyarrow": from_arrow}
    if library_of(data) == "pandas" and not hasattr(data, "iloc"):  # an Index, or one of its arrays
        data = sys.modules["pandas"].Series(data)
    if library_of(data) in read and getattr(data, "ndim", 1) == 1:
        return read[library_of(data)](data)
    return from_array(data if isinstance(data, np.ndarray) else array_of(data))


def array_of(data: Any) -> Array:
    """Lists that mix text with other things keep each as it is."""
    if hasattr(data, "toarray"):
        raise TypeError("sparse data is not supported: convert it with .toarray()")
    array = np.asanyarray(data) if not isinstance(data, np.matrix) else np.asarray(data)
    is_list = isinstance(data, (list, tuple))
    return np.array(data, object) if is_list and array.dtype.kind in "US" else array
