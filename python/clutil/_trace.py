"""What ran on each device, and when."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ._library import call, ffi, lib, struct

if TYPE_CHECKING:
    from ._context import Context, Device


class TraceFigures(NamedTuple):
    commands: int
    bytes_to_device: int
    bytes_from_device: int
    span_seconds: float
    busy_seconds: float
    compute_seconds: float
    transfer_seconds: float
    hidden_share: float
    dropped: int


class Trace:
    """The commands of a context that have finished. Jupyter shows it as a picture."""

    def __init__(self, context: "Context") -> None:
        self._context = context

    def measure(self, device: "Device | None" = None) -> TraceFigures:
        """For one device, or summed over all."""
        which = ffi.NULL
        if device:
            which = call(lib.clutil_device_at, device.context._handle, device.index)
        figures = struct("clutil_trace_figures")
        call(lib.clutil_trace_measure, self._context._handle, which, figures)
        return TraceFigures(*(getattr(figures, name) for name in TraceFigures._fields))

    def write(self, path: str | os.PathLike[str]) -> None:
        """A path that ends in .json is for Perfetto, and one that ends in .svg is a picture."""
        call(lib.clutil_trace_write, self._context._handle, os.fsencode(path))

    def clear(self) -> None:
        call(lib.clutil_trace_clear, self._context._handle)

    def _repr_svg_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trace.svg")
            self.write(path)
            return path.read_text(encoding="utf-8")
