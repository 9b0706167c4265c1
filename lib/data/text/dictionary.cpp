#include "lib/data/text/dictionary.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::text {
namespace {

/// Of names that agree in their first `depth` bytes, those that go on with `next`.
std::span<const std::string> continuing(std::span<const std::string> names, std::size_t depth, char next) {
  const auto byte = [depth](const std::string& name) {
    return depth < name.size() ? static_cast<unsigned char>(name[depth]) : -1;
  };
  const int wanted = static_cast<unsigned char>(next);
  const auto first = std::ranges::lower_bound(names, wanted, {}, byte);
  return {first, std::ranges::upper_bound(first, names.end(), wanted, {}, byte)};
}

/// A spreadsheet saves its column with quotes, and with delimiters for the empty cells beside it.
std::string_view without_cell_marks(std::string_view line) {
  line = io::trim(line.substr(0, line.find_last_not_of(",; \t\r") + 1));
  const bool quoted = line.size() > 1 && line.starts_with('"') && line.ends_with('"');
  return quoted ? line.substr(1, line.size() - 2) : line;
}

/// Drops the words that end at or before `at`.
void advance(std::span<const Word>& words, const char* at) {
  while (!words.empty() && words.front().text.data() + words.front().text.size() <= at)
    words = words.subspan(1);
}

}  // namespace

std::string with_single_spaces(std::string_view text) {
  std::string result(io::take_token(text));
  for (std::string_view part; !(part = io::take_token(text)).empty();) (result += ' ') += part;
  return result;
}

std::vector<std::string> read_names(const std::string& path, io::Warnings& warnings,
                                    const std::string& main_encoding) {
  const std::string text = io::read_side_file(path, main_encoding, warnings);
  std::vector<std::string> names;
  Tokenizer tokenizer;
  io::Place place{path, 1};
  for (std::string_view rest = text; !rest.empty(); ++place.line) {
    const std::string_view line = without_cell_marks(io::take_until(rest, '\n'));
    if (line.empty()) continue;
    if (line.find('\t') != std::string_view::npos)
      warnings.add(place, "has a tab, but all of a line is one name");
    const bool has_word = !tokenizer.split(line).empty();
    std::string name = with_single_spaces(tokenizer.normalized());
    if (has_word && io::first_character(name).size < name.size()) {
      names.push_back(std::move(name));
    } else {
      warnings.add(place, "skipped: a name needs a word and more than one character");
    }
  }
  if (names.empty()) io::reject_at({path}, "the dictionary has no names");
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Dictionary::Dictionary(std::span<const std::string> names) : names_(names) {
  for (std::size_t byte = 0; byte < by_first_byte_.size(); ++byte)
    by_first_byte_[byte] = continuing(names, 0, static_cast<char>(byte));
}

Dictionary::Match Dictionary::longest(std::string_view text, std::span<const Word> words) const {
  Match match;
  std::span<const std::string> names = by_first_byte_[static_cast<unsigned char>(text[0])];
  for (std::size_t depth = 1, end = 1; !names.empty(); ++depth) {
    if (names.front().size() == depth) {
      advance(words, text.data() + end);
      const bool inside_word = !words.empty() && !words[0].is_cjk && words[0].text.data() < text.data() + end;
      if (!inside_word) match = {names.front(), text.substr(0, end)};
    }
    if (end == text.size()) break;
    const char next = io::is_space(text[end]) ? ' ' : text[end];
    ++end;
    while (next == ' ' && end < text.size() && io::is_space(text[end])) ++end;
    names = continuing(names, depth, next);
  }
  return match;
}

void Dictionary::find(std::string_view text, std::span<const Word> words, std::vector<Match>& matches) const {
  matches.clear();
  if (names_.empty()) return;
  // No name starts with a byte from the middle of a character, so stepping by bytes is safe.
  for (advance(words, text.data()); !words.empty(); advance(words, text.data())) {
    const Match match = longest(text, words);
    if (!match.name.empty()) matches.push_back(match);
    const bool at_word = !words[0].is_cjk && words[0].text.data() == text.data();
    text.remove_prefix(!match.name.empty() ? match.text.size() : at_word ? words[0].text.size() : 1);
  }
}

}  // namespace equirun::text
