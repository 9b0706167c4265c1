#include "tools/equirun/shared_flags.hpp"

#include <fmt/core.h>
#include "lib/io/ascii.hpp"
#include "lib/io/diagnostics.hpp"

namespace equirun::cli {

namespace {

void add_corpus_input_flags(const Flags& flags, ReadOptions& options, const std::string& vocab_help) {
  add_text_flags(flags, options,
                 {"lines, csv, tsv, xlsx, jsonl, uci, ldac, mm; for a folder, text or images",
                  "Columns to copy to per-document output"});
  flags.section("Input").text("--vocab", "FILE", vocab_help, options.vocab);
}

}  // namespace

void add_console_flags(const Flags& flags, Console& console) {
  Flags output = flags.section("Output");
  output.toggle("--json", "Print the result as one JSON object", console.json);
  output.toggle("--quiet", "Print no progress and no warnings", console.quiet);
}

void add_device_flags(const Flags& flags, DeviceChoice& choice, const Console& console,
                      const std::string& default_device, const std::string& heading) {
  DeviceOptions& options = choice.options;
  options.warn = [&console](const std::string& line) { console.warn(io::printable(line)); };
  Flags device = flags.section(heading);
  device.text(
      "--device", "DEVICE",
      fmt::format("auto, cpu, gpu, opencl:N, cuda:N, part of a name, a list of those, or all (default: {})",
                  default_device),
      choice.selector);
  device.choice(
      "--shape", {"cpu", "gpu"}, "Force the kernels' shape (default: the device's own)",
      [&options](const std::string& word) { options.shape = word == "cpu" ? Shape::cpu : Shape::gpu; });
  device.choice(
      "--math", {"exact", "fast"}, "fast gives up the same bits for native functions (default: exact)",
      [&options](const std::string& word) { options.math = word == "fast" ? Math::fast : Math::exact; });
  device.value("--threads", "N", "CPU threads, for the host and for a CPU device (default: every core)",
               [&options](const std::string& word) {
                 constexpr unsigned most = 4096;
                 options.threads = static_cast<unsigned>(parse_whole("--threads", word, most));
               });
  device.value(
      "--device-memory", "SIZE", "The most device memory to use, such as 512M (default: 90% of it)",
      [&options](const std::string& word) { options.memory_limit = parse_size("--device-memory", word); });
}

std::vector<ChosenDevice> every_device(const DeviceChoice& choice) {
  require(choice.selector != "reference",
          "this command tries devices against the reference's results, so it needs a device");
  if (!choice.selector.empty() && choice.selector != "all") return find_devices(choice.selector);
  Inventory inventory = list_devices();
  if (choice.options.shape == Shape::cpu) {
    std::erase_if(inventory.devices, [](const DeviceInfo& info) { return !info.has_cpu_shape; });
  }
  select_device(inventory, "auto");  // With no device, its error says how to get one.
  std::vector<ChosenDevice> every;
  every.reserve(inventory.devices.size());
  for (const DeviceInfo& info : inventory.devices) every.push_back({info});
  return every;
}

void add_split_flag(const Flags& flags, DeviceChoice& choice) {
  flags.section("Device").choice(
      "--split", {"auto", "even"},
      "Among several devices or MPI ranks: by measured speed, or equally (default: auto)",
      [&choice](const std::string& word) {
        choice.split = word == "even" ? TeamSplit::even : TeamSplit::automatic;
      });
}

void add_listed(std::string_view list, std::vector<std::string>& names) {
  while (!list.empty()) names.emplace_back(io::take_until(list, ','));
}

void add_text_flags(const Flags& flags, ReadOptions& options, const TextFlagsHelp& help) {
  add_format_flags(flags, options, help.formats);
  Flags input = flags.section("Input");
  input.text("--text-column", "COLUMN", "The column with the text: a name, or a number from 1",
             options.text_column);
  input.text("--id-column", "COLUMN", "The column that names each document (default: its number)",
             options.id_column);
  input.repeated("--keep-columns", "A,B", help.keep_columns,
                 [&options](const std::string& word) { add_listed(word, options.keep_columns); });
  input.repeated("--exclude", "GLOB", "Files to leave out of a folder; may be repeated",
                 [&options](const std::string& word) { options.exclude.push_back(word); });
}

void add_word_filter_flags(const Flags& flags, ReadOptions& options, const WordFilterHelp& help) {
  Flags words = flags.section(help.heading);
  words.text("--stop-words", "auto|none|FILE",
             fmt::format("Words to drop (default: {})", help.default_stop_words), options.stop_words);
  words.text("--extra-stop-words", "FILE", "More words to drop", options.extra_stop_words);
  words.number("--min-df", fmt::format("Drop words in fewer documents (default: {})", help.default_min_df),
               options.min_df);
  words.number("--max-df",
               fmt::format("Drop words in a larger share of them (default: {})", help.default_max_df),
               options.max_df);
}

void add_corpus_flags(const Flags& flags, ReadOptions& options) {
  add_corpus_input_flags(flags, options, "For counts: the words, one a line (default: their ids)");
  const std::string heading = "Words of raw text (--min-df and --max-df: of images too)";
  add_word_filter_flags(flags, options,
                        {heading, "auto, English and Chinese", default_min_df_text, default_max_df_text});
  Flags words = flags.section(heading);
  words.text("--stem", "LANGUAGE", "Reduce words to their stems, such as in english (default: no stemming)",
             options.stem);
  words.toggle("--phrases", "Join words that go together, as in prime_minister", options.phrases);
  words.number(
      "--phrase-threshold",
      fmt::format("How closely they must, as NPMI from 0 to 1 (default: {})", default_phrase_threshold),
      options.phrase_threshold);
}

void add_known_corpus_flags(const Flags& flags, ReadOptions& options, bool grow) {
  add_corpus_input_flags(flags, options,
                         "For counts: the words, one a line (default: the model's, by index)");
  if (!grow) return;
  Flags words = flags.section("New words");
  words.text("--extra-stop-words", "FILE", "Words never to add", options.extra_stop_words);
  words.number("--min-df", "Add none in fewer documents (default: the model's, or less for few documents)",
               options.min_df);
  words.number("--max-df", "Add none in a larger share of them (default: the model's; 1 below 100 documents)",
               options.max_df);
}

std::string stop_words_path(const ReadOptions& options) {
  return options.stop_words == "auto" || options.stop_words == "none" ? "" : options.stop_words;
}

}  // namespace equirun::cli
