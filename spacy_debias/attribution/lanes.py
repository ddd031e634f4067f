"""SIMD operations on rows of LANES floats, for use inside numba functions.

numba leaves loops this short unvectorised, so these emit LLVM vector instructions directly. They
take C-contiguous (rows, LANES) float32 arrays and row numbers, and check no bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as typed_intrinsic

from ..models.compiled import compiled

# numba supplies the first argument of an intrinsic, which its type hints do not say.
intrinsic: Any = typed_intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@compiled(inline="always")
def zero_rows(count: int) -> np.ndarray:
    """Rows that each fill one 64-byte cache line, where numba's own may straddle two."""
    spare = np.zeros((count + 1) * LANES, np.float32)
    skip = (LANES - np.int64(spare.ctypes.data) // 4 % LANES) % LANES
    return spare[skip : skip + count * LANES].reshape(count, LANES)


def _pointers(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """A vector pointer for each (array, row) pair among the arguments."""
    pointers = []
    for i in range(0, len(args), 2):
        data = context.make_array(signature.args[i])(context, builder, args[i]).data
        row = context.cast(builder, args[i + 1], signature.args[i + 1], types.intp)
        pointers.append(builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row]))
    return pointers


@intrinsic
def add(typing: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """target[i] += source[j]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _pointers(context, builder, signature, args)
        total = builder.fadd(*(builder.load(pointer, align=4) for pointer in pointers))
        builder.store(total, pointers[0], align=4)

    return types.void(target, i, source, j), emit


@intrinsic
def add_difference(typing: Any, target: Any, i: Any, new: Any, j: Any, old: Any, k: Any) -> Any:
    """target[i] += new[j] - old[k]; old[k] = new[j]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _pointers(context, builder, signature, args)
        total, now, before = (builder.load(pointer, align=4) for pointer in pointers)
        builder.store(builder.fadd(total, builder.fsub(now, before)), pointers[0], align=4)
        builder.store(now, pointers[2], align=4)

    return types.void(target, i, new, j, old, k), emit


@intrinsic
def set_max(typing: Any, target: Any, i: Any, left: Any, j: Any, right: Any, k: Any) -> Any:
    """target[i] = maximum(left[j], right[k]). Returns whether that changed target[i]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _pointers(context, builder, signature, args)
        before, a, b = (builder.load(pointer, align=4) for pointer in pointers)
        larger = builder.select(builder.fcmp_ordered(">", a, b), a, b)
        builder.store(larger, pointers[0], align=4)
        changed = builder.bitcast(builder.fcmp_ordered("!=", larger, before), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", changed, ir.IntType(LANES)(0))

    return types.boolean(target, i, left, j, right, k), emit


@intrinsic
def prefetch(typing: Any, array: Any, i: Any) -> Any:
    """Ask the processor to start loading array[i]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        (pointer,) = _pointers(context, builder, signature, args)
        address, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # A read, to be kept in every level of the data cache.
        builder.call(function, [builder.bitcast(pointer, address), *map(number, (0, 3, 1))])

    return types.void(array, i), emit
