"""Devices, sort and scan in Python, and the package's stub."""

import ast
import unittest
from dataclasses import asdict
from pathlib import Path

import numpy as np
from nanobind.stubgen import StubGen
from python_case import PythonCase, assert_equal, every_device

import equirun


class PrimitivesTest(PythonCase):
    def test_devices_are_the_commands(self):
        listed = self.report("devices")["devices"]
        self.assertEqual(len(equirun.devices()), len(listed))
        for ours, theirs in zip(equirun.devices(), listed, strict=True):
            self.assertLessEqual((asdict(ours) | {"memory_bytes": theirs["memory_bytes"]}).items(), theirs.items())
        self.assertEqual(self.run_command("--version")[0], f"equirun {equirun.__version__}\n")

    def test_programs_are_the_commands(self):
        names = self.report("programs", "--for", "gfx1030", "-o", "theirs")["programs"]
        ours = equirun.write_programs("gfx1030", Path("ours"))
        self.assertEqual([path.read_text() for path in ours], [Path("theirs", name).read_text() for name in names])
        with self.assertRaisesRegex(ValueError, "no target 'arc'"):
            equirun.write_programs("arc", "ours")

    def test_sort_and_scan_agree_with_numpy(self):
        draw = np.random.default_rng(1)
        for device in every_device():
            keys = draw.integers(-500, 500, 10_007, dtype=np.int32)
            values, kept = draw.random(len(keys), dtype=np.float32), keys.copy()
            order = np.argsort(keys, kind="stable")
            assert_equal(equirun.sort(keys, values, device=device), (keys[order], values[order]))
            assert_equal(equirun.scan(keys, device=device), np.cumsum(keys))
            assert_equal(keys, kept)
        for dtype in ("int16", ">i4", "float64", "bool"):
            found = equirun.sort(keys.astype(dtype)[::-2])
            assert_equal(found, np.sort(keys.astype(dtype)[::-2]), strict=True)
        assert_equal(equirun.sort(keys, np.c_[keys, values].astype(str))[1], np.c_[keys, values].astype(str)[order])
        assert_equal(equirun.scan(keys, "min"), np.minimum.accumulate(keys))
        assert_equal(equirun.scan(np.full(3, 100, np.int8), exclusive=True), [0, 100, 200])
        self.assertEqual((equirun.sort([]).size, equirun.scan([]).size), (0, 0))

    def test_bad_arrays_are_refused(self):
        self.refuses("NaN", equirun.sort, [1.0, np.nan])
        self.refuses("shape (2, 2)", equirun.sort, np.eye(2))
        self.refuses("numbers", equirun.sort, ["a"])
        self.refuses("2 keys", equirun.sort, [1, 2], [1])
        self.refuses("masked", equirun.scan, np.ma.masked_equal([3, -9], -9))
        self.refuses("integers", equirun.scan, [0.5])
        self.refuses("operation", equirun.scan, [1], "product")
        self.refuses("no reference", equirun.scan, [1], device="reference")


class StubTest(unittest.TestCase):
    def test_the_stub_is_that_of_the_module(self):
        generator = StubGen(equirun._core, include_docstrings=False)
        generator.put(equirun._core)
        shipped = Path(equirun.__file__).with_name("_core.pyi").read_text()

        def definitions(text):
            return [
                ast.unparse(node) for node in ast.parse(text).body if isinstance(node, ast.ClassDef | ast.FunctionDef)
            ]

        self.assertEqual(definitions(shipped), definitions(generator.get()), "build the target equirun_stub")


if __name__ == "__main__":
    unittest.main()
