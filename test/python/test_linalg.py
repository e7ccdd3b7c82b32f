"""matmul and clutil.linalg, against NumPy."""

import contextlib
import inspect
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clutil
from clutil import _copies, _offload, _routines

N = 40


def matrix(*shape, dtype=np.float64):
    parts = np.random.default_rng(shape).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else 9 * parts[0]).astype(dtype)


def definite(n, dtype=np.float64):
    """Its triangles disagree, so the wrong one gives another factor."""
    return (matrix(n, n, dtype=dtype) + 9 * n * np.eye(n)).astype(dtype)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
        return
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    tolerance = 1e-5 if theirs.dtype.char in "fF" else 1e-11
    scale = np.abs(np.asarray(theirs)).max(initial=0, where=np.isfinite(theirs))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale)


def function_of(package, name):
    return getattr(package if name == "matmul" else package.linalg, name)


def compare(name, *arguments, on="devices", **options):
    originals = [np.copy(argument) for argument in arguments]
    before = getattr(clutil.stats(), on).get(name, 0)
    ours = function_of(clutil, name)(*arguments, **options)
    assert getattr(clutil.stats(), on).get(name) == before + 1
    for pair in zip(arguments, originals, strict=True):
        np.testing.assert_array_equal(*pair)
    assert_same(ours, function_of(np, name)(*arguments, **options))


def compare_all(dtype, arrange, stack=()):
    def new(*shape):
        return arrange(matrix(*stack, *shape, dtype=dtype))

    compare("matmul", new(N, 30), matrix(30, 20))
    compare("matmul", matrix(N, 30), new(30, 20))
    compare("solve", new(N, N), matrix(N, dtype=dtype))
    compare("solve", new(N, N), matrix(N, 3, dtype=dtype))
    compare("inv", new(N, N))
    compare("slogdet", new(N, N))
    for upper in (False, True):
        compare("cholesky", arrange(np.tile(definite(N, dtype), (*stack, 1, 1))), upper=upper)
    for mode in ("reduced", "complete", "r", "raw"):
        compare("qr", new(N, 25), mode=mode)
        compare("qr", new(25, N), mode=mode)
    if not stack:
        compare("lstsq", new(N, 25), matrix(N, dtype=dtype))
        compare("lstsq", new(N, 25), matrix(N, 3, dtype=dtype))


LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "submatrix": lambda a: np.pad(a, 2)[2:-2, 2:-2],
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": lambda a: np.ndarray(a.shape, a.dtype, b"." + a.tobytes(), offset=1),
    "list": np.ndarray.tolist,
}


@pytest.fixture(autouse=True)
def narrow_strips(monkeypatch):
    monkeypatch.setattr(_copies, "_STRIP_BYTES", 7 * N * 8)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    compare_all(np.float64, LAYOUTS[layout])


@pytest.mark.parametrize("layout", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.complex128, np.int16])
def test_dtypes(dtype, layout):
    compare_all(dtype, LAYOUTS[layout])


def test_stacks():
    compare_all(np.float64, np.asarray, stack=(2,))
    compare("solve", matrix(2, 1, 5, 5), matrix(3, 5, 2))
    compare("matmul", matrix(2, 1, 5, 4), matrix(3, 4, 2))


def test_single_rows_and_columns():
    for m, k, n in [(1, 1, 1), (1, 5, 1), (5, 1, 5)]:
        compare("matmul", matrix(m, k), matrix(n, k).T)
    compare("inv", matrix(1, 1))
    compare("qr", matrix(5, 1), mode="complete")
    compare("lstsq", np.asfortranarray(matrix(5, 2))[:, :1], matrix(5, 2))


def test_single_precision_products():
    compare("matmul", matrix(N, N, dtype=np.float32), matrix(N, 9, dtype=np.float32))


@pytest.mark.parametrize("order", ["C", "F"])
def test_no_needless_copy(tmp_path, order):
    n = 256
    np.save(tmp_path / "a.npy", np.array(definite(n), order=order))
    a = np.load(tmp_path / "a.npy", mmap_mode="r")
    calls = [("matmul", [a, a], 1), ("solve", [a, a[0]], 0), ("cholesky", [a], 1), ("inv", [a], 1)]
    for name, operands, matrices in calls:
        compare(name, *operands)
        tracemalloc.start()
        function_of(clutil, name)(*operands)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak // a.nbytes == matrices, name


def test_many_threads_at_once():
    problems = [matrix(n, n) for n in range(200, 204)]
    before = clutil.stats().devices.get("inv", 0)
    with ThreadPoolExecutor(4) as pool:
        for a, inverse in zip(problems, pool.map(clutil.linalg.inv, problems), strict=True):
            assert_same(inverse, np.linalg.inv(a))
    assert clutil.stats().devices["inv"] == before + 4


def test_out_may_be_an_operand():
    a = matrix(N, N)
    expected, before = a @ a, clutil.stats().devices.get("matmul", 0)
    assert clutil.matmul(a, a, out=a) is a
    assert clutil.stats().devices["matmul"] == before + 1
    assert_same(a, expected)


def test_least_squares_of_low_rank():
    a = matrix(N, 5) @ matrix(5, 20)
    compare("lstsq", a, matrix(N))
    compare("lstsq", matrix(N, 20), matrix(N), rcond=0.5)


def test_values_that_are_not_finite():
    compare("slogdet", np.zeros((N, N)))
    a = definite(N)
    a[7, 7] = np.nan
    assert np.isnan(clutil.linalg.solve(a, matrix(N))[7])
    before = clutil.stats().numpy.get("cholesky", 0)
    with contextlib.suppress(np.linalg.LinAlgError):
        clutil.linalg.cholesky(a)
    assert clutil.stats().numpy["cholesky"] == before + 1
    with pytest.warns(RuntimeWarning, match="overflow"):
        clutil.matmul(np.full((3, 3), 1e200), np.full((3, 3), 1e200))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("solve", [np.ones((N, N)), np.ones(N)]),
        ("solve", [np.eye(3), np.ones(4)]),
        ("solve", [np.eye(3), np.array(1.0)]),
        ("solve", [matrix(2, 3, 3), matrix(3, 3, 1)]),
        ("inv", [np.zeros((N, N))]),
        ("inv", [np.ones((2, 3))]),
        ("inv", [np.eye(3, dtype=np.float16)]),
        ("cholesky", [-np.eye(N)]),
        ("qr", [np.eye(3), "other"]),
        ("slogdet", [np.ones(3)]),
        ("lstsq", [np.ones((4, 2)), np.ones(5)]),
        ("matmul", [np.ones((2, 3)), np.ones((2, 3))]),
        ("matmul", [np.eye(2), np.eye(2), np.eye(3)]),
    ],
)
def test_exceptions(name, arguments):
    with pytest.raises((TypeError, ValueError)) as theirs:
        function_of(np, name)(*arguments)
    with pytest.raises(theirs.type) as ours:
        function_of(clutil, name)(*arguments)
    assert str(ours.value) == str(theirs.value)


@pytest.mark.parametrize("name", clutil.linalg.__all__)
def test_signatures(name):
    ours, theirs = (inspect.signature(function_of(p, name)).parameters for p in (clutil, np))
    assert [p.replace(annotation=p.empty) for p in ours.values()] == list(theirs.values())


def test_what_is_left_to_numpy():
    integers = matrix(N, N, dtype=np.int64) << 20
    compare("matmul", integers, integers, on="numpy")
    compare("matmul", matrix(N, N), matrix(N), on="numpy")
    compare("matmul", matrix(N, N), matrix(N, N), dtype=np.float32, on="numpy")
    compare("inv", np.empty((0, 0)), on="numpy")
    compare("inv", np.ma.array(matrix(N, N)), on="numpy")
    compare("lstsq", matrix(20, N), matrix(20), on="numpy")


def test_offload_min(monkeypatch):
    monkeypatch.setenv("CLUTIL_OFFLOAD_MIN", " 20 ")
    compare("matmul", matrix(20, 20), matrix(20, 20))
    compare("matmul", matrix(N, 19), matrix(19, N), on="numpy")
    compare("inv", matrix(100, 19, 19), on="numpy")
    monkeypatch.setenv("CLUTIL_OFFLOAD_MIN", "-1")
    with pytest.warns(RuntimeWarning, match='CLUTIL_OFFLOAD_MIN is "-1"'):
        compare("inv", matrix(N, N), on="numpy")


def test_by_default_work_must_add_up_and_devices_must_be_faster(monkeypatch):
    monkeypatch.delenv("CLUTIL_OFFLOAD_MIN")
    limits = {"_LEAST_SIZE": 9, "_LEAST_WORK": N**3, "_WORK_BEFORE_OPENING": 2 * N**3}
    for name, limit in (limits | {"_work_so_far": 0}).items():
        monkeypatch.setattr(_offload, name, limit)
    monkeypatch.setattr(_offload, "_outruns_numpy", lambda _, dtype: dtype == np.float64)
    compare("inv", matrix(N, N), on="numpy")
    compare("inv", matrix(N, N))
    compare("inv", matrix(N - 1, N - 1), on="numpy")
    compare("matmul", matrix(3 * N, 8), matrix(8, 3 * N), on="numpy")
    compare("matmul", *matrix(2, N, N, dtype=np.float32), on="numpy")


def test_cpus_are_not_even_timed(monkeypatch):
    monkeypatch.delattr(_routines, "gemm")
    assert not _offload._outruns_numpy(clutil.Context("cpu"), np.dtype(np.float64))


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"CLUTIL_DEVICES": "nonesuch"}, "nonesuch"), ({"CLUTIL_MEMORY": "4K"}, "budget")],
)
def test_numpy_takes_over_from_devices_that_cannot(python, variables, cause):
    source = """
        import clutil, numpy as np
        print(clutil.linalg.inv(2 * np.eye(600))[0, 0], clutil.stats())"""
    output = python(source, **variables)
    assert "0.5 Stats(devices={}, numpy={'inv': 1}, drop_in=None)" in output
    assert "clutil is using NumPy" in output
    assert cause in output
