"""Vectors whose 32-bit lanes each hold two 16-bit integers, of which x86 multiplies twice as many as it does floats.

To Numba they are float vectors like any other; only these functions look at the bits.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from lfsr_cli.models.kernels.cpu.compiling import inlined
from lfsr_cli.models.kernels.cpu.vectors import ROUNDER, lane_wise

_INT, _SHORT = ir.IntType(32), ir.IntType(16)


def _as_integers(builder: Any, value: ir.Value) -> ir.Value:
    return builder.bitcast(value, ir.VectorType(_INT, value.type.count))


def _join_low_halves(builder: Any, first: ir.Value, second: ir.Value) -> ir.Value:
    low, high = _as_integers(builder, first), _as_integers(builder, second)
    joined = builder.or_(builder.and_(low, low.type(0xFFFF)), builder.shl(high, high.type(16)))
    return builder.bitcast(joined, first.type)


def _multiply_pairs(builder: Any, first: ir.Value, second: ir.Value) -> ir.Value:
    """In the form that LLVM turns into one instruction."""
    lanes = first.type.count
    shorts, wide = ir.VectorType(_SHORT, 2 * lanes), ir.VectorType(_INT, 2 * lanes)
    products = builder.mul(*(builder.sext(builder.bitcast(side, shorts), wide) for side in (first, second)))
    picks = (ir.VectorType(_INT, lanes)(list(range(start, 2 * lanes, 2))) for start in (0, 1))
    even, odd = (builder.shuffle_vector(products, products, pick) for pick in picks)
    return builder.bitcast(builder.add(even, odd), first.type)


def _add_integers(builder: Any, first: ir.Value, second: ir.Value) -> ir.Value:
    return builder.bitcast(builder.add(_as_integers(builder, first), _as_integers(builder, second)), first.type)


def _scale_integers(builder: Any, integers: ir.Value, factor: ir.Value) -> ir.Value:
    return builder.fmul(builder.sitofp(_as_integers(builder, integers), factor.type), factor, flags=("contract",))


@intrinsic
def holds_pairs(_: Any, array: Any) -> Any:
    """Whether it is an int32 array. A constant, so that each kind of operand gets code of its own."""
    return types.boolean(array), lambda context, *_: context.get_constant(types.boolean, array.dtype == types.int32)


_joined, _products, _sum = map(lane_wise, (_join_low_halves, _multiply_pairs, _add_integers))
as_floats = lane_wise(_scale_integers)
"""32-bit integer sums, times a factor."""


@inlined
def paired(first: Any, second: Any) -> Any:
    """Two float vectors, within the range of int16, rounded into one vector of pairs."""
    return _joined(first + ROUNDER, second + ROUNDER)


@inlined
def add_pair_products(sums: Any, first: Any, second: Any) -> Any:
    return _sum(sums, _products(first, second))
