#include "lib/data/text/tokenizer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/text/markup.hpp"

namespace equirun::text {
namespace {

constexpr std::size_t min_term_length = 2;
constexpr std::size_t max_term_length = 30;
constexpr std::size_t max_term_length_with_digit = 8;

enum Kind : std::uint8_t { other = 0, letter = 1, digit = 2, mark = 4, cjk = 8, beyond_ascii = 16 };

constexpr auto byte_kinds = [] {
  std::array<Kind, 256> kinds{};
  for (std::size_t byte = 0; byte < kinds.size(); ++byte) {
    const char c = static_cast<char>(byte);
    kinds[byte] = io::is_letter(c)  ? letter
                  : io::is_digit(c) ? digit
                  : io::is_ascii(c) ? other
                                    : beyond_ascii;
  }
  return kinds;
}();

Kind byte_kind(char c) {
  return byte_kinds[static_cast<unsigned char>(c)];
}

/// For letters that NFKC leaves: it maps half-width and most compatibility forms into these blocks.
bool is_cjk(std::int32_t code) {
  const auto in = [&](std::int32_t first, std::int32_t last) { return code >= first && code <= last; };
  return in(0x3000, 0x9fff) ||                                              // Kana, Bopomofo and Han
         in(0xac00, 0xd7ff) || in(0x1100, 0x11ff) || in(0xa960, 0xa97f) ||  // Hangul
         in(0xf900, 0xfaff) || in(0x20000, 0x3ffff) ||                      // More Han
         in(0x1aff0, 0x1b16f);                                              // More kana
}

constexpr std::size_t han_bytes = 3;

/// Whether `at`, with three bytes to read, starts one of U+4E00 to U+9FFF. Nearly all of Chinese lies there. Each
/// is a letter that normalisation neither changes nor joins to a neighbour, so no table is needed for it.
bool is_common_han(const char* at) {
  const auto byte = [at](std::size_t index) { return unsigned{static_cast<unsigned char>(at[index])}; };
  const unsigned bytes = byte(0) << 16 | byte(1) << 8 | byte(2);
  return bytes >= 0xe4b880 && bytes <= 0xe9bfbf && (bytes & 0xc0c0) == 0x8080;
}

struct Symbol {
  Kind kind;
  std::size_t size;
};

Symbol look_up_symbol(const char* at) {
  const auto [code, size] = io::first_character(
      {at, static_cast<std::size_t>(utf8proc_utf8class[static_cast<unsigned char>(*at)])});
  const utf8proc_category_t category = utf8proc_category(code);
  if ((category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
      category == UTF8PROC_CATEGORY_NL) {
    return {is_cjk(code) ? cjk : letter, size};
  }
  if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) return {mark, size};
  return {category == UTF8PROC_CATEGORY_ND ? digit : other, size};
}

/// `at` points into valid UTF-8, or at the padding after it.
inline Symbol symbol_at(const char* at) {
  if (io::is_ascii(*at)) return {byte_kind(*at), 1};
  return is_common_han(at) ? Symbol{cjk, han_bytes} : look_up_symbol(at);
}

/// Curly quotes, the modifier letter and the acute accent are all typed for an apostrophe.
std::int32_t straighten_apostrophe(std::int32_t code, void* /*data*/) {
  return code == 0x2018 || code == 0x2019 || code == 0x02bc || code == 0x00b4 ? '\'' : code;
}

std::size_t ascii_length(std::string_view text) {
  constexpr std::size_t block = 32;
  std::size_t length = 0;
  while (length + block <= text.size() && io::all_ascii({&text[length], block})) length += block;
  while (length < text.size() && io::is_ascii(text[length])) ++length;
  return length;
}

/// The length of the run of a to z at `at`, found eight bytes at a time: a branch for each would be
/// mispredicted once a word. The text must be padded by that much.
std::size_t lowercase_length(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each = 0x0101010101010101;
  for (std::size_t length = 0;; length += sizeof(std::uint64_t)) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at + length, sizeof bytes);
    // A byte's top bit shows whether it is below a, above z, or beyond ASCII. Only the last kind carries.
    const std::uint64_t outside =
        (~(bytes + each * (0x80 - 'a')) | (bytes + each * (0x7f - 'z')) | bytes) & each * 0x80;
    if (outside != 0) return length + std::countr_zero(outside) / 8;
  }
}

}  // namespace

std::span<const Word> Tokenizer::split(std::string_view text) {
  normalize(strip_markup(text, stripped_));
  words_.clear();
  const std::size_t size = normal_.size();
  normal_.append(sizeof(std::uint64_t), ' ');
  for (const char *at = normal_.data(), *end = at + size; at < end;) {
    const std::size_t length = lowercase_length(at);
    if (byte_kind(at[length]) == other && at[length] != '\'') {
      if (length > 0) add({at, length}, length >= min_term_length && length <= max_term_length);
      at += length + 1;
      continue;
    }
    const Symbol next = symbol_at(at);
    // A mark starts no word: here it sits on punctuation or an emoji.
    at = (next.kind & (letter | digit)) != 0 ? add_word(at)
         : next.kind == cjk                  ? add_bigrams(at)
                                             : at + next.size;
  }
  return words_;
}

// Nothing composes with an ASCII or a common Han character that follows it, so only the runs between those need
// normalising.
void Tokenizer::normalize(std::string_view text) {
  normal_.clear();
  const auto han_at = [&](std::size_t at) {
    return at + han_bytes <= text.size() && is_common_han(&text[at]);
  };
  while (!text.empty()) {
    std::size_t plain = ascii_length(text);
    while (han_at(plain)) {
      plain += han_bytes;
      while (plain < text.size() && io::is_ascii(text[plain])) ++plain;
    }
    std::size_t end = plain;
    while (end < text.size() && !io::is_ascii(text[end]) && !han_at(end)) ++end;
    // The last ASCII letter joins the run, which may start with an accent for it.
    if (end > plain && plain > 0 && io::is_ascii(text[plain - 1])) --plain;
    normal_ += text.substr(0, plain);
    if (end > plain) append_folded(text.substr(plain, end - plain));
    text.remove_prefix(end);
  }
  for (char& c : normal_) c = io::to_lower(c);
}

void Tokenizer::append_folded(std::string_view text) {
  constexpr auto options = static_cast<utf8proc_option_t>(
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  const auto room = [&] { return static_cast<utf8proc_ssize_t>(codes_.size()); };
  const auto decompose = [&] {
    return utf8proc_decompose_custom(reinterpret_cast<const std::uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), codes_.data(), room(),
                                     options, straighten_apostrophe, nullptr);
  };
  if (codes_.size() <= text.size()) codes_.resize(text.size() + 1);
  utf8proc_ssize_t length = decompose();
  if (length >= room()) {
    codes_.resize(length + 1);
    length = decompose();
  }
  if (length >= 0) {
    length = utf8proc_reencode(codes_.data(), length, options);
    normal_.append(reinterpret_cast<const char*>(codes_.data()), length);
    return;
  }
  // Files arrive as valid UTF-8, but a query may not. Each bad byte becomes a space.
  std::string repaired(text);
  for (std::size_t at = 0; at < text.size();) {
    const io::Character next = io::first_character(text.substr(at));
    if (!next.valid()) repaired[at] = ' ';
    at += next.size;
  }
  append_folded(repaired);
}

const char* Tokenizer::add_word(const char* start) {
  const char* at = start;
  std::size_t extra_bytes = 0;
  unsigned seen = 0;
  for (Kind last = other;;) {
    for (; (byte_kind(*at) & (letter | digit)) != 0; ++at) seen |= last = byte_kind(*at);
    if (*at != '\'' && io::is_ascii(*at)) break;
    const bool apostrophe = *at == '\'';
    const Symbol next = symbol_at(apostrophe ? at + 1 : at);
    if (apostrophe ? last == digit || next.kind != letter : (next.kind & (letter | digit | mark)) == 0) break;
    seen |= last = next.kind;
    at += next.size + (apostrophe ? 1 : 0);
    extra_bytes += next.size - 1;
  }
  const std::size_t length = at - start - extra_bytes;
  const std::size_t max_length = (seen & digit) != 0 ? max_term_length_with_digit : max_term_length;
  add({start, at}, length >= min_term_length && length <= max_length);
  return at;
}

const char* Tokenizer::add_bigrams(const char* start) {
  const char* previous = start;
  const char* at = start + symbol_at(start).size;
  for (Symbol next = symbol_at(at); next.kind == cjk; next = symbol_at(at)) {
    add({previous, at + next.size}, true, true);
    previous = at;
    at += next.size;
  }
  if (previous == start) add({start, at}, false, true);
  return at;
}

}  // namespace equirun::text
