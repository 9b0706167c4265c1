// A narrow face on CLI11, which is slow to compile and lenient with numbers (it reads "010" as octal).
#pragma once

#include <equirun/options.hpp>

namespace CLI {
class App;
}

namespace equirun::cli {

/// The command's name for an option, such as "--min-df" or "--format lines".
std::string flag_of(std::string_view id, std::string_view value = {});

/// One command's part of the command line. What is added must outlive the parsing.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(&app) {}

  /// `chosen` is called after parsing, if the user picked this command.
  Flags command(const std::string& name, const std::string& summary, const std::string& example,
                const std::function<void()>& chosen);
  /// A command that only holds others.
  Flags family(const std::string& name, const std::string& summary);

  /// Positional arguments, which are required.
  void argument(const std::string& name, const std::string& help, std::string& target);
  void arguments(const std::string& name, const std::string& help, std::vector<std::string>& target);
  /// A flag for each option. Its range is checked as it is parsed.
  void add(const OptionList& options);
  /// For one that was added.
  void make_required(std::string_view id);

 private:
  CLI::App* app_;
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
