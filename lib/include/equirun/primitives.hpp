#pragma once

#include <concepts>
#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <memory>
#include <type_traits>

#pragma GCC visibility push(default)
namespace equirun {

/// Numbers of 32 or 64 bits. Floats order as -NaN, -inf, ..., -0, +0, ..., inf, NaN, and are equal if their
/// bits are.
template <class T>
concept Element = std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
template <class T>
concept IntegerElement = Element<T> && std::integral<T>;

/// Sums wrap around.
enum class Operation { sum, min, max };
/// Whether an element's own value is part of its result.
enum class Scan { inclusive, exclusive };

/// The bits from `begin` to below `end`, where bit 0 is the lowest. An `end` past the key's width means its width.
struct BitRange {
  unsigned begin = 0;
  unsigned end = 64;
};

namespace primitives {

class Launcher;
struct Tuning;

struct ElementType {
  std::size_t bytes = 4;
  bool is_signed = false;
  bool is_float = false;
};

/// A view whose type is known at run time.
struct Array {
  Array() = default;
  Array(View<std::byte> memory, ElementType of) : bytes(memory), type(of) {}
  template <class T>
  Array(View<T> view)
      : bytes(view.region()), type{sizeof(T), std::is_signed_v<T>, std::is_floating_point_v<T>} {}

  [[nodiscard]] std::size_t size() const { return bytes.size() / type.bytes; }

  View<std::byte> bytes;
  ElementType type;
};

}  // namespace primitives

/// Parallel building blocks on one device, which must outlive this. Every result is exact, and so the same on
/// every device. Calls queue their work and return, unless they say that they wait. Kernels are built at
/// first use, and scratch memory is kept for the next call.
///
/// Arrays hold at most `max_size` elements, and do not overlap unless a call allows it. A slice starts at a multiple
/// of DeviceInfo::view_alignment_bytes. Sizes that do not go together throw InputError.
class Primitives {
  // An input takes its type from the output, so that a Buffer or a writable view converts.
  template <class T>
  using Given = In<std::type_identity_t<T>>;
  using Array = primitives::Array;

 public:
  static constexpr std::size_t max_size = std::size_t{1} << 31;

  explicit Primitives(Device& device);
  /// For equirun's own use.
  Primitives(Device& device, const primitives::Tuning& tuning);
  Primitives(Primitives&&) noexcept;
  Primitives& operator=(Primitives&&) noexcept;
  ~Primitives();

  /// `result` has one element. Empty input gives the operation's identity: 0, or an extreme of T.
  template <IntegerElement T>
  void reduce(Given<T> values, Out<T> result, Operation operation = Operation::sum) {
    reduce_any(values, result, operation);
  }

  /// `out` may be `values`.
  template <IntegerElement T>
  void scan(Given<T> values, Out<T> out, Scan kind, Operation operation = Operation::sum) {
    scan_any(values, nullptr, out, kind, operation);
  }

  /// A scan that starts afresh wherever `starts` is not 0. `out` may be `values`.
  template <IntegerElement T>
  void segmented_scan(Given<T> values, In<std::uint8_t> starts, Out<T> out, Scan kind,
                      Operation operation = Operation::sum) {
    scan_any(values, &starts, out, kind, operation);
  }

  /// Copies the values whose flag is not 0, in order. Waits, and returns how many. `out` must hold them.
  template <Element T>
  std::size_t compact(Given<T> values, In<std::uint8_t> keep, Out<T> out) {
    return compact_any(values, keep, out);
  }

  /// Writes the value and the length of each run of equal neighbours. Waits, and returns how many there are.
  /// The outputs must hold them.
  template <Element T>
  std::size_t run_lengths(Given<T> values, Out<T> run_values, Out<std::uint32_t> lengths) {
    return run_lengths_any(values, run_values, lengths);
  }

  /// For each of `wanted`, the number of elements of `sorted` that are less.
  template <Element T>
  void lower_bound(In<T> sorted, In<T> wanted, Out<std::uint32_t> places) {
    search_any(sorted, wanted, false, places);
  }

  /// For each of `wanted`, the number of elements of `sorted` that are not greater.
  template <Element T>
  void upper_bound(In<T> sorted, In<T> wanted, Out<std::uint32_t> places) {
    search_any(sorted, wanted, true, places);
  }

  /// Sets `counts[v]` to how often v occurs. Values past the last bin are left out.
  void histogram(In<std::uint32_t> values, Out<std::uint32_t> counts);

  /// Fills `best` with the largest values, largest first, and `indices` with their places. Ties go to the
  /// lower index.
  template <Element T>
  void top_k(Given<T> values, Out<T> best, Out<std::uint32_t> indices) {
    top_k_any(values, best, indices);
  }

  /// A stable radix sort, ascending and in place. Signed and float keys must use the full range of bits.
  /// It waits on a CPU.
  template <Element K>
  void sort(Out<K> keys, BitRange bits = {}) {
    sort_any(keys, nullptr, bits);
  }

  /// The same, with each value following its key.
  template <Element K, Element V>
  void sort(Out<K> keys, Out<V> values, BitRange bits = {}) {
    const Array any = values;
    sort_any(keys, &any, bits);
  }

  /// Puts the low `key_bits` of each key at the top of a word and the low 64 - `key_bits` of its payload below,
  /// then sorts the words stably by key. Without payloads, the index is the payload. `words` may be an input.
  void borrow_bit_sort(In<std::uint64_t> keys, unsigned key_bits, In<std::uint64_t> payloads,
                       Out<std::uint64_t> words);

  /// Gives the scratch memory back to the device.
  void release_memory();

  /// For equirun's own use.
  [[nodiscard]] primitives::Launcher& launcher() { return *launcher_; }

 private:
  void reduce_any(const Array& values, const Array& result, Operation operation);
  void scan_any(const Array& values, const In<std::uint8_t>* starts, const Array& out, Scan kind,
                Operation operation);
  std::size_t compact_any(const Array& values, In<std::uint8_t> keep, const Array& out);
  std::size_t run_lengths_any(const Array& values, const Array& run_values, Out<std::uint32_t> lengths);
  void search_any(const Array& sorted, const Array& wanted, bool or_equal, Out<std::uint32_t> places);
  void top_k_any(const Array& values, const Array& best, Out<std::uint32_t> indices);
  void sort_any(const Array& keys, const Array* values, BitRange bits);

  std::unique_ptr<primitives::Launcher> launcher_;
};

}  // namespace equirun
#pragma GCC visibility pop
