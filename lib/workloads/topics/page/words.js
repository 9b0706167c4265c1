// The selected topic's words and top documents, and the search for a word.

import { byId, html, put, rovingTabindex } from "/kit/dom.js";
import { counted, number, percent, significant, sum } from "/kit/format.js";
import { report } from "/kit/frame.js";
import {
  firstWords, ofImages, picture, putKeepingFocus, ranked, select, selected, subscribe, tokenCount, topicPicture,
  topicRow, topics, wordName, words,
} from "./model.js";

function drawRanking() {
  const uses = ranked(selected.topic);
  const most = Math.max(...uses.map((use) => use.word.count));
  putKeepingFocus(byId("ranking"), uses.map(({ word, count, probability }) => html("button", {
    "data-key": word.name,
    "aria-pressed": word === selected.word,
    title: `${tokenCount(count)} of ${tokenCount(word.count)} tokens; P(word | topic) = ${significant(probability, 3)}`,
    onclick: () => select({ word: word === selected.word ? null : word }),
  }, wordName(word.name), html("span", { class: "meter", "--weight": count / most, "--overall": word.count / most }),
  html("span", { class: "value" }, tokenCount(count)))));
  rovingTabindex([...byId("ranking").children]);
}

export function showTopic() {
  const step = (by) => () => select({ topic: topics.at((selected.topic.index + by) % topics.length) });
  Object.assign(byId("previous"), { onclick: step(-1), hidden: topics.length === 1 });
  Object.assign(byId("next"), { onclick: step(1), hidden: topics.length === 1 });
  subscribe(["topic"], () => {
    const { topic } = selected;
    put(byId("topic").querySelector("h2"),
      `Topic ${topic.index}`, html("small", {}, topic.empty ? "Empty" : `${percent(topic.share)} of tokens`,
        "copy_of" in topic && `; a copy of topic ${topic.copy_of}`));
    put(byId("portrait"), ofImages && topicPicture(topic));
  });

  const slider = byId("lambda");
  slider.step = 1 / report.lambda_steps;
  slider.oninput = () => select({ lambda: slider.valueAsNumber });
  subscribe(["lambda"], () => {
    slider.value = selected.lambda;
    put(byId("relevance").querySelector("b"), `λ = ${selected.lambda.toFixed(2)}`);
  });
  subscribe(["topic", "word", "lambda"], drawRanking);
}

/** The text, with the `wanted` words marked. Splitting with a capture group leaves the words at the odd indices. */
const marked = (text, wanted) => text.split(/([\p{L}\p{M}\p{N}]+)/u).map((piece, index) =>
  (index % 2 === 1 && wanted.has(piece.toLowerCase()) ? html("mark", {}, piece) : piece));

function exampleItem(example, wanted) {
  const name = report.named ? example.name : `Document ${example.name}`;
  const cells = (example.cells ?? []).map((cell, index) =>
    cell && html("span", { class: "cell" }, html("bdi", {}, report.columns[index]), html("bdi", {}, cell)));
  const commonest = example.commonest?.map((word) => [wanted.has(word) ? html("mark", {}, word) : word, " "]);
  return html("li", {},
    example.picture && picture(example.picture, name),
    html("div", { class: "bar" }, html("bdi", { class: "name clipped", title: name }, name),
      !ofImages && html("small", {}, counted(example.tokens, "token")),
      html("b", { class: "value" }, percent(example.share))),
    cells.some(Boolean) && html("p", { class: "cells" }, cells),
    example.preview && html("p", { class: "preview", dir: "auto" }, marked(example.preview, wanted)),
    commonest && html("p", { class: "preview" }, html("span", { class: "hint" }, "Commonest: "), commonest));
}

export function showDocuments() {
  subscribe(["topic", "lambda"], () => {
    const { examples } = selected.topic;
    const wanted = new Set(firstWords(selected.topic, report.ranks));
    put(byId("examples"), examples.map((example) => exampleItem(example, wanted)),
      examples.length === 0 && html("li", { class: "hint" }, "No document has a token of this topic."));
  });
  subscribe(["topic"], () => byId("examples").scrollTo(0, 0));
}

// The search, and the selected word's spread over the topics.

const MOST_MATCHES = 8;
const MOST_PARTS = 6;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("_", " ");

/** Exact matches come first, then prefixes, then substrings. Ties go to the commoner word. */
function wordsLike(query) {
  const wanted = folded(query);
  const found = words.filter((word) => (word.folded ??= folded(word.name)).includes(wanted));
  const closeness = (word) => (word.name === query) + (word.folded === wanted) + word.folded.startsWith(wanted);
  return found.sort((a, b) => closeness(b) - closeness(a)).slice(0, MOST_MATCHES);
}

function drawSpread() {
  const { word } = selected;
  if (!word) return put(byId("word"));
  const parts = word.spread.slice(0, MOST_PARTS);
  const rest = 1 - sum(parts.map(([, share]) => share));
  putKeepingFocus(byId("word"),
    html("div", { class: "bar" },
      html("h3", { class: "clipped" }, wordName(word.name), html("small", {}, `${tokenCount(word.count)} tokens`),
        rest >= 0.01 && html("small", {}, `(${percent(rest)} in further topics)`)),
      html("button", { "aria-label": "Clear the word", onclick: clearSearch }, "×")),
    html("div", { class: "bars" }, parts.map(([index, share]) => topicRow(topics[index], share, percent(share)))));
}

function clearSearch() {
  byId("search").value = "";
  byId("search").focus({ preventScroll: true });
  search();
}

function search() {
  const query = byId("search").value.trim();
  const found = query ? wordsLike(query) : [];
  const partial = words.length < report.vocabulary_size;
  put(byId("matches"),
    found.length > 1 && found.map((word) =>
      html("button", { class: "clipped", onclick: () => select({ word }) }, wordName(word.name))),
    query && found.length === 0 && `No such word${partial
      ? ` among the ${number(words.length)} on this page, which are the commonest and each topic's best` : ""}.`);
  select({ word: found[0] ?? null });
}

export function showSearch() {
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => {
    const { word } = selected;
    if (event.key === "Enter" && !event.isComposing && word) select({ topic: topics[word.spread[0][0]] });
  };
  subscribe(["word", "lambda"], drawSpread);
}
