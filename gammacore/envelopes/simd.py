"""Many recursive filters run side by side, one in each SIMD lane. Imported on demand: it needs Numba.

A recursion cannot be vectorised along time, and Numba will not keep an array of states in registers. So the
innermost loop is written with LLVM's vector type, which it maps to whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gammacore.compiled import compiled
from gammacore.envelopes.sweeps import LANES
from gammacore.values import Samples

_TILE = 64
"""Rows that pass through every section together, while they are in the nearest cache."""


def _emit_section(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    source, target, step, count, coefficients, states = arguments
    vector = ir.VectorType(ir.DoubleType(), LANES)

    def at(address: Any, index: int = 0) -> Any:
        return builder.inttoptr(builder.add(address, address.type(8 * LANES * index)), vector.as_pointer())

    def load(pointer: Any) -> Any:
        return builder.load(pointer, typ=vector, align=8)

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    b0, b1, b2, a1, a2 = (load(at(coefficients, index)) for index in range(5))
    minus_a1, minus_a2 = builder.fneg(a1), builder.fneg(a2)
    first, second = (cgutils.alloca_once_value(builder, load(at(states, index))) for index in range(2))
    with cgutils.for_range(builder, count) as loop:
        offset = builder.mul(loop.index, step)
        x = load(at(builder.add(source, offset)))
        y = multiply_add(b0, x, load(first))
        builder.store(multiply_add(minus_a1, y, multiply_add(b1, x, load(second))), first)
        builder.store(multiply_add(minus_a2, y, builder.fmul(b2, x)), second)
        builder.store(y, at(builder.add(target, offset)), align=8)
    for index, state in enumerate((first, second)):
        builder.store(load(state), at(states, index), align=8)


def _type_section(
    context: Any, source: Any, target: Any, step: Any, count: Any, coefficients: Any, states: Any
) -> Any:
    """One section in transposed direct form II, over `count` rows that are `step` bytes apart."""
    return types.void(*[types.intp] * 6), _emit_section


_section = intrinsic(_type_section)


@compiled
def sweep(
    columns: Samples,
    rows: Samples,
    skip: int,
    copies: int,
    coefficients: Samples,
    states: Samples,
    direction: int,
) -> None:
    """Filter each lane of `rows`, indexed by (group, time, lane), and leave the final states.

    Forwards, each column of `columns` first fills `copies` lanes. Backwards, `rows` is filtered in place,
    as far as row `skip`.
    """
    count, direct = len(columns), direction > 0 and copies == 1 and columns.shape[1] == LANES
    for done in range(0, count - skip, _TILE):
        size = min(_TILE, count - skip - done)
        start = done if direction > 0 else count - 1 - done
        for group in range(len(rows)):
            if direction > 0 and not direct:
                _fill(columns, rows, copies, group, start, start + size)
            target = rows.ctypes.data + group * rows.strides[0] + start * rows.strides[1]
            source = columns.ctypes.data + start * columns.strides[0] if direct else target
            for section in range(coefficients.shape[1]):
                index = group * coefficients.shape[1] + section
                _section(
                    source,
                    target,
                    direction * rows.strides[1],
                    size,
                    coefficients.ctypes.data + index * coefficients.strides[1],
                    states.ctypes.data + index * states.strides[1],
                )
                source = target


def _emit_splat(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address, value, first_lane = arguments
    vector, lanes = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(first_lane.type, LANES)

    def repeated(item: Any, kind: Any) -> Any:
        one = builder.insert_element(kind(ir.Undefined), item, ir.IntType(32)(0))
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    pointer = builder.inttoptr(address, vector.as_pointer())
    chosen = builder.icmp_signed(">=", lanes(list(range(LANES))), repeated(first_lane, lanes))
    old = builder.load(pointer, typ=vector, align=8)
    builder.store(builder.select(chosen, repeated(value, vector), old), pointer, align=8)


def _type_splat(context: Any, address: Any, value: Any, first_lane: Any) -> Any:
    """Write one value to a row's lanes from `first_lane` on."""
    return types.void(types.intp, types.float64, types.intp), _emit_splat


_splat = intrinsic(_type_splat)


@compiled
def _fill(columns: Samples, rows: Samples, copies: int, group: int, start: int, stop: int) -> None:
    first = group * LANES // copies
    last = min(((group + 1) * LANES - 1) // copies, columns.shape[1] - 1)
    address = rows.ctypes.data + group * rows.strides[0]
    for column in range(first, last + 1):
        for row in range(start, stop):
            _splat(address + row * rows.strides[1], columns[row, column], column * copies - group * LANES)
