"""Explicit float32 vectors for Numba.

LLVM's automatic vectoriser neither keeps a block of sums in registers nor vectorises `exp`, and the kernels need
both. A `Vector` supports + - * / with another vector or a number, and is made of whatever registers the CPU has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr, models, overload, register_model

from lfsr_cli.models.kernels.cpu.compiling import inlined
from lfsr_cli.models.processor import has_cpu_feature

HAS_AVX512 = has_cpu_feature("avx512f")
REGISTER_LANES = 16 if HAS_AVX512 else 8

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_LOOSE = ("contract", "nsz", "arcp")  # fuse multiply and add, but let NaN through
Operation = Callable[..., ir.Value]


class Vector(types.Type):
    """`lanes` floats, held in parts whose size is a power of two: LLVM would take any other size apart."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.part = ir.VectorType(_FLOAT, math.gcd(lanes, 16))
        self.parts = lanes // self.part.count
        super().__init__(f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(vector.part, vector.parts))


@infer_getattr
class _VectorAttributes(AttributeTemplate):
    """`vector.lanes` is a constant, so it can size other vectors."""

    key = Vector

    def resolve_lanes(self, vector: Vector) -> types.Type:
        return types.IntegerLiteral(vector.lanes)


@lower_getattr(Vector, "lanes")
def _lanes(context: Any, builder: Any, vector: Vector, value: ir.Value) -> ir.Value:
    return context.get_constant(types.intp, vector.lanes)


def _part_pointers(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> list[ir.Value]:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, [context.cast(builder, i, kind, types.intp) for i, kind in index]
    )
    first = builder.bitcast(first, vector.part.as_pointer())
    return [builder.gep(first, [_INT(i)]) for i in range(vector.parts)]


def _parts(context: Any, builder: Any, value: ir.Value, kind: types.Type, vector: Vector) -> list[ir.Value]:
    """A vector's parts, or a number repeated to fill them."""
    if isinstance(kind, Vector):
        return [builder.extract_value(value, i) for i in range(vector.parts)]
    single = builder.insert_element(
        vector.part(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT(0)
    )
    return [builder.shuffle_vector(single, single, ir.VectorType(_INT, vector.part.count)(None))] * vector.parts


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` (a constant) adjacent values from `array[index]` on. Nothing checks the bounds."""
    vector = Vector(lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        pointers = _part_pointers(context, builder, signature, args, vector)
        return cgutils.pack_array(builder, [builder.load(pointer, align=4) for pointer in pointers])

    return vector(array, index, lanes), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for i, pointer in enumerate(_part_pointers(context, builder, signature, args, vector)):
            builder.store(builder.extract_value(args[2], i), pointer, align=4)

    return types.none(array, index, vector), generate


@intrinsic
def element(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` without the test for a negative index, which would sit in the innermost loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        (pointer,) = _part_pointers(context, builder, signature, args, Vector(1))
        return builder.load(builder.bitcast(pointer, _FLOAT.as_pointer()))

    return types.float32(array, index), generate


@intrinsic(prefer_literal=True)
def full(_: Any, value: Any, lanes: Any) -> Any:
    vector = Vector(lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return cgutils.pack_array(builder, _parts(context, builder, args[0], value, vector))

    return vector(value, lanes), generate


def _across_lanes(operation: Operation) -> Any:
    """A function from a vector to one number."""

    @intrinsic
    def function(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
            result, *rest = _parts(context, builder, args[0], vector, vector)
            for part in rest:
                result = operation(builder, result, part)
            while (count := result.type.count // 2) >= 1:
                halves = (ir.VectorType(_INT, count)(list(range(start, start + count))) for start in (0, count))
                result = operation(builder, *(builder.shuffle_vector(result, result, half) for half in halves))
            return builder.extract_element(result, _INT(0))

        return types.float32(vector), generate

    return function


def lane_wise(operation: Operation) -> Any:
    """A function of two vectors, or of a vector and a number."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
            sides = (_parts(context, builder, *side, vector) for side in zip(args, signature.args, strict=True))
            return cgutils.pack_array(builder, [operation(builder, a, b) for a, b in zip(*sides, strict=True)])

        return vector(left, right), generate

    return function


def _define_operator(instruction: str, *operators: Any) -> None:
    function = lane_wise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_LOOSE))

    def implementation(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: function(left, right)

    for symbol in operators:
        overload(symbol, jit_options={"forceinline": True})(implementation)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul)
_define_operator("fdiv", operator.truediv)


def _add_to_exponent(builder: Any, value: ir.Value, exponent: ir.Value) -> ir.Value:
    integers = ir.VectorType(_INT, value.type.count)
    shifted = builder.shl(builder.bitcast(exponent, integers), integers([23] * integers.count))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), shifted), value.type)


def _larger(builder: Any, first: ir.Value, second: ir.Value) -> ir.Value:
    """NaN in the first stays."""
    return builder.select(builder.fcmp_ordered(">", second, first), second, first)


maximum, largest = lane_wise(_larger), _across_lanes(_larger)
total = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
_scale_by_low_bits = lane_wise(_add_to_exponent)
ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's low bits


@inlined
def exp2(x: Any) -> Any:
    """2 to the power x <= 0, to a relative 4e-6."""
    x = maximum(x, -60.0)
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    power = 1.0 + rest * (0.69312420 + rest * (0.24022099 + rest * (0.05590642 + rest * 0.00968276)))
    return _scale_by_low_bits(power, rounded)
