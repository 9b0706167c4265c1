#include "tests/fuzz/target.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "tests/support/files.hpp"

namespace equirun::fuzz {
namespace {

const test::TempDir& scratch_folder() {
  static const test::TempDir folder;
  return folder;
}

}  // namespace

Targets all_targets() {
  Targets all;
  for (const auto group : {corpus_targets, table_targets, workbook_targets, text_targets, image_targets,
                           audio_targets, request_targets, stored_targets})
    std::ranges::move(group(), std::back_inserter(all));
  return all;
}

std::vector<std::string> keywords(const Target& target) {
  std::vector<std::string> words;
  for (std::string_view rest = target.dictionary; !rest.empty();)
    words.emplace_back(io::take_until(rest, ' '));
  return words;
}

bool Target::accepts(std::string_view input) const {
  try {
    read(input);
    return true;
  } catch (const InputError& error) {
    if (io::printable(error.what()) != error.what())
      throw std::logic_error("a message is not plain text: " + io::printable(error.what()));
    return false;
  }
}

void must_pass(const std::function<void()>& check) {
  try {
    check();
  } catch (const InputError& error) {
    throw std::logic_error(fmt::format("accepted, but then: {}", error.what()));
  }
}

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(fmt::format("expected that {}", what));
}

std::size_t take_choice(std::string_view& input, std::size_t count) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice % count;
}

std::string seed(std::initializer_list<int> choices, std::initializer_list<std::string_view> parts) {
  return std::string(choices.begin(), choices.end()) + fmt::format("{}", fmt::join(parts, "\f"));
}

std::string take_part(std::string_view& input) {
  return std::string(io::take_until(input, '\f'));
}

std::string scratch_path(std::string_view name) {
  return scratch_folder().path(name);
}

std::string scratch_file(std::string_view name, std::string_view bytes) {
  // Ext4 flushes a file that is overwritten, but not a new one.
  std::filesystem::remove(scratch_path(name));
  return scratch_folder().write(name, bytes);
}

std::string stored_file(std::string_view name) {
  return test::read_file(fmt::format("{}/{}", EQUIRUN_STORED_DIR, name));
}

}  // namespace equirun::fuzz
