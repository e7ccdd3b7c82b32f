"""Fills new matrices on many threads. One thread would take longer than a GPU's factorisation."""

import mmap
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._library import Array
from ._threads import for_each

Order = Literal["C", "F"]

_STRIP_BYTES = 8 << 20  # a few huge pages, so that two threads seldom fault on the same one


def order_of(matrix: Array) -> Order:
    return "F" if abs(matrix.strides[0]) < abs(matrix.strides[1]) else "C"


def _each_strip(matrix: Array, fill: Callable[[slice], object]) -> None:
    """Divides the rows of a matrix."""
    height = max(_STRIP_BYTES // max(matrix[:1].nbytes, 1), 1)
    for_each([slice(top, top + height) for top in range(0, len(matrix), height)], fill)


def assign(to: Array, source: Array) -> None:
    if order_of(to) == "F":
        to, source = to.T, source.T
    _each_strip(to, lambda rows: np.copyto(to[rows], source[rows], "unsafe"))


def copy(source: Array, dtype: DTypeLike, order: Order | None = None) -> Array:
    """In the source's own order, unless told."""
    result = np.empty(source.shape, dtype, order or order_of(source))
    assign(result, source)
    return result


def convert(array: Array, dtype: DTypeLike) -> Array:
    """Copies only if the dtype differs."""
    return (
        copy(array, dtype)
        if array.ndim == 2 and array.dtype != dtype
        else array.astype(dtype, copy=False)
    )


def triangle(source: Array, dtype: DTypeLike, *, upper: bool) -> Array:
    """One triangle, with zeros in place of the other, which is not read."""
    if order_of(source) == "F":
        return triangle(source.T, dtype, upper=not upper).T
    result = np.empty(source.shape, dtype)

    def fill(rows: slice) -> None:
        left, right = slice(rows.start), slice(rows.stop, None)
        kept, cleared = (right, left) if upper else (left, right)
        result[rows, kept] = source[rows, kept]
        result[rows, cleared] = 0
        result[rows, rows] = (np.triu if upper else np.tril)(source[rows, rows])

    _each_strip(result, fill)
    return result


def identity(n: int, dtype: DTypeLike, order: Order) -> Array:
    result = np.empty((n, n), dtype)
    _each_strip(result, lambda rows: np.copyto(result[rows], 0))
    np.fill_diagonal(result, 1)
    return result if order == "C" else result.T


def empty(shape: tuple[int, int], dtype: np.dtype[Any]) -> Array:
    """With its pages in place, so that page faults do not hold up the devices' results."""
    result = np.empty(shape, dtype)
    step = mmap.PAGESIZE // dtype.itemsize
    _each_strip(result, lambda rows: np.copyto(result[rows].reshape(-1)[::step], 0))
    return result
