// What the fuzzers and the mutation test both run. tools/fuzz says how.
#pragma once

#include <fmt/format.h>

#include <equirun/error.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::fuzz {

/// One parser, which every input reaches.
struct Target {
  std::string_view name;
  /// Takes any bytes. Throws InputError to refuse them; whatever else it throws is a finding.
  std::function<void(std::string_view input)> read;
  /// Inputs that are all accepted.
  std::function<std::vector<std::string>()> seeds;
  /// The keywords of its format, with spaces between.
  std::string_view dictionary;

  /// Whether `input` is accepted. A refusal's message must be one line of UTF-8.
  [[nodiscard]] bool accepts(std::string_view input) const;
};

using Targets = std::vector<Target>;
using Seeds = std::vector<std::string>;

Targets audio_targets();
Targets corpus_targets();
Targets image_targets();
Targets request_targets();
Targets stored_targets();
Targets table_targets();
Targets text_targets();
Targets workbook_targets();
Targets all_targets();

std::vector<std::string> keywords(const Target& target);

/// For what must hold of anything that was accepted. An InputError from `check` is a finding too.
void must_pass(const std::function<void()>& check);
void expect(bool holds, const char* what);

/// Removes the first byte, which picks an option, and returns it modulo `count`.
std::size_t take_choice(std::string_view& input, std::size_t count);

/// A seed: the choices, each as a byte, and then the parts with form feeds between.
std::string seed(std::initializer_list<int> choices, std::initializer_list<std::string_view> parts);

/// Removes everything up to the next form feed.
std::string take_part(std::string_view& input);

/// These lie in a folder that lasts as long as the process.
std::string scratch_path(std::string_view name);
std::string scratch_file(std::string_view name, std::string_view bytes);

/// One of tests/stored.
std::string stored_file(std::string_view name);

}  // namespace equirun::fuzz
