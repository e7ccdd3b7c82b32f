"""Arrays that move to whichever device uses them."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ._library import Array, CData, address, call, lib, own, type_of
from ._threads import interruptible

if TYPE_CHECKING:
    from ._context import Context

Shape = int | Sequence[int]


def extents(shape: Shape, name: str) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if any(size < 0 for size in sizes):
        raise ValueError(f"{name} is {shape}, but cannot be negative")
    return sizes


def check_in_place(array: Array) -> None:
    """Refuses an array that devices cannot write to where it lies."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"a NumPy array is needed, not {type(array).__name__}")
    if not array.flags.c_contiguous:
        raise ValueError("the array is not C-contiguous")
    if not array.flags.writeable:
        raise ValueError("the array is read-only")


def _plain(dtype: DTypeLike) -> np.dtype[Any]:
    dtype = np.dtype(dtype)
    if dtype.hasobject or not dtype.isnative or dtype.subdtype:
        raise TypeError(f"a buffer holds numbers or records in native byte order, not {dtype}")
    return dtype


class Buffer:
    """An array in C order that starts as zeros. A launch checks its dtype against the kernel's."""

    def __init__(self, context: "Context", shape: Shape, dtype: DTypeLike) -> None:
        self._describe(context, extents(shape, "shape"), _plain(dtype))
        self._adopt(call(lib.clutil_buffer_create, context._handle, self.nbytes))

    @classmethod
    def from_host(cls, context: "Context", array: Array) -> "Buffer":
        """A buffer at home in the array. What devices write is there after a wait or a finish."""
        check_in_place(array)
        buffer = cls.__new__(cls)
        buffer._describe(context, array.shape, _plain(array.dtype))
        whole = call(lib.clutil_buffer_from_host, context._handle, address(array), array.nbytes)
        buffer._adopt(whole, home=array)
        return buffer

    def _describe(self, context: "Context", shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._context, self._shape, self._dtype = context, shape, dtype

    def _adopt(self, untyped: CData, *, home: Array | None = None, parent: object = None) -> None:
        """Takes over a C buffer, as a tensor of rank 1, which carries the element type."""
        type_ = type_of(self.dtype)
        count = self.nbytes if type_ == lib.CLUTIL_UNTYPED else math.prod(self.shape)
        try:
            self._handle = call(
                lib.clutil_tensor_view, untyped, type_, lib.clutil_shape_of(1, [count])
            )
        finally:
            lib.clutil_buffer_release(untyped)
        own(self, functools.partial(_release, self._handle, self._context, home), parent)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def _row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"<clutil.Buffer of {self.dtype}, {self.shape}>"

    def __getitem__(self, rows: slice) -> "Buffer":
        """A view of part of the first axis."""
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self.shape:
            raise TypeError(f"a buffer takes a slice of its first axis with no step, not {rows}")
        chosen = range(self.shape[0])[rows]
        view = Buffer.__new__(Buffer)
        view._describe(self._context, (len(chosen), *self.shape[1:]), self.dtype)
        offset = chosen.start * self._row_bytes
        view._adopt(call(lib.clutil_buffer_view, self._handle, offset, view.nbytes), parent=self)
        return view

    def wait(self) -> None:
        """Waits for the commands issued on these elements, gets included."""
        interruptible(lambda: call(lib.clutil_buffer_wait, self._handle))

    def evict(self) -> None:
        """Starts moving the elements to the host. After a wait, you may change their home."""
        call(lib.clutil_buffer_evict, self._handle)


def _release(handle: CData, context: "Context", home: Array | None) -> None:
    def wait_and_release(*_needs: object) -> None:
        lib.clutil_buffer_wait(handle)
        lib.clutil_buffer_release(handle)

    if home is None:
        lib.clutil_buffer_release(handle)
    else:
        interruptible(functools.partial(wait_and_release, context, home))
