"""Many recursive filters run side by side, one in each SIMD lane. Imported on demand: it needs Numba.

A recursion cannot be vectorised along time, and Numba will not keep an array of states in registers. So the
innermost steps are written with LLVM's vector type, which it maps to whatever registers the processor has.
They take addresses, and check nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gammacore.compiled import compiled
from gammacore.envelopes.sweeps import LANES, MONIC
from gammacore.values import Indices, Samples

_TILE = 64
"""Rows that pass through every section together, while they are in the nearest cache."""
_RUN = 8
_BATCH = 64
"""Samples of every node that are mixed together."""


class _Vectors:
    """Writes arithmetic on vectors of one width."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.type = builder, ir.VectorType(ir.DoubleType(), width)

    def at(self, address: Any, index: int = 0) -> Any:
        moved = self.builder.add(address, address.type(8 * self.type.count * index))
        return self.builder.inttoptr(moved, self.type.as_pointer())

    def load(self, pointer: Any) -> Any:
        return self.builder.load(pointer, typ=self.type, align=8)

    def store(self, value: Any, pointer: Any) -> None:
        self.builder.store(value, pointer, align=8)

    def repeat(self, number: Any) -> Any:
        one = self.builder.insert_element(self.type(ir.Undefined), number, ir.IntType(32)(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), self.type.count)(None))

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    def pick(self, a: Any, comparison: str, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), a, b)


def _lanewise(width: int, update: Callable[[_Vectors, Any, Any, Any], Any]) -> Any:
    """An intrinsic (target, source, number) that sets the vector at `target` to `update` of the three."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        v, (target, source, number) = _Vectors(builder, width), arguments
        v.store(update(v, v.load(v.at(target)), v.load(v.at(source)), v.repeat(number)), v.at(target))

    return intrinsic(lambda context, a, b, c: (types.void(types.intp, types.intp, types.float64), emit))


_set_scaled = _lanewise(_RUN, lambda v, old, new, number: v.builder.fmul(new, number))
_add_scaled = _lanewise(_BATCH, lambda v, old, new, number: v.multiply_add(new, number, old))
_keep_least = _lanewise(_BATCH, lambda v, old, new, _: v.pick(old, "<", new))
_keep_most = _lanewise(_BATCH, lambda v, old, new, _: v.pick(old, ">", new))


def _section(monic: bool) -> Any:
    """An intrinsic that runs a section in transposed direct form II, over rows `step` bytes apart."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        v, (source, target, step, count, coefficients, states) = _Vectors(builder, LANES), arguments
        b0, b1, b2, a1, a2 = (v.load(v.at(coefficients, index)) for index in range(5))
        if monic:  # LLVM then drops two of the five multiplications.
            b0 = b2 = v.type([1.0] * LANES)
        minus_a1, minus_a2 = builder.fneg(a1), builder.fneg(a2)
        first, second = (
            cgutils.alloca_once_value(builder, v.load(v.at(states, index))) for index in range(2)
        )
        with cgutils.for_range(builder, count) as loop:
            offset = builder.mul(loop.index, step)
            x = v.load(v.at(builder.add(source, offset)))
            y = v.multiply_add(b0, x, v.load(first))
            v.store(v.multiply_add(minus_a1, y, v.multiply_add(b1, x, v.load(second))), first)
            v.store(v.multiply_add(minus_a2, y, builder.fmul(b2, x)), second)
            v.store(y, v.at(builder.add(target, offset)))
        for index, state in enumerate((first, second)):
            v.store(v.load(state), v.at(states, index))

    return intrinsic(lambda context, a, b, c, d, e, f: (types.void(*[types.intp] * 6), emit))


_any_section, _monic_section = _section(monic=False), _section(monic=True)


@compiled
def sweep(
    columns: Samples, rows: Samples, skip: int, coefficients: Samples, states: Samples, direction: int
) -> None:
    """Filter into `rows`, indexed by (group, time, lane), and leave the final states.

    Forwards, the input is the columns, repeated across the lanes. Backwards it is `rows`. Either way, the
    rows before `skip` are left out.
    """
    (count, width), step = columns.shape, direction * rows.strides[1]
    repeated = np.empty((_TILE, LANES))
    for done in range(0, count - skip, _TILE):
        size = min(_TILE, count - skip - done)
        start = skip + done if direction > 0 else count - 1 - done
        signal = columns.ctypes.data + start * columns.strides[0]
        if direction > 0 and width < LANES:
            _repeat(columns[start : start + size], repeated)
        for group in range(len(rows)):
            source = target = rows.ctypes.data + group * rows.strides[0] + start * rows.strides[1]
            if direction > 0:
                source = signal if width == LANES else repeated.ctypes.data
            for section in range(coefficients.shape[1]):
                index = group * coefficients.shape[1] + section
                own = coefficients.ctypes.data + index * coefficients.strides[1]
                state = states.ctypes.data + index * states.strides[1]
                if coefficients[group, section, MONIC, 0]:
                    _monic_section(source, target, step, size, own, state)
                else:
                    _any_section(source, target, step, size, own, state)
                source = target


@compiled
def sweep_and_fold(
    columns: Samples,
    rows: Samples,
    skip: int,
    coefficients: Samples,
    states: Samples,
    direction: int,
    wanted: tuple[int, int],
    mixing: tuple[Samples, Indices, Indices, Samples],
    lower: Samples,
    upper: Samples,
) -> None:
    """`sweep`, stretching the bounds to hold the corners of the wanted rows while those are in the cache."""
    for done in range(0, len(columns) - skip, _TILE):
        size = min(_TILE, len(columns) - skip - done)
        start = skip + done if direction > 0 else len(columns) - done - size
        sweep(columns[: start + size], rows, start, coefficients, states, direction)
        first, last = max(start, wanted[0]), min(start + size, wanted[1])
        if first < last:
            _fold_corners(rows, first, last, mixing, lower[first - wanted[0] :], upper[first - wanted[0] :])


@compiled
def _repeat(columns: Samples, lanes: Samples) -> None:
    width = columns.shape[1]
    for row in range(len(columns)):
        if width >= _RUN:
            source, target = columns.ctypes.data + 8 * row * width, lanes.ctypes.data + 8 * row * LANES
            for lane in range(0, LANES, _RUN):
                _set_scaled(target + 8 * lane, source + 8 * (lane & width - 1), 1.0)
        else:
            a, b, c, d = columns[row, 0], columns[row, 1 % width], columns[row, 2 % width], columns[row, -1]
            for lane in range(0, LANES, 4):
                lanes[row, lane], lanes[row, lane + 1], lanes[row, lane + 2], lanes[row, lane + 3] = (
                    a,
                    b,
                    c,
                    d,
                )


@compiled
def _fold_corners(
    rows: Samples,
    start: int,
    stop: int,
    mixing: tuple[Samples, Indices, Indices, Samples],
    lower: Samples,
    upper: Samples,
) -> None:
    """Mix the nodes' outputs into corners, and stretch the bounds, by (time, column), to hold them."""
    scale, target, source, factor = mixing
    count, width = len(scale), lower.shape[1]
    spare = np.zeros(count * _BATCH + 8)
    nodes = spare[(-np.int64(spare.ctypes.data) & 63) // 8 :]
    first_node, node_bytes = np.int64(nodes.ctypes.data), 8 * _BATCH
    lows, highs, flat = lower.reshape(-1), upper.reshape(-1), rows.reshape(-1)
    for first in range(start, stop, _BATCH // width):
        size = min(_BATCH // width, stop - first)
        for node in range(count):
            group, lane = divmod(node * width, LANES)
            at, into, weight = (group * rows.shape[1] + first) * LANES + lane, node * _BATCH, scale[node]
            if width >= _RUN:
                for k in range(0, size * width, _RUN):
                    _set_scaled(
                        first_node + 8 * (into + k), rows.ctypes.data + 8 * (at + (k & width - 1)), weight
                    )
                    at += LANES if (k + _RUN) & width - 1 == 0 else 0
            else:
                for column in range(width):
                    for row in range(size):
                        value = flat[np.uint64(at + row * LANES + column)]
                        nodes[np.uint64(into + row * width + column)] = weight * value
        for step in range(len(factor)):
            _add_scaled(
                first_node + target[step] * node_bytes, first_node + source[step] * node_bytes, factor[step]
            )
        at = (first - start) * width
        for node in range(count):
            if size * width == _BATCH:
                _keep_least(lower.ctypes.data + 8 * at, first_node + node * node_bytes, 0.0)
                _keep_most(upper.ctypes.data + 8 * at, first_node + node * node_bytes, 0.0)
                continue
            for k in range(size * width):
                value = nodes[node * _BATCH + k]
                lows[at + k], highs[at + k] = min(lows[at + k], value), max(highs[at + k], value)
