// What the page draws:
//
//   audio, recordings, spans, audio_seconds   of the set that was learnt, or else of the one that was predicted
//   version, digest, parameters, settings {name: value}
//   words              [name]
//   source             the name of the set that was scored
//   tested_spans, unknown_spans, accuracy, mean_average_precision
//   average_precision  for each word; null if it has no spans
//   curves             for each word, [[recall, precision, threshold]] from the highest threshold
//   confusion          [true word][predicted word]
//   mistakes           [{path, start, end, label, prediction, probability}], the most confident first
//   steps              [{batch, first_loss, last_loss, and perhaps validation_loss and validation_accuracy}], with
//                      kept_batch and validation_recordings; absent unless the model was trained now

const source = `${report.source}, ${counted(report.tested_spans, "span")}`;
const validated = report.validation_recordings > 0;
const spansOf = (word) => sum(report.confusion[word]);

/** To four decimal places, but never 1 for less. */
const fraction = (value) => (value < 1 ? Math.min(0.9999, value) : 1).toFixed(4);
