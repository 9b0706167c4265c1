#include <equirun/programs.hpp>
#include <filesystem>
#include <set>

#include "kernels_cl/embedded.hpp"
#include "runtime/cuda/plugin_loader.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

using namespace equirun;

namespace {

/// Null, and the test is skipped, if there is none.
const EquirunPlugin* cuda_plugin() {
  const std::string path = cuda::plugin_path();
  if (std::filesystem::exists(path)) return &cuda::load_plugin(path);
  test::skip("the CUDA plugin was not built");
  return nullptr;
}

}  // namespace

TEST_CASE("every kernel file is among the programs, and each program has a name of its own") {
  std::set<std::string, std::less<>> names, paths;
  for (const ProgramFile& program : programs_for("sm_75")) {
    CHECK_MESSAGE(names.insert(program.name).second, program.name);
    paths.insert(program.path);
  }
  for (const kernels::File& file : kernels::files()) {
    const bool included = file.text.find("#pragma once") != std::string_view::npos;
    if (!included && file.text.find("KERNEL") != std::string_view::npos)
      CHECK_MESSAGE(paths.contains(file.path), file.path);
  }
}

TEST_CASE("every kernel compiles with NVRTC") {
  const EquirunPlugin* const plugin = cuda_plugin();
  if (plugin == nullptr) return;
  for (const ProgramFile& program : programs_for("sm_75")) {
    CAPTURE(program.name);
    CHECK(cuda::compile(*plugin, program.text, 75, program.math).starts_with("\177ELF"));
  }
}

TEST_CASE("NVRTC gives PTX for a newer card, and says what it cannot compile") {
  const EquirunPlugin* const plugin = cuda_plugin();
  if (plugin == nullptr) return;
  const std::string empty = "extern \"C\" __global__ void nothing() {}";
  CHECK_CONTAINS(cuda::compile(*plugin, empty, 999, Math::exact), ".entry nothing");
  CHECK_FAILS(DeviceError, "too new for sm_10", cuda::compile(*plugin, empty, 10, Math::exact));
  CHECK_FAILS(DeviceError, "nonsense", cuda::compile(*plugin, "nonsense", 80, Math::exact));
}
