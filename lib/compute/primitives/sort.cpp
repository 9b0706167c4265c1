#include <algorithm>
#include <bit>

#include "lib/base/require.hpp"
#include "lib/compute/primitives/launcher.hpp"

namespace equirun {

using namespace primitives;

namespace {

struct Digit {
  u32 shift;
  u32 mask;

  Digit(unsigned begin, unsigned width) : shift(begin), mask((1U << width) - 1) {}
};

struct Rows {
  Bytes keys;
  Bytes values;
};

class Sorter {
 public:
  Sorter(Primitives& primitives, const Array& keys, const Array* values)
      : primitives_(primitives),
        launcher_(primitives.launcher()),
        geometry_(launcher_.tuning, keys.type, values != nullptr ? values->type.bytes : 0),
        file_(sort_file(launcher_.tuning, geometry_)),
        split_(launcher_.split(keys.size())),
        rows_{keys.bytes, values != nullptr ? values->bytes : Bytes()} {
    if (!launcher_.tuning.cpu_shape()) split_.chunk = narrow<u32>(file_.group_size * geometry_.keys_per_item);
  }

  /// LSD radix sort, with each pass going through global memory.
  void sort_in_passes(BitRange bits) {
    Rows from = rows_;
    Rows to{launcher_.scratch.keys.get(launcher_.device, from.keys.size()),
            launcher_.scratch.values.get(launcher_.device, from.values.size())};
    const std::size_t passes = divide_up(bits.end - bits.begin, geometry_.digit_bits);
    for (std::size_t left = passes; left > 0; --left) {
      const auto width = narrow<unsigned>((bits.end - bits.begin) / left);
      const Digit digit(std::exchange(bits.begin, bits.begin + width), width);
      launcher_.launch<u32, u32, In<u32>, Bytes, Bytes, Bytes, Bytes>(
          file_, "radix_scatter", split_, digit.shift, digit.mask, find_starts(from.keys, digit), from.keys,
          from.values, to.keys, to.values);
      std::swap(from, to);
    }
    if (passes % 2 == 0) return;
    launcher_.copy({from.keys, geometry_.key}, to.keys);
    if (geometry_.value_bytes != 0) launcher_.copy({from.values, {geometry_.value_bytes}}, to.values);
  }

  /// One MSD pass into buckets, each of which is then sorted in the cache. Returns false, with nothing moved, if
  /// one bucket would keep the other cores waiting.
  bool sort_in_buckets(BitRange bits) {
    Device& device = launcher_.device;
    const Tuning& tuning = launcher_.tuning;
    const std::size_t record_bytes = geometry_.record_bytes;
    const auto needed =
        static_cast<unsigned>(std::bit_width((split_.count * record_bytes - 1) / tuning.sort_bucket_bytes));
    const unsigned width = std::clamp(needed, 1U, std::min(geometry_.digit_bits, bits.end - bits.begin));
    const Digit top(bits.end - width, width);
    const In<u32> starts = find_starts(rows_.keys, top);

    const std::vector<u32> all_starts = device.download(starts);
    std::vector<u32> bounds;
    for (std::size_t at = 0; at < all_starts.size(); at += split_.groups()) bounds.push_back(all_starts[at]);
    bounds.push_back(split_.count);
    u32 largest = 0;
    for (u32 bucket = 0; bucket <= top.mask; ++bucket)
      largest = std::max(largest, bounds[bucket + 1] - bounds[bucket]);
    const std::size_t groups = std::min<std::size_t>(tuning.units, split_.count / largest);
    if (2 * groups <= std::min(tuning.units, split_.groups())) return false;

    const Bytes records = launcher_.scratch.keys.get(device, split_.count * record_bytes);
    launcher_.launch<u32, u32, In<u32>, Bytes, Bytes, Bytes>(
        file_, "radix_partition", split_, top.shift, top.mask, starts, rows_.keys, rows_.values, records);
    bounds.push_back(0);  // The count of claimed buckets.
    const Out<u32> device_bounds = launcher_.scratch.bounds.get<u32>(device, bounds.size());
    device.write(device_bounds, bounds);
    launcher_.launch<u32, Out<u32>, u32, u32, Bytes, Bytes, u32, Bytes, Bytes>(
        file_, "radix_finish", groups, top.mask + 1, device_bounds, bits.begin, top.shift, records,
        launcher_.scratch.values.get(device, groups * largest * record_bytes), largest, rows_.keys,
        rows_.values);
    return true;
  }

 private:
  In<u32> find_starts(Bytes keys, Digit digit) {
    const Out<u32> counts =
        launcher_.scratch.counts.get<u32>(launcher_.device, (digit.mask + 1) * split_.groups());
    launcher_.launch<u32, u32, Bytes, Out<u32>>(file_, "radix_count", split_, digit.shift, digit.mask, keys,
                                                counts);
    primitives_.scan(counts, counts, Scan::exclusive);
    return counts;
  }

  Primitives& primitives_;
  Launcher& launcher_;
  SortGeometry geometry_;
  KernelFile file_;
  Split split_;
  Rows rows_;
};

}  // namespace

void Primitives::sort_any(const Array& keys, const Array* values, BitRange bits) {
  if (values != nullptr) require_same_size("sort", values->size(), "values", keys.size(), "keys");
  const auto width = narrow<unsigned>(8 * keys.type.bytes);
  require(bits.begin <= std::min(bits.end, width), "sort: bits {} to {} are no range of a {}-bit key",
          bits.begin, bits.end, width);
  bits.end = std::min(bits.end, width);
  require(!keys.type.is_signed || bits.end - bits.begin == width,
          "sort: a range of bits needs unsigned keys");
  if (keys.size() < 2 || bits.begin == bits.end) return;
  Sorter sorter(*this, keys, values);
  if (!launcher_->tuning.cpu_shape() || !sorter.sort_in_buckets(bits)) sorter.sort_in_passes(bits);
}

void Primitives::borrow_bit_sort(In<u64> keys, unsigned key_bits, In<u64> payloads, Out<u64> words) {
  require(key_bits >= 1 && key_bits <= 64, "borrow_bit_sort: a key has 1 to 64 bits, not {}", key_bits);
  require_same_size("borrow_bit_sort", words.size(), "outputs", keys.size(), "keys");
  if (keys.size() == 0) return;
  const unsigned payload_bits = 64 - key_bits;
  if (payloads.size() != 0)
    require_same_size("borrow_bit_sort", payloads.size(), "payloads", keys.size(), "keys");
  require(payloads.size() != 0 || std::bit_width(keys.size() - 1) <= payload_bits,
          "borrow_bit_sort: the {} bits below the key cannot number {} rows", payload_bits, keys.size());
  launcher_->launch<In<u64>, In<u64>, u32, Out<u64>>(each_file(launcher_->tuning, {sizeof(u64)}),
                                                     "borrow_bits", launcher_->split(keys.size()), keys,
                                                     payloads, payload_bits, words);
  sort(words, {payload_bits, 64});
}

}  // namespace equirun
