"""Loads the BLAS and LAPACK drop-in into a process that is already running."""

import ctypes
import sys
import warnings
from pathlib import Path

NATIVE = Path(__file__).with_name("native")


def offloaded_calls() -> int | None:
    """None if the process has no drop-in."""
    count = getattr(ctypes.CDLL(None), "clutil_offloaded_calls", None)
    if count is None:
        return None
    count.restype = ctypes.c_size_t
    return int(count())


def install() -> None:
    """Loads the drop-in, and puts the functions of clutil.linalg in place of numpy.linalg's.

    Call it before NumPy is imported: the drop-in serves only libraries that load after it.
    """
    if offloaded_calls() is None:
        ctypes.CDLL(str(NATIVE / "libclutil-preload.so"), ctypes.RTLD_GLOBAL)
        if "numpy" in sys.modules:
            warnings.warn(
                "NumPy was imported before clutil.install(), which is too late for the drop-in: "
                "`a @ b` stays on the host. Restart Python, and call clutil.install() first.",
                RuntimeWarning,
                stacklevel=2,
            )

    import numpy

    from . import linalg

    for name in linalg.__all__:
        setattr(numpy.linalg, name, getattr(linalg, name))
