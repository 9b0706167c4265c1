#include "lib/base/diagnostics.hpp"

#include <algorithm>

#include "lib/base/utf8.hpp"

namespace equirun::io {

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character next = first_character(text);
    const std::string_view bytes = text.substr(0, next.size);
    const utf8proc_category_t category = next.valid() ? utf8proc_category(next.code) : UTF8PROC_CATEGORY_CC;
    if (category >= UTF8PROC_CATEGORY_ZL && category <= UTF8PROC_CATEGORY_CF) {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else {
      result += bytes;
    }
    text.remove_prefix(next.size);
  }
  return result;
}

std::string excerpt(std::string_view value) {
  constexpr std::size_t max_bytes = 48;
  if (value.size() <= max_bytes) return fmt::format("\"{}\"", printable(value));
  return fmt::format("\"{}...\"", printable(whole_characters(value.substr(0, max_bytes))));
}

std::string excerpt_list(std::size_t count, std::size_t most,
                         const std::function<std::string_view(std::size_t)>& value) {
  std::string list;
  for (std::size_t index = 0; index < std::min(count, most); ++index)
    list += (index == 0 ? "" : ", ") + excerpt(value(index));
  if (count > most) list += fmt::format(" and {} more", count - most);
  return list.empty() ? "none" : list;
}

std::string Place::text() const {
  if (file == held_input) return line == 0 ? held_input : fmt::format("{}[{}]", held_input, line - 1);
  const std::string name = file == "-" ? "standard input" : printable(file);
  return line == 0 ? name : fmt::format("{}, line {}", name, line);
}

void Warnings::add(Place place, const std::string& message, bool counted) {
  const std::scoped_lock lock(mutex_);
  Tally& tally = by_message_and_file_[message][std::string(place.file)];
  tally.first_line = std::min(tally.first_line, place.line);
  if (counted) ++tally.count;
}

void Warnings::report(const Warn& print) const {
  constexpr std::size_t max_files = 10;
  if (!print) return;
  for (const auto& [message, files] : by_message_and_file_) {
    std::size_t printed = 0;
    for (const auto& [file, tally] : files) {
      if (tally.reported) continue;
      if (printed == max_files && files.size() > max_files + 1) {
        print(fmt::format("{} more files: {}", files.size() - printed, message));
        break;
      }
      const std::string more = tally.count > 1 ? fmt::format(" and {} more", tally.count - 1) : "";
      print(fmt::format("{}{}: {}", Place{file, tally.first_line}.text(), more, message));
      ++printed;
    }
  }
}

void Warnings::report_new(const Warn& print) {
  report(print);
  for (auto& [message, files] : by_message_and_file_) {
    for (auto& [file, tally] : files) tally.reported = true;
  }
}

}  // namespace equirun::io
