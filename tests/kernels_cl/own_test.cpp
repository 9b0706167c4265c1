// Kernels from outside the tree, through the public API.
#include <equirun/kernels.hpp>

#include "lib/base/host_math.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

namespace equirun::test {
namespace {

TEST_CASE("a user's file includes the public files and its own, however it was saved") {
  const TempDir folder;
  folder.write("parts/scale.cl",
               "#pragma once\n// Ren\xe9, in Latin-1.\n#include \"../my \\ kernel.cl\"\n#define SCALE(x) "
               "((x) * FACTOR)\n");
  const std::string path = folder.write(
      "my \\ kernel.cl",
      "\xef\xbb\xbf#include <common/math.cl>\r\n"
      "  # include \"common/random.cl\"  // Philox.\r\n"
      "#include \"parts/scale.cl\"\r\n#include \"./parts/scale.cl\"\r\n"
      "KERNEL draw(u32 count, GLOBAL float* out) {\r\n"
      "  const u64 at = global_index(0);\r\n"
      "  if (at < count) out[at] = SCALE(exact_log(random_unit(random_bits(5, 0, at).word[0])));\r\n"
      "}");
  on_every_device([&](Device& device) {
    const auto draw =
        build_file(device, path, {{"FACTOR", -2}}).kernel<Kernel<std::uint32_t, Out<float>>>("draw");
    for (const std::uint32_t count : {0U, 1U, 128U, 129U, 1009U}) {
      Guarded<float> out(device, count);
      draw.launch(device.grid_for(count), count, out.view());
      std::vector<float> expected(count);
      for (std::uint32_t at = 0; at < count; ++at)
        expected[at] = host::exact_log(host::random_unit(host::random_bits(5, 0, at).word[0])) * -2;
      CHECK(out.read() == expected);
    }
  });
}

TEST_CASE("an error in a user's file, or in one that it includes, is reported at its line") {
  const TempDir folder;
  folder.write("inner.cl", "#pragma once\n\nINLINE void inner() { first_slip; }\n");
  const std::string path = folder.write("outer.cl",
                                        "#include \"prelude/prelude.cl\"\n#include \"inner.cl\"\n"
                                        "  #if 0\n#include \"common/math.cl\"\n  #endif\n"
                                        "KERNEL outer() { second_slip; }\n");
  on_every_device([&](Device& device) {
    const std::string log = message_of<DeviceError>([&] { static_cast<void>(build_file(device, path)); });
    const bool cuda = device.info().backend == "cuda";
    CHECK_CONTAINS(log, folder.path("inner.cl") + (cuda ? "(3)" : ":3:"));
    CHECK_CONTAINS(log, path + (cuda ? "(6)" : ":6:"));

    CHECK_FAILS(InputError, "line 2: has a NUL",
                build_file(device, folder.write("nul.cl", std::string(2000, '/') + "\n// " + '\0' + '\n')));
    CHECK_FAILS(InputError, "absent.cl", build_file(device, folder.path("absent.cl")));
    CHECK_FAILS(InputError,
                "held.cl:2: there is no file common/lanes.cl; equirun's own are \"prelude/prelude.cl\"",
                build_text(device, "held.cl", "\n#include \"common/lanes.cl\""));
    CHECK_FAILS(InputError, "held.cl:1: #include needs a path",
                build_text(device, "held.cl", "#include NAME"));
    CHECK_FAILS(InputError, "h\\x1b:1: #include needs", build_text(device, "h\x1b", "#include"));

    for (int level = 0; level < 40; ++level) {
      const std::string next = "#include \"" + std::to_string(level + 1) + "\"\n";
      folder.write(std::to_string(level), next + next);
    }
    folder.write("40", "");
    CHECK_FAILS(InputError, "beyond the limit of 10000 files", build_file(device, folder.path("0")));
  });
}

}  // namespace
}  // namespace equirun::test
