"""Starts the `clutil` command, which lies beside its libraries."""

import os
import signal
import sys

from ._drop_in import NATIVE


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.execv(NATIVE / "clutil", ["clutil", *sys.argv[1:]])
