#pragma once

#include <equirun/speech.hpp>

#include "lib/report/page.hpp"

namespace equirun::speech {

std::span<const EmbeddedFile> page_files();

/// What `show` prints of a model or a checkpoint. `top` has no effect.
Summary describe_file(const std::string& path, std::size_t top);

// The parts of a summary that the page needs too.
void add_audio(report::Writer& out, const std::string& path, const AudioTotals& audio);
void add_model(report::Writer& out, const SpeechModel& model);
void add_training(report::Writer& out, const SpeechFit& fit);
/// Adds nothing if there is no score.
void add_score(report::Writer& out, const SpeechPredictions& predictions);
report::Json span_json(const SpeechPredictions& predictions, const SpeechPredictions::Row& row);
std::string set_name(SpeechPredictions::Role role);

}  // namespace equirun::speech
