"""PyTorch with its fused AdamW, the data held as tensors, and autocast for bf16."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from benchmark.peers.trainer import Learner, Problem
from benchmark.recipe import Array, Recipe, shuffled_batches

ACTIVATIONS = {"relu": lambda: nn.ReLU(inplace=True), "tanh": nn.Tanh, "gelu": nn.GELU,
               "silu": nn.SiLU}


def network(recipe: Recipe) -> nn.Sequential:
    modules: list[nn.Module] = []
    for inputs, outputs in recipe.layers[:-1]:
        modules += [nn.Linear(inputs, outputs), ACTIVATIONS[recipe.activation]()]
        if recipe.dropout:
            modules.append(nn.Dropout(recipe.dropout))
    return nn.Sequential(*modules, nn.Linear(*recipe.layers[-1]))


class TorchTrainer(Learner):
    def __init__(self, problem: Problem) -> None:
        recipe = problem.recipe
        torch.manual_seed(0)
        self.problem = problem
        self.x, self.y = torch.from_numpy(problem.x), torch.from_numpy(problem.y)
        self.model: nn.Module = network(recipe)
        self.loss = (nn.MSELoss() if recipe.regression
                     else nn.CrossEntropyLoss(label_smoothing=recipe.label_smoothing))
        self.optimizer = torch.optim.AdamW(self.model.parameters(), recipe.lr, recipe.betas,
                                           weight_decay=recipe.weight_decay, fused=True)
        self.steps = enumerate(self.batches())

    def batches(self) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng(0)
        while True:
            yield from torch.from_numpy(
                shuffled_batches(rng, len(self.x), self.problem.recipe.batch))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.loss(self.model(self.x.index_select(0, rows)), self.y.index_select(0, rows))

    def advance(self) -> int:
        step, rows = next(self.steps)
        if self.problem.rates is not None:
            self.optimizer.param_groups[0]["lr"] = float(self.problem.rates[step])
        if self.problem.precision == "bf16":
            with torch.autocast("cpu", torch.bfloat16):
                loss = self.forward(rows)
        else:
            loss = self.forward(rows)
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return 1

    def weights(self) -> list[Array]:
        return [parameter.detach().numpy() for parameter in self.model.parameters()]

    def predict(self, x: Array) -> Array:
        with torch.inference_mode():
            return np.asarray(self.model.eval()(torch.from_numpy(x)))


TRAINER = TorchTrainer
