"""Every program, through the compilers of GPUs that the tests have no other way to reach."""

import ctypes
import os
import re
import sys
import unittest
from pathlib import Path

from command_case import CommandCase

sys.path.append(str(Path(__file__).resolve().parents[2] / "benchmarks"))
import registers

FULL = os.environ.get("EQUIRUN_TEST_FULL") == "1"
NVIDIA_TARGETS = [f"sm_{each}" for each in (50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120)]


class Nvrtc:
    """Version 12, from PyPI. Later ones have dropped the older cards."""

    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))

    @staticmethod
    def find():
        paths = (Path(folder, "libnvrtc.so.12") for folder in os.environ.get("EQUIRUN_LIBRARY_PATH", "").split(":"))
        return next((Nvrtc(path) for path in paths if path.is_absolute() and path.exists()), None)

    def compile(self, program, target):
        """Returns the size of the machine code."""
        options = [f"--gpu-architecture={target}", *registers.options_of(program, "NVRTC")]
        words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
        handle, size = ctypes.c_void_p(), ctypes.c_size_t()
        self.library.nvrtcCreateProgram(ctypes.byref(handle), program.read_bytes(), None, 0, None, None)
        try:
            if self.library.nvrtcCompileProgram(handle, len(options), words) != 0:
                self.library.nvrtcGetProgramLogSize(handle, ctypes.byref(size))
                log = ctypes.create_string_buffer(size.value)
                self.library.nvrtcGetProgramLog(handle, log)
                raise registers.CompileError(f"{program}\n{log.value.decode()}")
            self.library.nvrtcGetCUBINSize(handle, ctypes.byref(size))
            return size.value
        finally:
            self.library.nvrtcDestroyProgram(ctypes.byref(handle))


class CrossCompileTest(CommandCase):
    def installed(self, compiler):
        return compiler.find() or self.skipTest("the compiler is not installed; `tools/test --all` installs it")

    def compile(self, compiler, target, share=slice(None), force=""):
        """What the compiler reports of each program, or of a share of them. None may come out empty."""
        names = self.report("programs", "--for", target, "-o", target, env={"EQUIRUN_FORCE": force})["programs"]
        reports = registers.compile_all(compiler, (Path(target, name) for name in names[share]), target)
        self.assertTrue(reports and all(reports.values()), reports)
        return reports

    def test_amd_spills_no_vector_register_in_a_hot_kernel(self):
        compiler = self.installed(registers.AmdCompiler)
        for target in registers.AMD_TARGETS:
            with self.subTest(target):
                reports = self.compile(compiler, target)
                hot = registers.rows_of(reports, registers.HOT_PROGRAMS, registers.HOT_KERNELS)
                for kernel in registers.HOT_KERNELS.split("|"):
                    self.assertTrue(any(re.search(kernel, row["Kernel"]) for row in hot), kernel)
                self.assertEqual([row for row in hot if row["Spilled"] != 0], [])
                # A device's largest group is the largest that this kernel can run in.
                needs = {
                    (row["Vector registers"] + row["Spilled"], row["Kernel"]) for row in registers.rows_of(reports)
                }
                self.assertEqual(max(needs)[1], "probe_group_size")
                if FULL:
                    self.compile(compiler, target, force="no-sub-groups")

    def test_intel(self):
        compiler = self.installed(registers.IntelCompiler)
        for target in registers.INTEL_TARGETS if FULL else ("tgllp", "dg2"):
            for force in ("", "no-sub-groups", "sub-group-size=32") if FULL else ("",):
                with self.subTest(target, force=force):
                    self.compile(compiler, target, force=force)

    def test_nvidia(self):
        """The oldest card gets every program. Unless the run is full, the others divide them."""
        compiler = self.installed(Nvrtc)
        for turn, target in enumerate(NVIDIA_TARGETS, -1):
            with self.subTest(target):
                whole = FULL or turn < 0
                self.compile(compiler, target, slice(None) if whole else slice(turn, None, len(NVIDIA_TARGETS) - 1))


if __name__ == "__main__":
    unittest.main()
