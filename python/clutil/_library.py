"""The C libraries, their errors, and the lifetime of their handles."""

import ctypes
import os
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _declarations, _fork
from ._drop_in import NATIVE

Array = NDArray[Any]
CData = Any

ffi = _declarations.ffi
# It leads to the runtime's functions too.
lib = ffi.dlopen(str(next(NATIVE.glob("libclutil-blas.so.*"))))

_TYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.int8): lib.CLUTIL_INT8,
    np.dtype(np.uint8): lib.CLUTIL_UINT8,
    np.dtype(np.int16): lib.CLUTIL_INT16,
    np.dtype(np.uint16): lib.CLUTIL_UINT16,
    np.dtype(np.int32): lib.CLUTIL_INT32,
    np.dtype(np.uint32): lib.CLUTIL_UINT32,
    np.dtype(np.int64): lib.CLUTIL_INT64,
    np.dtype(np.uint64): lib.CLUTIL_UINT64,
    np.dtype(np.float16): lib.CLUTIL_HALF,
    np.dtype(np.float32): lib.CLUTIL_FLOAT,
    np.dtype(np.float64): lib.CLUTIL_DOUBLE,
    np.dtype(np.complex64): lib.CLUTIL_COMPLEX_FLOAT,
    np.dtype(np.complex128): lib.CLUTIL_COMPLEX_DOUBLE,
}


class Error(RuntimeError):
    """A failure in the library."""

    __module__ = "clutil"
    status: str
    """The C status, such as "CLUTIL_ERROR_BUILD"."""


def _error(status: int, message: str) -> Error:
    error = Error(message)
    error.status = text(lib.clutil_status_name(status))
    return error


def text(string: CData) -> str:
    return str(ffi.string(string), errors="replace")


def refuse_after_fork() -> None:
    if _fork.inherited_a_driver:
        raise _error(
            lib.CLUTIL_ERROR_UNSUPPORTED,
            "this process was forked from one that had loaded an OpenCL driver, so it cannot use "
            "devices: start it with multiprocessing's 'spawn' or 'forkserver'",
        )


def call(function: Callable[..., CData], *arguments: object) -> CData:
    """Calls a C function that can fail. cffi releases the GIL meanwhile."""
    refuse_after_fork()
    result = function(*arguments)
    failed = result != lib.CLUTIL_OK if isinstance(result, int) else result == ffi.NULL
    if failed:
        raise _error(lib.clutil_last_status(), text(lib.clutil_last_error()))
    return result


# Never freed itself, since devices may still be using its arrays while Python exits.
_needed: dict[object, tuple[Callable[[], object], object]] = {}
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_needed))


def own(owner: object, release: Callable[[], object], *needs: object) -> None:
    """Calls `release` once `owner` is unreachable, and keeps it and `needs` alive until then.

    A child of fork releases nothing, and neither does exit, when other threads may be at work.
    """
    process, key = os.getpid(), object()

    def finalize() -> None:
        if os.getpid() == process:
            release, _needs = _needed.pop(key)
            release()

    _needed[key] = release, needs
    weakref.finalize(owner, finalize).atexit = False


def struct(name: str, **fields: object) -> CData:
    """A pointer to a struct that starts with its own size."""
    return ffi.new(f"{name} *", {"size": ffi.sizeof(name), **fields})


def address(array: Array) -> CData:
    """The pointer does not keep the array alive."""
    return ffi.cast("void *", array.ctypes.data)


def type_of(dtype: np.dtype[Any]) -> int:
    return int(_TYPES.get(dtype, lib.CLUTIL_UNTYPED))
