"""numpy.matmul on the devices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _copies, _routines
from ._library import Array
from ._offload import context_for, each_matrix, in_place_of, plain_array, require


@in_place_of(np.matmul)
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **kwargs: Any) -> Any:
    """The matrix product, as numpy.matmul."""
    a, b = plain_array(x1), plain_array(x2)
    require(not kwargs and min(a.ndim, b.ndim) >= 2 and a.shape[-1] == b.shape[-2])
    (m, k), n = a.shape[-2:], b.shape[-1]
    dtype = np.result_type(a, b)
    require(dtype.kind in "fc")
    if out is not None:
        require(type(out) in (np.ndarray, np.memmap) and out.flags.writeable)
        require(a.ndim == b.ndim == 2 and (out.shape, out.dtype) == ((m, n), dtype))
    context = context_for(dtype, m, n, k)

    def multiply(a: Array, b: Array) -> tuple[Array]:
        product, largest = _routines.gemm(context, a, b, dtype)
        require(largest * k < float(np.finfo(dtype).max))  # else NumPy has warnings to give
        return (product,)

    # Not straight into `out`, which a call that is interrupted would go on writing.
    (product,) = each_matrix(multiply, a, b)
    if out is None:
        return product
    _copies.assign(out, product)
    return out
