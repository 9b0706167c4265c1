// libFuzzer's entry points. EQUIRUN_FUZZ_TARGET names the target; tools/fuzz sets it.
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/target.hpp"
#include "tests/support/skip.hpp"

namespace {

using equirun::fuzz::Target;

Target chosen_target;

/// Writes the seeds into `folder`, and the dictionary beside it.
void write_seeds(const Target& target, const std::string& folder) {
  std::filesystem::create_directories(folder);
  std::size_t number = 0;
  for (const std::string& input : target.seeds())
    std::ofstream(fmt::format("{}/seed_{}", folder, number++), std::ios::binary) << input;
  std::ofstream dictionary(folder + ".dict");
  for (const std::string& word : keywords(target)) {
    dictionary << '"';
    for (const char byte : word) dictionary << fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    dictionary << "\"\n";
  }
}

}  // namespace

void equirun::test::skip(std::string_view /*reason*/) {}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("EQUIRUN_FUZZ_TARGET");
  for (const Target& target : equirun::fuzz::all_targets()) {
    if (name == nullptr) fmt::print("{}\n", target.name);
    if (name == nullptr || target.name != name) continue;
    chosen_target = target;
    if (const char* const folder = std::getenv("EQUIRUN_FUZZ_SEEDS")) write_seeds(target, folder);
    // Seeds may open a device, whose compiler takes this signal, and libFuzzer would then leave it be.
    static_cast<void>(std::signal(SIGUSR1, SIG_DFL));
    // libFuzzer's own limit goes by the clock, which gives less on a busy machine. It ends in order at SIGUSR1.
    static_cast<void>(std::signal(SIGXCPU, [](int /*signal*/) { static_cast<void>(std::raise(SIGUSR1)); }));
    return 0;
  }
  if (name != nullptr) fmt::print(stderr, "There is no target {}.\n", name);
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static_cast<void>(chosen_target.accepts({reinterpret_cast<const char*>(data), size}));
  return 0;
}
