"""Short vectors of a fixed width that a kernel keeps in the processor's registers.

numba vectorises long loops well, but not loops over one row of 16 or 32 numbers, and it never keeps such a row's
running sum in registers. With these functions a kernel says so itself. LLVM turns them into whatever vector
instructions the processor has.

Vectors of one type are added, subtracted and multiplied with the usual operators, and a plain number on the right
stands for a vector full of it. Nothing checks bounds. numba's cache does not notice a change to this file, so delete
the `__pycache__` folders after one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FLAGS = ("contract",)  # A product and a sum may become one instruction.
_INT32 = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


def _address(context: Any, builder: Any, array: Any, value: Any, place: Any, vector: _VectorType) -> Any:
    data = context.make_array(array)(context, builder, value).data
    return builder.bitcast(builder.gep(data, [place]), context.get_value_type(vector).as_pointer())


def _repeated(context: Any, builder: Any, number: Any, number_type: Any, vector: _VectorType) -> Any:
    undefined = context.get_value_type(vector)(ir.Undefined)
    first = builder.insert_element(undefined, context.cast(builder, number, number_type, vector.dtype), _INT32(0))
    return builder.shuffle_vector(first, undefined, ir.VectorType(_INT32, vector.width)(None))


@intrinsic(prefer_literal=True)
def _load(typing: Any, array: Any, place: Any, width: Any) -> Any:
    """The `width` numbers from a contiguous array's flat `place` on. `width` is a constant."""
    if not isinstance(width, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = _VectorType(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], vector), align=1)

    return vector(array, types.int64, width), emit


@intrinsic
def _store(typing: Any, array: Any, place: Any, vector: Any) -> Any:
    """The inverse of `load`."""
    if array.dtype != vector.dtype or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], vector), align=1)

    return types.void(array, types.int64, vector), emit


@intrinsic(prefer_literal=True)
def _zeros(typing: Any, like: Any, width: Any) -> Any:
    """A vector of `width` zeros, of the type that the array `like` holds. `width` is a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = _VectorType(like.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_value_type(vector)(None)

    return vector(like, width), emit


@intrinsic
def _total(typing: Any, vector: Any) -> Any:
    """The sum of a vector's numbers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_value_type(vector.dtype)
        function_type = ir.FunctionType(element, [element, arguments[0].type])
        name = f"llvm.vector.reduce.fadd.v{vector.width}f{vector.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, [element(-0.0), arguments[0]], fastmath=("reassoc",))

    return vector.dtype(vector), emit


@intrinsic
def _as_floats(typing: Any, vector: Any) -> Any:
    """A vector of unsigned integers as one of float32."""
    floats = _VectorType(types.float32, vector.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(arguments[0], context.get_value_type(floats))

    return floats(vector), emit


@intrinsic
def _converted(typing: Any, vector: Any, like: Any) -> Any:
    """A vector of floats in the precision of the array `like`, which is not its own."""
    result = _VectorType(like.dtype, vector.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.fpext if like.dtype.bitwidth > vector.dtype.bitwidth else builder.fptrunc
        return convert(arguments[0], context.get_value_type(result))

    return result(vector, like), emit


@intrinsic
def _where_positive(typing: Any, condition: Any, vector: Any) -> Any:
    """`vector` where `condition` is above zero, and zero elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = context.get_value_type(vector)(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[1], zero)

    return vector(condition, vector), emit


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Let these operators apply one LLVM instruction to vectors."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, second = arguments
            if right != left:
                second = _repeated(context, builder, second, right, left)
            return getattr(builder, instruction)(first, second, flags=_FLAGS)

        return left(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, _VectorType) and (right == left or isinstance(right, types.Number)):
            return lambda left, right: apply(left, right)  # type: ignore[call-arg]
        return None

    for function in operators:
        overload(function, strict=False)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)

load: Callable[..., Any] = _load
store: Callable[..., None] = _store
zeros: Callable[..., Any] = _zeros
total: Callable[..., Any] = _total
as_floats: Callable[..., Any] = _as_floats
converted: Callable[..., Any] = _converted
where_positive: Callable[..., Any] = _where_positive
