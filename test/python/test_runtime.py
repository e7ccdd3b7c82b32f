"""Contexts, buffers, launches, loops and the trace."""

import gc
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest

import clutil
from clutil._library import ffi, lib

SOURCE = """
kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }

kernel void neighbours(global const int *in, global int *out, global int *total)
{
    const int w = get_global_size(0), h = get_global_size(1);
    const int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = in[(y + 1) % h * w + x] + in[(y + h - 1) % h * w + x];
    atomic_add(total, in[y * w + x]);
}

kernel void mixed(global float *out, float real, ulong whole, float2 pair, local float *shared,
                  global int *absent)
{
    shared[0] = real;
    out[0] = shared[0], out[1] = whole >> 62, out[2] = pair.y, out[3] = absent == 0;
}
"""


@pytest.fixture(scope="module")
def cl():
    return clutil.Context(trace=True)


@pytest.fixture(scope="module")
def program(cl):
    return clutil.Program(cl, SOURCE)


def contents(queue, buffer):
    array = np.empty(buffer.shape, buffer.dtype)
    queue.get(buffer, array)
    buffer.wait()
    return array.tolist()


def test_devices():
    first, second = clutil.Context("0,0").devices
    assert (first.index, second.index) == (0, 1)
    assert first.name == second.name != ""
    assert clutil.Context("cpu").devices[0].kind == "cpu"


def test_transfers_and_views(cl, program):
    queue = cl.devices[-1].queue()
    x, y = clutil.Buffer(cl, (3, 2), np.int32), clutil.Buffer(cl, (3, 2), np.int32)
    queue.put(x[:2], [[1, 2], [3, 4]])
    queue.fill(y, 7)
    queue.copy(y[1:], x[-2:])
    queue.launch(program.kernel("add"), 2, y, -10, offset=1)
    assert contents(queue, y) == [[7, -3], [-7, 4], [0, 0]]


def test_records(cl):
    records = np.array([(1, 2.5), (3, 4.5)], "i4,f4")
    assert contents(cl.queue(), clutil.Buffer.from_host(cl, records)[1:]) == [(3, 4.5)]


def test_every_kind_of_argument(cl, tmp_path):
    (tmp_path / "kernels.cl").write_text(SOURCE)
    kernel = clutil.Program.from_file(cl, tmp_path / "kernels.cl").kernel("mixed")
    out = clutil.Buffer(cl, 4, np.float32)
    pair = clutil.value(np.float32([5, 6]))
    cl.queue().launch(kernel, 1, clutil.overwrite(out), 0.5, 3 << 62, pair, clutil.local(4), None)
    assert contents(cl.queue(), out) == [0.5, 3, 6, 1]


def test_rows_and_a_reduction(cl, program):
    data = np.arange(64 * 8, dtype=np.int32).reshape(64, 8)
    result, total = np.zeros_like(data), np.int32([5])
    x, y, z = (clutil.Buffer.from_host(cl, array) for array in (data, result, total))
    cl.queue().launch(
        program.kernel("neighbours"),
        (8, 64),
        clutil.read(clutil.rows(x, halo=1, periodic=True)),
        clutil.overwrite(clutil.rows(y)),
        clutil.reduce(z, "sum"),
        group=(8, 1),
    )
    cl.finish()
    assert np.array_equal(result, np.roll(data, 1, 0) + np.roll(data, -1, 0))
    assert total == 5 + data.sum()


def test_a_home_can_be_changed_after_an_eviction(cl, program):
    home = np.zeros(2, np.int32)
    x = clutil.Buffer.from_host(cl, home)
    for _ in range(2):
        cl.queue().launch(program.kernel("add"), 2, x, 1)
        x.evict()
        x.wait()
        home *= 10
    assert home.tolist() == [110, 110]


def test_a_loop_with_a_stride(cl, program):
    seen, x = [], clutil.Buffer(cl, 40, np.int32)

    def body(chunk):
        seen.append(chunk.indices)
        for i in chunk.indices:
            chunk.queue.launch(program.kernel("add"), 1, x[i : i + 1], i)

    cl.parallel_for(range(2, 40, 3), body, schedule="fixed", max_chunk=4)
    assert [len(indices) for indices in seen] == [4, 4, 4, 1]
    assert contents(cl.queue(), x) == [i if i % 3 == 2 else 0 for i in range(40)]


@pytest.mark.parametrize("error", [KeyError("mine"), SystemExit(3)])
def test_an_exception_stops_a_loop_and_passes_unchanged(cl, error):
    calls = []

    def body(chunk):
        calls.append(chunk)
        raise error

    with pytest.raises(type(error)) as caught:
        cl.parallel_for(range(100), body, schedule="fixed", max_chunk=1)
    assert caught.value is error
    assert len(calls) == 1
    cl.finish()


def test_the_trace(cl, program):
    cl.finish()
    cl.trace.clear()
    x, queue = clutil.Buffer(cl, 100, np.int32), cl.devices[0].queue(0)
    queue.put(x, np.ones(100))
    queue.launch(program.kernel("add"), 100, x, 1)
    cl.finish()
    assert cl.trace.measure().commands == cl.trace.measure(cl.devices[0]).commands == 2
    picture = ElementTree.fromstring(cl.trace._repr_svg_())
    assert picture.tag.endswith("svg")
    assert "add" in "".join(picture.itertext())


def test_handles_keep_what_they_need_and_no_more():
    cl = clutil.Context()
    home, sent = np.arange(4, dtype=np.int32), np.ones(2, np.int32)
    watched = [weakref.ref(item) for item in (cl, home, sent)]
    queue, view = cl.queue(), clutil.Buffer.from_host(cl, home)[1:]
    kernel = clutil.Program(cl, SOURCE).kernel("add")
    queue.put(view[1:], sent)
    del cl, home, sent
    gc.collect()
    assert all(ref() is not None for ref in watched)
    queue.launch(kernel, 3, view, 1)
    assert contents(queue, view) == [2, 2, 2]

    cycle = [queue, view, kernel]
    cycle.append(cycle)
    del queue, view, kernel, cycle
    gc.collect()
    assert all(ref() is None for ref in watched)


def test_a_failure_has_the_librarys_status_and_message(cl):
    with pytest.raises(clutil.Error, match="nonesuch") as caught:
        clutil.Program(cl, "kernel void f(global int *x) { *x = nonesuch; }")
    assert caught.value.status == "CLUTIL_ERROR_BUILD"


def test_finish_reports_a_later_failure_once(cl):
    fail = ffi.callback("clutil_host_function", lambda *_: lib.CLUTIL_ERROR_USER)
    assert not lib.clutil_host_call(cl.queue()._handle, b"doomed", ffi.NULL, 0, fail, ffi.NULL, 0)
    with pytest.raises(clutil.Error, match="doomed"):
        cl.finish()
    cl.finish()


def test_bad_input_is_named(cl, program):
    queue, add, x = cl.queue(), program.kernel("add"), clutil.Buffer(cl, 4, np.int32)
    frozen = np.frombuffer(bytes(16), np.int32)
    refusals = {
        "nonesuch": lambda: program.kernel("nonesuch"),
        "another type": lambda: queue.launch(add, 4, clutil.Buffer(cl, 4, np.float32), 1),
        "does not fit": lambda: queue.launch(add, 4, x, 1 << 40),
        "cannot take ndarray": lambda: queue.launch(add, 4, frozen, 1),
        "grid has 4 dimensions": lambda: queue.launch(add, (1, 1, 1, 1), x, 1),
        "group has 2 dimensions": lambda: queue.launch(add, 4, x, 1, group=(1, 1)),
        "shape is -1": lambda: clutil.Buffer(cl, -1, np.int32),
        "not object": lambda: clutil.Buffer(cl, 1, object),
        "no step": lambda: x[::2],
        "does not match": lambda: queue.get(x, np.empty(3, np.int32)),
        "read-only": lambda: queue.get(x, frozen),
        "not C-contiguous": lambda: clutil.Buffer.from_host(cl, np.ones(4)[::2]),
        "'mean'": lambda: clutil.reduce(x, "mean"),
        "rows takes a Buffer": lambda: clutil.rows(frozen),
        "only a buffer": lambda: clutil.read(clutil.local(4)),
        "must ascend": lambda: cl.parallel_for(range(4, 0, -1), print),
        "'random'": lambda: cl.parallel_for(range(4), print, schedule="random"),
    }
    for cause, action in refusals.items():
        with pytest.raises((clutil.Error, TypeError, ValueError), match=cause):
            action()
