"""Every OpenCL device in a machine, as easy to use as one."""

import importlib
from typing import TYPE_CHECKING

from . import _fork  # noqa: F401 - it watches forks from now on
from ._drop_in import install
from ._stats import Stats, stats

# The rest is imported at its first use, because NumPy must not load before install() has run.
_MODULES = {
    "._arguments": ["Argument", "local", "overwrite", "read", "reduce", "rows", "value"],
    "._buffer": ["Buffer"],
    "._context": ["Chunk", "Context", "Device"],
    "._library": ["Error"],
    "._matmul": ["matmul"],
    "._program": ["Kernel", "Program"],
    "._queue": ["Queue"],
    "._trace": ["Trace", "TraceFigures"],
}

__all__ = [
    "Argument",
    "Buffer",
    "Chunk",
    "Context",
    "Device",
    "Error",
    "Kernel",
    "Program",
    "Queue",
    "Stats",
    "Trace",
    "TraceFigures",
    "install",
    "linalg",
    "local",
    "matmul",
    "overwrite",
    "read",
    "reduce",
    "rows",
    "stats",
    "value",
]

if TYPE_CHECKING:
    from . import linalg
    from ._arguments import Argument, local, overwrite, read, reduce, rows, value
    from ._buffer import Buffer
    from ._context import Chunk, Context, Device
    from ._library import Error
    from ._matmul import matmul
    from ._program import Kernel, Program
    from ._queue import Queue
    from ._trace import Trace, TraceFigures
else:

    def __getattr__(name: str) -> object:
        if name == "linalg":
            return importlib.import_module(".linalg", __name__)
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(module, __name__), name)
                return globals()[name]
        raise AttributeError(f"module 'clutil' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
