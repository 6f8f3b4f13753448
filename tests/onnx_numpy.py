"""The operators that ffnn_export uses, in numpy and from ONNX's specification: a way to run a graph
where there is no ONNX Runtime, and to run it wholly in double precision."""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper


def layer_norm(x, gain, shift, epsilon):
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt(x.var(1, keepdims=True) + epsilon) * gain + shift


def softmax(x, axis):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


OPERATORS = dict(
    Abs=np.abs, Add=np.add, And=np.logical_and, Clip=np.clip, Div=np.divide, Equal=np.equal,
    Exp=np.exp, Floor=np.floor, Less=np.less, Log=np.log, Mul=np.multiply, Neg=np.negative,
    Not=np.logical_not, Sign=np.sign, Sin=np.sin, Sqrt=np.sqrt, Sub=np.subtract, Tanh=np.tanh,
    Where=np.where, MatMul=np.matmul, LayerNormalization=layer_norm, Softmax=softmax,
    Concat=lambda *parts, axis: np.concatenate(parts, axis),
    Erf=lambda x: np.vectorize(math.erf, [x.dtype])(x),
    Flatten=lambda x: x.reshape(len(x), math.prod(x.shape[1:])), Max=np.maximum, Min=np.minimum,
    Gather=lambda x, indices, axis=0: np.take(x, indices, axis),
    Gemm=lambda x, w, c, transB: x @ (w.T if transB else w) + c,
    LeakyRelu=lambda x, alpha: np.where(x > 0, x, alpha * x),
    ReduceSum=lambda x, axes, keepdims: x.sum(tuple(axes), keepdims=bool(keepdims)),
    Relu=lambda x: np.fmax(x, 0),  # which swallows NaN, as some runtimes do
    Sigmoid=lambda x: 1 / (1 + np.exp(-x)),
    Softplus=lambda x: np.logaddexp(x, 0),
)


def evaluate(path, rows, single=np.float32, output="outputs"):
    """`single` is the type that stands for the graph's float32."""
    graph = onnx.load(str(path)).graph
    types = {onnx.TensorProto.FLOAT: single, onnx.TensorProto.DOUBLE: np.float64,
             onnx.TensorProto.INT64: np.int64, onnx.TensorProto.BOOL: bool}
    operators = dict(OPERATORS, Cast=lambda x, to: x.astype(types[to]))
    values = {c.name: numpy_helper.to_array(c).astype(types[c.data_type])
              for c in graph.initializer}
    values[graph.input[0].name] = rows
    with np.errstate(all="ignore"):
        for node in graph.node:
            values[node.output[0]] = operators[node.op_type](
                *(values[name] for name in node.input),
                **{a.name: helper.get_attribute_value(a) for a in node.attribute})
    return values[output]
