#include "lib/study/suite.hpp"

#include <fmt/ranges.h>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/tensor_file.hpp"

namespace equirun::bench {

namespace {

// The digests of the self-test's cases, and then those of the timed cases at each size. Each came from runs that
// matched the reference on PoCL, NVIDIA OpenCL and CUDA. A change to the arithmetic needs new ones from all three.
constexpr std::pair<std::string_view, std::array<std::string_view, all_sizes.size()>> stored_digests[]{
    {"lda stream", {"2604d811664de809e50ebc02af487db7"}},
    {"lda cvb", {"768a8f8bd3b9831a7f0c56167c590658"}},
    {"plsa sparse", {"df21515c776751c10292b3a14125f4ea"}},
    {"plsa dense", {"bf6aeed44a3547736a3ee9e49f7aae56"}},
    {"lda active", {"5af731766b8f9ff77f75bb4625a90a91"}},
    {"artmap", {"b832f2d0ccb6eff3ef119009d6e42fb6"}},
    {"speech", {"1306545642f33298c12d3f313742e360"}},

    {"lda-stream",
     {"764f20d13214dde246913d5f872ff7df", "f9b328dd644bfff8eb8a3a965729c880",
      "cd7f4be21d3021ec0615758aa75fc50b"}},
    {"lda-cvb",
     {"4f6bdd10eb98b8bd9bac4653a2948e75", "8b99cfec3aaca2178ff29a4747890ee7",
      "03805fe36220c3d0f98cd4dc5b55af1a"}},
    {"plsa",
     {"fc34bf6a3cd17c06854780b173f356b1", "846ee3bfa219104ccc5319e2086a05f3",
      "f1d9ab16ee5a89669883e1cde02c513b"}},
    {"artmap-learn",
     {"c51ff8c6eeb7497e2a2782993d7edee2", "6ce092914d57e6896f312198234a7e38",
      "61346b5bbaabca0e34a14489cf6e1d1a"}},
    {"artmap-predict",
     {"de3d99e3b3df279d1c0bcee991543f02", "2dedce4a049cefb49e61cda663bd0d23",
      "310547c667bf678e53a2811f5aca11ee"}},
    {"terms-count",
     {"a2cb4476b7428a7116308a991f1fd5e2", "ad61e7ea0a64c64a23a3ab86941bee06",
      "5fcb086221700b9948e8221eedf3c084"}},
    {"terms-sort",
     {"a2cb4476b7428a7116308a991f1fd5e2", "ad61e7ea0a64c64a23a3ab86941bee06",
      "5fcb086221700b9948e8221eedf3c084"}},
    {"speech-gradient",
     {"6638fd3d18e775ecd7924865b9e7ff7b", "2f2ae04ecb1ad3bf0a46a5f76d25908e",
      "286ac38ac93541229ffe4c0a52b70bbe"}},
    {"speech-predict",
     {"b8c6dd7805f2537168134939c1d3f20d", "5d637f73e6917f62ecb5b29e6bce5b37",
      "83b7a8ee459eeb25591dac8a474ddb34"}},
    {"sort",
     {"f230c1be8aadb4731205db6ee06e9ee1", "a6ca555091d73cb9e3f8beed36c62d34",
      "a7132d82308f7df52aae4f4de703a304"}},
    {"scan",
     {"bead673db24a33745b2212026653e40d", "1e1f0c16e1373830105f4f9635870f54",
      "58235f52ddd88aa9bad7ca0f045cbfa3"}},
    {"top-k",
     {"3123ac2377eba2a9aef218baad411f00", "2ad7ee4014056ed07986c9798d2f5066",
      "e8736765896479d668befc9df072895e"}},
    {"product",
     {"ac8316e30b7299c1d118242299638e40", "b2c1ca9b3d15f8434824702acdf8fa55",
      "73aac8905a6594be96e1ed37a2f45ccb"}},
};

}  // namespace

std::string_view size_name(Size size) {
  return workloads::by_size<std::string_view>(size, {"small", "medium", "large"});
}

std::vector<const workloads::Case*> cases_for(workloads::Purpose purpose) {
  std::vector<const workloads::Case*> found;
  for (const workloads::Workload& workload : workloads::all()) {
    for (const workloads::Case& each : workload.cases) {
      if (each.purpose == purpose) found.push_back(&each);
    }
  }
  return found;
}

std::vector<const TimedCase*> find_cases(std::span<const std::string> names) {
  std::vector<const TimedCase*> found;
  std::vector<std::string_view> known;
  std::vector<std::string> unknown(names.begin(), names.end());
  for (const workloads::Workload& workload : workloads::all()) {
    for (const TimedCase& each : workload.timed_cases) {
      const auto is_its_name = [&](const std::string& name) {
        return name == each.name || name == each.workload;
      };
      if (names.empty() || std::ranges::any_of(names, is_its_name)) found.push_back(&each);
      known.push_back(each.name);
      std::erase_if(unknown, is_its_name);
    }
  }
  if (unknown.empty()) return found;
  reject("{} is no workload and no case; the cases are {}", io::excerpt(unknown.front()),
         fmt::join(known, ", "));
}

std::string stored_digest(std::string_view name, Size size) {
  for (const auto& [of, digests] : stored_digests) {
    if (of == name) return std::string(workloads::by_size(size, digests));
  }
  return {};
}

std::string required_digest(const TimedCase& of, Size size, Runner& finished) {
  if (std::string stored = stored_digest(of.name, size); !stored.empty()) return stored;
  return finished.error() == 0 ? finished.digest() : "the reference's";
}

}  // namespace equirun::bench

std::vector<std::string> equirun::workload_commands() {
  std::vector<std::string> names;
  for (const workloads::Workload& workload : workloads::all())
    names.insert(names.end(), workload.commands.begin(), workload.commands.end());
  return names;
}

equirun::Summary equirun::describe_file(const std::string& path, std::size_t top) {
  const std::string name = store::TensorFile::format_of(path);
  for (const workloads::Workload& workload : workloads::all()) {
    for (const workloads::StoredFormat& format : workload.formats) {
      if (format.name == name) return format.describe(path, top);
    }
  }
  reject("{} has the format {}, which is no model and no index", io::printable(path), io::excerpt(name));
}
