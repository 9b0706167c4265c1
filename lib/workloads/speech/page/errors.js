// Where the predictions went wrong: the confusion matrix, and the most confident mistakes.

const MOST_IN_TABLE = 26; // Beyond so many words, the matrix is drawn without numbers.

function drawHeatMap(chart) {
  const { words, confusion } = report;
  const side = Math.min(720, chart.clientWidth) - 6; // The last names overhang.
  const margin = Math.min(72, side / 5);
  const cell = (side - margin) / words.length;
  const at = (word) => margin + word * cell;
  const spots = confusion.flatMap((counts, truth) => counts.flatMap((count, predicted) => count === 0 ? [] : {
    x: at(predicted + 0.5), y: at(truth + 0.5),
    mark: svg("rect", {
      x: at(predicted), y: at(truth), width: cell, height: cell, ...shade(truth === predicted, count / spansOf(truth)),
    }),
    facts: () => [words[truth], ["Predicted as", shorten(words[predicted], 80)],
      ["Spans", `${number(count)} of ${number(spansOf(truth))}`]],
  }));
  const named = [...words.keys()].filter((word) => word % Math.ceil(12 / cell) === 0);
  const name = (word) => shorten(words[word], Math.floor(margin / LETTER));
  put(chart, svg("svg", { width: "100%", height: side + 6, "aria-hidden": true },
    svg("rect", { class: "none", x: margin, y: margin, width: side - margin, height: side - margin }),
    svg("g", { class: "axes" }, named.map((word) => [
      svg("text", { x: margin - 4, y: at(word + 0.5) + 4, "text-anchor": "end" }, name(word)),
      svg("text", { transform: `translate(${at(word + 0.5) + 4} ${margin - 4}) rotate(-90)`, "text-anchor": "start" },
        name(word)),
    ])),
    spots.map((spot) => spot.mark)));
  explain(chart, "Confusion matrix", spots);
}

function showConfusion() {
  const { words, confusion } = report;
  const chart = words.length > MOST_IN_TABLE && html("div", { id: "heat", class: "chart" });
  put(byId("confusion"), html("h2", {}, "Confusion matrix ", html("small", {}, source)),
    html("p", { class: "hint" }, "Rows are true words and columns the most probable ones, so the diagonal is correct. ",
      chart ? "Point at a cell to read its words." : "Recall is the share of a word that was recognised."),
    chart || confusionTable(words, confusion));
  if (chart) atEachWidth(chart, () => drawHeatMap(chart));
}

function showMistakes() {
  const { mistakes, confusion } = report;
  const all = report.tested_spans - sum(confusion.map((counts, word) => counts[word]));
  const heading = html("h2", {}, "Most confident mistakes");
  if (all === 0) return put(byId("mistakes"), heading, html("p", { class: "hint" }, "Every span was recognised."));
  const word = (text) => html("td", { title: text }, html("bdi", { class: "word" }, text));
  put(byId("mistakes"), heading,
    html("p", { class: "hint" }, mistakes.length < all && `${number(mistakes.length)} of `,
      `${counted(all, "mistake")}. Listen to them, as a wrong label looks the same.`),
    html("table", {},
      html("thead", {}, html("tr", {}, ["Recording", "Label", "Predicted", "Probability"].map((name) =>
        html("th", { scope: "col" }, name)))),
      html("tbody", {}, mistakes.map(({ path, start, end, label, prediction, probability }) => html("tr", {},
        html("td", {}, html("bdi", {}, path), " ", html("small", {}, `${start.toFixed(2)}–${end.toFixed(2)} s`)),
        word(label), word(prediction), html("td", {}, probability.toFixed(3)))))));
}
