"""Noise-free functions that stand in for simulators. Each maps points of the unit cube to outputs.

The last three are held out: no default was tuned on them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark import datasets
from benchmark.bench import Bench
from benchmark.recipe import Array

GRAVITY = 9.81


@dataclass(frozen=True)
class Simulator:
    formula: Callable[..., Array]
    ranges: tuple[tuple[float, float], ...]  # of each of the formula's arguments

    @property
    def name(self) -> str:
        return self.formula.__name__

    def draw(self, rows: int, seed: int) -> datasets.Columns:
        low, high = np.array(self.ranges).T
        x = np.random.default_rng([seed, rows]).uniform(low, high, (rows, len(low)))
        return {"x": x, "y": self.formula(*x.T).reshape(rows, -1)}

    def file(self, bench: Bench, rows: int, seed: int) -> Path:
        return datasets.hdf5(bench, f"{self.name}-{rows}-{seed}", lambda _: self.draw(rows, seed))


def over(*ranges: tuple[float, float]) -> Callable[[Callable[..., Array]], Simulator]:
    return lambda formula: Simulator(formula, ranges)


@over((0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110), (63.1, 116), (700, 820),
      (1120, 1680), (9855, 12_045))
def borehole(radius: Array, reach: Array, upper_flow: Array, upper_head: Array, lower_flow: Array,
             lower_head: Array, length: Array, conductivity: Array) -> Array:
    """The flow of water through a borehole between two aquifers."""
    resistance = (np.log(reach / radius) * (1 / upper_flow + 1 / lower_flow)
                  + 2 * length / (radius**2 * conductivity))
    return np.asarray(2 * np.pi * (upper_head - lower_head) / resistance)


@over((30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (90_000, 110_000), (290, 296),
      (340, 360))
def piston(mass: Array, area: Array, filled: Array, spring: Array, pressure: Array, ambient: Array,
           filling: Array) -> Array:
    """The time that a piston takes for one cycle."""
    gas = pressure * filled * ambient / filling
    force = pressure * area + 2 * GRAVITY * mass - spring * filled / area
    volume = area * (np.sqrt(force**2 + 4 * spring * gas) - force) / (2 * spring)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + gas * (area / volume)**2)))


@over(*[(-np.pi, np.pi)] * 3)
def ishigami(first: Array, second: Array, third: Array) -> Array:
    return np.asarray(np.sin(first) * (1 + third**4 / 10) + 7 * np.sin(second)**2)


@over(*[(0, 2 * np.pi)] * 4, *[(0, 1)] * 4)
def robot_arm(*joints: Array) -> Array:
    """How far four segments reach, from their angles and lengths. It has a kink at zero."""
    headings = np.cumsum(joints[:4], axis=0)
    return np.asarray(np.abs((joints[4:] * np.exp(1j * headings)).sum(axis=0)))


@over((2, 6), (0.05, 0.5), (-1, 1), (-2, 2))
def oscillator(frequency: Array, damping: Array, place: Array, speed: Array) -> Array:
    """Where a damped spring is at 30 times."""
    root = frequency * (-damping + 1j * np.sqrt(1 - damping**2))
    amplitude = place - 1j * (speed - root.real * place) / root.imag
    return np.asarray((amplitude[:, None] * np.exp(np.outer(root, np.linspace(0.1, 3, 30)))).real)


@over((10, 60), (0.2, 1.3), (0.002, 0.03), (-8, 8), (0, 30))
def projectile(speed: Array, angle: Array, drag: Array, wind: Array, height: Array) -> Array:
    """How far a ball is from the origin after three seconds of quadratic drag in a wind."""
    steps, place, velocity = 300, 1j * height, speed * np.exp(1j * angle)

    def acceleration(moving: Array) -> Array:
        return np.asarray(-1j * GRAVITY - drag * np.abs(moving - wind) * (moving - wind))

    for _ in range(steps):
        midway = velocity + acceleration(velocity) * 1.5 / steps
        place = place + midway * 3 / steps
        velocity = velocity + acceleration(midway) * 3 / steps
    return np.asarray(np.abs(place))


@over((500, 3000), (-150, 150), (20, 80), (2, 10), (0.08, 0.2), (0.04, 0.12))
def plume(downwind: Array, across: Array, stack: Array, wind: Array, sideways: Array,
          upwards: Array) -> Array:
    """The concentration on the ground behind a chimney, with a Gaussian plume."""
    width = sideways * downwind / np.sqrt(1 + downwind / 10_000)
    depth = upwards * downwind / np.sqrt(1 + downwind / 1500)
    return np.asarray(1e6 * np.exp(-((across / width)**2 + (stack / depth)**2) / 2)
                      / (np.pi * wind * width * depth))


@over((320, 380), (1, 20), (0.5, 2), (45_000, 55_000), (55_000, 65_000))
def reactor(temperature: Array, minutes: Array, feed: Array, first_barrier: Array,
            second_barrier: Array) -> Array:
    """The yield of B in a stirred tank where A becomes B at second order, and B decays."""
    made, lost = (minutes * factor * np.exp(-barrier / (8.314 * temperature))
                  for factor, barrier in ((1e7, first_barrier), (5e7, second_barrier)))
    left = 2 * feed / (1 + np.sqrt(1 + 4 * made * feed))
    return np.asarray((feed - left) / (1 + lost))
