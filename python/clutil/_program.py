"""Programs in OpenCL C, and their kernels."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ._library import CData, call, lib, own
from ._threads import interruptible

if TYPE_CHECKING:
    from ._context import Context


class Program:
    """Source that is compiled for every device. `options` go to the OpenCL compiler."""

    def __init__(self, context: "Context", source: str, options: str = "") -> None:
        self._build(lib.clutil_program_from_source, context, source.encode(), options)

    @classmethod
    def from_file(
        cls, context: "Context", path: str | os.PathLike[str], options: str = ""
    ) -> "Program":
        """The file's folder is on its include path."""
        program = cls.__new__(cls)
        program._build(lib.clutil_program_from_file, context, os.fsencode(path), options)
        return program

    def _build(
        self, function: Callable[..., CData], context: "Context", origin: bytes, options: str
    ) -> None:
        def build() -> None:
            self._handle = call(function, context._handle, origin, options.encode())
            own(self, functools.partial(lib.clutil_program_release, self._handle), context)

        interruptible(build)

    def kernel(self, name: str) -> "Kernel":
        return Kernel(self, name)


class Kernel:
    """What Queue.launch runs."""

    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self._handle = call(lib.clutil_program_kernel, program._handle, name.encode())
