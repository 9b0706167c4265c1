"""The README's routes, word for word, each alone in a minimal Debian root that has no MPI and no CUDA.

To save time, the roots share objects through ccache, which still needs every header, and the run of tools/test starts
with the host's compiled kernels. EQUIRUN_TEST_FULL=1 turns both off.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

import samples
from debian_root import HOME, DebianRoot, why_impossible
from route_case import BUILD, CHECKOUT, FIT, RouteCase

FULL = os.environ.get("EQUIRUN_TEST_FULL") == "1"
README = (CHECKOUT / "README.md").read_text()
APT_LINE = re.search(r"^sudo apt update && .*?[^\\]$", (CHECKOUT / "docs/install.md").read_text(), re.S | re.M)[0]
# Every build lies two folders below its sources, so that their relative paths agree.
CCACHE = {
    "CXX": "c++",
    "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
    "CCACHE_DIR": "/var/cache/shared/ccache",
    "CCACHE_BASEDIR": HOME,
    "CCACHE_SLOPPINESS": "locale",  # Python sets LC_CTYPE.
    "SKBUILD_BUILD_DIR": "build/pip",
    "TMPDIR": HOME,
}
FIT_IN_PYTHON = """python - <<'EOF'
import pathlib, equirun
package = pathlib.Path(equirun.__file__).parent
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
print(equirun.LDA(10).fit([path.read_text() for path in sorted(pathlib.Path("text").iterdir())]).digest_)
EOF"""
ACTIVATE = ". .venv/bin/activate\n"


def readme_line(start):
    return re.search(rf"^{re.escape(start)}.*", README, re.M)[0]


class FreshRootTest(RouteCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="roots-", dir=BUILD))  # /tmp may be small, or run no programs.
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.minimal = DebianRoot(folder / "minimal", folder / "caches").bootstrap()

    def new_root(self):
        root = self.minimal.copy(tempfile.mktemp(dir=self.minimal.path.parent))
        self.addCleanup(shutil.rmtree, root.path)
        root.give("text", "text")
        return root

    def root_with_checkout(self):
        root = self.new_root()
        root.give(self.clone(), "equirun")
        if not FULL:
            self.shell(root, "sudo apt-get update && sudo apt-get install --no-install-recommends ccache")
        return root

    def shell(self, root, script, status=0, env=None):
        done = self.run_tool(*root.command(script, env or {}), status=status)
        return done.stdout if status == 0 else done.stderr

    def build(self, root, script):
        start = time.monotonic()
        output = self.shell(root, script, env={} if FULL else CCACHE)
        print(f"{time.monotonic() - start:.0f} s: {script.splitlines()[-1]}", flush=True)
        return output

    def assert_fits(self, root, setup=ACTIVATE):
        """Returns the device that the command chose."""
        report = json.loads(self.shell(root, f"{setup}equirun {' '.join(FIT)}"))
        self.assertEqual([report["digest"], self.shell(root, setup + FIT_IN_PYTHON).strip()], [self.digest] * 2)
        return report["devices"][0]

    def test_quickstart(self):
        root = self.root_with_checkout()
        output = self.build(root, f"cd equirun\n{readme_line('tools/quickstart ')}")
        self.assertRegex(output, "(?s)CUDA plugin: not built.*MPI plugin: not built.*same bits: yes.*Identical")
        self.assertIn(self.digest, self.shell(root, f"equirun/build/release/bin/equirun {' '.join(FIT)}"))

    def test_the_tests(self):
        root = self.root_with_checkout()
        if not FULL:
            self.shell(root, "mkdir equirun/build")
            root.give(Path(os.environ["POCL_CACHE_DIR"]).parent, "equirun/build/cache")
        output = self.build(root, f"cd equirun\n{readme_line('tools/test ')}")
        self.assertRegex(output, "(?s)MPI plugin: not built.*100% tests passed")
        self.assertRegex(output, r"nvrtc \.+ +Passed")

    def test_pip_install_of_a_url(self):
        root = self.root_with_checkout()
        self.build(root, f"{APT_LINE}\npython3 -m venv .venv\n{ACTIVATE}pip install git+file://{HOME}/equirun")
        shutil.rmtree(root.home / "equirun")
        self.assert_fits(root)
        self.assertIn("NVIDIA's driver is not installed", self.shell(root, f"{ACTIVATE}equirun devices"))
        self.assertTrue((root.home / ".venv/share/man/man1/equirun.1.gz").exists())

    def test_the_wheel(self):
        builder = self.root_with_checkout()
        self.build(builder, "cd equirun\ntools/wheel")
        (wheel,) = builder.home.glob("equirun/dist/*")
        self.check_contents(wheel)

        self.shell(builder, f"python3 -m venv .venv\n{ACTIVATE}pip install --no-compile equirun/dist/*")
        self.assertIn("pthread", self.assert_fits(builder)["name"], "the system's PoCL serves")

        root = self.new_root()
        self.shell(root, "sudo apt-get update && sudo apt-get install --no-install-recommends python3-venv")
        (root.path / "etc/sudoers.d/user").unlink()
        self.shell(root, "command -v cc c++ clang as ld", status=1)
        root.give(wheel.parent, "dist")
        self.check_no_runtime(root)
        self.shell(root, f"{ACTIVATE}{readme_line('pip install ')}")
        self.assertEqual(self.assert_fits(root)["backend"], "opencl")
        self.check_intels_arithmetic(root)
        self.check_user_install(root)
        self.check_cuda_extra(root)
        self.check_working_folder_is_not_searched(root)

    def check_contents(self, wheel):
        self.assertRegex(wheel.name, r"-cp310-abi3-manylinux_2_35_", "Ubuntu 22.04 has that glibc")
        self.assertLess(wheel.stat().st_size, 40e6)
        names = "\n".join(zipfile.ZipFile(wheel).namelist())
        for part in ("libs/libOpenCL-", "third-party/ocl-icd-libopencl1", "third-party/LGPL-2", "licenses/LICENSE"):
            self.assertIn(part, names)
        zipfile.ZipFile(wheel).extractall("wheel")
        binaries = [*Path("wheel").rglob("*.so*"), "wheel/equirun/bin/equirun"]
        needed = set(re.findall(r"NEEDED.*\[(lib.*)\]", self.run_tool("readelf", "--dynamic", *binaries).stdout))
        from_system = {name.split(".")[0] for name in needed if name not in names}
        self.assertLessEqual(from_system, {"libc", "libm", "libgcc_s", "libstdc++", "libz"}, "what apt itself needs")

    def check_no_runtime(self, root):
        self.shell(root, f"python3 -m venv .venv\n{ACTIVATE}pip install --no-compile dist/*")
        for script, status in ((f"equirun {' '.join(FIT)}", 3), (FIT_IN_PYTHON, 1)):
            message = self.shell(root, ACTIVATE + script, status)
            self.assertIn("pip install 'equirun[cpu]'", message)
            self.assertIn("sudo apt install pocl-opencl-icd", message)

    def check_intels_arithmetic(self, root):
        for flags in ("", "--math=fast --shape=cpu"):
            self.assertIn(" 0 failed", self.shell(root, f"{ACTIVATE}python -m equirun check {flags}"))
        samples.write_csv(root.home / "table.csv", samples.table(300))
        expected = self.report("artmap", "fit", root.home / "table.csv")["prequential_log_loss"]
        for shape in ("cpu", "gpu"):
            report = json.loads(self.shell(root, f"{ACTIVATE}equirun artmap fit table.csv --shape={shape} --json"))
            self.assertEqual(report["prequential_log_loss"], expected)

    def check_user_install(self, root):
        """`pip install --user`, for the system's Python. The dependencies are links to the environment's."""
        self.shell(root, "mkdir .local && cp -al .venv/lib .local && rm -r .local/lib/*/site-packages/*equirun*")
        self.shell(root, ".venv/bin/pip --python /usr/bin/python3 install --user --break-system-packages dist/*")
        self.assert_fits(root, 'PATH=~/.local/bin:$PATH; python() { python3 "$@"; }\n')

    def check_cuda_extra(self, root):
        root.give(BUILD / "lib/fakes/libfake_cuda.so", "libcuda.so.1")
        devices = f"{ACTIVATE}LD_LIBRARY_PATH={HOME} equirun devices"
        self.assertIn("pip install 'equirun[cuda]'", self.shell(root, devices))
        self.shell(root, f"{ACTIVATE}pip install 'equirun[cuda]'")
        self.assertRegex(self.shell(root, devices), r"cuda:0 .*\n.*NVRTC 12\.")

    def check_working_folder_is_not_searched(self, root):
        """A folder of someone else's data may hold anything. The dynamic loader prints each file that it tries."""
        trace = self.shell(root, f"{ACTIVATE}LD_LIBRARY_PATH={HOME} LD_DEBUG=libs equirun {' '.join(FIT)} 2>&1 || true")
        self.assertRegex(trace, "(?s)calling init: .*libintelocl.so.*calling init: .*libnvrtc.so")
        self.assertEqual(re.findall("trying file=([^/].*)", trace), [])


if __name__ == "__main__":
    if reason := why_impossible():
        print(f"SKIPPED: {reason}")
        sys.exit(77)
    unittest.main()
