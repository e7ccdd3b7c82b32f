"""Functions of numpy.linalg that run on the devices where that is faster, and else in NumPy.

As in NumPy, arguments are not overwritten, and single precision is computed in double.
"""

from typing import Any, Literal

import numpy as np
from numpy.linalg import LinAlgError
from numpy.linalg._linalg import QRResult, SlogdetResult
from numpy.typing import ArrayLike

from . import _copies
from ._context import Context
from ._library import Array, lib
from ._offload import context_for, each_matrix, in_place_of, plain_array, require
from ._routines import lapack

__all__ = ["cholesky", "inv", "lstsq", "qr", "slogdet", "solve"]

_numpy_lstsq = np.linalg.lstsq  # before install() replaces it


def _dtypes(*arrays: Array) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """That of the arithmetic, and that of the results."""
    result = np.result_type(*(x.dtype if x.dtype.kind in "fc" else np.float64 for x in arrays))
    return np.result_type(result, np.float64), result


def _square(a: ArrayLike) -> tuple[Array, int]:
    a = plain_array(a)
    require(a.ndim >= 2 and a.shape[-2] == a.shape[-1])
    return a, a.shape[-1]


def _solve_in_place(context: Context, a: Array, b: Array) -> Array:
    """One gesv, in b's order, so that the factors stay on the devices for the solve."""
    as_it_is = a.dtype == b.dtype and a.flags.forc and a.flags.aligned
    a = a if as_it_is else _copies.copy(a, b.dtype)
    pivots = np.empty(len(a), np.intc)
    if lapack(context, "gesv", a, b, nrhs=b.shape[1], pivots=pivots, preserves_a=as_it_is):
        raise LinAlgError("Singular matrix")
    return b


@in_place_of(np.linalg.solve)
def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """Solves a @ x = b, as numpy.linalg.solve."""
    (a, n), b = _square(a), plain_array(b)
    columns = b[:, None] if b.ndim == 1 else b
    require(b.ndim >= 1 and columns.shape[-2] == n)
    working, result = _dtypes(a, b)
    context = context_for(working, n, n, max(n, columns.shape[-1]))

    def one(a: Array, b: Array) -> tuple[Array]:
        x = _solve_in_place(context, a, _copies.copy(b, working, _copies.order_of(a)))
        return (_copies.convert(x, result),)

    (x,) = each_matrix(one, a, columns)
    return x[..., 0] if b.ndim == 1 else x


@in_place_of(np.linalg.inv)
def inv(a: ArrayLike) -> Array:
    """The inverse, as numpy.linalg.inv."""
    a, n = _square(a)
    working, result = _dtypes(a)
    context = context_for(working, n, n, n)

    def one(a: Array) -> tuple[Array]:
        x = _solve_in_place(context, a, _copies.identity(n, working, _copies.order_of(a)))
        return (_copies.convert(x, result),)

    return each_matrix(one, a)[0]


@in_place_of(np.linalg.slogdet)
def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign and the logarithm of its magnitude, as numpy.linalg.slogdet."""
    a, n = _square(a)
    working, result = _dtypes(a)
    context = context_for(working, n, n, n)

    def one(a: Array) -> tuple[Array, Array]:
        factors, pivots = _copies.copy(a, working), np.empty(n, np.intc)
        if lapack(context, "getrf", factors, pivots=pivots):
            sign, logarithm = 0, -np.inf
        else:
            diagonal = factors.diagonal()
            require(np.isfinite(diagonal).all())
            exchanges = np.count_nonzero(pivots != np.arange(1, n + 1))
            sign = (-1) ** exchanges * np.sign(diagonal).prod()
            logarithm = np.log(abs(diagonal)).sum()
        return np.array(sign, result), np.array(logarithm, np.finfo(result).dtype)

    sign, logarithm = each_matrix(one, a)
    return SlogdetResult(sign[()], logarithm[()])


@in_place_of(np.linalg.cholesky)
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The Cholesky factor, as numpy.linalg.cholesky."""
    a, n = _square(a)
    working, result = _dtypes(a)
    context = context_for(working, n, n, n)

    def one(a: Array) -> tuple[Array]:
        factor = _copies.triangle(a, working, upper=upper)
        triangle = lib.CLUTIL_UPPER if upper else lib.CLUTIL_LOWER
        if info := lapack(context, "potrf", factor, triangle=triangle):
            require(not np.isnan(factor[info - 1, info - 1]))  # LAPACKs differ on that
            raise LinAlgError("Matrix is not positive definite")
        return (_copies.convert(factor, result),)

    return each_matrix(one, a)[0]


def _reflectors(context: Context, a: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """geqrf's factors and tau."""
    factors, tau = _copies.copy(a, dtype), np.empty(min(a.shape), dtype)
    lapack(context, "geqrf", factors, tau=tau)
    return factors, tau


@in_place_of(np.linalg.qr)
def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = "reduced") -> Any:
    """The QR factorisation, as numpy.linalg.qr."""
    a = plain_array(a)
    require(a.ndim >= 2 and mode in ("reduced", "complete", "r", "raw"))
    m, n = a.shape[-2:]
    k = min(m, n)
    width = m if mode == "complete" else k  # of Q
    working, result = _dtypes(a)
    context = context_for(working, m, n, k)

    def one(a: Array) -> tuple[Array, ...]:
        factors, tau = _reflectors(context, a, working)
        if mode == "raw":
            return _copies.convert(factors.T, result), tau.astype(result)
        r = _copies.triangle(factors[:width], result, upper=True)
        if mode == "r":
            return (r,)
        q = factors
        if width != n:
            q = np.empty_like(factors, shape=(m, width))
            _copies.assign(q[:, :k], factors[:, :k])
        lapack(context, "orgqr", q, k=k, tau=tau)
        return _copies.convert(q, result), r

    parts = each_matrix(one, a)
    return parts[0] if mode == "r" else parts if mode == "raw" else QRResult(*parts)


@in_place_of(np.linalg.lstsq)
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, np.int32, Array]:
    """Solves a @ x = b by least squares, as numpy.linalg.lstsq.

    The devices reduce a tall matrix to R, which has the same singular values and the same solution
    at any rank. NumPy solves that smaller problem.
    """
    a, b = plain_array(a), plain_array(b)
    require(a.ndim == 2 and b.ndim in (1, 2) and len(a) == len(b) > a.shape[1])
    m, n = a.shape
    working, result = _dtypes(a, b)
    context = context_for(working, m, n, max(n, b.size // m))

    factors, tau = _reflectors(context, a, working)
    c = _copies.copy(b.reshape(m, -1), working, _copies.order_of(a))
    adjoint = {"side": lib.CLUTIL_LEFT, "trans": lib.CLUTIL_CONJ_TRANS}
    lapack(context, "ormqr", factors, c, n=c.shape[1], k=n, tau=tau, **adjoint)

    r = _copies.triangle(factors[:n], working, upper=True)
    rcond = float(np.finfo(working).eps) * m if rcond is None else rcond
    x, _, rank, singular_values = _numpy_lstsq(r, c[:n], rcond)
    residuals = np.linalg.norm(c[n:], axis=0) ** 2 if rank == n else np.empty(0)
    real = np.finfo(result).dtype
    x = x.reshape(n, *b.shape[1:]).astype(result)
    return x, residuals.astype(real), rank, singular_values.astype(real)
