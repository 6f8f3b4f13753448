"""src/model/features/featuriser.c as ONNX."""

import numpy as np

from ffnn_tools.export.graph import Tensor
from ffnn_tools.export.model import Array, Features
from ffnn_tools.export.scaling import scale


def alarm(x: Tensor, width: int) -> Tensor:
    """[batch, 1]: 0, or NaN for a row that has NaN or infinity."""
    return x.apply("MatMul", np.zeros((width, 1)))


def soft_clip(z: Tensor) -> Tensor:
    z = z.apply("Clip", -1e9, 1e9)
    return z / (z * z * (1 / 9) + 1).apply("Sqrt")


def date_parts(rows: Tensor, f: Features, dates: Array) -> Tensor:
    each = np.repeat(dates, 2 * len(f.date_periods))
    seconds = rows.columns(each)
    turns = seconds / np.resize(np.repeat(f.date_periods, 2), len(each))
    quarter_for_cosine = np.resize([0, 0.25], len(each))
    angle = (turns - turns.apply("Floor") + quarter_for_cosine) * (2 * np.pi)
    parts: Tensor = angle.cast("float32").apply("Sin") * (f.scaling.spread[each] > 0)
    return parts.replace(seconds.is_nan(), 0)


def bins(slots: Tensor, knots: list[Array]) -> Tensor:
    x = slots.columns(np.repeat(np.arange(len(knots)), [len(k[1:]) for k in knots]))
    widths = np.concatenate([np.diff(k) for k in knots])
    factors = np.divide(1, widths, np.zeros_like(widths), where=widths > 0)
    rise: Tensor = (x - np.concatenate([k[:-1] for k in knots])) * factors
    return rise.apply("Clip", 0, 1) - 0.5


def encode_numbers(rows: Tensor, f: Features, values: Array) -> tuple[Tensor, Tensor]:
    """The network's inputs before the one-hot ones, and the alarm for unusable values."""
    raw = rows if len(values) == len(f.kinds) else rows.columns(values)
    optional, knots = f.has_missing[values], [f.knots[value] for value in values]
    dates = np.flatnonzero(f.kinds == "date")
    scaled = scale(raw, f.scaling.of(values))
    missing = raw.is_nan().apply("And", optional) if optional.any() else None
    if missing:
        scaled = scaled.replace(missing, 0)
    single = scaled.cast("float32")
    slots = soft_clip(single) if f.soft_clip else single
    if missing:
        slots = slots.replace(missing, f.fill[values])
    more = []
    if dates.size:
        more.append(date_parts(rows, f, dates))
    if missing:
        more.append(missing.cast("float32").columns(np.flatnonzero(optional)))
    if any(k.size for k in knots):
        more.append(bins(slots, knots))
    return (slots.apply("Concat", *more, axis=1) if more else slots,
            alarm(scaled if f.soft_clip else single, len(values)))


def embed_categories(rows: Tensor, f: Features, values: Array,
                     weight: Array) -> tuple[Tensor, Tensor]:
    """The product of the one-hot inputs with their `weight`, made by looking its columns up so that
    thousands of categories cost no memory; and the alarm."""
    codes = [f.codes[value] for value in values]
    firsts, zeros = f.first_input[values] - f.first_input[values[0]], weight.shape[1]
    table = np.concatenate([np.where(c < 0, zeros, c + at) for c, at in zip(codes, firsts)])
    sizes = np.array([len(c) for c in codes])
    other, missing = sizes - 2, sizes - 1

    level = rows.columns(values)
    listed = level.compare("Equal", level.apply("Floor").apply("Abs")).apply(
        "And", level.compare("Less", other))
    absent = level.is_nan()
    entry = level.replace(listed.apply("Not"), other).replace(absent, missing).cast("int64")
    chosen = entry.lift(table).apply("Gather", entry + (np.cumsum(sizes) - sizes))
    vectors = rows.graph.constant(np.vstack([weight.T, np.zeros(len(weight))]), "float32")
    return (vectors.apply("Gather", chosen).apply("ReduceSum", entry.lift(np.array([1])),
                                                  keepdims=0),
            alarm(level.replace(absent.apply("And", f.has_missing[values]), 0), len(values)))
