#include "tools/equirun/cli/flags.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <equirun/version.hpp>

#include <map>
#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"

namespace equirun::cli {

std::string flag_of(std::string_view id, std::string_view value) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"checkpoint_seconds", "checkpoint-every"},
      {"members", "ensemble"},
      {"min_probability", "pmin"},
      {"targets", "target"},
  };
  std::string flag = fmt::format("--{}", renamed.contains(id) ? renamed.at(id) : id);
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : fmt::format("{} {}", flag, value);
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

void Flags::argument(const std::string& name, const std::string& help, std::string& target) {
  const auto set = [name, &target](const std::string& word) {
    require(!word.empty(), "{} is empty", name);  // As from a shell variable that was not set.
    target = word;
  };
  app_->add_option_function<std::string>(name, set, help)->type_name("")->required();
}

void Flags::arguments(const std::string& name, const std::string& help, std::vector<std::string>& target) {
  app_->add_option(name, target, help)->type_name("")->required();
}

void Flags::add(const OptionList& options) {
  for (const Option& option : options.all) {
    const std::string name = (option.id == "output" ? "-o," : "") + flag_of(option.id);
    const std::string help = option.help.spelled(flag_of);
    const auto set = [option](const std::string& word) {
      if (!option.comma_separated) option.set(word);
      for (std::string_view rest = word; option.comma_separated && !rest.empty();)
        option.set(std::string(io::take_until(rest, ',')));
      if (option.check) option.check();
    };
    const auto set_each = [set](const std::vector<std::string>& words) { std::ranges::for_each(words, set); };
    CLI::Option* const flag = option.kind.empty() ? app_->add_flag_callback(
                                                        name, [set] { set("yes"); }, help)
                              : option.is_list
                                  ? app_->add_option_function<std::vector<std::string>>(name, set_each, help)
                                        ->allow_extra_args(false)
                                  : app_->add_option_function<std::string>(name, set, help);
    flag->type_name(option.kind)->group(option.group);
  }
}

void Flags::make_required(std::string_view id) {
  app_->get_option(flag_of(id))->required();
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
