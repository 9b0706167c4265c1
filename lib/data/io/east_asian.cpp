#include "lib/data/io/east_asian.hpp"

#include <algorithm>
#include <array>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

/// Each standard sets its punctuation and its frequent characters apart from the rare ones.
struct CodeBlock {
  int first_lead = 0;
  int last_lead = 0;
  int least_trail = 0;
  int bits = 0;  ///< About how surprising one of its characters is.
};

struct DoubleByteCode {
  std::string_view name;
  int bits;                         ///< How surprising the encoding itself is.
  std::array<CodeBlock, 4> blocks;  ///< The first that fits counts.
};

constexpr std::array<DoubleByteCode, 5> double_byte_codes{{
    {"GB18030",
     0,
     {{{0xa1, 0xa3, 0xa1, 10}, {0xb0, 0xd7, 0xa1, 12}, {0xd8, 0xfe, 0xa1, 20}, {0x81, 0xfe, 0x40, 16}}}},
    {"BIG5-HKSCS",
     0,
     {{{0xa1, 0xa1, 0x40, 10}, {0xa4, 0xab, 0x40, 11}, {0xac, 0xc6, 0x40, 13}, {0x87, 0xfe, 0x40, 20}}}},
    {"CP932",
     0,
     {{{0x81, 0x83, 0x40, 9}, {0x88, 0x98, 0x40, 12}, {0x99, 0x9f, 0x40, 20}, {0xe0, 0xea, 0x40, 20}}}},
    {"UHC", 5, {{{0xa1, 0xa1, 0xa1, 10}, {0xb0, 0xc8, 0xa1, 11}}}},
    {"EUC-JP",
     8,
     {{{0xa1, 0xa1, 0xa1, 10}, {0xa4, 0xa5, 0xa1, 8}, {0xb0, 0xcf, 0xa1, 12}, {0xd0, 0xf4, 0xa1, 20}}}},
}};

struct Surprise {
  std::size_t bits = 0;
  std::size_t characters = 0;
};

Surprise surprise_at(std::string_view sample, const DoubleByteCode& code) {
  constexpr int impossible_bits = 60;
  const auto byte = [&](std::size_t at) { return at < sample.size() ? sample[at] : '\0'; };
  Surprise total;
  bool after_letter = false;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    if (is_ascii(sample[at])) {
      after_letter = is_letter(sample[at]);
      continue;
    }
    const int lead = static_cast<unsigned char>(sample[at]);
    const int trail = static_cast<unsigned char>(byte(++at));
    const auto* const block = std::ranges::find_if(code.blocks, [&](const CodeBlock& each) {
      return lead >= each.first_lead && lead <= each.last_lead && trail >= each.least_trail;
    });
    // Among Latin letters, it is likelier an accent or a curly apostrophe, and the letter after that.
    const int letters_beside = (after_letter ? 1 : 0) + (is_letter(byte(at + 1)) ? 1 : 0);
    total.bits += (block == code.blocks.end() ? impossible_bits : block->bits) +
                  letters_beside * (trail < 0x80 ? 6 : 3);
    ++total.characters;
    after_letter = false;
  }
  return total;
}

}  // namespace

std::optional<std::string_view> east_asian_encoding(std::string_view sample) {
  const DoubleByteCode* best = nullptr;
  Surprise least;
  for (const DoubleByteCode& code : double_byte_codes) {
    const Surprise surprise = surprise_at(sample, code);
    if (best != nullptr && surprise.bits + code.bits >= least.bits + best->bits) continue;
    best = &code;
    least = surprise;
  }
  // Two bytes of any other encoding would be about 16 bits.
  if (2 * least.bits > 31 * least.characters) return std::nullopt;
  return best->name;
}

bool passes_for_gb18030(std::string_view utf8) {
  bool odd = false;
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    if (is_ascii(utf8[at])) continue;
    const bool in_latin_word =
        (at > 0 && is_letter(utf8[at - 1])) || (at + 2 < utf8.size() && is_letter(utf8[at + 2]));
    const int lead = static_cast<unsigned char>(utf8[at]);
    if (lead > 0xd7 || static_cast<unsigned char>(utf8[++at]) < 0xa1 || in_latin_word) return false;
    odd |= lead > 0xc3 && (lead < 0xce || lead > 0xd1);  // Not Latin-1, Greek or Russian.
  }
  return odd;
}

}  // namespace equirun::io
