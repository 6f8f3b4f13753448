"""src/model/features/featuriser.c as ONNX."""

import itertools

import numpy as np

from ffnn.export.graph import Tensor
from ffnn.export.model import Array, Features
from ffnn.export.scaling import scale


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


def calendars(rows: Tensor, dates: Array) -> Tensor:
    """Each date's month and day of the month, one-hot. NaN equals nothing, and so gives zeros."""
    def whole(x: Tensor, divisor: int) -> Tensor:
        return (x / divisor).apply("Floor")

    # Days count from 1 March of the year 0, so that a leap day ends its year. The calendar repeats
    # every 146097 days, which are 400 years; 36524 are a century, and 153 are five months.
    day = whole(rows.columns(dates), 86400) + 719468
    day = day - whole(day, 146097) * 146097
    year = whole(day - whole(day, 1460) + whole(day, 36524) - whole(day, 146096), 365)
    day = day - (year * 365 + whole(year, 4) - whole(year, 100))
    from_march = whole(day * 5 + 2, 153)
    day = day - whole(from_march * 153 + 2, 5)
    sources = np.arange(len(dates))[:, None] + np.repeat([0, len(dates)], [12, 31])
    meanings = np.tile([*(np.arange(12) + 10) % 12, *range(31)], len(dates))
    both = from_march.apply("Concat", day, axis=1)
    return both.columns(sources.ravel()).compare("Equal", meanings).cast("float32")


def bins(slots: Tensor, knots: list[Array], go_on: bool) -> Tensor:
    counts = np.array([len(k[1:]) for k in knots])
    x = slots.columns(np.repeat(np.arange(len(knots)), counts))
    widths = np.concatenate([np.diff(k) for k in knots])
    factors = np.divide(1, widths, np.zeros_like(widths), where=widths > 0)
    rise: Tensor = (x - np.concatenate([k[:-1] for k in knots])) * factors
    if not go_on:
        return rise.apply("Clip", 0, 1) - 0.5
    low, high, ends = np.zeros(len(widths)), np.ones(len(widths)), np.cumsum(counts[counts > 0])
    low[ends - counts[counts > 0]], high[ends - 1] = -np.inf, np.inf
    return rise.apply("Max", low).apply("Min", high) - 0.5


def mark_missing(rows: Tensor, f: Features) -> Tensor:
    """NaN in place of each number that stands for it."""
    largest = float(np.finfo(rows.dtype).max)
    for layer in itertools.zip_longest(*f.markers, fillvalue=np.nan):
        markers = np.array(layer)
        markers[np.isfinite(markers) & (np.abs(markers) > largest)] = np.nan
        rows = rows.replace(rows.compare("Equal", markers), np.nan)
    return rows


def encode_numbers(rows: Tensor, f: Features, values: Array) -> tuple[Tensor, Tensor]:
    """The network's inputs before the categories', and the alarm for unusable values."""
    raw = rows if len(values) == len(f.kinds) else rows.columns(values)
    optional, knots = f.may_be_missing[values], [f.knots[value] for value in values]
    dates = np.flatnonzero(f.kinds == "date")
    scaled = scale(raw, f.scaling.of(values))
    missing = raw.is_nan().apply("And", optional) if optional.any() else None
    if missing:
        scaled = scaled.replace(missing, 0)
    single = scaled.cast("float32")
    slots = soft_clip(single) if f.soft_clip else single
    if f.holds is not None:
        slots = slots.apply("Max", f.holds[values, 0]).apply("Min", f.holds[values, 1])
    if missing:
        slots = slots.replace(missing, f.fill[values])
    more = []
    if dates.size:
        more.append(date_parts(rows, f, dates))
    if missing and f.has_missing[values].any():
        more.append(missing.cast("float32").columns(np.flatnonzero(f.has_missing[values])))
    if any(k.size for k in knots):
        more.append(bins(slots, knots, f.bins_continue))
    if f.has_calendar.any():
        more.append(calendars(rows, np.flatnonzero(f.has_calendar)))
    return (slots.apply("Concat", *more, axis=1) if more else slots,
            alarm(scaled if f.soft_clip else single, len(values)))


def look_up(rows: Tensor, f: Features, values: Array, firsts: Array,
            table: Array) -> tuple[Tensor, Tensor]:
    """[batch, values, width]: each category's row of a table, in which its own start at `firsts`,
    or zeros if it has none; and the alarm."""
    codes = [f.codes[value] for value in values]
    places = np.concatenate([np.where(c < 0, len(table), c + at) for c, at in zip(codes, firsts)])
    sizes = np.array([len(c) for c in codes])
    other, missing = sizes - 2, sizes - 1

    level = rows.columns(values)
    listed = level.compare("Equal", level.apply("Floor").apply("Abs")).apply(
        "And", level.compare("Less", other))
    absent = level.is_nan()
    entry = level.replace(listed.apply("Not"), other).replace(absent, missing).cast("int64")
    chosen = entry.lift(places).apply("Gather", entry + (np.cumsum(sizes) - sizes))
    vectors = rows.graph.constant(np.vstack([table, np.zeros_like(table, shape=table.shape[1])]),
                                  "float32")
    return (vectors.apply("Gather", chosen),
            alarm(level.replace(absent.apply("And", f.may_be_missing[values]), 0), len(values)))
