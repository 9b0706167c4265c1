// A run works on arrays that are on the device.
#include <algorithm>
#include <cmath>
#include <equirun/matrix_product.hpp>
#include <equirun/primitives.hpp>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/study/cases.hpp"

namespace equirun::bench {

namespace {

using Words = std::vector<std::uint32_t>;

std::shared_ptr<Words> random_words(std::size_t count) {
  auto words = std::make_shared<Words>(count);
  for (std::size_t at = 0; at < count; at += 4)
    std::copy_n(host::random_bits(0, 0, at).word, 4, &(*words)[at]);
  return words;
}

std::size_t array_length(Size size) {
  return by_size<std::size_t>(size, {1 << 19, 1 << 22, 1 << 25});
}

Words places_below(std::size_t count) {
  Words places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

/// Takes an array of words to two others.
class ArrayJob : public Job {
 public:
  ArrayJob(Device& device, const Words& words, std::size_t first_size, std::size_t second_size)
      : device_(device),
        words_(words),
        primitives_(device),
        first_(device.allocate<std::uint32_t>(first_size)),
        second_(device.allocate<std::uint32_t>(second_size)) {}

  std::string digest() override {
    Digest digest;
    digest.add_values(device_.download(first_.view()));
    digest.add_values(device_.download(second_.view()));
    return digest.text();
  }

 protected:
  double differs_from(const Words& first, const Words& second) {
    return device_.download(first_.view()) == first && device_.download(second_.view()) == second ? 0 : 1;
  }

  Device& device_;
  const Words& words_;
  Primitives primitives_;
  Buffer<std::uint32_t> first_;
  Buffer<std::uint32_t> second_;
};

class SortJob : public ArrayJob {
 public:
  SortJob(Device& device, const Words& keys) : ArrayJob(device, keys, keys.size(), keys.size()) {}

  void reset() override {
    rewind();
    device_.write(second_.view(), places_below(words_.size()));
  }
  void rewind() override { device_.write(first_.view(), words_); }
  void run() override { primitives_.sort(first_.view(), second_.view()); }

  double error() override {
    Words order = places_below(words_.size());
    std::ranges::stable_sort(order, {}, [&](std::uint32_t place) { return words_[place]; });
    Words keys = words_;
    std::ranges::sort(keys);
    return differs_from(keys, order);
  }
};

class ScanJob : public ArrayJob {
 public:
  ScanJob(Device& device, const Words& values) : ArrayJob(device, values, values.size(), values.size()) {
    device.write(first_.view(), values);
  }

  void reset() override { device_.zero(second_.view()); }
  void run() override { primitives_.scan(first_, second_.view(), Scan::inclusive); }

  double error() override {
    Words sums(words_.size());
    std::partial_sum(words_.begin(), words_.end(), sums.begin());
    return differs_from(words_, sums);
  }
};

class TopJob : public ArrayJob {
 public:
  static constexpr unsigned id_bits = 20;

  TopJob(Device& device, const Words& ids)
      : ArrayJob(device, ids, wanted, wanted),
        ids_(device.upload<std::uint32_t>(ids)),
        counts_(device.allocate<std::uint32_t>(1 << id_bits)) {}

  void reset() override { device_.zero(first_.view()); }

  void run() override {
    primitives_.histogram(ids_, counts_);
    primitives_.top_k(counts_, first_.view(), second_);
  }

  double error() override {
    Words counts(counts_.size());
    for (const std::uint32_t id : words_) ++counts[id];
    Words best = places_below(counts.size());
    std::ranges::stable_sort(best, std::greater(), [&](std::uint32_t id) { return counts[id]; });
    std::ranges::sort(counts, std::greater());
    best.resize(wanted);
    counts.resize(wanted);
    return differs_from(counts, best);
  }

 private:
  static constexpr std::size_t wanted = 30;

  Buffer<std::uint32_t> ids_;
  Buffer<std::uint32_t> counts_;
};

struct Squares {
  std::size_t side = 0;
  std::vector<float> a, b;
};

class ProductJob : public Job {
 public:
  ProductJob(Device& device, const Squares& data)
      : device_(device),
        data_(data),
        product_(device),
        a_(device.upload<float>(data.a)),
        b_(device.upload<float>(data.b)),
        c_(device.allocate<float>(data.a.size())) {}

  void reset() override { device_.zero(c_.view()); }
  void run() override { product_.multiply(square(a_), square(b_), square(c_)); }

  std::string digest() override {
    const std::vector<float> c = device_.download(c_.view());
    return digest_of(c);
  }

  /// Row by row, c x against a (b x), which takes n^2 steps and misses no element.
  double error() override {
    const auto times = [&](const std::vector<float>& matrix, const std::vector<double>& x) {
      std::vector<double> y(x.size());
      for (std::size_t row = 0; row < y.size(); ++row)
        y[row] = std::inner_product(x.begin(), x.end(), &matrix[row * x.size()], 0.0);
      return y;
    };
    const std::vector<double> x(data_.a.begin(), data_.a.begin() + static_cast<std::ptrdiff_t>(data_.side));
    const std::vector<double> found = times(device_.download(c_.view()), x);
    const std::vector<double> expected = times(data_.a, times(data_.b, x));
    double squares = 0;
    for (std::size_t row = 0; row < x.size(); ++row) squares += std::pow(found[row] - expected[row], 2);
    return std::sqrt(squares / std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
  }

 private:
  MatrixView<float> square(Buffer<float>& values) const { return {values, data_.side, data_.side}; }

  Device& device_;
  const Squares& data_;
  MatrixProduct product_;
  Buffer<float> a_, b_, c_;
};

}  // namespace

Input sort_input(Size size) {
  return input_for<SortJob>(array_length(size), random_words(array_length(size)));
}

Input scan_input(Size size) {
  return input_for<ScanJob>(array_length(size), random_words(array_length(size)));
}

Input top_k_input(Size size) {
  const auto ids = random_words(array_length(size));
  for (std::uint32_t& id : *ids) {
    // Each power of two of ranks is as likely, as under Zipf's law. An odd factor then scatters the ranks.
    const std::uint32_t least = 1U << (id >> TopJob::id_bits) % TopJob::id_bits;
    id = (least + id % least) * 0x9E3779B1U % (1U << TopJob::id_bits);
  }
  return input_for<TopJob>(ids->size(), ids);
}

Input product_input(Size size) {
  const auto data = std::make_shared<Squares>(by_size<std::size_t>(size, {1024, 2048, 4096}));
  const auto words = random_words(2 * data->side * data->side);
  for (std::size_t at = 0; at < words->size(); ++at)
    (at % 2 == 0 ? data->a : data->b).push_back(host::random_unit((*words)[at]) - 0.5F);
  return input_for<ProductJob>(data->side, data);
}

}  // namespace equirun::bench
