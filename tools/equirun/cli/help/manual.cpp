#include <fmt/format.h>

#include <algorithm>
#include <equirun/version.hpp>
#include <map>

#include "lib/base/ascii.hpp"
#include "tools/equirun/cli/help/help.hpp"

namespace equirun::cli {

namespace {

constexpr std::string_view manual_description = R"(.SH DESCRIPTION
For one version, input, set of options and seed, a result has the same bits on every device, and its digest shows it.
Formats are recognised by content. Text may be compressed by gzip or zstd, or be \- for standard input.
Results go to standard output, and progress and warnings to standard error.
.SH COMMANDS
)";

constexpr std::string_view manual_ending = R"(.SH EXIT STATUS
0 done; 1 a check or a comparison failed; 2 bad usage or input; 3 a device or the system failed; 130 interrupted.
.SH ENVIRONMENT
.TP
.B EQUIRUN_DEVICE
A workload's device, unless \fB\-\-device\fR is given.
.TP
.B EQUIRUN_CACHE_DIR
The kernel cache, by default \fI~/.cache/equirun\fR. Empty turns it off.
.TP
.B EQUIRUN_TUNING_DIR
The folder of tuned settings, by default \fItuning\fR in the kernel cache. Empty turns them off.
.TP
.BR EQUIRUN_CUDA_PLUGIN ", " EQUIRUN_MPI_PLUGIN
The plugins' paths, if they are not those installed with the command.
.TP
.B EQUIRUN_LIBRARY_PATH
Folders, between colons, that hold NVRTC or Intel's CPU runtime. A command from pip adds pip's own.
.TP
.B EQUIRUN_MPI
With \fBoff\fR, processes under one launcher are separate jobs.
.TP
.B EQUIRUN_RANK_TIMEOUT
The seconds that a rank may be silent, by default 60.
.SH SEE ALSO
The manual, which starts at \fIREADME.md\fR in the source or in \fIshare/doc/equirun\fR.
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // A line that starts with a full stop would be a request.
  for (const char c : text) {
    escaped += c == '\\'   ? "\\e"
               : c == '-'  ? "\\-"
               : c == '\'' ? "\\(aq"
               : c == '\n' ? "\n\\&"
                           : std::string(1, c);
  }
  return escaped;
}

class Manual {
 public:
  std::string text;

  void add(const CommandSyntax& command, const std::string& path) {
    for (const CommandSyntax& inner : command.commands) add(inner, path + ' ' + inner.name);
    if (!command.commands.empty()) return;
    text += ".SS " + roff(path);
    for (const FlagSyntax& flag : command.flags) {
      if (!flag.names[0].starts_with('-')) text += ' ' + roff(flag.names[0]);
    }
    text += fmt::format("\n{}.\n", roff(command.summary));
    std::string_view example = command.footer;
    io::take_until(example, '\n');
    text += fmt::format(".IP\n.EX\n{}\n.EE\n", roff(io::trim(example)));
    add_flags(command, path);
  }

 private:
  /// Most flags serve many commands, and are spelled out at the first alone.
  void add_flags(const CommandSyntax& command, const std::string& path) {
    std::vector<std::pair<std::string, std::vector<std::string>>> repeats;
    for (const FlagSyntax& flag : command.flags) {
      if (flag.names.back() == "--help") continue;
      const std::string names = fmt::format("{}", fmt::join(flag.names, ", "));
      const std::string entry =
          fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names), roff(flag.kind), roff(flag.help));
      const auto [first, fresh] = first_with_.try_emplace(entry, path);
      if (fresh || !names.starts_with('-')) {
        text += entry;
        continue;
      }
      auto repeat = std::ranges::find_if(
          repeats, [&path = first->second](const auto& each) { return each.first == path; });
      if (repeat == repeats.end()) repeat = repeats.insert(repeat, {first->second, {}});
      repeat->second.push_back(fmt::format("\\%\\fB{}\\fR", roff(flag.names.back())));
    }
    for (const auto& [first, names] : repeats)
      text += fmt::format(".PP\nAs for {}: {}\n", roff(first), fmt::join(names, ", "));
  }

  std::map<std::string, std::string> first_with_;
};

}  // namespace

std::string manual_page(const CommandSyntax& top) {
  Manual manual;
  manual.add(top, top.name);
  return fmt::format(
      ".TH EQUIRUN 1 \"\" \"equirun {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n"
      "equirun \\- run the same workload on any CPU or GPU, and get the same bits\n"
      ".SH SYNOPSIS\n.B equirun\n.I command\n.RI [ arguments ]\n.RI [ flags ]\n{}{}{}",
      version(), manual_description, manual.text, manual_ending);
}

}  // namespace equirun::cli
