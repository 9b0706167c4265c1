#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/text/tokenizer.hpp"
#include "lib/workloads/terms/match.hpp"

namespace equirun {

namespace terms {

namespace {

constexpr std::size_t max_listed = 10;

const StoredColumn& find_column(const IndexData& data, std::string_view name) {
  auto found = std::ranges::find(data.columns, name, &StoredColumn::name);
  if (found == data.columns.end()) {
    found = std::ranges::find_if(data.columns, [&](const StoredColumn& column) {
      return io::folded(column.name) == io::folded(name);
    });
  }
  if (found != data.columns.end()) return *found;
  reject("the index has no column {}; it keeps those given to " OPTION("keep_columns") ": {}",
         io::excerpt(name),
         io::excerpt_list(data.columns.size(), max_listed,
                          [&](std::size_t index) -> std::string_view { return data.columns[index].name; }));
}

/// Flags the column's values that the filter accepts. A value without an exact match is matched ignoring case.
std::vector<std::uint8_t> choose_values(const StoredColumn& column, const ColumnFilter& filter,
                                        std::vector<std::string>& warnings) {
  std::vector<std::uint8_t> chosen(column.values.size());
  for (const std::string& value : filter.values) {
    if (const auto code = column.values.find(value)) {
      chosen[*code] = 1;
      continue;
    }
    text::Tokenizer tokenizer;
    const auto folded = [&](std::string_view text) {
      return tokenizer.split(text).empty() ? text : tokenizer.normalized();
    };
    const std::string wanted(folded(value));
    bool found = false;
    for (std::size_t code = 0; code < chosen.size(); ++code) {
      if (folded(column.values[code]) == wanted) chosen[code] = found = true;
    }
    if (found) continue;
    warnings.push_back(fmt::format(
        "no post has {} as its {}; the values are {}", io::excerpt(value), io::excerpt(column.name),
        io::excerpt_list(chosen.size(), max_listed, [&](std::size_t code) { return column.values[code]; })));
  }
  return chosen;
}

/// Keeps the posts whose entry in `numbers` passes.
template <class Passes>
void keep_if(PostSet& posts, const store::Numbers& numbers, unsigned threads, const Passes& passes) {
  constexpr std::size_t words_per_task = 1 << 14;
  numbers.visit([&](auto values) {
    parallel_for(divide_up(posts.bits.size(), words_per_task), threads,
                 [&](std::size_t task, unsigned /*worker*/) {
                   for (std::size_t word = task * words_per_task;
                        word < std::min((task + 1) * words_per_task, posts.bits.size()); ++word) {
                     std::uint64_t kept = 0;
                     for_each_bit({&posts.bits[word], 1}, 0, [&](std::size_t bit) {
                       kept |= std::uint64_t{passes(values[64 * word + bit])} << bit;
                     });
                     posts.bits[word] = kept;
                   }
                 });
  });
}

}  // namespace

void require_times(const IndexData& data, std::string_view what) {
  require(!data.times.empty(), "{} needs times, and the index was built without " OPTION("time_column"),
          what);
}

PostSet apply_filter(const IndexData& data, const PostFilter& filter, PostSet posts, unsigned threads,
                     std::vector<std::string>& warnings) {
  if (filter.from || filter.to) {
    require_times(data, filter.from ? OPTION("from") : OPTION("to"));
    require(!filter.from || !filter.to || *filter.from < *filter.to,
            OPTION("from") " must lie before " OPTION("to") ", which is exclusive");
    const auto stored = [&](std::int64_t time) {
      return time <= data.time_origin
                 ? 1
                 : static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(data.time_origin);
    };
    const std::uint64_t first = stored(filter.from.value_or(INT64_MIN));
    const std::uint64_t length = stored(filter.to.value_or(INT64_MAX)) - first;
    keep_if(posts, data.times, threads, [=](std::uint64_t time) { return time - first < length; });
  }
  for (const ColumnFilter& condition : filter.where) {
    const StoredColumn& column = find_column(data, condition.column);
    const std::vector<std::uint8_t> chosen = choose_values(column, condition, warnings);
    keep_if(posts, column.codes, threads, [&](std::uint64_t code) { return chosen[code] != 0; });
  }
  return posts;
}

}  // namespace terms

PostFilter parse_post_filter(const TermIndex& index, std::string_view from, std::string_view to,
                             const std::vector<std::string>& where) {
  const terms::IndexData& data = index.data();
  const auto parse_time = [&](std::string_view option, std::string_view text) -> std::optional<std::int64_t> {
    if (text.empty()) return std::nullopt;
    terms::require_times(data, option);
    const std::optional<std::int64_t> time = data.zone.parse_iso(text);
    require(time.has_value(), "{} takes an ISO 8601 time such as 2015-02-24 or 2015-02-24T11:30, not {}",
            option, io::excerpt(text));
    return time;
  };
  PostFilter filter{parse_time(OPTION("from"), from), parse_time(OPTION("to"), to)};
  for (std::string_view rest : where) {
    require(rest.find('=') != std::string_view::npos, OPTION("where") " takes COLUMN=A,B, not {}",
            io::excerpt(rest));
    const terms::StoredColumn& column = terms::find_column(data, io::trim(io::take_until(rest, '=')));
    std::vector<std::string>& values = filter.where.emplace_back(ColumnFilter{column.name}).values;
    do {
      // A value may hold commas itself, so the longest that the column has is taken.
      std::size_t end = rest.size();
      while (end > rest.find(',') && !column.values.find(io::trim(rest.substr(0, end))))
        end = rest.rfind(',', end - 1);
      values.emplace_back(io::trim(rest.substr(0, end)));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    } while (!rest.empty());
  }
  return filter;
}

}  // namespace equirun
