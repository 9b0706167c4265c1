// The heading with its figures, and the settings at the foot.

function soundLength(seconds) {
  if (seconds < 120) return `${measure(seconds, 2)} seconds`;
  return seconds < 7200 ? `${measure(seconds / 60, 2)} minutes` : `${measure(seconds / 3600, 2)} hours`;
}

function showSummary() {
  const { words, settings, unknown_spans: unknown } = report;
  const sound = `${counted(report.spans, "span")} in ${counted(report.recordings, "recording")}, `
    + `${soundLength(report.audio_seconds)} of sound`;
  showHeading(report.audio);
  put(byId("about"),
    report.steps ? `A detector of ${counted(words.length, "word")} was trained on ${sound}.`
      : `A detector of ${counted(words.length, "word")} heard ${sound}.`,
    validated && ` ${number(report.validation_recordings)} of the recordings served only for validation.`,
    unknown > 0 && ` Other words, in ${counted(unknown, "span")}, count against precision only.`);
  put(byId("figures"),
    entry("Accuracy", percent(report.accuracy), source),
    entry("Mean average precision", fraction(report.mean_average_precision), `Over ${counted(ranked.length, "word")}`),
    entry("Parameters", number(report.parameters), settings.layers));
  showSettings(settings);
}
