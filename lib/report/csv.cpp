#include "lib/report/csv.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "lib/base/number.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun::report {

namespace {

void append_row(std::string& out, const std::vector<std::string>& labels, std::span<const float> numbers,
                double divisor = 1) {
  for (const std::string& label : labels) out += csv_cell(label) + ',';
  for (const float number : numbers) {
    std::array<char, 24> digits{};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(),
                                            static_cast<float>(number / divisor))
                                  .ptr);
    out += ',';
  }
  out.back() = '\n';
}

}  // namespace

std::string csv_cell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@") == 0 && !io::parse_number(text);
  const bool quoted = text.find_first_of(",\"\r\n") != std::string_view::npos;
  std::string cell = quoted ? "\"" : "";
  if (formula) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return quoted ? cell + '"' : cell;
}

NumberRows rows_of(const Matrix& numbers) {
  return {numbers.rows(), numbers.columns(),
          [&](std::size_t row, std::vector<float>& /*room*/) { return numbers.row(row); },
          [&](std::size_t first, std::size_t count) { numbers.release(first, count); }};
}

void write_csv(const std::string& path, const std::vector<std::string>& header,
               const std::function<std::vector<std::string>(std::size_t row)>& labels,
               const NumberRows& numbers, unsigned threads, bool as_shares) {
  store::OutputFile file(path);
  std::string first_line;
  append_row(first_line, header, {});
  file.write(first_line);

  const std::size_t rows_per_piece = (std::size_t{1} << 16) / (numbers.columns + 1) + 1;
  std::vector<std::string> pieces(4 * thread_count(threads));
  for (std::size_t done = 0; done < numbers.rows; done += pieces.size() * rows_per_piece) {
    parallel_for(pieces.size(), threads, [&](std::size_t piece, unsigned /*worker*/) {
      std::string text;
      std::vector<float> room;
      const std::size_t first = done + piece * rows_per_piece;
      for (std::size_t row = first; row < std::min(first + rows_per_piece, numbers.rows); ++row) {
        const std::span<const float> values = numbers.row(row, room);
        append_row(text, labels(row), values,
                   as_shares ? std::accumulate(values.begin(), values.end(), 0.0) : 1);
      }
      pieces[piece] = std::move(text);
    });
    for (const std::string& piece : pieces) file.write(piece);
    numbers.release(done, std::min(pieces.size() * rows_per_piece, numbers.rows - done));
  }
  file.commit();
}

}  // namespace equirun::report
