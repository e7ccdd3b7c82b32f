"""Contexts, their devices, and loops over them."""

import atexit
import functools
import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ._library import CData, Error, call, ffi, lib, own, struct, text
from ._queue import Queue, Transfers
from ._threads import interruptible
from ._trace import Trace

_open_contexts = weakref.WeakSet["Context"]()
os.register_at_fork(after_in_child=_open_contexts.clear)


class Context:
    """A set of devices. It closes once nothing refers to it, or to anything made from it.

    `devices` selects as CLUTIL_DEVICES does, `memory` is each device's budget, such as "2 GiB",
    and `check="rows"` refuses a kernel that writes outside its rows.
    """

    def __init__(
        self,
        devices: str | None = None,
        *,
        memory: str | None = None,
        check: Literal["rows"] | None = None,
        trace: bool = False,
    ) -> None:
        given = {"devices": devices, "memory": memory, "check": check}
        strings = {name: ffi.new("char[]", item.encode()) for name, item in given.items() if item}
        self._transfers = transfers = Transfers()

        def open_devices() -> None:
            options = struct("clutil_open_options", trace=trace, **strings)
            self._handle = handle = call(lib.clutil_open_with, options)
            own(self, functools.partial(_close, handle, transfers))
            _open_contexts.add(self)

        interruptible(open_devices)

    @property
    def devices(self) -> list["Device"]:
        return [_device(self, index) for index in range(lib.clutil_device_count(self._handle))]

    @property
    def trace(self) -> Trace:
        """What has run, if the context was opened with `trace=True`."""
        return Trace(self)

    def queue(self) -> Queue:
        """The queue that picks a device for each command, or shares a launch among them."""
        return Queue(self, call(lib.clutil_context_queue, self._handle))

    def finish(self) -> None:
        """Waits for all work issued so far, and raises any failure in it."""
        interruptible(lambda: call(lib.clutil_finish, self._handle))
        self._transfers.drop_finished()

    def parallel_for(
        self,
        indices: range,
        body: Callable[["Chunk"], object],
        *,
        schedule: Literal["adaptive", "fixed", "guided"] = "adaptive",
        min_chunk: int = 0,
        max_chunk: int = 0,
        multiple: int = 0,
    ) -> None:
        """Hands chunks of the indices to idle devices, and returns when their work is done.

        The body issues a chunk's commands without waiting for them. Bodies run one at a time. What
        one raises stops the loop, and comes out of this call once the chunks in flight have ended.
        """
        if indices.start < 0 or indices.step < 0:
            raise ValueError(f"the indices must ascend from 0 or more, unlike {indices}")
        if schedule not in ("adaptive", "fixed", "guided"):
            raise ValueError(f"schedule is {schedule!r}, not 'adaptive', 'fixed' or 'guided'")
        options = struct(
            "clutil_loop_options",
            schedule=getattr(lib, f"CLUTIL_SCHEDULE_{schedule.upper()}"),
            min_chunk=min_chunk,
            max_chunk=max_chunk,
            multiple=multiple,
        )
        loop = _Loop(self, self.devices, body)
        try:
            interruptible(lambda: loop.run(indices, options))
        finally:
            loop.abandoned = True
        self._transfers.drop_finished()


def _close(handle: CData, transfers: Transfers) -> None:
    """The close finishes first, so the arrays of puts and gets must outlive it."""
    interruptible(lambda: (lib.clutil_close(handle), transfers))


@atexit.register
def _save_open_contexts() -> None:
    """Writes what a close would. They stay open, as other threads may be using them."""
    for context in _open_contexts:
        lib.clutil_model_save(lib.clutil_context_model(context._handle))
        if path := os.environ.get("CLUTIL_TRACE"):
            context.trace.write(path)


@dataclass(frozen=True)
class Device:
    """One of a context's devices. Sizes are in bytes."""

    context: Context
    index: int
    name: str
    kind: Literal["cpu", "gpu", "accelerator"]
    compute_units: int
    memory: int
    local_memory: int
    max_group_size: int
    has_double: bool
    has_half: bool

    def queue(self, number: int | None = None) -> Queue:
        """That OpenCL queue. Without a number, independent commands spread over several."""
        device = call(lib.clutil_device_at, self.context._handle, self.index)
        number = lib.CLUTIL_AUTO if number is None else number
        return Queue(self.context, call(lib.clutil_device_queue, device, number))


def _device(context: Context, index: int) -> Device:
    facts = lib.clutil_device_describe(call(lib.clutil_device_at, context._handle, index))
    return Device(
        context,
        index,
        text(facts.name),
        ("cpu", "gpu", "accelerator")[facts.kind],
        facts.compute_units,
        facts.memory,
        facts.local_memory,
        facts.max_group_size,
        facts.has_double,
        facts.has_half,
    )


class Chunk(NamedTuple):
    """Part of a loop. The last chunk that had this device and slot has finished."""

    indices: range
    device: Device
    queue: Queue
    slot: int


@dataclass
class _Loop:
    context: Context
    devices: list[Device]
    body: Callable[[Chunk], object]
    raised: BaseException | None = None
    abandoned: bool = False

    def run(self, indices: range, options: CData) -> None:
        bounds = indices.start, max(indices.stop, 0), indices.step
        body = _c_body(getattr(self.body, "__code__", None))
        try:
            call(
                lib.clutil_parallel_for,
                self.context._handle,
                *bounds,
                body,
                ffi.new_handle(self),
                options,
            )
        except Error:
            if self.raised is None:
                raise
        if self.raised is not None:
            raise self.raised

    def run_chunk(self, chunk: CData) -> int:
        if self.abandoned:
            return int(lib.CLUTIL_ERROR_USER)
        try:
            indices = range(chunk.begin, chunk.begin + chunk.count * chunk.stride, chunk.stride)
            device = self.devices[lib.clutil_device_index(chunk.device)]
            self.body(Chunk(indices, device, Queue(self.context, chunk.queue), chunk.slot))
        except BaseException as error:  # noqa: BLE001 - it cannot pass through C, so run() raises it
            self.raised = error
            return int(lib.CLUTIL_ERROR_USER)
        return int(lib.CLUTIL_OK)


@functools.lru_cache
def _c_body(_code: object) -> CData:
    """One C function for each Python one, as the library remembers a loop by that address."""
    return ffi.callback(
        "clutil_loop_body", lambda chunk, loop: ffi.from_handle(loop).run_chunk(chunk)
    )
