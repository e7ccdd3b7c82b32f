"""The C library's gemm and LAPACK, on two-dimensional arrays of one dtype."""

import numpy as np

from . import _copies
from ._context import Context
from ._library import Array, address, call, ffi, lib, struct, type_of
from ._threads import interruptible


def _leading_dimension(matrix: Array, order: _copies.Order) -> int | None:
    """None if BLAS cannot describe the matrix in that order."""
    lines = matrix if order == "C" else matrix.T
    count, length = lines.shape
    pitch, rest = divmod(lines.strides[0], lines.itemsize) if count > 1 else (length, 0)
    is_dense = length == 1 or lines.strides[1] == lines.itemsize
    return pitch if is_dense and pitch >= length and not rest and matrix.flags.aligned else None


def gemm(context: Context, a: Array, b: Array, dtype: np.dtype[np.inexact]) -> tuple[Array, float]:
    """a @ b, and the largest magnitude in its partial sums. Operands are read where they lie."""
    (m, k), n = a.shape, b.shape[1]
    arrays = {"alpha": np.ones(1, dtype), "beta": np.zeros(1, dtype)}
    fields = {"layout": lib.CLUTIL_ROW_MAJOR, "m": m, "n": n, "k": k, "ldc": n}
    for name, matrix in (("a", a), ("b", b)):
        order = _copies.order_of(matrix)
        if matrix.dtype != dtype or not _leading_dimension(matrix, order):
            matrix = _copies.copy(matrix, dtype)
        arrays[name] = matrix
        fields[f"ld{name}"] = _leading_dimension(matrix, order)
        fields[f"trans_{name}"] = lib.CLUTIL_NO_TRANS if order == "C" else lib.CLUTIL_TRANS
    arrays["c"] = _copies.empty((m, n), dtype)

    def run() -> float:
        pointers = {name: address(array) for name, array in arrays.items()}
        problem = struct("clutil_gemm_problem", type=type_of(dtype), **fields, **pointers)
        largest = ffi.new("double *")
        call(
            lib.clutil_gemm,
            context._handle,
            problem,
            struct("clutil_gemm_options", largest=largest),
        )
        return float(largest[0])

    return arrays["c"], interruptible(run)


def lapack(
    context: Context, routine: str, a: Array, b: Array | None = None, **fields: Array | int
) -> int:
    """Works in place, and returns `info`. The matrices are contiguous, and in one order.

    `fields` are those of clutil_lapack_problem. m and n are a's shape, unless they are given.
    """
    matrices = {"a": a} if b is None else {"a": a, "b": b}
    by_rows = all(matrix.flags.c_contiguous for matrix in matrices.values())

    def run() -> int:
        info = ffi.new("size_t *")
        given = {"m": a.shape[0], "n": a.shape[1], **matrices, **fields}
        problem = struct(
            "clutil_lapack_problem",
            routine=getattr(lib, f"CLUTIL_LAPACK_{routine.upper()}"),
            type=type_of(a.dtype),
            layout=lib.CLUTIL_ROW_MAJOR if by_rows else lib.CLUTIL_COL_MAJOR,
            info=info,
            **{f"ld{name}": matrix.shape[by_rows] for name, matrix in matrices.items()},
            **{name: address(x) if isinstance(x, np.ndarray) else x for name, x in given.items()},
        )
        call(lib.clutil_lapack, context._handle, problem, ffi.NULL)
        return int(info[0])

    return interruptible(run)
