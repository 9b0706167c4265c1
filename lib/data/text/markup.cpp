#include "lib/data/text/markup.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"

namespace equirun::text {
namespace {

constexpr std::size_t npos = std::string_view::npos;

using Names = std::unordered_set<std::string_view>;

Names names_in(std::string_view list) {
  Names names;
  while (!list.empty()) names.insert(io::take_token(list));
  return names;
}

bool is_html_tag(std::string_view name) {
  static const Names names = names_in(
      "a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption "
      "center "
      "cite code col colgroup dd del details dfn div dl dt em embed fieldset figcaption figure font footer "
      "form h1 "
      "h2 h3 h4 h5 h6 head header hr html i iframe img input ins kbd label legend li link main mark meta nav "
      "nobr "
      "noscript object ol option p param picture pre q s samp script section select small source span strike "
      "strong style sub summary sup table tbody td textarea tfoot th thead time title tr tt u ul var video "
      "wbr");
  return names.contains(name);
}

bool is_bbcode_tag(std::string_view name) {
  static const Names names = names_in(
      "align attach b center code color email font hr i img indent left li list ol quote right s size "
      "spoiler "
      "strike sub sup table td th tr u ul url youtube");
  return names.contains(name);
}

/// The character of a named entity, or 0.
std::int32_t named_entity(std::string_view name) {
  static const auto codes = [] {
    std::unordered_map<std::string_view, std::int32_t> table;
    // Each list names consecutive code points.
    const auto add = [&](std::int32_t code, std::string_view list) {
      while (!list.empty()) table[io::take_token(list)] = code++;
    };
    add('"', "quot");
    add('&', "amp apos");
    add('<', "lt equals gt");
    add(0xa0,
        "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 "
        "sup3 "
        "acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc "
        "Atilde Auml "
        "Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc "
        "Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde "
        "auml "
        "aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc "
        "otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml");
    add(0x152, "OElig oelig");
    add(0x160, "Scaron scaron");
    add(0x391, "Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho");
    add(0x3a3, "Sigma Tau Upsilon Phi Chi Psi Omega");
    add(0x3b1,
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf "
        "sigma tau "
        "upsilon phi chi psi omega");
    add(0x2002, "ensp emsp");
    add(0x2009, "thinsp hairsp ZeroWidthSpace zwnj zwj lrm rlm");
    add(0x2013, "ndash mdash");
    add(0x2018, "lsquo rsquo sbquo");
    add(0x201c, "ldquo rdquo bdquo");
    add(0x2020, "dagger Dagger bull");
    add(0x2026, "hellip");
    add(0x2032, "prime Prime");
    add(0x2039, "lsaquo rsaquo");
    add(0x20ac, "euro");
    add(0x2122, "trade");
    add(0x2190, "larr uarr rarr darr harr");
    add(0x2212, "minus");
    add(0x2264, "le ge");
    add(0x2665, "hearts");
    return table;
  }();
  const auto found = codes.find(name);
  return found == codes.end() ? 0 : found->second;
}

std::int32_t numbered_entity(std::string_view digits) {
  const bool hex = digits.starts_with('x') || digits.starts_with('X');
  std::int32_t code = 0;
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data() + (hex ? 1 : 0), end, code, hex ? 16 : 10).ptr != end) return 0;
  if (code == 146) return '\'';  // Old pages number the apostrophe as Windows-1252 does.
  return utf8proc_codepoint_valid(code) ? code : ' ';
}

/// A stretch of text and the character that replaces it. It is empty if there is no markup after all.
struct Match {
  std::size_t start = 0;
  std::size_t end = 0;
  std::int32_t replacement = ' ';
};

class Matcher {
 public:
  explicit Matcher(std::string_view text) : text_(text) {}

  static constexpr std::string_view triggers = ":.&<[\x1b";

  Match at_trigger(std::size_t at) {
    switch (text_[at]) {
      case ':':
        return text_.substr(at).starts_with("://") ? url(at, {"https", "http", "ftp"}) : Match{};
      case '.':
        return at + 1 < text_.size() && io::is_alphanumeric(text_[at + 1]) ? bare_url(at) : Match{};
      case '&':
        return entity(at);
      case '\x1b':
        return colour_code(at);
      case '<':
        return html(at);
      default:
        return tag(at, "[]", is_bbcode_tag);
    }
  }

 private:
  [[nodiscard]] bool has(std::size_t at, std::string_view part) const {
    return io::equal_ignoring_case(text_.substr(at, part.size()), part);
  }

  [[nodiscard]] std::size_t name_end(std::size_t at) const {
    while (at < text_.size() && io::is_alphanumeric(text_[at])) ++at;
    return at;
  }

  /// A URL stops at the first byte beyond ASCII, since Chinese and Japanese follow it without a space.
  [[nodiscard]] Match url(std::size_t at, std::initializer_list<std::string_view> prefixes) const {
    for (const std::string_view prefix : prefixes) {
      if (at < prefix.size() || !has(at - prefix.size(), prefix)) continue;
      const auto ends_url = [](char c) {
        return !io::is_ascii(c) || c <= ' ' || c == '<' || c == '>' || c == '"' || c == '[' || c == ']';
      };
      std::size_t end = at;
      while (end < text_.size() && !ends_url(text_[end])) ++end;
      return {at - prefix.size(), end};
    }
    return {};
  }

  [[nodiscard]] Match bare_url(std::size_t at) const {
    const bool inside_word = at > 3 && io::is_alphanumeric(text_[at - 4]);  // As in "awww.so cute".
    return inside_word ? Match{} : url(at, {"www"});
  }

  [[nodiscard]] Match entity(std::size_t at) const {
    const bool numbered = has(at + 1, "#");
    const std::size_t start = at + (numbered ? 2 : 1);
    const std::size_t end = name_end(start);
    if (end == start || !has(end, ";")) return {};
    const std::string_view name = text_.substr(start, end - start);
    const std::int32_t code = numbered ? numbered_entity(name) : named_entity(name);
    return code == 0 ? Match{} : Match{at, end + 1, code};
  }

  [[nodiscard]] Match colour_code(std::size_t at) const {
    const std::size_t last = has(at + 1, "[") ? text_.find_first_not_of("0123456789;", at + 2) : npos;
    return last != npos && io::is_letter(text_[last]) ? Match{at, last + 1} : Match{};
  }

  /// A known name in brackets. Anything after the name must assign a value, as "[left wing]" is text.
  [[nodiscard]] Match tag(std::size_t at, std::string_view brackets,
                          bool (*is_known)(std::string_view)) const {
    const std::size_t start = at + (has(at + 1, "/") ? 2 : 1);
    const std::size_t end = name_end(start);
    if (!is_known(io::to_lower(text_.substr(start, end - start)))) return {};
    const std::size_t close = text_.find_first_of(brackets, end);
    if (close == npos || text_[close] != brackets[1]) return {};
    const std::string_view rest = text_.substr(end, close - end);
    const bool bare = io::trim(rest).empty() || io::trim(rest) == "/";
    const bool assigns =
        rest.find('=') != npos && (io::is_space(rest[0]) || (rest[0] == '=' && brackets[0] == '['));
    return bare || assigns ? Match{at, close + 1} : Match{};
  }

  Match html(std::size_t at) {
    // These go with their contents. A closer that is missing is not sought again, which keeps time linear.
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> blocks{
        {{"<!--", "-->"}, {"<!doctype", ">"}, {"<script", "</script>"}, {"<style", "</style>"}}};
    for (std::size_t kind = 0; kind < blocks.size(); ++kind) {
      const auto [opener, closer] = blocks[kind];
      if (unclosed_[kind] || !has(at, opener)) continue;
      for (std::size_t close = at; (close = text_.find(closer[0], close + 1)) != npos;) {
        if (has(close, closer)) return {at, close + closer.size()};
      }
      unclosed_[kind] = true;
    }
    return tag(at, "<>", is_html_tag);
  }

  std::string_view text_;
  std::array<bool, 4> unclosed_{};
};

constexpr auto is_trigger = [] {
  std::array<bool, 256> table{};
  for (const char c : Matcher::triggers) table[c] = true;
  return table;
}();

/// The place of the first trigger from `at` on, or the text's size. Blocks without one are passed over whole.
std::size_t find_trigger(std::string_view text, std::size_t at) {
  using Block = char __attribute__((vector_size(16)));
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, &text[at], sizeof block);
    decltype(block == 0) found{};
    for (const char trigger : Matcher::triggers) found |= block == trigger;
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(found);
    if ((low | high) != 0) return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
  }
  while (at < text.size() && !is_trigger[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

}  // namespace

std::string_view strip_markup(std::string_view text, std::string& buffer,
                              std::vector<Replacement>* replaced) {
  buffer.clear();
  Matcher matcher(text);
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    at = find_trigger(text, at);
    const Match match = at < text.size() ? matcher.at_trigger(at) : Match{};
    // A URL's start is found by looking back, perhaps into what was just replaced.
    if (match.end == 0 || match.start < copied) {
      ++at;
      continue;
    }
    buffer += text.substr(copied, match.start - copied);
    io::append_character(buffer, match.replacement);
    if (replaced != nullptr) replaced->push_back({match.start, match.end, buffer.size()});
    at = copied = match.end;
  }
  return copied == 0 ? text : buffer += text.substr(copied);
}

}  // namespace equirun::text
