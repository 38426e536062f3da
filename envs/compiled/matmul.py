"""Products of small float32 matrices. Each sum runs in order, so it is the same in any batch and on any processor."""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.lib.stride_tricks import as_strided

from hagglegym.envs.compiled.intrinsics import Array
from hagglegym.envs.compiled.rules import compiled_form_of, rule

LANES = 16  # a product's columns come in multiples of this
TALL = 6  # rows whose sums fit into the registers of any processor
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class Matrix(NamedTuple):
    """A view of a flat array. Making a NumPy view would cost as much as a small product."""

    numbers: Array
    first: int
    row_step: int
    column_step: int  # only a left factor may have another than 1


def multiply_add(left: Matrix, right: Matrix, start: Matrix, out: Matrix, rows: int, depth: int, columns: int) -> None:
    """Write `start + left @ right`, where `left` is `rows` by `depth`. `start` may be `out`."""

    def view(matrix: Matrix, *shape: int) -> Array:
        return as_strided(matrix.numbers[matrix.first :], shape, (4 * matrix.row_step, 4 * matrix.column_step))

    product = np.einsum("rd,dc->rc", view(left, rows, depth), view(right, depth, columns))
    view(out, rows, columns)[:] = view(start, rows, columns) + product


@compiled_form_of(multiply_add)
def _compiled_multiply_add(left: Any, right: Any, start: Any, out: Any, rows: Any, depth: Any, columns: Any) -> Any:
    _in_tiles(left, right, start, out, rows, depth, columns)


def _tile(height: int, vectors: int) -> Any:
    """Code for the part of a product at a row and a column. Its sums stay in registers."""

    @intrinsic
    def tile(_typing: Any, left: Any, right: Any, start: Any, out: Any, row: Any, column: Any, depth: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            index = ir.IntType(64)
            fused = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(FLOATS, [FLOATS] * 3), f"llvm.fma.v{LANES}f32"
            )

            def address(operand: int, down: Any, across: Any) -> Any:
                numbers, first, row_step, column_step = cgutils.unpack_tuple(builder, values[operand])
                data = context.make_array(signature.args[operand][0])(context, builder, numbers).data
                across = builder.mul(across, column_step) if operand == 0 else across
                return builder.gep(data, [builder.add(first, builder.add(builder.mul(down, row_step), across))])

            def lanes(operand: int, down: Any, across: Any) -> Any:
                return builder.bitcast(address(operand, down, across), FLOATS.as_pointer())

            downs = [builder.add(values[4], index(place)) for place in range(height)]
            acrosses = [builder.add(values[5], index(LANES * place)) for place in range(vectors)]
            sums = {
                (down, across): cgutils.alloca_once_value(builder, builder.load(lanes(2, down, across), align=4))
                for down in downs
                for across in acrosses
            }
            with cgutils.for_range(builder, values[6]) as loop:
                terms = [builder.load(lanes(1, loop.index, across), align=4) for across in acrosses]
                for down in downs:
                    factor = _in_every_lane(builder, builder.load(address(0, down, loop.index)))
                    for across, term in zip(acrosses, terms, strict=True):
                        total = sums[down, across]
                        builder.store(builder.call(fused, [factor, term, builder.load(total)]), total)
            for (down, across), total in sums.items():
                builder.store(builder.load(total), lanes(3, down, across), align=4)
            return context.get_dummy_value()

        return numba.none(left, right, start, out, numba.int64, numba.int64, numba.int64), generate

    return tile


_tall_tile = _tile(TALL, 1)
_wide_tile = _tile(1, 4)
_small_tile = _tile(1, 1)


@rule
def _in_tiles(left: Matrix, right: Matrix, start: Matrix, out: Matrix, rows: int, depth: int, columns: int) -> None:
    in_tall = rows // TALL * TALL
    for row in range(0, in_tall, TALL):
        for column in range(0, columns, LANES):
            _tall_tile(left, right, start, out, row, column, depth)
    in_wide = columns // (4 * LANES) * (4 * LANES)
    for row in range(in_tall, rows):
        for column in range(0, in_wide, 4 * LANES):
            _wide_tile(left, right, start, out, row, column, depth)
        for column in range(in_wide, columns, LANES):
            _small_tile(left, right, start, out, row, column, depth)


def add_scaled(numbers: Array, source: int, target: int, size: int, scale: float) -> None:
    """Add a multiple of one span to another. `LANES` more numbers must follow each, which are left as they are."""
    numbers[target : target + size] += scale * numbers[source : source + size]


@compiled_form_of(add_scaled)
def _compiled_add_scaled(numbers: Any, source: Any, target: Any, size: Any, scale: Any) -> Any:
    for done in range(0, size, LANES):
        _add_lanes(numbers, source + done, target + done, size - done, scale)


@intrinsic
def _add_lanes(_typing: Any, numbers: Any, source: Any, target: Any, size: Any, scale: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(numbers)(context, builder, values[0]).data
        read, written = (builder.bitcast(builder.gep(data, [first]), FLOATS.as_pointer()) for first in values[1:3])
        before = builder.load(written, align=4)
        after = builder.fadd(before, builder.fmul(_in_every_lane(builder, values[4]), builder.load(read, align=4)))
        wanted = builder.icmp_signed("<", INTEGERS(list(range(LANES))), _in_every_lane(builder, values[3]))
        builder.store(builder.select(wanted, after, before), written, align=4)
        return context.get_dummy_value()

    return numba.none(numbers, numba.int64, numba.int64, numba.int32, numba.float32), generate


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))
