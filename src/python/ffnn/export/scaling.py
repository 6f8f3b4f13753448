"""src/model/features/scaling.c as ONNX.

ONNX Runtime has no Asinh or Sinh in double, so they are spelt out."""

from collections.abc import Callable

import numpy as np

from ffnn.export.graph import Tensor
from ffnn.export.model import Scaling

Function = Callable[[Tensor], Tensor]


def asinh(x: Tensor) -> Tensor:
    return (x.apply("Abs") + (x * x + 1).apply("Sqrt")).apply("Log") * x.apply("Sign")


def sinh(x: Tensor) -> Tensor:
    return (x.apply("Exp") - x.apply("Neg").apply("Exp")) * 0.5


def transform(raw: Tensor, s: Scaling) -> Tensor:
    forward: dict[str, Function] = {"log": lambda x: x.apply("Log"), "asinh": asinh}
    x = raw
    for kind, function in forward.items():
        if kind in s.transform:
            x = x.replace(s.transform == kind, function(raw / s.unit))
    return x


def scale(raw: Tensor, s: Scaling) -> Tensor:
    x = transform(raw, s)
    return (x - s.centre) * np.divide(1, s.spread, np.zeros_like(s.spread), where=s.spread > 0)


def unscale(scaled: Tensor, s: Scaling) -> Tensor:
    backward: dict[str, Function] = {"log": lambda x: x.apply("Exp"), "asinh": sinh}
    raw = x = scaled * s.spread + s.centre
    for kind, function in backward.items():
        if kind in s.transform:
            raw = raw.replace(s.transform == kind, function(x) * s.unit)
    return raw


def unscale_slope(raw: Tensor, s: Scaling) -> Tensor:
    """The derivative of `unscale`, where it gave `raw`."""
    slope = raw.lift(np.ones((1, len(s.spread))))
    if "log" in s.transform:
        slope = slope.replace(s.transform == "log", raw)
    if "asinh" in s.transform:
        slope = slope.replace(s.transform == "asinh", (raw * raw + s.unit ** 2).apply("Sqrt"))
    return slope * s.spread
