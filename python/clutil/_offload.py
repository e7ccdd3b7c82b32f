"""Decides between the devices and NumPy."""

import functools
import os
import threading
import timeit
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import _fork, _routines
from ._context import Context
from ._library import Array, Error
from ._stats import tally

P = ParamSpec("P")
T = TypeVar("T")

# Work is m * n * k. Below these, transfers and latency take what the devices would save.
_LEAST_SIZE = 128
_LEAST_WORK = 1024**3
_WORK_BEFORE_OPENING = 4096**3  # which takes about a second
_TRIAL_SIZE = 2048

_lock = threading.RLock()  # for the next, and for opening and timing the devices
_work_so_far = 0


def _start_child() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_start_child)


class _Declined(Exception):
    """The call is NumPy's."""


def _explain(cause: object) -> None:
    warnings.warn(f"clutil is using NumPy: {cause}", RuntimeWarning, stacklevel=1)


def require(condition: object) -> None:
    """Leaves the call to NumPy unless the condition holds. So NumPy reports all bad arguments."""
    if not condition:
        raise _Declined


def in_place_of(original: Callable[..., Any]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes a function fall back on NumPy's. It must not have changed its arguments by then."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def either(*args: P.args, **kwargs: P.kwargs) -> T:
            offloaded = True
            try:
                return function(*args, **kwargs)
            except _Declined:
                offloaded = False
            except Error as error:
                offloaded = False
                _explain(error)
            finally:
                tally.record(function.__name__, offloaded=offloaded)
            result: T = original(*args, **kwargs)
            return result

        return either

    return decorate


def plain_array(operand: object) -> Array:
    """Subclasses and other libraries' arrays have rules of their own, which NumPy follows."""
    require(type(operand) in (np.ndarray, np.memmap, list, tuple))
    array = np.asarray(operand)
    require(array.size > 0 and array.dtype.char in "?bBhHiIlLqQfdFD")
    return array


def each_matrix(function: Callable[..., tuple[Array, ...]], *stacks: Array) -> tuple[Array, ...]:
    """Calls the function on the matrices of stacks that broadcast, and stacks its results."""
    if all(stack.ndim == 2 for stack in stacks):
        return function(*stacks)
    try:
        shape = np.broadcast_shapes(*(stack.shape[:-2] for stack in stacks))
    except ValueError:
        raise _Declined from None
    stacks = tuple(np.broadcast_to(stack, shape + stack.shape[-2:]) for stack in stacks)
    results: list[Array] = []
    for index in np.ndindex(shape):
        parts = function(*(stack[index] for stack in stacks))
        results = results or [np.empty(shape + part.shape, part.dtype) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[index] = part
    return tuple(results)


@functools.cache
def _shared_context() -> Context | None:
    try:
        return Context()
    except Error as error:  # a machine without devices is nothing to remark on
        if error.status != "CLUTIL_ERROR_NO_DEVICE" or os.environ.get("CLUTIL_DEVICES"):
            _explain(error)
        return None


@functools.cache
def _outruns_numpy(context: Context, dtype: np.dtype[Any]) -> bool:
    """Times a product on both sides: many GPUs are slower than their host in double precision."""
    usable = [device for device in context.devices if device.has_double or dtype == np.float32]
    if all(device.kind == "cpu" for device in usable):
        return False
    a, b = np.ones((2, _TRIAL_SIZE, _TRIAL_SIZE), dtype)
    on_devices = min(
        timeit.repeat(lambda: _routines.gemm(context, a, b, dtype), number=1, repeat=3)
    )
    return on_devices < min(timeit.repeat(lambda: a @ b, number=1, repeat=2))


def _offload_min() -> int | None:
    setting = os.environ.get("CLUTIL_OFFLOAD_MIN", "").strip()
    if setting and not setting.isdecimal():
        _explain(f'CLUTIL_OFFLOAD_MIN is "{setting}", not a whole number such as 0 or 2048')
        raise _Declined
    return int(setting) if setting else None


def context_for(dtype: np.dtype[Any], m: int, n: int, k: int) -> Context:
    """The devices, if they should take a call of these sizes."""
    global _work_so_far
    least = _offload_min()
    forced = least is not None
    require(min(m, n, k) >= (_LEAST_SIZE if least is None else least))
    require((forced or m * n * k >= _LEAST_WORK) and not _fork.inherited_a_driver)
    with _lock:
        _work_so_far += m * n * k
        require(forced or _work_so_far >= _WORK_BEFORE_OPENING)
        context = _shared_context()
        if context is None or not (forced or _outruns_numpy(context, np.finfo(dtype).dtype)):
            raise _Declined
        return context
