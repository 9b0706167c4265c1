// Times sort, scan and top-30 on resident data, beside Boost.Compute. Each line holds the work, the tool and
// milliseconds, and is printed only if the answer equals the standard library's.
#include <fmt/core.h>

#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <equirun/boost_compute.hpp>
#include <fstream>

#include "benchmarks/program.hpp"
#include "benchmarks/timing.hpp"
#include "benchmarks/zipf.hpp"
#include "lib/compute/primitives/launcher.hpp"

namespace {

using namespace equirun;
using benchmarks::median_ms;
using u32 = std::uint32_t;
using Words = std::vector<u32>;

constexpr std::size_t large = 32'000'000;
constexpr u32 vocabulary = 1 << 20;
constexpr std::size_t top = 30;
constexpr unsigned scans_in_a_row = 10;

/// Inputs and right answers, by name.
using Arrays = std::map<std::string, Words>;

Arrays make_arrays(std::size_t pairs) {
  Arrays arrays;
  std::mt19937_64 random(0);
  const benchmarks::Zipf zipf(vocabulary);
  std::vector<std::uint64_t> packed(pairs);
  for (u32 index = 0; index < pairs; ++index) packed[index] = random() << 32 | index;
  const auto unpack = [&](const std::string& prefix) {
    Words& keys = arrays[prefix + "keys"];
    Words& values = arrays[prefix + "values"];
    for (const std::uint64_t word : packed) {
      keys.push_back(static_cast<u32>(word >> 32));
      values.push_back(static_cast<u32>(word));
    }
  };
  unpack("");
  std::sort(packed.begin(), packed.end());
  unpack("sorted_");

  Words& terms = arrays["terms"] = Words(large);
  Words counts(vocabulary);
  for (u32& term : terms) ++counts[term = zipf(random)];
  std::exclusive_scan(terms.begin(), terms.end(), (arrays["sums"] = Words(large)).begin(), 0U);
  Words& best = arrays["top_terms"] = Words(vocabulary);
  std::iota(best.begin(), best.end(), 0);
  std::stable_sort(best.begin(), best.end(), [&](u32 a, u32 b) { return counts[a] > counts[b]; });
  best.resize(top);
  for (const u32 term : best) arrays["top_counts"].push_back(counts[term]);
  return arrays;
}

class Bench {
 public:
  Bench(Device& device, const Arrays& arrays) : device_(device), arrays_(arrays), copier_(device) {
    for (const auto& [name, words] : arrays) buffers_[name] = device.upload<u32>(words);
  }

  template <class Sort>
  void sort(const std::string& tool, const Sort& run) {
    const auto restore = [&] {
      for (const std::string name : {"keys", "values"})
        copier_.launcher().copy(at(name), primitives::Array(at("sorted_" + name)).bytes);
    };
    time("sort", tool, {"sorted_keys", "sorted_values"}, 1, restore,
         [&] { run(at("sorted_keys"), at("sorted_values")); });
  }

  template <class Sum>
  void scan(const std::string& tool, const Sum& run) {
    time(
        "scan", tool, {"sums"}, scans_in_a_row, [] {}, [&] { run(at("terms"), at("sums")); });
  }

  void top_terms(const std::string& tool, Primitives& primitives) {
    Buffer<u32> counts = device_.allocate<u32>(vocabulary);
    time(
        "top", tool, {"top_terms", "top_counts"}, 1, [] {},
        [&] {
          primitives.histogram(at("terms"), counts);
          primitives.top_k(counts, at("top_counts"), at("top_terms"));
          for (const char* name : {"top_terms", "top_counts"}) static_cast<void>(device_.download(at(name)));
        });
  }

 private:
  Out<u32> at(const std::string& name) { return buffers_.at(name); }

  void time(const std::string& work, const std::string& tool, const std::vector<std::string>& outputs,
            unsigned calls, const std::function<void()>& prepare, const std::function<void()>& run) {
    for (const std::string& name : outputs) device_.zero(at(name));
    const auto prepare_and_wait = [&] {
      prepare();
      static_cast<void>(device_.take_profile());
    };
    const double elapsed_ms = median_ms(tool == "Boost.Compute" ? 3 : 15, prepare_and_wait, [&] {
      for (unsigned call = 0; call < calls; ++call) run();
      device_.finish();
    });
    std::map<std::string, double> kernel_ms;
    for (const ProfileEntry& entry : device_.take_profile())
      kernel_ms[entry.name] += static_cast<double>(entry.duration_ns) / 1e6 / calls;
    for (const std::string& name : outputs) {
      if (device_.download(at(name)) != arrays_.at(name))
        throw Error(fmt::format("{} got {} wrong", tool, name));
    }
    fmt::print("{}\t{}\t{:.4f}", work, tool, elapsed_ms / calls);
    for (const auto& [name, ms] : kernel_ms) fmt::print("\t{} {:.4f}", name, ms);
    fmt::print("\n");
  }

  Device& device_;
  const Arrays& arrays_;
  Primitives copier_;
  std::map<std::string, Buffer<u32>> buffers_;
};

void time_ours(Bench& bench, Device& device) {
  Primitives primitives(device);
  bench.sort("equirun", [&](Out<u32> keys, Out<u32> values) { primitives.sort(keys, values); });
  bench.scan("equirun", [&](In<u32> in, Out<u32> out) { primitives.scan(in, out, Scan::exclusive); });
  bench.top_terms("equirun", primitives);
}

void time_boost(Bench& bench, Device& device) {
  BoostCompute adapter(device);
  bench.sort("Boost.Compute", [&](Out<u32> keys, Out<u32> values) {
    boost::compute::stable_sort_by_key(adapter.begin(keys), adapter.end(keys), adapter.begin(values),
                                       adapter.queue());
  });
  bench.scan("Boost.Compute", [&](In<u32> in, Out<u32> out) {
    boost::compute::exclusive_scan(adapter.begin(in), adapter.end(in), adapter.begin(out), adapter.queue());
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::string selector = "auto";
  std::string folder;
  DeviceOptions options;
  bool no_boost = false;
  const auto declare = [&](cli::Flags& /*flags*/, OptionBuilder& add) {
    add.text("device", "DEVICE", selector, "(default: auto)");
    add.number("threads", options.threads, "(default: all cores)");
    add.text("save", "FOLDER", folder, "For the inputs and answers, as raw 32-bit words");
    add.toggle("profile", options.profile, "Add the time by kernel");
    add.toggle("no_boost", no_boost, "Leave out Boost.Compute");
  };
  return benchmarks::run_program(argc, argv, "Times the primitives.", declare, [&] {
    Device device(selector, options);
    const Arrays arrays = make_arrays(device.info().type == DeviceType::cpu ? large / 4 : large);
    for (const auto& [name, words] : arrays) {
      if (folder.empty()) break;
      std::ofstream(fmt::format("{}/{}", folder, name), std::ios::binary)
          .write(reinterpret_cast<const char*>(words.data()),
                 static_cast<std::streamsize>(words.size() * sizeof(u32)));
    }
    Bench bench(device, arrays);
    time_ours(bench, device);
    if (!no_boost && device.info().backend == "opencl") time_boost(bench, device);
  });
}
