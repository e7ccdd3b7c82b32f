"""Counts of where calls went."""

import os
import threading
from collections import Counter
from typing import NamedTuple

from . import _drop_in


class Stats(NamedTuple):
    devices: dict[str, int]
    """For matmul and each function of clutil.linalg, the calls that ran on the devices."""
    numpy: dict[str, int]
    """Those that went to NumPy."""
    drop_in: int | None
    """The BLAS and LAPACK calls that the drop-in offloaded, or None if it is not loaded."""


class _Tally:
    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.lock = threading.RLock()
        self.devices = Counter[str]()
        self.numpy = Counter[str]()

    def record(self, name: str, *, offloaded: bool) -> None:
        with self.lock:
            (self.devices if offloaded else self.numpy)[name] += 1


tally = _Tally()


def stats() -> Stats:
    """Tells where this process's calls have gone so far."""
    with tally.lock:
        return Stats(dict(tally.devices), dict(tally.numpy), _drop_in.offloaded_calls())
