#include "lib/data/sound/set_builder.hpp"

#include <algorithm>

#include "lib/base/number.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/sound/decoder.hpp"

namespace equirun::audio {
namespace {

/// A folder's name may be any bytes, and a quoted field any text, but a model keeps its words as lines.
bool is_plain_line(std::string_view text) {
  for (io::Character next; !text.empty(); text.remove_prefix(next.size)) {
    next = io::first_character(text);
    if (!next.valid() || next.code == '\n') return false;
  }
  return true;
}

}  // namespace

std::optional<double> parse_seconds(std::string_view text) {
  double minutes = 0;
  for (int part = 0; part < 2 && text.find(':') != std::string_view::npos; ++part) {
    const std::optional<std::uint64_t> whole = io::parse_index(io::take_until(text, ':'));
    if (!whole || text.starts_with('-')) return std::nullopt;
    minutes = 60 * minutes + static_cast<double>(*whole);
  }
  std::string dotted(text);
  std::replace(dotted.begin(), dotted.end(), ',', '.');
  const std::optional<double> seconds = io::parse_number(dotted);
  return seconds ? std::optional(60 * minutes + *seconds) : std::nullopt;
}

Interval parse_interval(std::string_view start, std::string_view end, io::Place place) {
  const auto parse = [&](std::string_view what, std::string_view text) {
    const std::optional<double> seconds = parse_seconds(text);
    if (!seconds) io::reject_at(place, "the {} {} is not a time in seconds", what, io::excerpt(text));
    if (*seconds < 0) io::reject_at(place, "the {} {} lies before the recording", what, io::excerpt(text));
    return *seconds;
  };
  const Interval interval{parse("start", start), parse("end", end)};
  if (interval.end < interval.start)
    io::reject_at(place, "the end {} comes before the start {}", io::excerpt(end), io::excerpt(start));
  return interval;
}

std::size_t SetBuilder::add_recording(std::string path, std::string name, io::Place source) {
  if (source_files_.empty() || source_files_.back() != source.file) source_files_.emplace_back(source.file);
  sources_.push_back({narrow<std::uint32_t>(source_files_.size() - 1), source.line});
  set_.recordings.push_back({std::move(path), std::move(name)});
  return set_.recordings.size() - 1;
}

void SetBuilder::add_whole(std::string path, std::string name, std::string_view label, io::Place source,
                           std::shared_ptr<const std::string> contents) {
  const std::size_t recording = add_recording(std::move(path), std::move(name), source);
  set_.recordings[recording].whole = true;
  set_.recordings[recording].contents = std::move(contents);
  add_span(recording, {}, label, source.line);
}

void SetBuilder::add_span(std::size_t recording, Interval interval, std::string_view label,
                          std::uint64_t line) {
  constexpr std::size_t max_spans = 1'000'000'000;
  require(lines_.size() < max_spans, "there are more than the limit of {} spans", max_spans);
  std::uint32_t word = LabelledSpan::no_word;
  if (!label.empty()) {
    const auto [entry, fresh] = words_.try_emplace(io::composed(label), words_.size());
    word = entry->second;
    if (fresh && !is_plain_line(label)) {
      const std::string& source = source_files_[sources_[recording].file];
      io::reject_at({source.empty() ? set_.recordings[recording].path : source, line},
                    "the label {} is not one line of UTF-8", io::excerpt(label));
    }
  }
  set_.recordings[recording].spans.push_back(
      {interval.start, interval.end, word, narrow<std::uint32_t>(lines_.size())});
  lines_.push_back(line);
}

void SetBuilder::measure(std::size_t index) {
  // Times are often rounded to hundredths.
  constexpr double leeway = 0.01;
  Recording& recording = set_.recordings[index];
  const io::Place source{source_files_[sources_[index].file], sources_[index].line};
  try {
    Input input(recording, context.scratch);
    recording.spool = input.spool();
    Decoder decoder(std::move(input), warnings);
    recording.rate = decoder.rate();
    recording.seconds = static_cast<double>(decoder.measure()) / recording.rate;
  } catch (const InputError& error) {
    if (source.line == 0) throw;
    io::reject_at(source, "{}", error.message().marked());
  }
  if (recording.whole) recording.spans[0].end = recording.seconds;
  for (LabelledSpan& span : recording.spans) {
    if (span.start >= recording.seconds || span.end > recording.seconds + leeway) {
      io::reject_at({source.file, lines_[span.row]},
                    "the span from {} to {} s lies outside {}, which lasts {:.3f} s", span.start, span.end,
                    io::Place{recording.path}.text(), recording.seconds);
    }
    span.end = std::min(span.end, recording.seconds);
  }
  recording.spans.shrink_to_fit();
}

void SetBuilder::sort_words() {
  std::vector<std::uint32_t> sorted(words_.size());
  std::map<std::string, std::string_view> by_lower_case;
  for (const auto& [word, number] : words_) {
    sorted[number] = narrow<std::uint32_t>(set_.words.size());
    set_.words.push_back(word);
    const auto [alike, fresh] = by_lower_case.try_emplace(io::folded(word), word);
    if (!fresh && options.warn) {
      options.warn(fmt::format("the labels {} and {} differ only in case, but are taken as two words",
                               io::excerpt(alike->second), io::excerpt(word)));
    }
  }
  for (Recording& recording : set_.recordings) {
    for (LabelledSpan& span : recording.spans) {
      if (span.word != LabelledSpan::no_word) span.word = sorted[span.word];
    }
  }
}

AudioSet SetBuilder::finish() {
  parallel_for(set_.recordings.size(), context.threads,
               [&](std::size_t index, unsigned /*worker*/) { measure(index); });
  sort_words();
  return std::move(set_);
}

}  // namespace equirun::audio

namespace equirun {

AudioTotals AudioSet::totals() const {
  AudioTotals sum{recordings.size()};
  for (const Recording& recording : recordings) {
    sum.spans += recording.spans.size();
    sum.seconds += recording.seconds;
  }
  return sum;
}

AudioSet AudioSet::subset(const std::vector<std::uint32_t>& indices) const {
  AudioSet some{words};
  for (const std::uint32_t index : indices) some.recordings.push_back(recordings.at(index));
  return some;
}

AudioSet audio_set_from_clips(const std::vector<Recording>& clips, const std::vector<std::string>& labels,
                              const HostContext& context) {
  require(labels.size() == clips.size(),
          OPTION("clips") " has {} clips, and " OPTION("labels") " has {} labels", clips.size(),
          labels.size());
  const StopScope stoppable(context);
  const AudioOptions options{.warn = context.warn};
  io::Warnings warnings;
  audio::SetBuilder builder(options, warnings, context);
  for (std::size_t index = 0; index < clips.size(); ++index)
    builder.add_whole(clips[index].path, clips[index].path, labels[index], {}, clips[index].contents);
  AudioSet set = builder.finish();
  warnings.report(context.warn);
  return set;
}

}  // namespace equirun
