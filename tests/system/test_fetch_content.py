"""FetchContent, from a git URL that is gone before what it built is run."""

import shutil
import unittest
from pathlib import Path

from route_case import CHECKOUT, TOPICS_CPP, RouteCase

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


class FetchContentTest(RouteCase):
    def test_a_project_builds_runs_and_installs(self):
        clone = self.clone()
        Path("CMakeLists.txt").write_text(PROJECT)
        Path("topics.cpp").write_text(TOPICS_CPP)
        self.build_project(".", "build", f"-Durl={clone.as_uri()}")
        shutil.rmtree(clone)
        plugin = any(Path("build").rglob("libequirun_cuda.so"))
        self.assert_program_works("build/topics", plugin)
        self.run_tool("cmake", "--install", "build", "--prefix", "prefix")
        shutil.rmtree("build")
        self.assert_program_works("prefix/bin/topics", plugin)
        self.assertEqual({path.name for path in Path("prefix").iterdir()}, {"bin", "lib"})

    def test_a_missing_library_is_named_with_its_package(self):
        hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"]
        errors = self.run_tool("cmake", "-S", CHECKOUT, "-B", "build", *hidden, status=1).stderr
        self.assertIn("sudo apt install pocl-opencl-icd libfmt-dev libcli11-dev", errors)


if __name__ == "__main__":
    unittest.main()
