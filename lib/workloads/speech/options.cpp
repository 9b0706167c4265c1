#include <equirun/speech.hpp>

#include "lib/base/option_builder.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun {

OptionList options_of(SpeechOptions& options) {
  Architecture& network = options.architecture;
  OptionBuilder add("Network");
  add.text("layers", "LIST", network.layers,
           "Such as h256w7,mean2,h256w5: hHwW has H units over W frames of 10 ms; meanR and lPnormR pool R "
           "frames");
  add.choice("activation", network.activation, {"softsign", "sigmoid"}, "Of the hidden units");
  add.number("parts", network.parts, "Pool each word in so many parts", {1, speech::most_parts});
  add.text("pooling", "NAME", network.pooling, "Of a part: mean, or a norm such as l2");
  add.number("rate", options.rate,
             "Resample to so many Hz (default: 16000, or 8000 if a recording has less)");
  add.group = "Training";
  add.number("batches", options.batches, "How many; 0 takes as many as suit the amount of sound");
  add.number("iterations", options.iterations, "Of L-BFGS, on each batch", {1});
  add.number("batch_seconds", options.batch_seconds,
             "The sound in a batch; 0 takes 750, or more for a large dictionary", {0, 36000});
  add.number("weight_decay", options.weight_decay, "The penalty on squared weights", {0, 1});
  add.number("background", options.background, "Spans without a word, for each with one", {0, 16});
  add.toggle("augment", options.augment,
             "Whether each batch has the words in other effects, rooms and noise");
  add.number("seed", options.seed, "For the first weights, the batches and augmenting");
  add.group = "Testing";
  add.number("validation", options.validation,
             "Leave out this share of the recordings, and keep the batch that does best on them", {0, 0.5});
  add.group = "Output";
  add.text("checkpoint", "FILE", options.checkpoint, "Save the training after each batch");
  add.toggle("resume", options.resume, "Go on from the checkpoint, if it exists");
  return add.list;
}

void SpeechOptions::validate() const {
  validate_ranges(*this);
  const speech::Topology parsed(architecture, 1);
  if (rate != 0) speech::check_rate(rate);
  require(batch_seconds == 0 || batch_seconds >= 1,
          OPTION("batch_seconds") " is {}; it must be 0, or at least 1", batch_seconds);
  require(!resume || !checkpoint.empty(), OPTION("resume") " needs " OPTION("checkpoint"));
}

OptionList options_of(DetectOptions& options) {
  OptionBuilder add("Options");
  add.number("threshold", options.threshold, "The least score, from 0 to 1", {0, 1});
  return add.list;
}

OptionList options_of(Gemm& gemm) {
  OptionBuilder add("Device");
  add.choice("gemm", gemm, {"auto", "own", "clblast", "cublas"},
             "Who multiplies matrices; the libraries need " OPTION("math=fast"));
  return add.list;
}

}  // namespace equirun
