"""Whole processes: the drop-in, the command, Ctrl-C, fork and exit."""

import signal
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UNCHANGED = """
import sys
import numpy as np
a = 2 * np.eye(50)
print(__name__, sys.argv[1:], (a @ (a + 0))[0, 0], np.linalg.inv(a)[0, 0])
"""
STATS = "import clutil; print(clutil.stats())"


@pytest.mark.parametrize("how", ["script", "module"])
def test_an_unchanged_program(python, tmp_path, monkeypatch, how):
    (tmp_path / "beside.py").write_text(UNCHANGED + STATS)
    if how == "script":
        output = python("import beside; print(__name__)", "-x", options=["-m", "clutil"])
        assert "beside ['-x'] 4.0 0.5" in output
    else:
        monkeypatch.chdir(tmp_path)
        output = python("", options=["-m", "clutil", "-m", "beside"])
    assert "__main__" in output
    assert "Stats(devices={'inv': 1}, numpy={}, drop_in=1)" in output


def test_one_line_at_the_top(python):
    output = python("import clutil; clutil.install(); clutil.install()" + UNCHANGED + STATS)
    assert "Stats(devices={'inv': 1}, numpy={}, drop_in=1)" in output
    assert "too late" not in output


def test_too_late_for_the_drop_in(python):
    output = python("import numpy, clutil; clutil.install()" + UNCHANGED + STATS)
    assert "Stats(devices={'inv': 1}, numpy={}, drop_in=0)" in output
    assert "too late for the drop-in" in output


def test_the_command_finds_the_drop_in_and_libraries_in_the_package():
    scripts = Path(sysconfig.get_path("scripts"))
    source = UNCHANGED + STATS + "; print(open('/proc/self/maps').read())"
    command = [scripts / "clutil", "run", scripts / "python3", "-c", source]
    output = subprocess.check_output(command, text=True)
    assert "drop_in=2" in output
    libraries = {Path(word) for word in output.split() if "/libclutil" in word}
    assert [path.parent.name for path in libraries] == ["native"] * 3


# The thread that sends the signal can run only if the call has released the GIL. The call is held
# by a host call on its input, which ends only after the interrupt has been answered.
INTERRUPTED = """
import gc, os, signal, sys, threading, time, weakref
import numpy as np
import clutil
from clutil import _library, _offload

ffi, lib = _library.ffi, _library.lib
cl, a, gate = _offload._shared_context(), np.ones((8, 8)), threading.Event()
hold = ffi.callback("clutil_host_function", lambda *_: not gate.wait())
access = lib.clutil_access_host(_library.address(a), lib.clutil_range(0, a.nbytes))
access.mode = lib.CLUTIL_ACCESS_READ_WRITE
assert not lib.clutil_host_call(cl.queue()._handle, b"hold", [access], 1, hold, ffi.NULL, 0)

def interrupt():
    while not any(f.f_code.co_name == "call" for f in sys._current_frames().values()):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    {call}
except KeyboardInterrupt:
    watched = weakref.ref(a)
    print("interrupted")
{then}
gate.set()
cl.finish()
print(clutil.matmul(np.ones((8, 8)), np.ones((8, 8)))[0, 0])
"""


def test_ctrl_c_in_a_product_leaves_its_arrays_alive(python):
    then = "del a; gc.collect(); print(watched().shape)"
    output = python(INTERRUPTED.format(call="clutil.matmul(a, a)", then=then))
    assert output.split("\n") == ["interrupted", "(8, 8)", "8.0", ""]


LOOP = "cl.parallel_for(range(1), lambda c: c.queue.put(clutil.Buffer(cl, a.shape, float), a))"


@pytest.mark.parametrize("call", ["cl.finish()", LOOP], ids=["finish", "loop"])
def test_ctrl_c_in_a_wait(python, call):
    assert python(INTERRUPTED.format(call=call, then="")).split() == ["interrupted", "8.0"]


def test_a_child_uses_devices_only_if_its_parent_has_not(python):
    source = """
        import os, sys, warnings
        import numpy as np
        import clutil
        warnings.simplefilter("ignore", DeprecationWarning)

        def fork(also):
            if os.fork() == 0:
                print(clutil.linalg.inv(2 * np.eye(9))[0, 0], clutil.stats().devices)
                also()
                sys.exit()
            assert os.wait()[1] == 0

        def use_inherited():
            global buffer
            try:
                queue.put(buffer, [1])
            except clutil.Error as error:
                print(error)
            del buffer

        clutil.linalg
        fork(also=print)
        clutil.linalg.inv(np.eye(9))
        cl = clutil.Context()
        queue, buffer = cl.queue(), clutil.Buffer.from_host(cl, np.ones(1))
        fork(also=use_inherited)
        """
    first, _, second, refusal = python(source).splitlines()
    assert (first, second) == ("0.5 {'inv': 1}", "0.5 {}")
    assert "was forked" in refusal


def test_exit_with_work_in_flight(python, tmp_path):
    source = """
        import numpy as np
        import clutil
        cl = clutil.Context()
        x = clutil.Buffer.from_host(cl, np.zeros(1 << 23))
        for i in range(8):
            cl.devices[0].queue().fill(x, i)
            cl.queue().get(x, np.empty(x.shape))
            x.evict()
        raise KeyboardInterrupt
        """
    python(source, status=-signal.SIGINT, CLUTIL_TRACE=str(tmp_path / "trace.svg"))
    assert "<svg" in (tmp_path / "trace.svg").read_text()


def test_the_sample(python):
    assert "is right" in python((ROOT / "samples/histogram.py").read_text())


def test_the_benchmark(python):
    output = python((ROOT / "bench/linalg").read_text(), "40", "--repeats=1", "--peers")
    assert output.count(" 2/2 ") == 4


def test_the_benchmark_notices_wrong_results(python):
    source = f"""
        import runpy, clutil
        from clutil import _copies
        assign, identity, triangle = _copies.assign, _copies.identity, _copies.triangle
        _copies.identity = lambda n, dtype, order: 1.001 * identity(n, dtype, order)
        _copies.assign = lambda to, source: assign(to, source + 0.001)
        _copies.triangle = lambda a, dtype, upper: triangle(1.001 * a, dtype, upper=upper)
        clutil.matmul = lambda a, b: b @ a
        runpy.run_path({str(ROOT / "bench/linalg")!r}, run_name="__main__")"""
    assert python(source, "40", "--repeats=1", "--peers", status=1).count("is wrong") == 4
