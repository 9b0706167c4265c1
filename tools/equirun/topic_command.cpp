#include "tools/equirun/topic_command.hpp"

#include "lib/io/diagnostics.hpp"

namespace equirun::cli {

void TopicCommand::add_model_argument(Flags& flags) {
  flags.text("MODEL", "", fmt::format("Saved by '{} fit -o'", workload_), model_path_);
}

void TopicCommand::add_corpus_argument(Flags& flags) {
  flags.text("CORPUS", "", "A file, a folder, or - for standard input; gzip and zstd too", corpus_path_);
}

void TopicCommand::add_holdout_flag(const Flags& flags) {
  flags.section("Model").number("--holdout", "The share of tokens to withhold and score (default: 0)",
                                options_.holdout);
}

void TopicCommand::add_run_flags(const Flags& flags) {
  add_workload_flags(flags);
  Flags memory = flags.section("Device");
  memory.number("--resident-shards", "The most shards on the device at a time (default: all that fit)",
                options_.resident_shards);
  memory.value(
      "--host-memory", "SIZE", "What exceeds this waits on disk (default: the machine's memory)",
      [this](const std::string& word) { options_.host_memory_limit = parse_size("--host-memory", word); });
  memory.text("--scratch", "FOLDER", "Where it waits (default: $TMPDIR, or /var/tmp)", options_.scratch);
}

std::vector<std::string> TopicCommand::corpus_paths() const {
  return {corpus_path_, reading_.vocab, stop_words_path(reading_), reading_.extra_stop_words};
}

void TopicCommand::read_inputs(bool grow) {
  if (!model_path_.empty()) {
    model_ = load_topic_model(model_path_);
    const std::string_view workload = workload_name(model_.method);
    require(workload == workload_, "{} is a model of {}; use 'equirun {}'", io::printable(model_path_),
            workload, workload);
    reading_.known = known_words(model_, grow);
  }
  reading_.threads = options_.threads = device.options.threads;
  reading_.host_memory_limit = options_.host_memory_limit;
  // A rank takes only its own shards into memory, and does not know them yet.
  if (ranks.count() > 1) reading_.pair_memory = 4 << 20;
  reading_.scratch = options_.scratch;
  reading_.warn = [this](const std::string& line) { console.warn(line); };
  corpus_ = read_corpus(corpus_path_, reading_);
}

}  // namespace equirun::cli
