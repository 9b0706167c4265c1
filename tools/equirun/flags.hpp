// A narrow face on CLI11, which is slow to compile and lenient with numbers (it reads "010" as octal).
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace CLI {
class App;
}

namespace equirun::cli {

/// Each throws InputError, naming `flag` and `text`.
std::uint64_t parse_whole(const std::string& flag, const std::string& text, std::uint64_t most);
double parse_real(const std::string& flag, const std::string& text);
/// Such as 4096, 512M or 1.5G.
std::uint64_t parse_size(const std::string& flag, const std::string& text);

/// One command's part of the command line. A name without dashes is a required positional argument.
class Flags {
 public:
  using Setter = std::function<void(const std::string&)>;

  explicit Flags(CLI::App& app) : app_(&app) {}

  /// `chosen` is called after parsing, if the user picked this command.
  Flags command(const std::string& name, const std::string& summary, const std::string& example,
                const std::function<void()>& chosen);
  /// A command that only holds others.
  Flags family(const std::string& name, const std::string& summary);
  /// The same command, with what is added next listed under `heading`.
  [[nodiscard]] Flags section(const std::string& heading) const;

  void toggle(const std::string& name, const std::string& help, bool& target);
  void value(const std::string& name, const std::string& kind, const std::string& help, const Setter& set,
             bool required = false);
  void repeated(const std::string& name, const std::string& kind, const std::string& help, const Setter& add);
  void choice(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
              const Setter& set);
  void text(const std::string& name, const std::string& kind, const std::string& help, std::string& target);

  template <class Number>
  void number(const std::string& name, const std::string& help, Number& target, bool required = false) {
    value(
        name, kind_of<Number>(), help,
        [name, &target](const std::string& word) { target = parse<Number>(name, word); }, required);
  }

  template <class Number>
  void number(const std::string& name, const std::string& help, std::optional<Number>& target) {
    value(name, kind_of<Number>(), help,
          [name, &target](const std::string& word) { target = parse<Number>(name, word); });
  }

 private:
  template <class Number>
  static const char* kind_of() {
    return std::is_integral_v<Number> ? "N" : "X";
  }

  template <class Number>
  static Number parse(const std::string& name, const std::string& word) {
    if constexpr (std::is_integral_v<Number>) {
      return static_cast<Number>(parse_whole(name, word, std::numeric_limits<Number>::max()));
    } else {
      return parse_real(name, word);
    }
  }

  CLI::App* app_;
  std::string heading_ = "Options";
};

/// What a program's help says about it.
struct About {
  std::string name;
  std::string summary;
  std::string footer;
};

struct FlagSyntax {
  std::vector<std::string> names;  ///< The long one is last. A positional argument's has no dashes.
  std::string kind;                ///< Of its value; empty if it takes none.
  std::string help;
};

struct CommandSyntax {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<FlagSyntax> flags;
  std::vector<CommandSyntax> commands;
};

/// All that `declare` adds.
CommandSyntax syntax_of(const About& about, const std::function<void(Flags)>& declare);

/// Lets `declare` add commands, and parses. Returns false if it printed help or the version instead.
bool parse_arguments(const About& about, const std::vector<std::string>& arguments,
                     const std::function<void(Flags)>& declare);

}  // namespace equirun::cli
