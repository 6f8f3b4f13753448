"""The networks whose training speed is measured."""

import math
import random

from benchmark.recipe import Recipe

SURROGATE = Recipe("surrogate", (8, 64, 64, 64, 4), 256, "tanh", regression=True)
SMALL = Recipe("small", (784, 128, 10), 64)
TABULAR = Recipe("tabular", (54, 256, 256, 256, 7), 256)
MEDIUM = Recipe("medium", (784, 512, 256, 10), 256)
WIDE = Recipe("wide", (1024, 2048, 2048, 1024, 100), 1024)
STANDARD = (SURROGATE, SMALL, TABULAR, MEDIUM, WIDE)


def drawn(seed: int, count: int) -> list[Recipe]:
    """Shapes of 1 to 8 layers, each size drawn evenly on a logarithmic scale."""
    rng = random.Random(seed)

    def size(least: int, most: int) -> int:
        return round(math.exp(rng.uniform(math.log(least), math.log(most))))

    def recipe(number: int) -> Recipe:
        hidden = [size(16, 1024) | 1 for _ in range(rng.randrange(8))]
        sizes = (size(3, 5000), *hidden, size(1, 1000))
        return Recipe(f"shape {number}", sizes, size(16, 4096), rng.choice(("relu", "tanh")),
                      regression=sizes[-1] == 1 or rng.random() < 0.3)

    return [recipe(number) for number in range(1, count + 1)]
