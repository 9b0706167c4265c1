// The heading with its figures, and the settings at the foot.

function showSummary() {
  const { settings, perplexity, training_perplexity: training } = report;
  const meanOf = (key) => mean(topics.map((topic) => topic[key]));
  showHeading(report.corpus ?? counted(topics.length, `${settings.workload.toUpperCase()} topic`));
  put(byId("figures"),
    entry("Topics", number(topics.length), `${settings.workload.toUpperCase()}, by ${settings.method}`),
    entry(ofImages ? "Images" : "Documents", number(report.documents), counted(report.tokens, "token")),
    entry("Words", number(report.vocabulary_size), "In the vocabulary"),
    entry("Perplexity", measure(perplexity ?? training),
      known(perplexity) ? `Held out; ${measure(training)} in training` : "In training"),
    "coherence" in topics[0] && entry("Coherence", fixed(meanOf("coherence"), 3), "Mean NPMI"),
    entry("Diversity", fixed(meanOf("diversity"), 2), "Mean of the topics"));
  showSettings(settings);
}
