"""src/predict/blend.c and src/model/error_bars.c as ONNX."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Optional

import numpy as np

from ffnn.export.graph import Tensor
from ffnn.export.model import ErrorBars, Features, Network
from ffnn.export.scaling import transform


@dataclass(frozen=True)
class Result:
    """What one network makes of the rows, in the targets' units."""

    network: Network
    outputs: Tensor
    noise: Optional[Tensor]


def total(terms: Iterable[Tensor]) -> Tensor:
    first, *others = terms
    return sum(others, first)


def square(x: Tensor) -> Tensor:
    return x * x


def softplus(z: Tensor) -> Tensor:
    """Spelt out, as runtimes' own loses the digits of a small result."""
    return z.apply("Max", 0) + (z.apply("Abs").apply("Neg").apply("Exp") + 1).apply("Log")


def mean(results: list[Result]) -> Tensor:
    return total(r.outputs * r.network.share for r in results if r.network.share > 0)


def remoteness(rows: Tensor, f: Features, bars: ErrorBars) -> Optional[Tensor]:
    """[batch, 1], for rows with NaN wherever a value is missing."""
    values = np.flatnonzero((f.kinds != "category") & (bars.ranges[:, 1] > bars.ranges[:, 0]))
    if not values.size:
        return None
    scaling = f.scaling.of(values)
    least, greatest = (transform(rows.lift(end[None]), scaling) for end in bars.ranges[values].T)
    x = transform(rows.columns(values), scaling)
    widths = (least - x).apply("Max", x - greatest) / (greatest - least)
    widths = widths.apply("Max", 0).apply("Min", bars.remote_limit).replace(x.is_nan(), 0)
    distance = square(widths).apply("MatMul", np.ones((len(values), 1)))
    return square(distance) / (distance + bars.remote_onset ** 2)


def deviation(results: list[Result], centre: Tensor, remote: Optional[Tensor],
              bars: ErrorBars) -> Tensor:
    terms = [square(r.outputs - centre) * (r.network.share * bars.spread_scale ** 2)
             for r in results if r.network.share > 0]
    terms += [square(r.noise) * (r.network.noise_share * bars.noise_scale ** 2)
              for r in results if r.noise]
    terms += [remote * bars.reach ** 2] if remote else []
    return (total(terms) + bars.floor ** 2).apply("Sqrt")
