"""An ordinary NumPy program. Prints how many large calls it made, if all came out right."""

import os
import signal
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GENERATOR = np.random.default_rng(1)


def matrix(rows: int, columns: int, dtype: str) -> Array:
    """Whole numbers, so that every product is exact."""
    real, imaginary = GENERATOR.integers(-8, 9, (2, rows, columns))
    values: Array = real + 1j * imaginary if "complex" in dtype else real
    return values.astype(dtype)


def check(result: Array, a: Array, b: Array) -> None:
    without_blas = (a[:, :, None] * b[None, :, :]).sum(axis=1)
    np.testing.assert_array_equal(result, without_blas)


def use_numpy(dtype: str) -> int:
    a, b = matrix(37, 29, dtype), matrix(29, 41, dtype)
    pairs = [(a, b), (np.asfortranarray(a), b), (b.T, a.T), (a[3:, :20], b[:20, 5:])]
    pairs += [(a, a.T), (a.T, a)]
    for left, right in pairs:
        check(left @ right, left, right)
    check(np.dot(a, b), a, b)
    return len(pairs) + 1


def use_scipy(dtype: str) -> int:
    blas = __import__("scipy.linalg").linalg.blas
    a, b, c = matrix(37, 29, dtype), matrix(29, 41, dtype), matrix(37, 41, dtype)
    gemm = blas.get_blas_funcs("gemm", (a, b))
    check(gemm(1, a, b, beta=2, c=c) - 2 * c, a, b)

    lower = np.tril(matrix(37, 37, dtype), -1)
    with_junk = np.where(np.tri(37, k=-1), lower, np.nan)
    trmm, trsm, syr2k = blas.get_blas_funcs(("trmm", "trsm", "syr2k"), (a,))
    check(trmm(1, with_junk, c, lower=True, diag=True) - c, lower, c)
    lower[:, 18:] = lower[:18] = 0  # so that its square is 0, and no rounding can grow
    check(c - trsm(1, lower, c, lower=True, diag=True), lower, c)
    upper = syr2k(1, a, 2 * a)
    check(upper + np.triu(upper, 1).T, 4 * a, a.T)
    return 4


def solve(dtype: str) -> int:
    a, x = matrix(37, 37, dtype), matrix(37, 21, dtype)
    a += 500 * np.eye(37, dtype=dtype)[::-1]  # so that rows are exchanged
    b = (a[:, :, None] * x[None, :, :]).sum(axis=1)
    np.testing.assert_allclose(np.linalg.solve(a, b), x, atol=1e-4)
    np.testing.assert_raises(np.linalg.LinAlgError, np.linalg.cholesky, -np.eye(37, dtype=dtype))
    if "--scipy" not in sys.argv:
        return 2
    linalg = __import__("scipy.linalg").linalg
    np.testing.assert_allclose(linalg.lu_solve(linalg.lu_factor(a), b), x, atol=1e-4)
    return 4


def overflow(dtype: str) -> int:
    a = np.full((30, 30), np.finfo(dtype).max / 2, dtype)
    with np.errstate(over="raise", invalid="ignore"):
        np.testing.assert_raises(FloatingPointError, np.matmul, a, a.copy())
    return 1


def use_a_child() -> None:
    child = os.fork()
    if child == 0:
        use_numpy("float32")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def main() -> None:
    warnings.simplefilter("error", RuntimeWarning)
    caught: list[int] = []
    signal.signal(signal.SIGUSR1, lambda number, _: caught.append(number))
    users = [use_numpy, solve, overflow] + ([use_scipy] if "--scipy" in sys.argv else [])
    dtypes = ["float32", "float64", "complex64", "complex128"]
    calls = sum(use(dtype) for dtype in dtypes for use in users)
    use_a_child()
    signal.raise_signal(signal.SIGUSR1)
    assert caught
    print(calls)


if __name__ == "__main__":
    main()
