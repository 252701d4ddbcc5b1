"""Arrays inside a kernel. These are written in LLVM's terms, since Numba would compile them anew for every shape."""

import functools
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_CACHE_LINE = 64
_FLOAT_BYTES = 4


@intrinsic
def scratch(_: Any, shape: Any) -> Any:
    """Gives float32 zeros that start on a cache line, so that no vector straddles two."""
    kind = types.Array(types.float32, len(shape), "C")
    return kind(shape), _zeros(kind, shape)


@intrinsic
def scratch_like(_: Any, shape: Any, operand: Any) -> Any:
    """Gives `scratch` for an operand that is of the same precision as this one."""
    kind = types.Array(operand.dtype, len(shape), "C")
    return kind(shape, operand), _zeros(kind, shape)


def _zeros(kind: types.Array, shape: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, args[0]), shape, strict=True)
        sides = [context.cast(builder, side, its_type, types.intp) for side, its_type in given]
        strides = [context.get_constant(types.intp, _FLOAT_BYTES)]
        for side in reversed(sides):
            strides.insert(0, builder.mul(side, strides[0]))
        memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], _CACHE_LINE)
        data, array = context.nrt.meminfo_data(builder, memory), context.make_array(kind)(context, builder)
        cgutils.memset(builder, data, strides[0], 0)
        populate_array(array, builder.bitcast(data, array.data.type), sides, strides[1:], strides[-1], memory)
        return array._getvalue()

    return generate


@intrinsic
def as_matrix(_: Any, array: Any) -> Any:
    """Gives a contiguous array with all but its first axis joined, for as long as that array lives."""
    assert array.layout == "C"
    kind = array.copy(ndim=2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, joined = context.make_array(array)(context, builder, args[0]), context.make_array(kind)(context, builder)
        rows, *others = cgutils.unpack_tuple(builder, whole.shape)
        width = functools.reduce(builder.mul, others)
        strides = [builder.mul(width, whole.itemsize), whole.itemsize]
        populate_array(joined, whole.data, [rows, width], strides, whole.itemsize, None)
        return joined._getvalue()

    return kind(array), generate


@intrinsic
def block(_: Any, matrix: Any, row: Any, column: Any, rows: Any) -> Any:
    """Gives `matrix[row : row + rows, column:]` of a contiguous matrix, for as long as that one lives.

    It keeps the whole width as its own, which is the step from row to row, so its user must know where to stop.
    """
    assert (matrix.ndim, matrix.layout) == (2, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, part = (context.make_array(matrix)(context, builder, value) for value in (args[0], None))
        first = cgutils.get_item_pointer(context, builder, matrix, whole, args[1:3])
        shape = [args[3], builder.extract_value(whole.shape, 1)]
        populate_array(part, first, shape, whole.strides, whole.itemsize, None)
        return part._getvalue()

    return matrix(matrix, types.intp, types.intp, types.intp), generate
