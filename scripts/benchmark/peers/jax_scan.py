"""JAX, with a whole epoch in one jitted `lax.scan` and the state's buffers donated."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmark.peers.trainer import Learner, Problem
from benchmark.recipe import Array, Recipe, shuffled_batches

Tree = Any  # arrays in nested lists and tuples

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "silu": jax.nn.silu,
               "gelu": partial(jax.nn.gelu, approximate=False)}
DTYPES = {"fp32": jnp.float32, "bf16": jnp.bfloat16}


def forward(recipe: Recipe, precision: str, layers: Tree, x: Tree, key: Tree = None) -> Tree:
    """Drops units if it is given a `key`."""
    dtype = DTYPES[precision]
    for index, (weight, bias) in enumerate(layers):
        if index:
            x = ACTIVATIONS[recipe.activation](x)
        if index and key is not None:
            keep = 1 - recipe.dropout
            x *= jax.random.bernoulli(jax.random.fold_in(key, index), keep, x.shape) / keep
        x = jnp.dot(x.astype(dtype), weight.astype(dtype), preferred_element_type=jnp.float32)
        x += bias
    return x


def loss(recipe: Recipe, outputs: Tree, y: Tree) -> Tree:
    if recipe.regression:
        return jnp.mean((outputs - y) ** 2)
    classes, smoothing = recipe.sizes[-1], recipe.label_smoothing
    wanted = jax.nn.one_hot(y, classes) * (1 - smoothing) + smoothing / classes
    return -jnp.mean(jnp.sum(wanted * jax.nn.log_softmax(outputs), axis=1))


def adamw(recipe: Recipe, state: Tree, gradients: Tree, rate: Tree) -> Tree:
    layers, means, squares, step = state
    (beta1, beta2), step = recipe.betas, step + 1
    means = jax.tree.map(lambda m, g: beta1 * m + (1 - beta1) * g, means, gradients)
    squares = jax.tree.map(lambda v, g: beta2 * v + (1 - beta2) * g * g, squares, gradients)
    size, unbias = rate / (1 - beta1**step), 1 / (1 - beta2**step)
    kept = 1 - rate * recipe.weight_decay if recipe.weight_decay else 1
    layers = jax.tree.map(lambda w, m, v: kept * w - size * m / (jnp.sqrt(v * unbias) + 1e-8),
                          layers, means, squares)
    return layers, means, squares, step


def epoch(recipe: Recipe, precision: str, state: Tree, x: Tree, y: Tree, plan: Tree) -> Tree:
    """`plan` holds each step's rows and learning rate."""

    def step(state: Tree, planned: Tree) -> Tree:
        rows, rate = planned
        key = jax.random.key(state[-1]) if recipe.dropout else None
        inputs, targets = (a.at[rows].get(mode="promise_in_bounds") for a in (x, y))
        gradients = jax.grad(lambda layers: loss(
            recipe, forward(recipe, precision, layers, inputs, key), targets))(state[0])
        return adamw(recipe, state, gradients, rate), None

    return jax.lax.scan(step, state, plan)[0]


class JaxTrainer(Learner):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.rng = np.random.default_rng(0)
        self.data = jax.device_put((problem.x, problem.y))
        layers = [[self.rng.uniform(-1, 1, shape).astype(np.float32) / inputs**0.5
                   for shape in ((inputs, outputs), (outputs,))]
                  for inputs, outputs in problem.recipe.layers]
        means, squares = (jax.tree.map(np.zeros_like, layers) for _ in range(2))
        self.state = jax.device_put((layers, means, squares, np.int32(0)))
        self.epoch = jax.jit(partial(epoch, problem.recipe, problem.precision), donate_argnums=0)

    def advance(self) -> int:
        problem, done = self.problem, int(self.state[-1])
        batches = shuffled_batches(self.rng, len(problem.x), problem.recipe.batch)
        rates = (np.full(len(batches), problem.recipe.lr) if problem.rates is None
                 else problem.rates[done:done + len(batches)])
        self.state = jax.block_until_ready(self.epoch(self.state, *self.data, (batches, rates)))
        return len(batches)

    def weights(self) -> list[Array]:
        return [np.asarray(leaf) for leaf in jax.tree.leaves(self.state[0])]

    def predict(self, x: Array) -> Array:
        return np.asarray(forward(self.problem.recipe, "fp32", self.state[0], x))


TRAINER = JaxTrainer
