// The report of a topic model: its header, the lists of all topics, and the charts of its training.

import { circle, dotsIfFew, extent, lineChart, padded } from "/kit/chart.js";
import { byId, drawOnResize, html, put, rovingTabindex } from "/kit/dom.js";
import { counted, finite, fixed, number, percent, significant, sum } from "/kit/format.js";
import { entry, main, report, showPage, showSettings } from "/kit/frame.js";
import { showMap } from "./map.js";
import {
  byShare, firstWords, ofImages, select, selected, subscribe, syncWithUrl, topicPicture, topics, wordName,
} from "./model.js";
import { showDocuments, showSearch, showTopic } from "./words.js";

const FIRST_SHOWN = 100; // How many topics a list shows at first.

function showSummary() {
  const { settings, perplexity, training_perplexity: training } = report;
  const meanOf = (key) => sum(topics.map((topic) => topic[key])) / topics.length;
  const unfilled = topics.filter((topic) => topic.empty || "copy_of" in topic).length;
  const figures = [
    entry("Topics", number(topics.length), `${settings.workload.toUpperCase()}, by ${settings.method}`),
    unfilled > 0 && entry("Unfilled", number(unfilled), "Empty topics, or copies"),
    entry(ofImages ? "Images" : "Documents", number(report.documents), counted(report.tokens, "token")),
    entry("Words", number(report.vocabulary_size), "In the vocabulary"),
    entry("Perplexity", significant(perplexity ?? training),
      finite(perplexity) ? `Held out; ${significant(training)} in training` : "In training"),
    "coherence" in topics[0] && entry("Coherence", fixed(meanOf("coherence"), 3), "Mean NPMI"),
    entry("Diversity", fixed(meanOf("diversity"), 2), "Mean of the topics"),
  ];
  showPage(report.corpus ?? counted(topics.length, `${settings.workload.toUpperCase()} topic`), { figures });
  showSettings(settings);
}

/** Marks the selected topic's button in a list. */
function markSelected(list) {
  const buttons = [...list.querySelectorAll("button")];
  for (const button of buttons) button.ariaPressed = button.dataset.key === `${selected.topic.index}`;
  rovingTabindex(buttons);
}

/** Sets up the card's `.more` button, which calls `draw`. Returns a function that tells how many topics to list. */
function showMoreButton(card, draw) {
  const button = card.querySelector(".more");
  let shown = FIRST_SHOWN;
  function offer() {
    button.hidden = shown >= topics.length;
    put(button, `Show more than ${number(shown)} of ${number(topics.length)}`);
  }
  button.onclick = () => {
    shown *= 4;
    offer();
    draw();
  };
  offer();
  return () => shown;
}

const COLUMNS = [
  { key: "index", title: "Topic", ascending: true },
  { key: "share", title: "Share", text: percent },
  { key: "leads", title: "Documents", text: number },
  { key: "coherence", title: "Coherence", text: (value) => fixed(value, 3) },
  { key: "diversity", title: "Diversity", text: (value) => fixed(value, 2) },
  { key: "alpha", title: "α", text: (value) => significant(value, 3) },
];

/** Also scrolls to the topic's cards, which may be out of sight from the table. */
function visit(topic) {
  select({ topic });
  byId("topic").scrollIntoView({ block: "nearest" });
}

function showTable() {
  const columns = COLUMNS.filter(({ key }) => key in topics[0]);
  const body = html("tbody");
  const shown = showMoreButton(byId("all"), drawRows);
  let order = { key: "share", ascending: false };

  const headings = columns.map(({ key, title, ascending = false }) => html("th", { scope: "col", class: key },
    html("button", { onclick() {
      order = { key, ascending: key === order.key ? !order.ascending : ascending };
      drawRows();
    } }, title)));

  function drawRows() {
    const { key, ascending } = order;
    for (const heading of headings)
      heading.ariaSort = heading.className !== key ? null : ascending ? "ascending" : "descending";
    const sorted = topics.toSorted((a, b) => (ascending ? 1 : -1) * (a[key] - b[key]));
    put(body, sorted.slice(0, shown()).map((topic) => html("tr", { onclick: () => visit(topic) },
      html("th", { scope: "row" },
        html("button", { "data-key": topic.index }, `${topic.index}`, ofImages && topicPicture(topic))),
      columns.slice(1).map((column) => html("td", { class: column.key }, column.text(topic[column.key]))),
      html("td", { class: "words" }, firstWords(topic, ofImages ? 6 : 12).map((name) => [wordName(name), " "])))));
    markSelected(body);
  }

  put(byId("all").querySelector("table"),
    html("thead", {}, html("tr", {}, headings, html("th", { scope: "col", class: "words" }, "Most relevant words"))),
    body);
  subscribe(["lambda"], drawRows);
  subscribe(["topic"], () => markSelected(body));
}

function showGallery() {
  const list = byId("pictures");
  const shown = showMoreButton(byId("gallery"), drawPictures);
  function drawPictures() {
    put(list, byShare.slice(0, shown()).map((topic) =>
      html("button", { "data-key": topic.index, onclick: () => select({ topic }) },
        topicPicture(topic), html("b", {}, `${topic.index}`), html("small", {}, percent(topic.share)))));
    markSelected(list);
  }
  drawPictures();
  subscribe(["topic"], () => markSelected(list));
}

const SCORES = { perplexity: "Held-out perplexity", coherence: "Coherence", diversity: "Diversity" };

/** A line of the rows' field `key`, with a y axis fitted to its values. */
function showLine(chart, { x, title, key, ...line }) {
  const y = { title, range: extent(line.rows.map((row) => row[key])), rounded: true };
  drawOnResize(chart, () => lineChart(chart, { x: { ...x, whole: true }, y, height: 240 }, { ...line, series: [key] }));
}

function showConvergence() {
  const rows = report.curve.filter(([, value]) => finite(value)).map(([sweep, perplexity]) => ({ sweep, perplexity }));
  byId("convergence").hidden = rows.length === 0;
  if (rows.length === 0) return;
  put(byId("convergence").querySelector("p"),
    `Training ${report.converged ? "converged" : "was stopped"} after ${counted(report.settings.sweeps, "sweep")}.`,
    !report.converged && " If the line is still falling, more would fit better.");
  const x = { title: "Sweep", range: [0, Math.max(1, rows.at(-1).sweep)] };
  const tooltip = (row) => [`After ${counted(row.sweep, "sweep")}`, ["Perplexity", significant(row.perplexity, 5)]];
  showLine(byId("curve"), { x, title: "Training perplexity", key: "perplexity", rows, along: "sweep", tooltip });
}

function showComparison() {
  const fits = report.compared.toSorted((a, b) => a.topics - b.topics);
  const x = { title: "Topics", range: padded(extent(fits.map((fit) => fit.topics))) };
  const charts = Object.keys(SCORES).map((key) => html("div", { class: `chart ${key}` }));
  put(byId("scores"), charts);
  const tooltip = (fit) => [counted(fit.topics, "topic"),
    ...Object.entries(SCORES).map(([key, title]) => [title, significant(fit[key])]), ["Sweeps", number(fit.sweeps)]];
  Object.entries(SCORES).forEach(([key, title], index) => {
    const rows = fits.filter((fit) => finite(fit[key]));
    const kept = rows.findIndex((fit) => fit.topics === topics.length);
    const dots = (points) => [dotsIfFew(points), kept >= 0 && circle(points[kept], 7, { class: "ring" })];
    showLine(charts[index], { x, title, key, rows, along: "topics", tooltip, dots });
  });
}

main.classList.toggle("images", ofImages);
byId("gallery").hidden = !ofImages;
byId("comparison").hidden = report.compared.length === 0;
syncWithUrl();
showSummary();
if (ofImages) showGallery();
showTopic();
showDocuments();
showSearch();
showTable();
showMap();
showConvergence();
if (report.compared.length > 0) showComparison();
