// What the fuzzers and the mutation test both run. tools/fuzz says how.
#pragma once

#include <fmt/format.h>

#include <equirun/error.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::fuzz {

/// Some parsers behind one entry point.
struct Target {
  std::string_view name;
  /// Takes any bytes. Returns whether they were accepted; whatever it throws is a finding.
  bool (*run)(std::string_view input);
  /// Inputs that are all accepted.
  std::vector<std::string> (*seeds)();
  /// The keywords of its formats, with spaces between.
  std::string_view dictionary;
};

extern const Target corpus_target, table_target, workbook_target, text_target, image_target, audio_target,
    request_target, model_target, index_target;

std::vector<Target> all_targets();

std::vector<std::string> keywords(const Target& target);

/// Returns false if `read` throws InputError, whose message must be one line of UTF-8.
bool accepts(const std::function<void()>& read);

/// For what must hold of anything that was accepted. An InputError from `check` is a finding too.
void must_pass(const std::function<void()>& check);
void expect(bool holds, const char* what);

/// Removes the first byte, which picks a reader or an option, and returns it modulo `count`.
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
