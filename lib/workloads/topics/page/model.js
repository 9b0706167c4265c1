// The topics and words of the page, and the reader's selection among them.

import { html, put } from "/kit/dom.js";
import { number } from "/kit/format.js";
import { report } from "/kit/frame.js";

export const words = report.words.map(([name, probability, count, spread]) => ({ name, probability, count, spread }));
export const topics = report.topics.map((topic, index) => ({ ...topic, index }));
export const byShare = topics.toSorted((a, b) => b.share - a.share);
export const ofImages = "picture" in topics[0];

export const selected = { topic: byShare[0], word: null, lambda: 0.6 };
const subscribers = [];

/** Calls `draw` now, and whenever one of the named parts of `selected` changes. */
export function subscribe(parts, draw) {
  subscribers.push({ parts, draw });
  draw();
}

export function select(wanted) {
  const changed = Object.keys(wanted).filter((part) => wanted[part] !== selected[part]);
  Object.assign(selected, wanted);
  for (const { parts, draw } of subscribers) if (parts.some((part) => changed.includes(part))) draw();
}

/** The topic's most relevant words at the selected lambda. Ties go to the commoner word. */
export function ranked(topic) {
  const { lambda } = selected;
  if (topic.ranking?.lambda !== lambda) {
    const uses = topic.uses.map(([index, probability, count]) => ({
      word: words[index], probability, count,
      relevance: Math.log(probability) - (1 - lambda) * Math.log(words[index].probability),
    }));
    topic.ranking = { lambda, uses: uses.sort((a, b) => b.relevance - a.relevance).slice(0, report.ranks) };
  }
  return topic.ranking.uses;
}

export const firstWords = (topic, count) => ranked(topic).slice(0, count).map((use) => use.word.name);

/** Keeps the selection in the URL's fragment, so that a view can be bookmarked. */
export function syncWithUrl() {
  if (location.protocol === "about:") return; // A notebook's frame has no URL that it may change.
  function recall() {
    const saved = new URLSearchParams(location.hash.slice(1));
    const lambda = Math.round(parseFloat(saved.get("lambda")) * report.lambda_steps) / report.lambda_steps;
    select({
      topic: topics[parseInt(saved.get("topic"))] ?? selected.topic,
      word: words.find((word) => word.name === saved.get("word")) ?? null,
      lambda: lambda >= 0 && lambda <= 1 ? lambda : selected.lambda,
    });
  }
  addEventListener("hashchange", recall);
  recall();

  let timer; // Browsers limit how often the URL may change.
  const save = () => history.replaceState(null, "", `#${new URLSearchParams({
    topic: selected.topic.index, lambda: selected.lambda, ...(selected.word && { word: selected.word.name }),
  })}`);
  subscribers.push({ parts: Object.keys(selected), draw() {
    clearTimeout(timer);
    timer = setTimeout(save, 300);
  } });
}

// Elements that several cards use.

export const tokenCount = (count) => (count < 9.95 ? count.toFixed(1) : number(Math.round(count)));

/** Draws a square picture from `hex`, which has the RGBA bytes of each pixel. */
export function picture(hex, name) {
  const bytes = Uint8ClampedArray.from(hex.match(/../g), (digits) => parseInt(digits, 16));
  const side = Math.sqrt(bytes.length / 4);
  const canvas = html("canvas", { width: side, height: side, role: "img", "aria-label": name });
  canvas.getContext("2d").putImageData(new ImageData(bytes, side), 0, 0);
  return canvas;
}

export const topicPicture = (topic) => picture(topic.picture, `Topic ${topic.index}`);

/** In a corpus of images, a word ends with its colour as #rrggbb. */
export const wordName = (name) => html("bdi", { class: "clipped", title: name },
  ofImages && html("span", { class: "swatch", "--hue": name.slice(-7) }), name);

/** A row of a `.bars` list that selects a topic. */
export const topicRow = (topic, weight, value) =>
  html("button", { "data-key": topic.index, onclick: () => select({ topic }) },
    html("span", { class: "name clipped" }, html("b", {}, `${topic.index}`),
      ofImages ? topicPicture(topic) : html("bdi", {}, firstWords(topic, 4).join(" "))),
    html("span", { class: "meter", "--weight": weight }), html("span", { class: "value" }, value));

/** Like put(), but the focus stays on the button with the same `data-key`, or else moves to the first. */
export function putKeepingFocus(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  put(element, children);
  if (!key) return;
  const buttons = [...element.querySelectorAll("[data-key]")];
  (buttons.find((button) => button.dataset.key === key) ?? buttons[0])?.focus({ preventScroll: true });
}
