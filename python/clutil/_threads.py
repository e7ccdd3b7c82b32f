"""Threads for work that blocks.

They are daemons, so that Ctrl-C ends the process without waiting for them. The standard executor's
are not, and it refuses work once the main thread has ended.
"""

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Job = Callable[[], object]

_MOST_THREADS = 16  # enough to saturate the memory
_POLL_SECONDS = 0.1  # a signal that comes just before a wait, or to another thread, does not end it


def _fulfil(future: Future[T], function: Callable[[], T]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:  # noqa: BLE001 - the waiting thread raises it
        future.set_exception(error)


class _Helper:
    """A thread that runs jobs in turn, and ends when this object is dropped."""

    def __init__(self) -> None:
        self._jobs = SimpleQueue[Job | None]()
        threading.Thread(target=self._serve, args=[self._jobs], name="clutil", daemon=True).start()

    def __del__(self) -> None:
        self._jobs.put(None)

    @staticmethod
    def _serve(jobs: SimpleQueue[Job | None]) -> None:
        while job := jobs.get():
            job()
            del job  # and with it the arrays that it used

    def submit(self, function: Callable[[], T]) -> Future[T]:
        future = Future[T]()
        self._jobs.put(functools.partial(contextvars.copy_context().run, _fulfil, future, function))
        return future


# The main thread keeps its helper, because clutil_finish reports a failure once to each thread.
_idle: list[_Helper] = []
os.register_at_fork(after_in_child=_idle.clear)


def interruptible(function: Callable[[], T]) -> T:
    """Calls a function that blocks in C, where Python could not handle a signal.

    After an interrupt it runs on, so it must hold a reference to all the memory that it uses.
    """
    if threading.current_thread() is not threading.main_thread():
        return function()
    helper = _idle.pop() if _idle else _Helper()
    future = helper.submit(function)
    while wait([future], _POLL_SECONDS).not_done:
        pass
    _idle.append(helper)  # not after an interrupt, which leaves it busy
    return future.result()


def for_each(items: Sequence[T], function: Callable[[T], Any]) -> None:
    """Shares the items among threads. The function should release the GIL."""
    remaining = iter(items)

    def work() -> None:
        for item in remaining:
            function(item)

    threads = min(len(items), len(os.sched_getaffinity(0)), _MOST_THREADS)
    futures = [_Helper().submit(work) for _ in range(threads - 1)]
    work()
    for future in futures:
        future.result()
