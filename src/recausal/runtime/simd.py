"""`Float32x64`: a SIMD vector of 64 float32 values, for compiled code.

Kernels apply formulas to whole vectors, and LLVM maps them onto the processor's vector registers of any width.
numba's auto-vectoriser fails on exponentials and on short reductions, which dominate these kernels.
In `strict_fp` code the result is the same at any width: sums have a fixed order, and only `fma` fuses a product.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from recausal.runtime.jit import jit_inline, jit_inline_strict_fp, jit_internal
from recausal.runtime.numba_internals import get_or_insert_function

type Float32x64 = Any  # It exists only in compiled code.
SIMD_WIDTH = 64
SQRT_LOG2_E = math.sqrt(math.log2(math.e))  # exp(-x^2) = 2^(-(SQRT_LOG2_E x)^2)

_CACHE_LINE_BYTES = 64
_FLOAT32_BYTES = 4
_MANTISSA_BIT_COUNT = 23
_EXPONENT_BIAS = 127
_LLVM_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_LLVM_INT_VECTOR = ir.VectorType(ir.IntType(32), SIMD_WIDTH)


class _Float32x64Type(types.Type):
    """The numba type of a vector."""

    def __init__(self) -> None:
        super().__init__(name="Float32x64")


@register_model(_Float32x64Type)
class _Float32x64Model(models.PrimitiveModel):
    """The data model that represents `_Float32x64Type` as an LLVM vector."""

    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _LLVM_FLOAT_VECTOR)


_NUMBA_VECTOR_TYPE = _Float32x64Type()


def _emit_broadcast(context: Any, builder: ir.IRBuilder, value: ir.Value, numba_type: types.Type) -> ir.Value:
    """Return `value` as a vector. A scalar is cast to float32 and repeated."""
    if numba_type == _NUMBA_VECTOR_TYPE:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    vector = builder.insert_element(_LLVM_FLOAT_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _LLVM_INT_VECTOR(None))


def _create_codegen(emit_operation: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Return a numba code generator that broadcasts its arguments and calls `emit_operation(builder, *vectors)`."""

    def generate_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
        typed_arguments = zip(arguments, signature.args)
        vectors = [_emit_broadcast(context, builder, value, numba_type) for value, numba_type in typed_arguments]
        return emit_operation(builder, *vectors)

    return generate_code


def _create_unary_intrinsic(emit_operation: Callable[..., ir.Value], return_type: Any = _NUMBA_VECTOR_TYPE) -> Any:
    return intrinsic(lambda _, a: (return_type(a), _create_codegen(emit_operation)))


def _create_binary_intrinsic(emit_operation: Callable[..., ir.Value], return_type: Any = _NUMBA_VECTOR_TYPE) -> Any:
    return intrinsic(lambda _, a, b: (return_type(a, b), _create_codegen(emit_operation)))


def _emit_llvm_call(
    builder: ir.IRBuilder, name: str, return_type: ir.Type, *vectors: ir.Value, flags: tuple[str, ...] = ()
) -> ir.Value:
    """Emit a call of the LLVM intrinsic `name` on `vectors`, with the fast-math `flags`."""
    function_type = ir.FunctionType(return_type, [vector.type for vector in vectors])
    function = get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{vectors[0].type.count}f32")
    return builder.call(function, vectors, fastmath=flags)


def _overload_arithmetic_operators(instruction: str, *python_operators: Callable[..., Any]) -> None:
    """Compile `python_operators` to the LLVM `instruction` if either operand is a vector."""

    def generate_code(context: Any, *arguments: Any) -> ir.Value:
        flags = ("contract",) if context.fastmath else ()  # Without a flag, numba would add all its fast-math flags.
        codegen = _create_codegen(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=flags))
        return codegen(context, *arguments)

    apply_instruction = intrinsic(lambda _, a, b: (_NUMBA_VECTOR_TYPE(a, b), generate_code))
    for python_operator in python_operators:
        overload(python_operator, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply_instruction(a, b)) if _NUMBA_VECTOR_TYPE in (a, b) else None
        )


_overload_arithmetic_operators("fadd", operator.add, operator.iadd)
_overload_arithmetic_operators("fsub", operator.sub, operator.isub)
_overload_arithmetic_operators("fmul", operator.mul, operator.imul)
_overload_arithmetic_operators("fdiv", operator.truediv)

broadcast_scalar = _create_unary_intrinsic(lambda builder, a: a)
sqrt = _create_unary_intrinsic(lambda builder, a: _emit_llvm_call(builder, "sqrt", _LLVM_FLOAT_VECTOR, a))
maximum = _create_binary_intrinsic(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _create_binary_intrinsic(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def fma(_: Any, a: types.Type, b: types.Type, c: types.Type) -> Any:
    """Return a * b + c. `strict_fp` code rounds it once, even if the processor must emulate that in software."""

    def generate_code(context: Any, *arguments: Any) -> ir.Value:
        name = "fmuladd" if context.fastmath else "fma"
        codegen = _create_codegen(
            lambda builder, *vectors: _emit_llvm_call(builder, name, _LLVM_FLOAT_VECTOR, *vectors)
        )
        return codegen(context, *arguments)

    return _NUMBA_VECTOR_TYPE(a, b, c), generate_code


def _emit_shuffle(builder: ir.IRBuilder, vector: ir.Value, indices: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(indices))(list(indices)))


def _emit_split(builder: ir.IRBuilder, vector: ir.Value, part_count: int) -> list[ir.Value]:
    length = vector.type.count // part_count
    return [_emit_shuffle(builder, vector, range(i * length, (i + 1) * length)) for i in range(part_count)]


def _emit_reduce_max(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    return _emit_llvm_call(builder, "vector.reduce.fmax", ir.FloatType(), vector, flags=("nnan",))


def _emit_reduce_sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """Emit a pairwise sum, whose order does not depend on the processor."""
    while vector.type.count > 1:
        vector = builder.fadd(*_emit_split(builder, vector, 2))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _emit_reduce_dot(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """Emit the dot product, in fewer instructions than `reduce_sum(a * b)`."""
    first_pair, *other_pairs = zip(_emit_split(builder, a, 4), _emit_split(builder, b, 4))
    sums = builder.fmul(*first_pair)
    for pair in other_pairs:
        sums = _emit_llvm_call(builder, "fma", sums.type, *pair, sums)
    return _emit_reduce_sum(builder, sums)


def _emit_rotation(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """Emit a cyclic shift of element i to index i + 1."""
    return _emit_shuffle(builder, vector, [SIMD_WIDTH - 1, *range(SIMD_WIDTH - 1)])


reduce_max = _create_unary_intrinsic(_emit_reduce_max, types.float32)
reduce_sum = _create_unary_intrinsic(_emit_reduce_sum, types.float32)
reduce_dot = _create_binary_intrinsic(_emit_reduce_dot, types.float32)
rotate_vector = _create_unary_intrinsic(_emit_rotation)


@intrinsic
def select_if_positive(_: Any, condition: types.Type, if_true: types.Type, if_false: types.Type) -> Any:
    """Return the elements of `if_true` where `condition` > 0, and those of `if_false` elsewhere."""

    def emit_select(builder: ir.IRBuilder, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", condition, _LLVM_FLOAT_VECTOR(None)), if_true, if_false)

    return _NUMBA_VECTOR_TYPE(condition, if_true, if_false), _create_codegen(emit_select)


def _emit_vector_pointer(
    context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]
) -> ir.Value:
    """Emit a vector pointer into the array `arguments[0]` at the flat offset `arguments[1]`."""
    data_pointer = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data_pointer, [arguments[1]]), _LLVM_FLOAT_VECTOR.as_pointer())


def _is_contiguous_float32(array_type: types.Array) -> bool:
    return array_type.dtype == types.float32 and array_type.layout == "C"


@intrinsic
def load_vector(_: Any, array: types.Array, offset: types.Integer) -> Any:
    """Return the 64 values of a contiguous float32 `array` from the flat `offset` on, without a bounds check."""

    def generate_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
        pointer = _emit_vector_pointer(context, builder, signature, arguments)
        return builder.load(pointer, align=_FLOAT32_BYTES, typ=_LLVM_FLOAT_VECTOR)

    return (_NUMBA_VECTOR_TYPE(array, types.intp), generate_code) if _is_contiguous_float32(array) else None


@intrinsic
def store_vector(_: Any, array: types.Array, offset: types.Integer, vector: types.Type) -> Any:
    """Write `vector` to a contiguous float32 `array` from the flat `offset` on, without a bounds check."""

    def generate_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> None:
        pointer = _emit_vector_pointer(context, builder, signature, arguments)
        builder.store(arguments[2], pointer, align=_FLOAT32_BYTES)

    return (types.none(array, types.intp, _NUMBA_VECTOR_TYPE), generate_code) if _is_contiguous_float32(array) else None


@jit_inline
def load_block(array: np.ndarray, block_index: int) -> Float32x64:
    """Return a block of 64 values of the flattened `array`. If `array` has 64 columns, a block is a row."""
    return load_vector(array, block_index * SIMD_WIDTH)


@jit_inline
def store_block(array: np.ndarray, block_index: int, vector: Float32x64) -> None:
    """Write `vector` to a block of 64 values of the flattened `array`."""
    store_vector(array, block_index * SIMD_WIDTH, vector)


@jit_inline_strict_fp
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Return the dot product of two float32 arrays whose length is a multiple of `SIMD_WIDTH`."""
    sums = broadcast_scalar(0.0)
    for block_index in range(len(a) // SIMD_WIDTH):
        sums = fma(load_block(a, block_index), load_block(b, block_index), sums)
    return reduce_sum(sums)


@jit_internal
def allocate_aligned_zeros(row_count: int, column_count: int) -> np.ndarray:
    """Return a float32 zero matrix aligned to a cache line. numba aligns its arrays to only 32 bytes."""
    size = row_count * column_count
    buffer = np.zeros(size + _CACHE_LINE_BYTES // _FLOAT32_BYTES, np.float32)
    offset = -np.int64(buffer.ctypes.data) % _CACHE_LINE_BYTES // _FLOAT32_BYTES
    return buffer[offset : offset + size].reshape(row_count, column_count)


def pad_to_blocks(values: np.ndarray, fill_value: float = 0.0) -> np.ndarray:
    """Return an aligned float32 copy of `values`, with the last axis padded to a multiple of `SIMD_WIDTH`."""
    length = values.shape[-1]
    shape = *values.shape[:-1], length + -length % SIMD_WIDTH
    padded = allocate_aligned_zeros.py_func(1, math.prod(shape)).reshape(shape)
    padded[..., :length] = values
    padded[..., length:] = fill_value
    return padded


def _create_int_vector(value: int) -> ir.Constant:
    return _LLVM_INT_VECTOR([value] * SIMD_WIDTH)


def _emit_ldexp(builder: ir.IRBuilder, mantissa: ir.Value, offset_exponent: ir.Value) -> ir.Value:
    """Emit mantissa * 2^k, where `offset_exponent` is k + `_ROUNDING_OFFSET`."""
    exponent = builder.shl(builder.bitcast(offset_exponent, _LLVM_INT_VECTOR), _create_int_vector(_MANTISSA_BIT_COUNT))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, _LLVM_INT_VECTOR), exponent), _LLVM_FLOAT_VECTOR)


def _approximate_by_polynomial(function: Callable[[np.ndarray], np.ndarray], degree: int) -> np.ndarray:
    """Return the coefficients, constant first, of the Chebyshev interpolant of `function` on [-1/2, 1/2]."""
    interpolant = np.polynomial.Chebyshev.interpolate(function, degree, (-0.5, 0.5))
    return interpolant.convert(kind=np.polynomial.Polynomial).coef


_ldexp = _create_binary_intrinsic(_emit_ldexp)
_ROUNDING_OFFSET = 1.5 * 2**_MANTISSA_BIT_COUNT  # Adding this rounds a float32 to an integer, held in the low bits.
_EXP2_C0, _EXP2_C1, _EXP2_C2, _EXP2_C3, _EXP2_C4 = _approximate_by_polynomial(np.exp2, 4)


def _exp2(exponent: Float32x64) -> Float32x64:
    """Return 2^exponent for exponent < 127, with relative error 4e-6. A floor of 2^-60 avoids slow subnormals."""
    exponent = maximum(exponent, -60.0)
    offset_exponent = exponent + _ROUNDING_OFFSET
    x = exponent - (offset_exponent - _ROUNDING_OFFSET)
    mantissa = fma(x, fma(x, fma(x, fma(x, _EXP2_C4, _EXP2_C3), _EXP2_C2), _EXP2_C1), _EXP2_C0)
    return _ldexp(mantissa, offset_exponent)


exp2 = jit_inline_strict_fp(_exp2)
_exp2_fastmath = jit_inline(_exp2)


def _emit_exponent(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    biased_exponent = builder.lshr(builder.bitcast(vector, _LLVM_INT_VECTOR), _create_int_vector(_MANTISSA_BIT_COUNT))
    return builder.sitofp(builder.sub(biased_exponent, _create_int_vector(_EXPONENT_BIAS)), _LLVM_FLOAT_VECTOR)


def _emit_mantissa(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    mantissa_mask = _create_int_vector(2**_MANTISSA_BIT_COUNT - 1)
    zero_exponent_bits = _create_int_vector(_EXPONENT_BIAS << _MANTISSA_BIT_COUNT)
    mantissa_bits = builder.and_(builder.bitcast(vector, _LLVM_INT_VECTOR), mantissa_mask)
    return builder.bitcast(builder.or_(mantissa_bits, zero_exponent_bits), _LLVM_FLOAT_VECTOR)


_extract_exponent = _create_unary_intrinsic(_emit_exponent)
_extract_mantissa = _create_unary_intrinsic(_emit_mantissa)
_LOG_COEFFICIENTS = tuple(_approximate_by_polynomial(lambda x: np.log(1.5 + x), 8)[::-1])
_LOG_2 = math.log(2)


@jit_inline
def log(vector: Float32x64) -> Float32x64:
    """Return the natural logarithm of positive values, with error 1e-7 plus rounding."""
    x = _extract_mantissa(vector) - 1.5
    log_mantissa = broadcast_scalar(_LOG_COEFFICIENTS[0])
    for coefficient in _LOG_COEFFICIENTS[1:]:
        log_mantissa = log_mantissa * x + coefficient
    return log_mantissa + _LOG_2 * _extract_exponent(vector)


@jit_inline
def exp(exponent: Float32x64) -> Float32x64:
    """Return e^exponent, with the accuracy and range of `exp2`."""
    return _exp2_fastmath(exponent * (1 / _LOG_2))


_SINE_COEFFICIENTS = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(5, -1, -1))
_COSINE_COEFFICIENTS = tuple((-1) ** k / math.factorial(2 * k) for k in range(6, -1, -1))


@jit_inline_strict_fp
def _evaluate_polynomial(coefficients: tuple[float, ...], x: Float32x64) -> Float32x64:
    """Apply Horner's rule to `coefficients`, highest degree first."""
    value = broadcast_scalar(coefficients[0])
    for coefficient in coefficients[1:]:
        value = fma(value, x, coefficient)
    return value


@jit_inline_strict_fp
def cos_sin(angle: Float32x64) -> tuple[Float32x64, Float32x64]:
    """Return the cosine and sine of `angle` in [-pi, pi], from the Taylor series at the half angle."""
    x = 0.5 * angle
    sine = x * _evaluate_polynomial(_SINE_COEFFICIENTS, x * x)
    cosine = _evaluate_polynomial(_COSINE_COEFFICIENTS, x * x)
    return fma(-2 * sine, sine, 1.0), 2 * sine * cosine
