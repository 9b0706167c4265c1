// CUB on the arrays that primitives_speed saved in the folder given, timed and printed in the same way.
#include <thrust/device_vector.h>

#include <cstdio>
#include <cub/cub.cuh>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "benchmarks/timing.hpp"

namespace {

using equirun::benchmarks::median_ms;
using Words = thrust::device_vector<unsigned>;

constexpr unsigned repeats = 15;
constexpr unsigned scans_in_a_row = 10;
constexpr int term_bits = 20;
constexpr int top = 30;

Words load(const std::filesystem::path& path) {
  std::vector<unsigned> words(std::filesystem::file_size(path) / sizeof(unsigned));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(words.data()), words.size() * sizeof(unsigned));
  return {words.begin(), words.end()};
}

unsigned* raw(Words& words) {
  return thrust::raw_pointer_cast(words.data());
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void report(const char* work, double elapsed_ms, bool right) {
  if (!right) throw std::runtime_error(std::string("CUB's answer differs in ") + work);
  std::printf("%s\tCUB\t%.4f\n", work, elapsed_ms);
}

void run(const std::filesystem::path& folder) {
  const Words keys = load(folder / "keys");
  const Words values = load(folder / "values");
  Words terms = load(folder / "terms");
  const int count = static_cast<int>(terms.size());
  Words a(count), b(count), c(count), d(count), runs(1), room(4 * terms.size());
  std::size_t room_bytes = room.size() * sizeof(unsigned);

  // Double buffers are CUB's fastest way, and like equirun's give up the input.
  cub::DoubleBuffer<unsigned> key_pair, value_pair;
  const auto restore = [&] {
    thrust::copy(keys.begin(), keys.end(), a.begin());
    thrust::copy(values.begin(), values.end(), c.begin());
    key_pair = {raw(a), raw(b)};
    value_pair = {raw(c), raw(d)};
    check(cudaDeviceSynchronize());
  };
  double elapsed_ms = median_ms(repeats, restore, [&] {
    check(cub::DeviceRadixSort::SortPairs(raw(room), room_bytes, key_pair, value_pair,
                                          static_cast<int>(keys.size())));
    check(cudaDeviceSynchronize());
  });
  report("sort", elapsed_ms,
         (key_pair.selector == 0 ? a : b) == load(folder / "sorted_keys") &&
             (value_pair.selector == 0 ? c : d) == load(folder / "sorted_values"));

  elapsed_ms = median_ms(
      repeats, [] {},
      [&] {
        for (unsigned call = 0; call < scans_in_a_row; ++call)
          check(cub::DeviceScan::ExclusiveSum(raw(room), room_bytes, raw(terms), raw(a), count));
        check(cudaDeviceSynchronize());
      });
  report("scan", elapsed_ms / scans_in_a_row, a == load(folder / "sums"));

  // Both sorts cover only the bits that can be set.
  std::vector<unsigned> top_terms(top), top_counts(top);
  elapsed_ms = median_ms(
      repeats, [] {},
      [&] {
        check(cub::DeviceRadixSort::SortKeys(raw(room), room_bytes, raw(terms), raw(a), count, 0, term_bits));
        check(cub::DeviceRunLengthEncode::Encode(raw(room), room_bytes, raw(a), raw(b), raw(c), raw(runs),
                                                 count));
        const int distinct = static_cast<int>(runs[0]);
        check(cub::DeviceRadixSort::SortPairsDescending(raw(room), room_bytes, raw(c), raw(d), raw(b), raw(a),
                                                        distinct, 0, 32 - __builtin_clz(count)));
        check(cudaMemcpy(top_terms.data(), raw(a), top * sizeof(unsigned), cudaMemcpyDeviceToHost));
        check(cudaMemcpy(top_counts.data(), raw(d), top * sizeof(unsigned), cudaMemcpyDeviceToHost));
      });
  report("top", elapsed_ms,
         Words(top_terms) == load(folder / "top_terms") && Words(top_counts) == load(folder / "top_counts"));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? argv[1] : ".");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
