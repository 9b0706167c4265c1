// Descriptions of a speech model, its training and its audio, for people and as JSON.
#pragma once

#include <equirun/speech.hpp>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

void print_speech_model(const SpeechModel& model);
void add_speech_model(Json& object, const SpeechModel& model);
/// A row for each word, with the lengths that it was learnt at.
void print_word_lengths(const SpeechModel& model);

void print_training(const SpeechFit& fit);
void add_training(Json& object, const SpeechFit& fit);

void print_audio(std::string_view title, const std::string& path, const AudioSet& audio);
/// `recordings`, `spans` and `audio_seconds`.
void add_audio(Json& object, const AudioSet& audio);

/// Such as "2.5 s", "21.9 min" or "3.0 h".
std::string sound_length_text(double seconds);

}  // namespace equirun::cli
