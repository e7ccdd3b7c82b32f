"""OpenCL drivers do not survive a fork, so a child that inherits one must leave it alone."""

import contextlib
import ctypes
import os
import re
from pathlib import Path

inherited_a_driver = False
_had_a_driver = False


def _has_a_driver() -> bool:
    """The ICD loader has this function, and so has each driver: a second one is a driver's."""
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    addresses = set()
    for path in set(re.findall(r"(?m) r-xp [^/\n]*(/.*)$", maps)):
        with contextlib.suppress(OSError, AttributeError):
            function = ctypes.CDLL(path, os.RTLD_NOLOAD).clGetExtensionFunctionAddress
            addresses.add(ctypes.cast(function, ctypes.c_void_p).value)
    return len(addresses) > 1


def _before() -> None:
    global _had_a_driver
    _had_a_driver = _had_a_driver or _has_a_driver()


def _in_child() -> None:
    global inherited_a_driver
    inherited_a_driver = _had_a_driver


os.register_at_fork(before=_before, after_in_child=_in_child)
