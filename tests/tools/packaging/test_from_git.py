"""FetchContent and pip, from a git URL that is gone before what they built is run.

They reuse this build's objects, unless EQUIRUN_TEST_FULL=1. That also adds pip's other two routes.
"""

import shutil
import sys
import sysconfig
import unittest
from pathlib import Path

from route_case import BUILD, CHECKOUT, CLEAN, FULL, TOPICS_CPP, RouteCase

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(topics CXX)
include(FetchContent)
FetchContent_Declare(equirun GIT_REPOSITORY ${url} GIT_TAG main)
FetchContent_MakeAvailable(equirun)
add_executable(topics topics.cpp)
target_link_libraries(topics PRIVATE equirun::equirun)
set_target_properties(topics PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS topics)
if(CMAKE_BUILD_TYPE OR CMAKE_UNITY_BUILD OR CMAKE_CXX_VISIBILITY_PRESET OR TARGET equirun_command OR TARGET test_main)
  message(FATAL_ERROR "equirun changed this project, or builds more than it needs")
endif()
"""
TOPICS_PY = """
import sys, pathlib, equirun
package = pathlib.Path(equirun.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists() and (package / "_core.pyi").exists()
print(equirun.LDA(10).fit([path.read_text() for path in sorted(pathlib.Path("text").iterdir())]).digest_, end="")
try:
    equirun.scan([1], device="cuda:99")
except equirun.DeviceError as error:
    print(error, file=sys.stderr)
"""
REUSE = {} if FULL else {"CMAKE_CXX_COMPILER_LAUNCHER": str(Path(__file__).resolve().with_name("reuse_object"))}


@unittest.skipUnless((CHECKOUT / ".git").exists(), "this is no git checkout")
class FromGitTest(RouteCase):
    def setUp(self):
        """The clone has the working tree as it stands."""
        super().setUp()
        listed = self.run_tool("git", "-C", CHECKOUT, "ls-files", "-coz", "--exclude-standard").stdout
        self.clone = Path("clone").resolve()
        for name in filter(lambda name: (CHECKOUT / name).is_file(), listed.split("\0")):
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, self.clone / name)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for words in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "All"]):
            self.run_tool("git", "-C", self.clone, *words)
        CLEAN.update(REUSE, BUILT=str(BUILD))

    def test_fetch_content(self):
        Path("CMakeLists.txt").write_text(PROJECT)
        Path("topics.cpp").write_text(TOPICS_CPP)
        self.build_project(".", "build", f"-Durl={self.clone.as_uri()}")
        shutil.rmtree(self.clone)
        self.assert_program_works("build/topics")
        self.run_tool("cmake", "--install", "build", "--prefix", "prefix")
        shutil.rmtree("build")
        self.assert_program_works("prefix/bin/topics")
        self.assertEqual({path.name for path in Path("prefix").iterdir()}, {"bin", "lib"})

    def test_a_missing_library_is_named_with_its_package(self):
        hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"]
        errors = self.run_tool("cmake", "-S", self.clone, "-B", "build", *hidden, status=1).stderr
        self.assertIn("sudo apt install pocl-opencl-icd libfmt-dev libcli11-dev", errors)

    def install(self, what):
        """Into a new environment, which borrows its dependencies from this one."""
        self.run_tool(sys.executable, "-m", "venv", "--without-pip", "env")
        site = next(Path("env").glob("lib/*/site-packages"))
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self.run_tool("env/bin/python", "-m", "pip", "install", "--no-cache-dir", what)
        shutil.rmtree(self.clone, ignore_errors=True)
        self.assert_stands_alone("env")
        self.assert_command_works("env/bin/equirun")
        Path("topics.py").write_text(TOPICS_PY)
        self.assert_program_works("env/bin/python", "topics.py")
        self.assertTrue(Path("env/share/man/man1/equirun.1.gz").exists())

    def test_a_wheel_made_from_the_url(self):
        self.run_tool(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", f"git+{self.clone.as_uri()}")
        shutil.rmtree(self.clone)
        (wheel,) = Path().glob("equirun-*.whl")
        self.install(wheel)
        self.run_tool(sys.executable, "-m", "pip", "install", "--no-deps", "--target=target", wheel)
        self.assert_command_works("target/bin/equirun")

    @unittest.skipUnless(FULL, "pip install . and pip install git+URL need EQUIRUN_TEST_FULL=1")
    def test_pip_install_of_the_url(self):
        self.install(f"git+{self.clone.as_uri()}")

    @unittest.skipUnless(FULL, "pip install . and pip install git+URL need EQUIRUN_TEST_FULL=1")
    def test_pip_install_of_a_folder(self):
        self.install(self.clone)


if __name__ == "__main__":
    if not FULL:
        print("SKIPPED: pip install of a folder and of a URL, and compiling those anew; set EQUIRUN_TEST_FULL")
    unittest.main()
