"""An ONNX graph, built by writing formulas over its tensors."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Union

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ffnn.export.model import Array

ELEMENT_TYPES = {"float32": onnx.TensorProto.FLOAT, "float64": onnx.TensorProto.DOUBLE,
                 "int64": onnx.TensorProto.INT64}


@dataclass
class Graph:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)

    def constant(self, values: Union[Array, float], dtype: str) -> Tensor:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return Tensor(self, name, dtype)

    def rename(self, old: str, new: str) -> None:
        for node in self.nodes:
            for names in node.input, node.output:
                names[:] = [new if name == old else name for name in names]


@dataclass(frozen=True)
class Tensor:
    """Arrays and numbers that meet a tensor become constants of its type. Adding 0, multiplying by
    1 and casting to the same type add no node, which keeps an ordinary model's graph small."""

    graph: Graph
    name: str
    dtype: str

    def lift(self, other: Operand) -> Tensor:
        return other if isinstance(other, Tensor) else self.graph.constant(other, self.dtype)

    def apply(self, operator: str, *others: Operand, gives: str = "", **attributes: Any) -> Tensor:
        name = f"{operator.lower()}_{len(self.graph.nodes)}"
        inputs = [self.name, *(self.lift(other).name for other in others)]
        self.graph.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return Tensor(self.graph, name, gives or self.dtype)

    def arithmetic(self, operator: str, other: Operand, neutral: int) -> Tensor:
        is_neutral = not isinstance(other, Tensor) and np.all(np.equal(other, neutral))
        return self if is_neutral else self.apply(operator, other)

    def __add__(self, other: Operand) -> Tensor:
        return self.arithmetic("Add", other, 0)

    def __sub__(self, other: Operand) -> Tensor:
        return self.arithmetic("Sub", other, 0)

    def __mul__(self, other: Operand) -> Tensor:
        return self.arithmetic("Mul", other, 1)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.arithmetic("Div", other, 1)

    def cast(self, dtype: str) -> Tensor:
        if dtype == self.dtype:
            return self
        return self.apply("Cast", gives=dtype, to=ELEMENT_TYPES[dtype])

    def compare(self, operator: str, other: Operand) -> Tensor:
        return self.apply(operator, other, gives="bool")

    def is_nan(self) -> Tensor:
        """Not IsNaN, which ONNX Runtime has long lacked in double."""
        return self.compare("Equal", self).apply("Not")

    def columns(self, indices: Array) -> Tensor:
        return self.apply("Gather", self.graph.constant(indices, "int64"), axis=1)

    def replace(self, where: Union[Tensor, Array], by: Operand) -> Tensor:
        if not isinstance(where, Tensor):
            where = self.graph.constant(where, "bool")
        return where.apply("Where", self.lift(by), self, gives=self.dtype)


Operand = Union[Tensor, Array, float]
