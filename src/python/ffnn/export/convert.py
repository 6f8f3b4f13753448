"""A whole model as ONNX: features, layers, targets and metadata."""

import json
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper

from ffnn.tools.errors import Refusal
from ffnn.export import blend
from ffnn.export.featuriser import encode_numbers, look_up, mark_missing
from ffnn.export.graph import ELEMENT_TYPES, Graph, Tensor
from ffnn.export.model import Array, Model, Network, Operation, Scaling
from ffnn.export.scaling import Function, unscale, unscale_slope

OPSET, IR_VERSION = 17, 8  # the first with LayerNormalization

# A float32 is good to 6e-8 of itself, so to 6e-6 of a detail that is a hundred times smaller.
FLOAT32_DETAIL = 100
FLOAT32_RANGE = 1e30

ACTIVATIONS: dict[str, Function] = {
    "relu": lambda z: z.apply("Relu"),
    "leaky-relu": lambda z: z.apply("LeakyRelu", alpha=0.01),
    "sigmoid": lambda z: z.apply("Sigmoid"),
    "tanh": lambda z: z.apply("Tanh"),
    "gelu": lambda z: z * ((z / 2 ** 0.5).apply("Erf") + 1) * 0.5,
    "silu": lambda z: z * z.apply("Sigmoid"),
    "identity": lambda z: z,
    "softplus": lambda z: z.apply("Softplus"),
    "exp": lambda z: z.apply("Exp"),
    "softmax": lambda z: z.apply("Softmax", axis=1),
}


def too_fine(s: Scaling, finest: Sequence[float]) -> Array:
    """Whether float32 cannot hold each value, whose `finest` detail is in units of its spread."""
    blurred = np.abs(s.centre) > FLOAT32_DETAIL * s.spread * finest
    extreme = (s.spread > FLOAT32_RANGE) | (s.spread < 1 / FLOAT32_RANGE)
    return np.asarray((s.transform != "none") | ((s.spread > 0) & (blurred | extreme)))


def too_fine_for(network: Network) -> list[bool]:
    """For each input, and then each target of a regression."""
    f = network.features
    narrowest_bins = [np.diff(np.unique(knots)).min(initial=1) for knots in f.knots]
    inputs = (f.kinds == "date") | ((f.kinds == "number") & too_fine(f.scaling, narrowest_bins))
    return list(inputs) + (list(too_fine(network.targets, [1])) if network.targets else [])


def needing_float64(model: Model) -> list[str]:
    """The names of the inputs and targets that do."""
    needs = np.any([too_fine_for(network) for network in model.networks], axis=0)
    return [name for name, does in zip(model.input_names + model.labels, needs) if does]


def first_layer(rows: Tensor, network: Network) -> tuple[Tensor, list[Tensor]]:
    """Its z, and the alarms for rows with unusable values."""
    f, (weight, bias) = network.features, network.operations[0].tensors
    numbers, embedded = np.flatnonzero(f.kinds != "category"), np.flatnonzero(f.first_row >= 0)
    one_hot = np.flatnonzero((f.kinds == "category") & (f.first_row < 0))
    sparse_end = f.first_input[embedded[0]] if embedded.size else weight.shape[1]
    dense = f.first_input[one_hot[0]] if one_hot.size else sparse_end
    z, alarms = rows.graph.constant(bias, "float32"), []
    if one_hot.size:  # their product with the weights is a sum of some of the weights' columns
        chosen, alarm = look_up(rows, f, one_hot, f.first_input[one_hot] - dense,
                                weight[:, dense:sparse_end].T)
        axis = rows.graph.constant(np.array([1]), "int64")
        z, alarms = z + chosen.apply("ReduceSum", axis, keepdims=0), [alarm]
    if network.embeddings is not None:
        chosen, alarm = look_up(rows, f, embedded, f.first_row[embedded], network.embeddings)
        z = chosen.apply("Flatten").apply("Gemm", weight[:, sparse_end:], z, transB=1)
        alarms.append(alarm)
    if numbers.size:
        inputs, alarm = encode_numbers(rows, f, numbers)
        z, alarms = inputs.apply("Gemm", weight[:, :dense], z, transB=1), [*alarms, alarm]
    return z, alarms


def operate(z: Tensor, operation: Operation) -> Tensor:
    if operation.kind == "dense":
        return z.apply("Gemm", *operation.tensors, transB=1)
    if operation.kind == "norm":
        return z.apply("LayerNormalization", *operation.tensors, epsilon=1e-5)
    return ACTIVATIONS[operation.kind](z)


def activate_outputs(z: Tensor, kinds: Array) -> Tensor:
    first, *others = np.unique(kinds)
    outputs = ACTIVATIONS[first](z)
    for kind in others:
        outputs = outputs.replace(kinds == kind, ACTIVATIONS[kind](z))
    return outputs


def forward(rows: Tensor, network: Network, dtype: str) -> blend.Result:
    """Inputs are scaled in the type of the rows, the layers are in float32, and the results are in
    `dtype`."""
    z, alarms = first_layer(rows, network)
    for operation in network.operations[1:]:
        z = operate(z, operation)
    each = np.arange(len(network.output_activations))
    outputs = activate_outputs(z.columns(each) if network.noise else z,
                               network.output_activations).cast(dtype)
    if network.targets:
        outputs = unscale(outputs, network.targets)
    alarms, noise = [alarm.cast(dtype) for alarm in alarms], None
    if network.targets and network.noise_share > 0:
        learnt = z.columns(each + len(each)).cast(dtype) * network.noise["gain"]
        scaled = blend.softplus(learnt) + network.noise["least"]
        noise = sum(alarms, scaled * unscale_slope(outputs, network.targets))
    return blend.Result(network, sum(alarms, outputs), noise)


def predict(rows: Tensor, model: Model) -> dict[str, Tensor]:
    """The graph's outputs by name. Error bars take squares and small differences, in float64."""
    bars, features = model.error_bars, model.lead.features
    rows = mark_missing(rows, features)
    results = [forward(rows, n, "float64" if bars else rows.dtype) for n in model.networks]
    mean = blend.mean(results)
    if not bars:
        return {"outputs": mean}
    remote = blend.remoteness(rows.cast("float64"), features, bars)
    return {"outputs": mean, "std": blend.deviation(results, mean, remote, bars)}


def to_onnx(model: Model, dtype: str) -> bytes:
    graph = Graph()
    rows = Tensor(graph, "rows", dtype)
    results = predict(rows.cast("float64" if needing_float64(model) else dtype), model)
    for name, tensor in results.items():
        graph.rename(tensor.cast(dtype).name, name)
    if sum(len(c.raw_data) for c in graph.constants) > onnx.checker.MAXIMUM_PROTOBUF:
        raise Refusal("the model is larger than the 2 GB that an ONNX file can hold")
    widths = {"rows": len(model.input_names), **dict.fromkeys(results, len(model.labels))}
    takes, *gives = (helper.make_tensor_value_info(name, ELEMENT_TYPES[dtype], ["batch", width])
                     for name, width in widths.items())
    result = helper.make_model(
        helper.make_graph(graph.nodes, "ffnn", [takes], gives, graph.constants),
        producer_name="ffnn", ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    lists = {"input_names": model.input_names, "output_names": model.labels,
             "categories": model.categories}
    helper.set_model_props(result, {"task": model.task, **{
        key: json.dumps(value, ensure_ascii=False) for key, value in lists.items()}})
    return bytes(result.SerializeToString())
