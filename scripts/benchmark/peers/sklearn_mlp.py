"""scikit-learn's MLP on float32 data, an epoch at a time, with its input checks off."""

import numpy as np
import sklearn
from sklearn.neural_network import MLPClassifier, MLPRegressor

from benchmark.peers.trainer import Problem, Trainer


class SklearnTrainer(Trainer):
    def __init__(self, problem: Problem) -> None:
        recipe = problem.recipe
        sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
        self.problem = problem
        self.labels = {} if recipe.regression else {"classes": np.arange(recipe.sizes[-1])}
        self.model = (MLPRegressor if recipe.regression else MLPClassifier)(
            hidden_layer_sizes=recipe.sizes[1:-1], activation=recipe.activation, alpha=0,
            batch_size=recipe.batch, learning_rate_init=recipe.lr, random_state=0)

    def advance(self) -> int:
        self.model.partial_fit(self.problem.x, self.problem.y.squeeze(), **self.labels)
        return len(self.problem.x) // self.problem.recipe.batch


TRAINER = SklearnTrainer
