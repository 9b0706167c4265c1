// The report of a speech model. Its data:
//
//   audio, recordings, spans, audio_seconds   of the set that was trained on, or else of the one that was predicted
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

import {
  DIGIT_WIDTH, hueAmong, lineChart, marksOf, percentTick, plot, polyline, showChart, withOwnHue,
} from "/kit/chart.js";
import { byId, drawOnResize, html, put, svg } from "/kit/dom.js";
import { counted, finite, number, percent, shorten, significant, sum } from "/kit/format.js";
import { confusionTable, entry, hint, report, shade, showPage, showSettings, table } from "/kit/frame.js";

const source = `${report.source}, ${counted(report.tested_spans, "span")}`;
const validated = report.validation_recordings > 0;
const spansOf = (word) => sum(report.confusion[word]);

/** To four decimal places. A value below 1 is never rounded up to 1. */
const fraction = (value) => (value < 1 ? Math.min(0.9999, value) : 1).toFixed(4);

// Each word's precision against its recall. The list of average precisions is their legend.

/** The words that have spans, weakest first. */
const ranked = [...report.words.keys()].filter((word) => finite(report.average_precision[word]))
  .sort((a, b) => report.average_precision[a] - report.average_precision[b]);
const coloured = withOwnHue(ranked);

/** A staircase, since the area under that is the average precision. */
const curveOf = (word, xOf, yOf) => report.curves[word].flatMap(([recall, precision], index, all) =>
  [[xOf(all[index - 1]?.[0] ?? 0), yOf(precision)], [xOf(recall), yOf(precision)]]);

function drawCurves(selected) {
  const chart = byId("curves");
  const shown = selected === null ? ranked : [selected];
  const lowest = shown.flatMap((word) => report.curves[word]).reduce((low, point) => Math.min(low, point[1]), 0.9);
  const x = { title: "Recall", range: [0, 1], text: percentTick };
  const y = { title: "Precision", range: [lowest, 1], rounded: true, text: percentTick };
  plot(chart, { x, y, height: Math.max(300, Math.min(420, 0.8 * chart.clientWidth)) }, (xOf, yOf) => {
    const plain = (word) => selected === null && !coloured.includes(word);
    const lines = new Map(shown.map((word) => [word, polyline(curveOf(word, xOf, yOf),
      { "--hue": hueAmong(coloured, word, selected), class: plain(word) ? "plain" : "" })]));
    const targets = shown.flatMap((word) => report.curves[word].map(([recall, precision, threshold]) => ({
      x: xOf(recall), y: yOf(precision), mark: lines.get(word),
      tooltip: () => [report.words[word], ["Threshold", significant(threshold)], ["Precision", percent(precision)],
        ["Recall", percent(recall)]],
    })));
    return { targets, marks: [...lines.values()].reverse() };
  });
}

function showCurves() {
  let selected = null;
  const buttons = ranked.map((word) => html("button", {
    "--hue": hueAmong(coloured, word), "--weight": report.average_precision[word], "aria-pressed": false,
    title: `${report.words[word]}: ${counted(spansOf(word), "span")}`,
    onclick() {
      selected = word === selected ? null : word;
      buttons.forEach((button, index) => (button.ariaPressed = ranked[index] === selected));
      drawCurves(selected);
    },
  }, html("bdi", { class: "clipped" }, report.words[word]), html("span", { class: "bar" }),
  html("span", { class: "value" }, fraction(report.average_precision[word]))));
  put(byId("words"), buttons);
  const untested = report.words.filter((_, word) => !finite(report.average_precision[word]));
  put(byId("untested"), untested.length > 0 && ["Without spans to test on: ", shorten(untested.join(", "), 200)]);
  drawOnResize(byId("curves"), () => drawCurves(selected));
}

// The confusion matrix, and the most confident mistakes.

const MOST_IN_TABLE = 26; // With more words than this, the matrix is a heat map without numbers.

function drawHeatMap(chart) {
  const { words, confusion } = report;
  const side = Math.min(720, chart.clientWidth) - 6; // Leaves room for the last labels.
  const margin = Math.min(72, side / 5);
  const cell = (side - margin) / words.length;
  const at = (word) => margin + word * cell;
  const targets = confusion.flatMap((counts, truth) => counts.flatMap((count, predicted) => count === 0 ? [] : {
    x: at(predicted + 0.5), y: at(truth + 0.5),
    mark: svg("rect", {
      x: at(predicted), y: at(truth), width: cell, height: cell, ...shade(truth === predicted, count / spansOf(truth)),
    }),
    tooltip: () => [words[truth], ["Predicted as", shorten(words[predicted], 80)],
      ["Spans", `${number(count)} of ${number(spansOf(truth))}`]],
  }));
  const named = [...words.keys()].filter((word) => word % Math.ceil(12 / cell) === 0);
  const name = (word) => shorten(words[word], Math.floor(margin / DIGIT_WIDTH));
  const marks = [
    svg("rect", { class: "none", x: margin, y: margin, width: side - margin, height: side - margin }),
    svg("g", { class: "axes" }, named.map((word) => [
      svg("text", { x: margin - 4, y: at(word + 0.5) + 4, "text-anchor": "end" }, name(word)),
      svg("text", { transform: `translate(${at(word + 0.5) + 4} ${margin - 4}) rotate(-90)`, "text-anchor": "start" },
        name(word)),
    ])),
    marksOf(targets),
  ];
  showChart(chart, { description: "Confusion matrix", height: side + 6, marks, targets });
}

function showConfusion() {
  const { words, confusion } = report;
  const chart = words.length > MOST_IN_TABLE && html("div", { id: "heat", class: "chart" });
  put(byId("confusion"), html("h2", {}, "Confusion matrix ", html("small", {}, source)),
    hint("Rows are true words and columns the most probable ones, so the diagonal is correct. ",
      chart ? "Point at a cell to read its words." : "Recall is the share of a word that was recognised."),
    chart || confusionTable(words, confusion));
  if (chart) drawOnResize(chart, () => drawHeatMap(chart));
}

function showMistakes() {
  const { mistakes, confusion } = report;
  const all = report.tested_spans - sum(confusion.map((counts, word) => counts[word]));
  const heading = html("h2", {}, "Most confident mistakes");
  if (all === 0) return put(byId("mistakes"), heading, hint("Every span was recognised."));
  const word = (text) => html("td", { title: text }, html("bdi", { class: "word clipped" }, text));
  put(byId("mistakes"), heading,
    hint(mistakes.length < all && `${number(mistakes.length)} of `,
      `${counted(all, "mistake")}. Listen to them, as a wrong label looks the same.`),
    table({}, [["Recording", "Label", "Predicted", "Probability"].map((name) => html("th", { scope: "col" }, name))],
      mistakes.map(({ path, start, end, label, prediction, probability }) => [
        html("td", {}, html("bdi", {}, path), " ", html("small", {}, `${start.toFixed(2)}–${end.toFixed(2)} s`)),
        word(label), word(prediction), html("td", {}, probability.toFixed(3)),
      ])));
}

// The loss of each batch.

const LOSSES = { first_loss: "Before the batch", last_loss: "After the batch", validation_loss: "Validation" };

function showTraining() {
  const { steps } = report;
  const series = Object.keys(LOSSES).filter((name) => steps.some((step) => finite(step[name])));
  const most = steps.reduce((high, step) => Math.max(high, ...series.map((name) => step[name] ?? 0)), 0);
  const x = { title: "Batch", range: [0.5, steps.length + 0.5], whole: true };
  const y = { title: "Loss", range: [0, most || 1], rounded: true };
  const tooltip = (step) => [
    `Batch ${step.batch}${validated && step.batch === report.kept_batch ? ", which was kept" : ""}`,
    ...series.filter((name) => finite(step[name])).map((name) => [LOSSES[name], significant(step[name])]),
    ...(finite(step.validation_accuracy) ? [["Validation accuracy", percent(step.validation_accuracy)]] : []),
  ];
  put(byId("lines"), series.map((name) => html("span", { class: name }, LOSSES[name])));
  put(byId("validation-note"), validated && "Validation has no background spans, so its loss is on its own scale.");
  const chart = byId("losses");
  drawOnResize(chart, () => lineChart(chart, { x, y, height: 260 }, { rows: steps, along: "batch", series, tooltip }));
}

// The header and the footer.

function soundLength(seconds) {
  if (seconds < 120) return `${significant(seconds, 2)} seconds`;
  return seconds < 7200 ? `${significant(seconds / 60, 2)} minutes` : `${significant(seconds / 3600, 2)} hours`;
}

function showSummary() {
  const { words, settings, unknown_spans: unknown } = report;
  const sound = `${counted(report.spans, "span")} in ${counted(report.recordings, "recording")}, `
    + `${soundLength(report.audio_seconds)} of sound`;
  const about = [
    `A detector of ${counted(words.length, "word")} ${report.steps ? "was trained on" : "heard"} ${sound}.`,
    validated && ` ${number(report.validation_recordings)} of the recordings served only for validation.`,
    unknown > 0 && ` Other words, in ${counted(unknown, "span")}, count against precision only.`,
  ];
  const figures = [
    entry("Accuracy", percent(report.accuracy), source),
    entry("Mean average precision", fraction(report.mean_average_precision), `Over ${counted(ranked.length, "word")}`),
    entry("Parameters", number(report.parameters), settings.layers),
  ];
  showPage(report.audio, { about, figures });
  showSettings(settings);
}

const tableIsWide = report.words.length > 12 && report.words.length <= MOST_IN_TABLE;
for (const card of ["confusion", "mistakes"]) byId(card).classList.toggle("wide", tableIsWide);
byId("training").hidden = !report.steps;
showSummary();
showCurves();
showConfusion();
showMistakes();
if (report.steps) showTraining();
