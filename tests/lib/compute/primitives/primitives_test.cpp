// Properties against the standard library.
#include <rapidcheck.h>

#include <compare>
#include <equirun/primitives.hpp>
#include <limits>
#include <numeric>

#include "lib/compute/primitives/programs.hpp"
#include "tests/lib/compute/primitives/samples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using test::Guarded;
using test::Pattern;
using test::Sample;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

namespace {

using Property = std::function<bool(Device&, Primitives&, const Sample&)>;

rc::Gen<Sample> any_sample() {
  const auto beside_a_tile = rc::gen::apply(
      [](std::size_t tile, std::size_t count, std::size_t step) { return tile * count + step - 1; },
      rc::gen::element<std::size_t>(32, 256, 1024, 3840, 4096), rc::gen::inRange<std::size_t>(1, 5),
      rc::gen::inRange<std::size_t>(0, 3));
  const auto size = rc::gen::oneOf(rc::gen::inRange<std::size_t>(0, 40), beside_a_tile,
                                   rc::gen::inRange<std::size_t>(0, 70'000));
  return rc::gen::resize(
      100, rc::gen::construct<Sample>(size, rc::gen::cast<Pattern>(rc::gen::inRange(0, test::pattern_count)),
                                      rc::gen::arbitrary<u32>()));
}

void check_property(Device& device, Primitives& primitives, const Property& holds) {
  for (const Sample sample :
       {Sample{0}, Sample{1}, Sample{300'007, Pattern::uniform, 1}, Sample{200'003, Pattern::skewed, 4}})
    CHECK_MESSAGE(holds(device, primitives, sample), sample);
  const rc::detail::TestParams parameters{[] {
    rc::detail::TestParams fixed;
    fixed.seed = 7;
    fixed.maxSuccess = test::full_run() ? 1000 : 40;
    return fixed;
  }()};
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] { return holds(device, primitives, *any_sample()); }, rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), report.str());
}

void for_all(const Property& holds) {
  test::on_every_device([&](Device& device) {
    // Small arrays too are cut among many groups.
    primitives::Tuning tuning = primitives::choose_tuning(device);
    tuning.least_chunk = 100;
    tuning.units = std::max<std::size_t>(tuning.units, 5);
    tuning.sort_bucket_bytes = 2048;
    Primitives primitives(device, tuning);
    check_property(device, primitives, holds);
  });
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

template <class T>
bool before(T a, T b) {
  return std::is_lt(std::strong_order(a, b));
}

std::vector<u32> iota(std::size_t size) {
  std::vector<u32> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

template <class T>
std::vector<T> pick(const std::vector<T>& values, const std::vector<u32>& indices) {
  std::vector<T> picked;
  picked.reserve(indices.size());
  for (const u32 index : indices) picked.push_back(values[index]);
  return picked;
}

template <class T, Operation operation>
bool scans_agree(Device& device, Primitives& primitives, const Sample& sample, bool segmented) {
  const auto apply = [](T a, T b) {
    return operation == Operation::sum   ? static_cast<T>(static_cast<u64>(a) + b)
           : operation == Operation::min ? std::min(a, b)
                                         : std::max(a, b);
  };
  constexpr T neutral = operation == Operation::sum   ? 0
                        : operation == Operation::min ? std::numeric_limits<T>::max()
                                                      : std::numeric_limits<T>::min();
  const std::vector<T> values = sample.values<T>();
  const std::vector<std::uint8_t> starts =
      segmented ? sample.flags() : std::vector<std::uint8_t>(sample.size);
  std::vector<T> inclusive(sample.size);
  std::vector<T> exclusive(sample.size);
  for (std::size_t first = 0, end = 0; first < sample.size; first = end) {
    for (end = first + 1; end < sample.size && starts[end] == 0;) ++end;
    std::inclusive_scan(&values[first], values.data() + end, &inclusive[first], apply);
    std::exclusive_scan(&values[first], values.data() + end, &exclusive[first], neutral, apply);
  }

  Buffer<T> in = device.upload<T>(values);
  const Buffer<std::uint8_t> flags = device.upload<std::uint8_t>(starts);
  Guarded<T> out(device, sample.size);
  if (segmented) {
    primitives.segmented_scan(in, flags, out.view(), Scan::inclusive, operation);
    primitives.segmented_scan(in, flags, in.view(), Scan::exclusive, operation);
  } else {
    Guarded<T> total(device, 1);
    primitives.reduce(in, total.view(), operation);
    if (total.read().front() != std::accumulate(values.begin(), values.end(), neutral, apply)) return false;
    primitives.scan(in, out.view(), Scan::inclusive, operation);
    primitives.scan(in, in.view(), Scan::exclusive, operation);
  }
  return out.read() == inclusive && device.download(in.view()) == exclusive;
}

template <class T>
bool compaction_agrees(Device& device, Primitives& primitives, const Sample& sample) {
  const std::vector<T> values = sample.values<T>();
  const std::vector<std::uint8_t> keep = sample.flags();
  std::vector<u32> kept = iota(sample.size);
  std::erase_if(kept, [&](u32 index) { return keep[index] == 0; });
  Guarded<T> out(device, kept.size());
  return primitives.compact(device.upload<T>(values), device.upload<std::uint8_t>(keep), out.view()) ==
             kept.size() &&
         out.read() == pick(values, kept);
}

template <class T>
bool runs_agree(Device& device, Primitives& primitives, const Sample& sample) {
  std::vector<T> values = sample.values<T>();
  if (sample.seed % 2 == 0) std::sort(values.begin(), values.end());
  std::vector<T> distinct;
  std::vector<u32> lengths;
  for (auto at = values.begin(); at != values.end(); at += lengths.back()) {
    distinct.push_back(*at);
    lengths.push_back(
        static_cast<u32>(std::find_if(at, values.end(), [&](T value) { return value != *at; }) - at));
  }
  Guarded<T> out(device, distinct.size());
  Guarded<u32> out_lengths(device, distinct.size());
  return primitives.run_lengths(device.upload<T>(values), out.view(), out_lengths.view()) ==
             distinct.size() &&
         out.read() == distinct && out_lengths.read() == lengths;
}

template <class T>
bool searches_agree(Device& device, Primitives& primitives, const Sample& sample) {
  std::vector<T> sorted = sample.values<T>();
  std::vector<T> wanted = Sample{500, sample.pattern, sample.seed + 1}.values<T>();
  wanted.insert(wanted.end(), sorted.begin(), sorted.end());
  std::sort(sorted.begin(), sorted.end(), before<T>);
  std::vector<u32> lower;
  std::vector<u32> upper;
  for (const T value : wanted) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value, before<T>);
    lower.push_back(static_cast<u32>(first - sorted.begin()));
    upper.push_back(static_cast<u32>(end - sorted.begin()));
  }
  Guarded<u32> out(device, wanted.size());
  primitives.lower_bound<T>(device.upload<T>(sorted), device.upload<T>(wanted), out.view());
  if (out.read() != lower) return false;
  primitives.upper_bound<T>(device.upload<T>(sorted), device.upload<T>(wanted), out.view());
  return out.read() == upper;
}

template <class T>
bool top_agrees(Device& device, Primitives& primitives, const Sample& sample) {
  const std::vector<T> values = sample.values<T>();
  const std::size_t choices[]{1, 30, 255, 256, 257, sample.size, 0, sample.seed % 256};
  std::vector<u32> order = iota(sample.size);
  std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return before(values[b], values[a]); });
  order.resize(std::min(sample.size, choices[sample.seed % 8]));
  Guarded<T> best(device, order.size());
  Guarded<u32> indices(device, order.size());
  primitives.top_k(device.upload<T>(values), best.view(), indices.view());
  return indices.read() == order && same_bits(best.read(), pick(values, order));
}

/// `V` is void for keys alone.
template <class K, class V>
bool sorts_agree(Device& device, Primitives& primitives, const Sample& sample) {
  constexpr unsigned width = 8 * sizeof(K);
  BitRange bits;
  if (std::is_unsigned_v<K> && sample.seed % 2 == 0) {
    const std::pair<unsigned, unsigned> ends =
        std::minmax(sample.seed / 2 % (width + 1), sample.seed / 256 % (width + 1));
    bits = {ends.first, ends.second};
  }
  const auto in_range = [&](K key) {
    if constexpr (std::is_unsigned_v<K>) {
      return bits.begin == bits.end ? K{0}
                                    : static_cast<K>(key << (width - std::min(bits.end, width))) >>
                                          (width - std::min(bits.end, width) + bits.begin);
    }
    return key;
  };
  const std::vector<K> keys = sample.values<K>();
  std::vector<u32> order = iota(sample.size);
  std::stable_sort(order.begin(), order.end(),
                   [&](u32 a, u32 b) { return before(in_range(keys[a]), in_range(keys[b])); });

  Guarded<K> sorted(device, sample.size);
  device.write(sorted.view(), keys);
  if constexpr (std::is_void_v<V>) {
    primitives.sort(sorted.view(), bits);
  } else {
    const std::vector<V> values = Sample{sample.size, Pattern::uniform, ~sample.seed}.values<V>();
    Guarded<V> carried(device, sample.size);
    device.write(carried.view(), values);
    primitives.sort(sorted.view(), carried.view(), bits);
    if (!same_bits(carried.read(), pick(values, order))) return false;
  }
  return same_bits(sorted.read(), pick(keys, order));
}

bool borrowed_bits_agree(Device& device, Primitives& primitives, const Sample& sample) {
  const bool numbered = sample.seed % 2 == 1;
  const unsigned key_bits = 1 + sample.seed / 2 % (numbered ? 45 : 64);
  const std::vector<u64> keys = sample.values<u64>();
  const std::vector<u64> payloads =
      Sample{numbered ? 0 : sample.size, Pattern::uniform, ~sample.seed}.values<u64>();
  const unsigned low = 64 - key_bits;
  std::vector<u64> words(sample.size);
  for (std::size_t row = 0; row < words.size(); ++row)
    words[row] = keys[row] << low | (numbered ? row : payloads[row] % (u64{1} << low));
  std::stable_sort(words.begin(), words.end(), [&](u64 a, u64 b) { return a >> low < b >> low; });
  Guarded<u64> out(device, sample.size);
  primitives.borrow_bit_sort(device.upload<u64>(keys), key_bits, device.upload<u64>(payloads), out.view());
  return out.read() == words;
}

bool histogram_agrees(Device& device, Primitives& primitives, const Sample& sample) {
  const std::size_t choices[]{1, 5, 1000, 100'000, 0};
  std::vector<u32> counts(choices[sample.seed % 5]);
  std::vector<u32> values = sample.values<u32>();
  for (u32& value : values) {
    if (value % 3 != 0) value %= 110'000;
    if (value < counts.size()) ++counts[value];
  }
  Guarded<u32> out(device, counts.size());
  primitives.histogram(device.upload<u32>(values), out.view());
  return out.read() == counts;
}

}  // namespace

TEST_CASE("reduce and scan, plain and segmented") {
  using std::placeholders::_1, std::placeholders::_2, std::placeholders::_3;
  for (const bool segmented : {false, true}) {
    CAPTURE(segmented);
    const auto each = [&](auto agree) { for_all(std::bind(agree, _1, _2, _3, segmented)); };
    each(scans_agree<u32, Operation::sum>);
    each(scans_agree<std::int64_t, Operation::sum>);
    each(segmented ? scans_agree<u64, Operation::min> : scans_agree<std::int32_t, Operation::min>);
    each(segmented ? scans_agree<std::int32_t, Operation::max> : scans_agree<u64, Operation::max>);
  }
}

TEST_CASE("compaction and run lengths") {
  for_all(compaction_agrees<u32>);
  for_all(compaction_agrees<u64>);
  for_all(runs_agree<u32>);
  for_all(runs_agree<std::int64_t>);
}

TEST_CASE("binary search") {
  for_all(searches_agree<u32>);
  for_all(searches_agree<double>);
}

TEST_CASE("histogram") {
  for_all(histogram_agrees);
}

TEST_CASE("top-k") {
  for_all(top_agrees<u32>);
  for_all(top_agrees<double>);
}

TEST_CASE("radix sort") {
  for_all(sorts_agree<u32, void>);
  for_all(sorts_agree<u32, u32>);
  for_all(sorts_agree<u64, void>);
  for_all(sorts_agree<u64, u64>);
  for_all(sorts_agree<std::int32_t, double>);
  for_all(sorts_agree<double, u32>);
}

TEST_CASE("Borrow-Bit sort") {
  for_all(borrowed_bits_agree);
}

TEST_CASE("devices with small groups, little local memory or no shuffles") {
  test::on_every_device([](Device& device) {
    if (device.shape() == Shape::cpu) return test::skip_on(device, "it concerns the gpu shape");
    for (const std::size_t most_items : {1, 64, 192}) {
      CAPTURE(most_items);
      DeviceInfo small = device.info();
      small.max_group_size = most_items;
      small.local_memory_bytes = 16 << 10;
      if (most_items == 1 && !small.has_cpu_shape) continue;
      Primitives primitives(device, primitives::choose_tuning({}, small));
      for (const Property& holds :
           {Property(sorts_agree<u32, u32>), Property(histogram_agrees), Property(top_agrees<u32>)})
        CHECK(holds(device, primitives, {20'011, Pattern::skewed, 33}));
    }
  });
}

TEST_CASE("sizes and bits that do not go together are refused") {
  Device device("auto", {.cache_directory = ""});
  Primitives primitives(device);
  Buffer<u32> three = device.upload<u32>(std::vector<u32>{1, 2, 3});
  Buffer<u32> two = device.allocate<u32>(2);
  Buffer<u64> wide = device.allocate<u64>(3);
  Buffer<float> floats = device.allocate<float>(3);
  const Buffer<std::uint8_t> flags = device.upload<std::uint8_t>(std::vector<std::uint8_t>{1, 1, 1});
  CHECK_FAILS(InputError, "scan: 2 outputs for 3 values",
              primitives.scan(three, two.view(), Scan::inclusive));
  CHECK_FAILS(InputError, "3 flags for 2 values",
              primitives.segmented_scan(two, flags, two.view(), Scan::inclusive));
  CHECK_FAILS(InputError, "reduce: 2 outputs", primitives.reduce(three, two.view()));
  CHECK_FAILS(InputError, "compact: 2 outputs for 3 results", primitives.compact(three, flags, two.view()));
  CHECK_FAILS(InputError, "top_k: 3 outputs for 2 values", primitives.top_k(two, three.view(), three));
  CHECK_FAILS(InputError, "sort: 2 values for 3 keys", primitives.sort(three.view(), two.view()));
  CHECK_FAILS(InputError, "bits 33 to 40", primitives.sort(three.view(), {33, 40}));
  CHECK_FAILS(InputError, "needs unsigned keys", primitives.sort(floats.view(), {0, 8}));
  CHECK_FAILS(InputError, "1 to 64 bits, not 0", primitives.borrow_bit_sort(wide, 0, {}, wide));
  CHECK_FAILS(InputError, "cannot number 3 rows", primitives.borrow_bit_sort(wide, 63, {}, wide));

  const std::uint64_t before_sort = device.usage().memory_bytes;
  primitives.sort(three.view());
  CHECK(device.usage().memory_bytes > before_sort);
  primitives.release_memory();
  CHECK(device.usage().memory_bytes <= before_sort);
}
