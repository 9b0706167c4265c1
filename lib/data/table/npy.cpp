// NumPy's .npy: a magic string, a Python dictionary, and the values.
#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/table/formats.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::uint64_t max_npy_rows = 100'000'000'000;
constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;
/// A row of an array in Fortran order is spread over the whole file, which must then be held.
constexpr std::uint64_t max_fortran_bytes = std::uint64_t{1} << 30;

std::uint64_t load_bits(std::string_view bytes, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index)
    bits = bits << 8 | static_cast<unsigned char>(bytes[big_endian ? index : bytes.size() - 1 - index]);
  return bits;
}

double from_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

struct ElementType {
  bool big_endian = false;
  char kind = 0;
  std::size_t size = 0;

  /// From a description such as <f4.
  static std::optional<ElementType> named(std::string_view name) {
    constexpr std::string_view known = " f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1 ";
    if (name.size() != 3 || known.find(fmt::format(" {} ", name.substr(1))) == std::string_view::npos)
      return std::nullopt;
    return ElementType{name[0] == '>', name[1], static_cast<std::size_t>(name[2] - '0')};
  }

  [[nodiscard]] double load(std::string_view bytes) const {
    const std::uint64_t bits = load_bits(bytes.substr(0, size), big_endian);
    const std::size_t spare_bits = 64 - 8 * size;
    if (kind == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits);
    if (kind != 'f') return static_cast<double>(bits);
    if (size == 2) return from_half(bits);
    return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
};

/// What follows `key` in the dictionary, between the next `open` and `close`.
std::string_view entry_of(std::string_view dictionary, std::string_view key, char open, char close) {
  dictionary.remove_prefix(std::min(dictionary.find(key), dictionary.size()));
  io::take_until(dictionary, ':');
  dictionary = io::trim(dictionary);
  if (open != 0 && !dictionary.starts_with(open)) return dictionary;
  if (open != 0) dictionary.remove_prefix(1);
  return io::take_until(dictionary, close);
}

class NpySource final : public Source {
 public:
  NpySource(std::unique_ptr<io::Stream> bytes, const std::string& path)
      : Source(path), bytes_(std::move(bytes)) {
    const std::string header = take_header();
    const std::string_view type_name = entry_of(header, "'descr'", '\'', '\'');
    const std::optional<ElementType> type = ElementType::named(type_name);
    if (!type) {
      io::reject_at({path}, "holds the type {}; save an array of floats, integers or bools",
                    io::excerpt(type_name));
    }
    type_ = *type;

    const std::string_view shape = entry_of(header, "'shape'", '(', ')');
    std::string_view rest = shape;
    const std::optional<std::uint64_t> rows = io::parse_index(io::trim(io::take_until(rest, ',')));
    const std::optional<std::uint64_t> width = io::trim(rest).empty() ? 1 : io::parse_index(io::trim(rest));
    if (!rows || width.value_or(0) == 0)
      io::reject_at({path}, "has the shape {}; save an array of rows and columns", io::excerpt(shape));
    if (*rows > max_npy_rows) io::reject_at({path}, "claims {} rows; the limit is {}", *rows, max_npy_rows);
    rows_ = *rows;
    set_width(*width);

    fortran_ = *width > 1 && entry_of(header, "'fortran_order'", 0, ',').starts_with("True");
    if (fortran_ && rows_ * row_bytes() > max_fortran_bytes) {
      io::reject_at({path}, "is in Fortran order and larger than {} GiB; save numpy.ascontiguousarray of it",
                    max_fortran_bytes >> 30);
    }
    heading_.description = fmt::format("NumPy array of {}", type_name.substr(1));
  }

  bool next(Row& row, bool wait) override {
    const std::size_t needed = fortran_ ? rows_ * row_bytes() : row_bytes();
    if (!wait && (row_ == rows_ || bytes_->at_hand().size() < needed)) return false;
    if (row_ == rows_) {
      const std::size_t held = fortran_ ? needed : 0;
      if (bytes_->peek(held + 1).size() > held)
        io::reject_at({heading_.path}, "other bytes follow its {} rows", rows_);
      return false;
    }
    const std::string_view data = bytes_->peek(needed);
    if (data.size() < needed)
      io::reject_at({heading_.path}, "ends before the last of its {} rows; the file is truncated", rows_);

    texts_.clear();
    row.cells.resize(heading_.names.size());
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const double value = type_.load(data.substr((fortran_ ? column * rows_ + row_ : column) * type_.size));
      row.cells[column] = std::abs(value) > max_number
                              ? Cell{.text = texts_.emplace_back(fmt::format("{}", value))}
                              : Cell{value};
    }
    if (!fortran_) bytes_->skip(needed);
    row.line = ++row_;
    return true;
  }

  [[nodiscard]] double share_read() const override {
    return rows_ == 0 ? 1 : static_cast<double>(row_) / static_cast<double>(rows_);
  }

 private:
  [[nodiscard]] std::size_t row_bytes() const { return heading_.names.size() * type_.size; }

  std::string take_header() {
    const std::string_view start = bytes_->peek(12);
    if (start.size() < 12 || !starts_npy(start)) io::reject_at({heading_.path}, "is not a .npy file");
    const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
    const std::uint64_t length = load_bits(start.substr(8, length_bytes), false);
    bytes_->skip(8 + length_bytes);
    if (length > max_npy_header_bytes || bytes_->peek(length).size() < length)
      io::reject_at({heading_.path}, "its .npy header is damaged or cut short");
    std::string header(bytes_->peek(length));
    bytes_->skip(length);
    return header;
  }

  std::unique_ptr<io::Stream> bytes_;
  ElementType type_;
  bool fortran_ = false;
  std::uint64_t rows_ = 0;
  std::uint64_t row_ = 0;
  std::deque<std::string> texts_;  ///< Of the row's values that overflow.
};

}  // namespace

bool starts_npy(std::string_view head) {
  return head.starts_with(npy_magic);
}

std::unique_ptr<Source> open_npy(std::unique_ptr<io::Stream> bytes, const std::string& path) {
  return std::make_unique<NpySource>(std::move(bytes), path);
}

}  // namespace equirun::table
