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
from numba.extending import intrinsic, lower_builtin, lower_getattr, models, register_model, type_callable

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


def _part_pointers(
    context: Any, builder: Any, signature: Any, args: Any, vector: Vector, down: bool = False
) -> list[ir.Value]:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, [context.cast(builder, i, kind, types.intp) for i, kind in index]
    )
    step = builder.extract_value(array.shape, array_type.ndim - 1) if down else _INT(vector.part.count)
    places = (builder.gep(first, [builder.mul(step, step.type(i))]) for i in range(vector.parts))
    return [builder.bitcast(place, vector.part.as_pointer()) for place in places]


def _parts(context: Any, builder: Any, value: ir.Value, kind: types.Type, vector: Vector) -> list[ir.Value]:
    """Gives a vector's parts. A number, or a vector of one part, is repeated to fill them."""
    if isinstance(kind, Vector):
        return [builder.extract_value(value, i % kind.parts) for i in range(vector.parts)]
    single = builder.insert_element(
        vector.part(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT(0)
    )
    return [builder.shuffle_vector(single, single, ir.VectorType(_INT, vector.part.count)(None))] * vector.parts


def _loader(down: bool) -> Any:
    @intrinsic(prefer_literal=True)
    def function(_: Any, array: Any, index: Any, lanes: Any) -> Any:
        vector = Vector(lanes.literal_value)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
            pointers = _part_pointers(context, builder, signature, args, vector, down)
            return cgutils.pack_array(builder, [builder.load(pointer, align=4) for pointer in pointers])

        return vector(array, index, lanes), generate

    return function


def _storer(down: bool) -> Any:
    @intrinsic
    def function(_: Any, array: Any, index: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            for i, pointer in enumerate(_part_pointers(context, builder, signature, args, vector, down)):
                builder.store(builder.extract_value(args[2], i), pointer, align=4)

        return types.none(array, index, vector), generate

    return function


load, store = _loader(down=False), _storer(down=False)
"""`load(array, index, lanes)` takes that constant number of adjacent values. Nothing checks the bounds."""
load_down, store_down = _loader(down=True), _storer(down=True)
"""These take each part of the vector from the next row of a contiguous array."""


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


def _generator(operation: Operation) -> Callable[..., ir.Value]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector = signature.return_type
        sides = (_parts(context, builder, *side, vector) for side in zip(args, signature.args, strict=True))
        return cgutils.pack_array(builder, [operation(builder, *parts) for parts in zip(*sides, strict=True)])

    return generate


def _vector_among(left: Any, right: Any) -> Vector | None:
    return next((side for side in (left, right) if isinstance(side, Vector)), None)


def lane_wise(operation: Operation) -> Any:
    """A function of two vectors, or of a vector and a number."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        vector: Any = _vector_among(left, right)
        return vector(left, right), _generator(operation)

    return function


def _define_operator(instruction: str, *operators: Any) -> None:
    """An `overload` would be simpler, but is compiled apart for each pair of types, which slows the first run."""
    generate = _generator(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_LOOSE))
    for symbol in operators:
        type_callable(symbol)(lambda context: _vector_among)
        for sides in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(symbol, *sides)(generate)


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


def _larger_size(builder: Any, first: ir.Value, second: ir.Value) -> ir.Value:
    """Compares the bits, which order sizes as their values do and put NaN above them all."""
    integers = ir.VectorType(_INT, first.type.count)
    size, other = builder.and_(builder.bitcast(first, integers), integers(2**31 - 1)), builder.bitcast(second, integers)
    return builder.bitcast(builder.select(builder.icmp_signed(">", size, other), size, other), first.type)


maximum, largest = lane_wise(_larger), _across_lanes(_larger)
size_or_more = lane_wise(_larger_size)
"""The absolute value of the first, or the second if that is larger."""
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
