"""Commands: transfers and launches."""

import threading
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Operand, to_argument
from ._buffer import Buffer, Shape, check_in_place, extents
from ._library import Array, CData, address, call, ffi, lib, refuse_after_fork
from ._program import Kernel

if TYPE_CHECKING:
    from ._context import Context


class Transfers:
    """Keeps the arrays of puts and gets alive until those have finished."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pending = deque[tuple[CData, Array]]()

    def issue(self, function: CData, queue: "Queue", buffer: Buffer, array: Array) -> None:
        refuse_after_fork()
        self.drop_finished()
        try:
            call(function, queue._handle, buffer._handle, 0, array.nbytes, address(array))
        finally:  # Ctrl-C may come just after the command is issued
            self._pending.append((lib.clutil_last_future(queue._context._handle), array))

    def drop_finished(self) -> None:
        with self._lock:
            while self._pending and lib.clutil_future_done(self._pending[0][0]):
                lib.clutil_future_release(self._pending.popleft()[0])


def _check_match(buffer: Buffer, other: Buffer | Array) -> None:
    if (other.shape, other.dtype) != (buffer.shape, buffer.dtype):
        raise ValueError(
            f"{other.dtype} of shape {other.shape} does not match "
            f"the buffer's {buffer.dtype} of shape {buffer.shape}"
        )


class Queue:
    """Says where commands run. They return at once, and give the result of running in order."""

    def __init__(self, context: "Context", handle: CData) -> None:
        self._context, self._handle = context, handle

    def put(self, buffer: Buffer, array: ArrayLike) -> None:
        """Converts the array to the buffer's dtype. Leave it unchanged until a wait covers this."""
        source = np.asarray(array, buffer.dtype, order="C")
        _check_match(buffer, source)
        self._context._transfers.issue(lib.clutil_put, self, buffer, source)

    def get(self, buffer: Buffer, array: Array) -> None:
        """The array has the elements once a wait covers this."""
        check_in_place(array)
        _check_match(buffer, array)
        self._context._transfers.issue(lib.clutil_get, self, buffer, array)

    def fill(self, buffer: Buffer, element: ArrayLike) -> None:
        pattern = np.asarray(element, buffer.dtype).reshape(()).tobytes()
        call(lib.clutil_fill, self._handle, buffer._handle, 0, buffer.nbytes, pattern, len(pattern))

    def copy(self, to: Buffer, source: Buffer) -> None:
        _check_match(to, source)
        call(lib.clutil_copy, self._handle, to._handle, 0, source._handle, 0, to.nbytes)

    def launch(
        self,
        kernel: Kernel,
        grid: Shape,
        *arguments: Operand,
        group: Shape | None = None,
        offset: Shape | None = None,
    ) -> None:
        """Runs a kernel. `grid` counts work-items, in OpenCL's order: (width, height).

        Each size is rounded up to a multiple of `group`. `offset` is the first get_global_id.
        """
        sizes = extents(grid, "grid")
        if not 1 <= len(sizes) <= 3:
            raise ValueError(f"grid has {len(sizes)} dimensions, not 1, 2 or 3")
        fields = {"dimensions": len(sizes), "size": sizes}
        for name, given in (("group", group), ("offset", offset)):
            if given is not None:
                fields[name] = parts = extents(given, name)
                if len(parts) != len(sizes):
                    raise ValueError(
                        f"{name} has {len(parts)} dimensions, but grid has {len(sizes)}"
                    )
        tagged = ffi.new("clutil_arg[]", [to_argument(a)._as_initializer() for a in arguments])
        whole = ffi.new("clutil_grid *", fields)  # which zeroes the other fields
        call(lib.clutil_launch_args, self._handle, kernel._handle, whole[0], tagged, len(tagged))
