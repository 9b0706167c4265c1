#include "tools/equirun/speech/speech_workload.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/diagnostics.hpp"

namespace equirun::cli {

void SpeechWorkload::add_reader_flags(const Flags& flags) {
  add_format_flags(flags, reading_, "list, folders, audacity or audio");
}

void SpeechWorkload::add_engine_flags(const Flags& flags) {
  add_workload_flags(flags);
  flags.section("Device").choice("--gemm", {"auto", "own", "clblast", "cublas"},
                                 "Who multiplies matrices; the libraries need --math fast (default: auto)",
                                 [this](const std::string& word) {
                                   gemm_ = Gemm::automatic;
                                   for (const Gemm gemm : {Gemm::own, Gemm::clblast, Gemm::cublas}) {
                                     if (word == to_string(gemm)) gemm_ = gemm;
                                   }
                                 });
}

void SpeechWorkload::add_idle_flags(const Flags& flags) {
  Flags section = flags.section("Device");
  section.value("--host-memory", "SIZE", "Has no effect: the sound is streamed",
                [](const std::string& word) { parse_size("--host-memory", word); });
  section.value("--seed", "N", "Has no effect: nothing here is random",
                [](const std::string& word) { parse_whole("--seed", word, UINT64_MAX); });
}

void SpeechWorkload::add_pipeable_output(Flags flags, const std::string& name, const std::string& kind,
                                         const std::string& help, std::string& path) {
  flags.value(name, kind, help + "; - for standard output", [this, name, &path](const std::string& word) {
    require(!word.empty(), "{} is empty", name);
    path = word == "-" ? "/dev/stdout" : word;
    if (path == "/dev/stdout") piped_flag_ = name;
  });
}

void SpeechWorkload::validate() const {
  require(piped_flag_.empty() || !(console.json || repeated),
          "{} needs a file's name, as {} fills standard output", piped_flag_,
          repeated ? "'compare'" : "--json");
  require(std::ranges::count(input_paths(), "-") <= 1, "standard input can be read only once");
}

AudioSet SpeechWorkload::read_audio(const std::string& path) const {
  AudioOptions options = reading_;
  options.threads = device.options.threads;
  options.warn = [this](const std::string& line) { console.warn(line); };
  AudioSet audio = read_audio_set(path, options);

  std::vector<std::string> recordings;
  recordings.reserve(audio.recordings.size());
  for (const Recording& recording : audio.recordings) recordings.push_back(recording.path);
  // Only a file that is there can be a recording, and resolving every path takes time.
  std::vector<std::string> replaced = output_paths();
  std::erase_if(replaced, [](const std::string& output) { return !std::filesystem::exists(output); });
  if (writes()) cli::check_outputs(replaced, std::move(recordings));
  return audio;
}

void SpeechWorkload::check_labels(const AudioSet& audio, const std::string& path,
                                  const std::vector<std::string>& words, bool for_report) const {
  std::vector<std::string_view> unknown;
  for (const std::string& word : audio.words) {
    if (std::ranges::find(words, word) == words.end()) unknown.emplace_back(word);
  }
  require(!for_report || unknown.size() < audio.words.size(),
          "--report needs labels to test on, and {} has none that the model learns", input_name(path));
  if (unknown.empty()) return;
  console.warn(fmt::format(
      "{} has words that the model does not learn, which count against precision only: {}", input_name(path),
      io::excerpt_list(unknown.size(), 8, [&](std::size_t index) { return unknown[index]; })));
}

std::unique_ptr<Result> SpeechWorkload::compute(Team* on) {
  SpeechEngine engine = on != nullptr ? SpeechEngine(*on, gemm_) : SpeechEngine(Context::reference());
  engine.reading = [this](double done, double total) { show_progress("second", done, total); };
  engine.warn = [this](const std::string& line) {
    if (bar_) bar_->erase();
    console.warn(line);
  };
  std::unique_ptr<Result> result = compute_with(engine, on);
  bar_.reset();
  return result;
}

void SpeechWorkload::show_progress(const std::string& unit, double done, double total) {
  if (!bar_ || unit != bar_unit_) {
    bar_.emplace(console, unit);
    bar_unit_ = unit;
  }
  bar_->show(static_cast<std::uint64_t>(done), static_cast<std::uint64_t>(total), false);
}

void SpeechResult::add_to(Json& object) const {
  object["gemm"] = gemm_ ? to_string(*gemm_) : "none";
}

}  // namespace equirun::cli
