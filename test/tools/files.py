"""`clutil gemm` and `clutil solve`, on files that NumPy wrote."""

import os
import resource
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GENERATOR = np.random.default_rng(1)


def values(shape: tuple[int, ...], dtype: str) -> Array:
    """Whole numbers, so that every product is exact."""
    real, imaginary = GENERATOR.integers(0 if "u" in dtype else -9, 10, (2, *shape))
    return np.asarray(real + 1j * imaginary if "c" in dtype else real).astype(dtype)


def regular(order: int, dtype: str) -> Array:
    """Well conditioned, with its large elements off the diagonal, so that it needs pivoting."""
    return np.asarray(values((order, order), dtype) + 200 * np.eye(order)[::-1]).astype(dtype)


def save(name: str, array: Array, version: int = 1) -> None:
    formats: Any = np.lib.format
    with open(name, "wb") as file:
        formats.write_array(file, array, version=(version, 0))


class Files(unittest.TestCase):
    command: str

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        save("a.npy", values((5, 7), "f4"))
        save("b.npy", values((7, 3), "f4"))
        Path("c.npy").write_text("precious")

    def words(self, output: str = "c.npy") -> list[str]:
        return [os.environ["CLUTIL"], self.command, "a.npy", "b.npy", "-o", output]

    def call(self, output: str = "c.npy") -> "subprocess.CompletedProcess[str]":
        return subprocess.run(self.words(output), capture_output=True, text=True, check=False)

    def assert_no_litter(self) -> None:
        self.assertLessEqual(set(os.listdir()), {"a.npy", "b.npy", "c.npy"})

    def assert_refused(self, name: str, cause: str, output: str = "c.npy") -> None:
        run = self.call(output)
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertRegex(run.stderr, rf"\Aclutil: {name}.*{cause}.*\n\Z")
        self.assertEqual(Path("c.npy").read_text(), "precious")
        self.assert_no_litter()


class Gemm(Files):
    command = "gemm"

    def multiply(self, a: Array, b: Array, dtype: str, version: int = 1) -> str:
        save("a.npy", a, version)
        save("b.npy", b, version)
        run = self.call()
        self.assertEqual(run.returncode, 0, run.stderr)
        c, expected = np.load("c.npy"), a.astype(dtype) @ b.astype(dtype)
        self.assertEqual((c.dtype, c.shape), (np.dtype(dtype), expected.shape))
        np.testing.assert_array_equal(c, expected)
        self.assert_no_litter()
        return run.stderr

    def test_types_versions_and_orders(self) -> None:
        for version, left, right, orders in [
            (1, "<f4", "<f4", "CF"),
            (2, ">f8", "<f8", "FC"),
            (3, "<c8", ">c8", "FF"),
            (1, ">c16", "<c16", "CC"),
        ]:
            a, b = values((33, 17), left), values((17, 9), right)
            a = np.asfortranarray(a) if orders[0] == "F" else a
            b = np.asfortranarray(b) if orders[1] == "F" else b
            self.assertEqual(self.multiply(a, b, left[1:], version), "")

    def test_conversions(self) -> None:
        for left, right, result in [
            (">i2", "f4", "f4"),
            ("i1", "u1", "f8"),
            ("?", ">i8", "f8"),
            ("u4", "f2", "f8"),
            ("f8", "c8", "c16"),
        ]:
            note = self.multiply(values((4, 6), left), values((6, 5), right), result)
            names = np.dtype(left).name, np.dtype(result).name
            self.assertIn(f"a.npy was converted from {names[0]} to {names[1]}", note)

    def test_integer_products_are_exact_or_warned_of(self) -> None:
        for row, column, dtype, exact in [
            ([2**31 - 1, 1], [2**31 - 1, 1], "i8", False),
            ([2**32 - 1], [2**32 - 1], "u4", False),
            ([2**26 + 1] * 3, [2**26 + 1] * 3, ">i4", False),  # only the sum is too large
            ([2**30 + 1, -(2**30)], [2**30 + 1, 2**30 + 2], "i4", False),  # the terms cancel
            ([2**60, 1], [1, 1], "u8", False),
            ([2**25 + 1] * 7, [-(2**25) - 1] * 7, "i8", True),
            ([2**60], [0], "i8", True),
        ]:
            save("a.npy", np.array(row, dtype))
            save("b.npy", np.array(column, dtype))
            run = self.call()
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertEqual("warning: the product may be rounded" in run.stderr, not exact, row)
            if exact:
                products = (x * y for x, y in zip(row, column, strict=True))
                self.assertEqual(int(np.load("c.npy")), sum(products))

    def test_every_half(self) -> None:
        halves = np.arange(1 << 16).astype("u2").view("f2").reshape(-1, 1)
        with np.errstate(invalid="ignore"):
            self.multiply(halves, np.ones((1, 1), "f2"), "f4")

    def test_vectors_and_empty_shapes(self) -> None:
        shapes: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
            ((6,), (6, 4)),
            ((4, 6), (6,)),
            ((6,), (6,)),
            ((3, 0), (0, 2)),
            ((0, 3), (3, 2)),
        ]
        for left, right in shapes:
            self.multiply(values(left, "f4"), values(right, "f4"), "f4")

    def test_output_replaces_an_input_through_a_link(self) -> None:
        expected = np.load("a.npy") @ np.load("b.npy")
        os.remove("c.npy")
        os.symlink("a.npy", "c.npy")
        os.chmod("a.npy", 0o640)
        self.assertEqual(self.call().returncode, 0)
        np.testing.assert_array_equal(np.load("a.npy"), expected)
        self.assertEqual(os.stat("a.npy").st_mode & 0o777, 0o640)

    def test_arrays_that_will_not_do(self) -> None:
        for array, cause in [
            (np.full((5, 7), None), "object array"),
            (np.zeros((5, 7), [("x", "f4")]), "structured"),
            (np.full((5, 7), "text"), "fits no gemm type"),
            (np.zeros((2, 5, 7)), "3 dimensions"),
            (np.array(1.0), "0 dimensions"),
            (np.zeros((5, 6)), r"\(5, 6\) does not fit b.npy with shape \(7, 3\)"),
            (np.full((5, 7), 2**53 + 1), "cannot hold exactly"),
            (np.zeros(1, [(f"field{i}", "f4") for i in range(5000)]), "oversized"),
        ]:
            save("a.npy", array, version=2)
            self.assert_refused("a.npy", cause)

    def test_files_that_will_not_do(self) -> None:
        whole = Path("b.npy").read_bytes()
        for content, cause in [
            (whole[:-1], "truncated"),
            (whole[:50], "truncated"),
            (b"", "empty"),
            (b"1,2,3\n", "not an .npy"),
        ]:
            Path("b.npy").write_bytes(content)
            self.assert_refused("b.npy", cause)
        with open("b.npy", "wb") as file:
            np.savez(file, b=np.zeros((7, 3)))
        self.assert_refused("b.npy", "npz")
        os.remove("b.npy")
        self.assert_refused("b.npy", "No such file")
        os.mkfifo("b.npy")
        self.assert_refused("b.npy", "not a regular file")

    def test_outputs_that_will_not_do(self) -> None:
        self.assert_refused("missing/c.npy", "No such file", output="missing/c.npy")
        self.assert_refused(r"\.", "not a regular file", output=".")

    def test_no_room_for_the_output(self) -> None:
        save("a.npy", values((4096, 1), "f4"))
        save("b.npy", values((1, 4096), "f4"))
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_FSIZE, before)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, before[1]))
        self.assert_refused("c.npy", "cannot reserve")

    def test_termination_leaves_the_old_output(self) -> None:
        save("a.npy", np.ones((4096, 4096), "i1"))
        save("b.npy", np.ones((4096, 4096), "i1"))
        with subprocess.Popen(self.words()) as process:
            while len(os.listdir()) == 3 and process.poll() is None:
                time.sleep(0.001)
            time.sleep(0.02)
            process.terminate()
        self.assertLess(process.returncode, 0)
        self.assertEqual(Path("c.npy").read_text(), "precious")
        self.assert_no_litter()


class Solve(Files):
    command = "solve"

    def solve(self, a: Array, b: Array) -> str:
        save("a.npy", a)
        save("b.npy", b)
        run = self.call()
        self.assertEqual(run.returncode, 0, run.stderr)
        x, expected = np.load("c.npy"), np.linalg.solve(a, b)
        self.assertEqual((x.dtype, x.shape), (expected.dtype, expected.shape))
        np.testing.assert_allclose(x, expected, rtol=0, atol=100 * float(np.finfo(x.dtype).eps))
        np.testing.assert_array_equal(np.load("a.npy"), a)
        np.testing.assert_array_equal(np.load("b.npy"), b)
        self.assert_no_litter()
        return run.stderr

    def test_types_and_orders(self) -> None:
        for left, right, orders in [
            ("<f4", "<f4", "CF"),
            (">f8", "<f8", "FC"),
            ("<c8", ">c8", "FF"),
            ("<c16", "<c16", "CC"),
        ]:
            a, b = regular(17, left), values((17, 5), right)
            a = np.asfortranarray(a) if orders[0] == "F" else a
            b = np.asfortranarray(b) if orders[1] == "F" else b
            self.assertEqual(self.solve(a, b), "")

    def test_conversions(self) -> None:
        self.assertIn("int16 to float64", self.solve(regular(4, "i2"), values((4, 2), "f4")))
        self.assertIn("float32 to complex64", self.solve(regular(4, "f4"), values((4, 2), "c8")))

    def test_vectors_and_empty_shapes(self) -> None:
        self.solve(regular(6, "f4"), values((6,), "f4"))
        self.solve(np.asfortranarray(regular(6, "f4")), values((6,), "f4"))
        self.solve(regular(6, "f4"), values((6, 0), "f4"))
        self.solve(regular(0, "f4"), values((0, 2), "f4"))

    def test_matrices_that_will_not_do(self) -> None:
        for array, cause in [
            (np.ones((7, 5), "f4"), r"\(7, 5\) is not a square matrix"),
            (np.ones(1, "f4"), r"\(1,\) is not a square matrix"),
            (regular(5, "f4"), r"does not fit b.npy with shape \(7, 3\): 5 rows against 7"),
            (np.ones((7, 7), "f4"), "is singular: column 1 has no pivot"),
            (np.full((7, 7), 2**53 + 1), "cannot hold exactly"),
        ]:
            save("a.npy", array)
            self.assert_refused("a.npy", cause)


if __name__ == "__main__":
    unittest.main()
