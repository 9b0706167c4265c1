// Each word's precision against its recall, and the list of average precisions that serves as their legend.

/** The words that have spans, weakest first. */
const ranked = [...report.words.keys()].filter((word) => known(report.average_precision[word]))
  .sort((a, b) => report.average_precision[a] - report.average_precision[b]);
/** With more words than colours, the weakest get one each and the rest share a grey. */
const coloured = ranked.length <= HUES ? ranked : ranked.slice(0, HUES - 2);
const hueOf = (word) => `var(--c${coloured.includes(word) ? coloured.indexOf(word) : HUES - 1})`;

/** In steps, since the area under those is the average precision. */
function curveOf(word, xOf, yOf) {
  const points = report.curves[word].flatMap(([recall, precision], place, all) =>
    [[xOf(all[place - 1]?.[0] ?? 0), yOf(precision)], [xOf(recall), yOf(precision)]]);
  return points.join(" ");
}

function drawCurves(chosen) {
  const chart = byId("curves");
  const shown = chosen === null ? ranked : [chosen];
  const lowest = shown.flatMap((word) => report.curves[word]).reduce((low, point) => Math.min(low, point[1]), 0.9);
  const x = { title: "Recall", range: [0, 1], text: percentTick };
  const y = { title: "Precision", range: [lowest, 1], rounded: true, text: percentTick };
  plot(chart, { x, y, height: Math.max(300, Math.min(420, 0.8 * chart.clientWidth)) }, (xOf, yOf) => {
    const plain = (word) => chosen === null && !coloured.includes(word);
    const hue = (word) => (word === chosen && !coloured.includes(word) ? "var(--ink)" : hueOf(word));
    const lines = new Map(shown.map((word) => [word,
      svg("polyline", { points: curveOf(word, xOf, yOf), "--hue": hue(word), class: plain(word) ? "plain" : "" })]));
    const spots = shown.flatMap((word) => report.curves[word].map(([recall, precision, threshold]) => ({
      x: xOf(recall), y: yOf(precision), mark: lines.get(word),
      facts: () => [report.words[word], ["Threshold", measure(threshold)], ["Precision", percent(precision)],
        ["Recall", percent(recall)]],
    })));
    return { spots, marks: [...lines.values()].reverse() };
  });
}

function showCurves() {
  let chosen = null;
  const buttons = ranked.map((word) => html("button", {
    "--hue": hueOf(word), "--weight": report.average_precision[word], "aria-pressed": false,
    title: `${report.words[word]}: ${counted(spansOf(word), "span")}`,
    onclick() {
      chosen = word === chosen ? null : word;
      buttons.forEach((button, place) => (button.ariaPressed = ranked[place] === chosen));
      drawCurves(chosen);
    },
  }, html("bdi", {}, report.words[word]), html("span", { class: "bar" }),
  html("span", { class: "value" }, fraction(report.average_precision[word]))));
  put(byId("words"), buttons);
  const untested = report.words.filter((_, word) => !known(report.average_precision[word]));
  put(byId("untested"), untested.length > 0 && ["Without spans to test on: ", shorten(untested.join(", "), 200)]);
  atEachWidth(byId("curves"), () => drawCurves(chosen));
}
