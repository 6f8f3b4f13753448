"""Training in float64 numpy, with PyTorch's definitions. It shares no code with the trainer.

Weights are a dict as in a model file, and settings are the keywords of runs.train. Activations
and losses have only their formulas here: their derivatives are central differences."""

import math
from dataclasses import dataclass

import numpy as np

import reference_draws as draws


def sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


ACTIVATIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "leaky-relu": lambda z: np.maximum(z, 0.01 * z),
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "gelu": lambda z: z * (1 + np.vectorize(math.erf)(z / math.sqrt(2))) / 2,
    "silu": lambda z: z * sigmoid(z),
    "identity": lambda z: z,
    "softplus": lambda z: np.logaddexp(0, z),
}


def derivative(function, step=1e-7):
    """At 0."""
    return (function(step) - function(-step)) / (2 * step)


def to_bf16(values):
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 256), exponent - 8)


def orthogonalise(x):
    """Muon's Newton-Schulz iteration, as what it does to the singular values."""
    u, s, vt = np.linalg.svd(x / max(np.linalg.norm(x), 1e-7), full_matrices=False)
    for _ in range(5):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    return u * s @ vt


@dataclass
class Reference:
    """The defaults are those of --preset plain."""

    task: str
    hidden: str
    lr: float
    epochs: int
    batch_size: object = "all"
    activation: str = "relu"
    output_activation: str = "identity"
    layer_norm: bool = False
    dropout: float = 0
    loss: str = "mse"
    label_smoothing: float = 0
    optimizer: str = "sgd"
    momentum: float = 0
    nesterov: bool = False
    betas: str = "0.9,0.999"
    weight_decay: float = 0
    sparsity: float = 0
    clip_norm: float = 0
    schedule: str = "constant"
    warmup: float = 0
    seed: int = 0
    precision: str = "fp32"

    @property
    def last_layer(self):
        return 0 if self.hidden == "none" else len(self.hidden.split(","))

    def product(self, a, b):
        return to_bf16(a) @ to_bf16(b) if self.precision == "bf16" else a @ b

    def forward(self, w, x, masks=None):
        """Returns the last layer's z, and what each layer keeps for the backward pass."""
        kept = []
        for i in range(self.last_layer + 1):
            kept.append({"input": x})
            z = self.product(x, w[f"{i}/weight"].T) + w[f"{i}/bias"]
            if i == self.last_layer:
                break
            if self.layer_norm:
                deviation = np.sqrt(z.var(axis=1, keepdims=True) + 1e-5)
                normal = (z - z.mean(axis=1, keepdims=True)) / deviation
                z = normal * w[f"{i}/norm_weight"] + w[f"{i}/norm_bias"]
                kept[i].update(deviation=deviation, normal=normal)
            kept[i].update(z=z, mask=masks(i + 1, z.shape[1]) if masks else 1)
            x = ACTIVATIONS[self.activation](z) * kept[i]["mask"]
        return z, kept

    def output_losses(self, z, y):
        if self.task == "multilabel":
            y = y * (1 - self.label_smoothing) + self.label_smoothing / 2
            return y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)
        output = ACTIVATIONS[self.output_activation](z)
        error = output - y
        if self.loss == "poisson" and self.output_activation == "identity":
            return np.exp(z) - y * z
        if self.loss == "poisson":
            return output - y * np.log(output + 1e-8)
        if self.loss.startswith("quantile:"):
            quantile = float(self.loss.partition(":")[2])
            return np.maximum(-quantile * error, (1 - quantile) * error)
        huber = np.where(abs(error) < 1, error**2 / 2, abs(error) - 0.5)
        return {"mse": error**2, "mae": abs(error), "huber": huber}[self.loss]

    def row_losses(self, z, y):
        if self.loss == "gaussian":
            z, noise = np.split(z, 2, axis=1)
            sigma = np.logaddexp(0, 4 * noise) + 1e-6
            error = ACTIVATIONS[self.output_activation](z) - y.reshape(z.shape)
            return (sigma + error**2 / sigma).mean(axis=1)
        if self.task != "classification":
            return self.output_losses(z, y.reshape(z.shape)).mean(axis=1)
        surprise = np.logaddexp.reduce(z, axis=1, keepdims=True) - z
        own = surprise[np.arange(len(y)), y]
        return (1 - self.label_smoothing) * own + self.label_smoothing * surprise.mean(axis=1)

    def gradient(self, w, x, y, weight, masks):
        """Returns the batch's loss and its gradient."""
        z, kept = self.forward(w, x, masks)
        delta = np.column_stack([derivative(lambda h: self.row_losses(z + h * direction, y))
                                 for direction in np.eye(z.shape[1])]) * weight[:, None] / len(x)
        g = {}
        for i in reversed(range(self.last_layer + 1)):
            here = kept[i]
            if i < self.last_layer:
                delta *= derivative(lambda h: ACTIVATIONS[self.activation](here["z"] + h))
                delta *= here["mask"]
            if "normal" in here:
                g[f"{i}/norm_weight"] = (delta * here["normal"]).sum(axis=0)
                g[f"{i}/norm_bias"] = delta.sum(axis=0)
                delta = delta * w[f"{i}/norm_weight"]
                along = here["normal"] * (delta * here["normal"]).mean(axis=1, keepdims=True)
                delta = (delta - delta.mean(axis=1, keepdims=True) - along) / here["deviation"]
            g[f"{i}/weight"] = self.product(delta.T, here["input"])
            g[f"{i}/bias"] = delta.sum(axis=0)
            delta = self.product(delta, w[f"{i}/weight"])
        return np.mean(weight * self.row_losses(z, y)), g

    def rate(self, step, total):
        warm = math.floor(self.warmup * total + 0.5)
        if step < warm:
            return self.lr * (step + 1) / warm
        done = (step - warm) / (total - warm)
        shapes = {"constant": 1, "linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2}
        return self.lr * shapes[self.schedule]

    def direction(self, name, w, g, state, step):
        """What is subtracted from one array of weights, per unit of learning rate."""
        if self.optimizer == "sgd":
            g = g + self.weight_decay * w
            state[0] = self.momentum * state[0] + g
            return g + self.momentum * state[0] if self.nesterov else state[0]
        if self.optimizer == "muon" and w.ndim == 2 and name != f"{self.last_layer}/weight":
            state[0] = self.momentum * state[0] + (1 - self.momentum) * g
            ahead = self.momentum * state[0] + (1 - self.momentum) * g
            return self.weight_decay * w + 0.2 * math.sqrt(max(w.shape)) * orthogonalise(ahead)
        beta1, beta2 = map(float, self.betas.split(","))
        state[0] = beta1 * state[0] + (1 - beta1) * g
        state[1] = beta2 * state[1] + (1 - beta2) * g**2
        mean, square = state[0] / (1 - beta1 ** (step + 1)), state[1] / (1 - beta2 ** (step + 1))
        return self.weight_decay * w + mean / (np.sqrt(square) + 1e-8)

    def train(self, initial, x, y, weight=None):
        """Returns the last weights, and each epoch's mean loss and last learning rate."""
        w = {name: values.astype(float) for name, values in initial.items()}
        states = {name: [0, 0] for name in w}
        weight = np.ones(len(x)) if weight is None else weight / weight.mean()
        size = len(x) if self.batch_size == "all" else self.batch_size
        history = {"train_loss": np.zeros(self.epochs), "lr": np.zeros(self.epochs)}
        batches = [(epoch, *batch) for epoch in range(self.epochs)
                   for batch in draws.batches(len(x), size, self.seed, epoch)]
        for step, (epoch, strata, rows) in enumerate(batches):
            masks = self.dropout and draws.dropout_masks(self.seed, step, strata, self.dropout)
            loss, g = self.gradient(w, x[rows], y[rows], weight[rows], masks)
            norm = math.sqrt(sum((values**2).sum() for values in g.values()))
            scale = min(1, self.clip_norm / (norm + 1e-6)) if self.clip_norm else 1
            history["train_loss"][epoch] += loss * len(rows) / len(x)
            history["lr"][epoch] = rate = self.rate(step, len(batches))
            for name in w:
                w[name] -= rate * self.direction(name, w[name], scale * g[name], states[name], step)
            first = w["0/weight"]
            w["0/weight"] = np.sign(first) * np.maximum(abs(first) - rate * self.sparsity, 0)
        return w, history
