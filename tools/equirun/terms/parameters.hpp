#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::cli {

/// The parameters of a URL. httplib's own drop repeats, and cut "where=board=food" short.
/// Reading one takes it out. Everything here throws InputError.
class Parameters {
 public:
  explicit Parameters(std::string_view encoded);

  std::vector<std::string> repeated(const std::string& name, std::size_t most);
  std::optional<std::string> text(const std::string& name);
  std::uint64_t whole(const std::string& name, std::uint64_t fallback, std::uint64_t most);
  bool toggle(const std::string& name);
  /// Refuses any that were not read, so that a misspelt filter does not pass for none.
  void finish() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace equirun::cli
