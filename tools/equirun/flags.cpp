#include "tools/equirun/flags.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <equirun/version.hpp>

#include "lib/io/ascii.hpp"
#include "lib/io/diagnostics.hpp"
#include "lib/io/number.hpp"

namespace equirun::cli {

std::uint64_t parse_whole(const std::string& flag, const std::string& text, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(error != std::errc::invalid_argument && end == text.data() + text.size(),
          "{} takes a whole number without a sign, not {}", flag, io::excerpt(text));
  require(error == std::errc{} && value <= most, "{} is {}, which is too large", flag, io::excerpt(text));
  return value;
}

double parse_real(const std::string& flag, const std::string& text) {
  const std::optional<double> value = io::parse_number(text);
  require(value.has_value(), "{} takes a number such as 0.1, not {}", flag, io::excerpt(text));
  return *value;
}

std::uint64_t parse_size(const std::string& flag, const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = io::to_lower(text.substr(digits));
  const std::optional<double> value = io::parse_number(text.substr(0, digits));
  int exponent = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const double bytes = std::ldexp(value.value_or(0), exponent);
    if ((unit == prefix || unit == prefix + "b" || unit == prefix + "ib") && bytes >= 1 && bytes < 0x1p63) {
      return static_cast<std::uint64_t>(bytes);
    }
    exponent += 10;
  }
  reject("{} takes a size such as 512M or 8G, not {}", flag, io::excerpt(text));
}

Flags Flags::command(const std::string& name, const std::string& summary, const std::string& example,
                     const std::function<void()>& chosen) {
  return Flags(*app_->add_subcommand(name, summary)
                    ->footer("Example:\n  " + example)
                    ->require_subcommand(0)
                    ->callback(chosen));
}

Flags Flags::family(const std::string& name, const std::string& summary) {
  return Flags(*app_->add_subcommand(name, summary)->require_subcommand(0, 1));
}

Flags Flags::section(const std::string& heading) const {
  Flags flags = *this;
  flags.heading_ = heading;
  return flags;
}

void Flags::toggle(const std::string& name, const std::string& help, bool& target) {
  app_->add_flag(name, target, help)->group(heading_);
}

void Flags::value(const std::string& name, const std::string& kind, const std::string& help,
                  const Setter& set, bool required) {
  app_->add_option_function<std::string>(name, set, help)
      ->type_name(kind)
      ->group(heading_)
      ->required(required || !name.starts_with('-'));
}

void Flags::repeated(const std::string& name, const std::string& kind, const std::string& help,
                     const Setter& add) {
  const auto add_all = [add](const std::vector<std::string>& words) {
    std::for_each(words.begin(), words.end(), add);
  };
  app_->add_option_function<std::vector<std::string>>(name, add_all, help)
      ->type_name(kind)
      ->group(heading_)
      ->required(!name.starts_with('-'))
      ->allow_extra_args(!name.starts_with('-'));
}

void Flags::choice(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
                   const Setter& set) {
  const std::string kind = fmt::format("{}", fmt::join(choices, "|"));
  value(name, kind, help, [=](const std::string& word) {
    require(std::find(choices.begin(), choices.end(), word) != choices.end(), "{} takes {}, not {}", name,
            kind, io::excerpt(word));
    set(word);
  });
}

void Flags::text(const std::string& name, const std::string& kind, const std::string& help,
                 std::string& target) {
  value(name, kind, help, [name, &target](const std::string& word) {
    require(!word.empty(), "{} is empty", name);  // As from a shell variable that was not set.
    target = word;
  });
}

namespace {

void set_up(CLI::App& app, const About& about, const std::function<void(Flags)>& declare) {
  app.set_version_flag("--version", fmt::format("equirun {}", version()));
  app.footer(about.footer);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  declare(Flags(app));
}

CommandSyntax syntax_of(const CLI::App& app) {
  CommandSyntax syntax{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    FlagSyntax flag{
        {}, option->get_expected_max() == 0 ? "" : option->get_type_name(), option->get_description()};
    for (const std::string& name : option->get_snames()) flag.names.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (flag.names.empty()) flag.names.push_back(option->get_name(true));
    syntax.flags.push_back(std::move(flag));
  }
  for (const CLI::App* inner : app.get_subcommands({})) syntax.commands.push_back(syntax_of(*inner));
  return syntax;
}

}  // namespace

CommandSyntax syntax_of(const About& about, const std::function<void(Flags)>& declare) {
  CLI::App app(about.summary, about.name);
  set_up(app, about, declare);
  return syntax_of(app);
}

bool parse_arguments(const About& about, const std::vector<std::string>& arguments,
                     const std::function<void(Flags)>& declare) {
  CLI::App app(about.summary, about.name);
  set_up(app, about, declare);

  const auto innermost = [&] {
    std::pair<const CLI::App*, std::string> found(&app, about.name);
    while (!found.first->get_subcommands().empty()) {
      found.first = found.first->get_subcommands().front();
      found.second += ' ' + found.first->get_name();
    }
    return found;
  };
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    const auto [command, path] = innermost();
    fmt::print("{}", command->help(command == &app ? "" : path.substr(0, path.rfind(' '))));
    return false;
  } catch (const CLI::CallForVersion& answer) {
    fmt::print("{}\n", answer.what());
    return false;
  } catch (const CLI::ParseError& error) {
    reject("{}; see '{} --help'", io::printable(error.what()), innermost().second);
  }

  const auto [command, path] = innermost();
  std::vector<std::string> names;
  for (const CLI::App* choice : command->get_subcommands({})) names.push_back(choice->get_name());
  require(names.empty(), "'{0}' needs a command: {1}; see '{0} --help'", path, fmt::join(names, ", "));
  return true;
}

}  // namespace equirun::cli
