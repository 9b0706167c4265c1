// The map of the topics. With a word selected, it shows how that word's tokens are shared among them.

import { circle, marksOf, showChart } from "/kit/chart.js";
import { byId, drawOnResize, html, put, svg, textWidth } from "/kit/dom.js";
import { fixed, percent, shorten, significant } from "/kit/format.js";
import { report } from "/kit/frame.js";
import {
  byShare, firstWords, ofImages, putKeepingFocus, select, selected, subscribe, topicPicture, topicRow, topics,
} from "./model.js";

const MOST_APART = 300; // More discs than this are left to overlap.
const MOST_LABELS = 150; // With more discs than this, only some are labelled.
const MOST_NUMBERED = 60; // With more discs than this, a label has a word in place of the topic's number.
const LABEL_ROOM = 21; // The radius kept free around a small disc for its label.
const LINE_HEIGHT = 13;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** A disc for each topic, largest first. Both axes have one scale, and a zoom closes in on `centre`. */
function discsAt(width, height, zoom, centre) {
  const covered = Math.min(0.3, 0.2 + 0.004 * topics.length) * width * height;
  const unit = Math.min(Math.sqrt(covered / Math.PI), Math.min(width, height) / 6 / Math.sqrt(byShare[0].share || 1));
  const margin = Math.max(LABEL_ROOM, unit * Math.sqrt(byShare[0].share)) + 8;
  const [across, up] = ["x", "y"].map((axis) => {
    const values = topics.map((topic) => topic[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { size: Math.max(high - low, 1e-3), middle: centre[axis] + ((low + high) / 2 - centre[axis]) / zoom ** 2 };
  });
  const pixels = zoom * Math.min((width - 2 * margin) / across.size, (height - 2 * margin) / up.size);
  return byShare.map((topic) => ({
    topic,
    x: width / 2 + pixels * (topic.x - across.middle),
    y: height / 2 - pixels * (topic.y - up.middle),
    radius: Math.max(1.5, unit * Math.sqrt(topic.share) * zoom ** 0.3),
  }));
}

const isInside = ({ x, y }, width, height, by = 0) => x >= by && y >= by && x <= width - by && y <= height - by;

/** Moves each disc to the nearest point, along a spiral, that no larger one has taken. */
function separate(discs, width, height) {
  const least = Math.min(LABEL_ROOM, Math.sqrt((0.13 * width * height) / discs.length));
  const room = (disc) => Math.max(least, disc.radius) + 1;
  const placed = [];
  for (const disc of discs.filter((one) => isInside(one, width, height))) {
    for (let step = 0; step < 20000; step++) {
      const [away, angle] = [2.5 * Math.sqrt(step), step * GOLDEN_ANGLE];
      const point = { x: disc.x + away * Math.cos(angle), y: disc.y + away * Math.sin(angle) };
      const touches = (other) => (other.x - point.x) ** 2 + (other.y - point.y) ** 2 < (room(other) + room(disc)) ** 2;
      if (!isInside(point, width, height, room(disc)) || placed.some(touches)) continue;
      Object.assign(disc, point);
      break;
    }
    placed.push(disc);
  }
}

/** Keeps one disc in each cell of a grid, so that the labels of a crowded map are spread evenly. */
function firstInEachCell(discs) {
  const cells = new Map();
  for (const disc of discs) {
    const cell = `${Math.floor(disc.x / 48)} ${Math.floor(disc.y / 28)}`;
    if (!cells.has(cell)) cells.set(cell, disc);
  }
  return [...cells.values()];
}

/**
 * `candidatesOf(disc)` returns a disc's possible labels, each a list of lines, from the shortest to the longest.
 * In each round every disc takes its next one if that overlaps no other, so long labels cannot crowd out short ones.
 */
function placeLabels(discs, width, candidatesOf) {
  const choices = discs.map(candidatesOf);
  const labels = new Map();
  const covers = (a, b) => Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < LINE_HEIGHT;
  for (let round = 0; choices.some((choice) => round < choice.length); round++) {
    discs.forEach((disc, index) => {
      const lines = choices[index][round]?.map((text, row, all) => {
        const half = textWidth(text, "600 11px") / 2 + 1;
        const x = Math.max(half, Math.min(width - half, disc.x));
        return { text, half, x, y: disc.y + LINE_HEIGHT * (row - (all.length - 1) / 2) };
      });
      const clashes = ([other, taken]) => other !== disc && taken.some((a) => lines.some((b) => covers(a, b)));
      if (lines && ![...labels].some(clashes)) labels.set(disc, lines);
    });
  }
  return labels;
}

let drawnMap;

function labelCandidates({ topic, radius }) {
  const id = `${topic.index}`;
  if (ofImages) return drawnMap.crowded ? [[id]] : [];
  const names = firstWords(topic, Math.max(1, Math.min(4, Math.floor((radius - 4) / 12))));
  const first = (count, letters) => [id, ...names.slice(0, count).map((name) => shorten(name, letters))];
  const fuller = names.map((_, index) => first(index + 1, Math.max(13, Math.floor(radius / 3))));
  if (drawnMap.discs.length <= MOST_NUMBERED) return [[id], first(1, 6), first(1, 8), ...fuller];
  if (topic === selected.topic) return [first(1, 13)];
  return (drawnMap.crowded ? [13] : [5, 7, 13]).map((letters) => first(1, letters).slice(1));
}

function pictureInDisc({ topic, x, y, radius }) {
  const side = 1.4 * radius;
  return svg("foreignObject", { x: x - side / 2, y: y - side / 2, width: side, height: side }, topicPicture(topic));
}

function mapNote() {
  const { explained, cutoff } = report.map;
  return [
    selected.word ? "Orange areas show how the word is shared out." : "Area is the share of the tokens.",
    topics.length > 1 && " Topics with similar words lie close.",
    topics.length > 3 && ` The map keeps ${percent(explained)} of their squared Jensen–Shannon distances.`,
    cutoff > 0 && ` Probabilities below ${significant(cutoff, 1)} were pooled.`,
  ];
}

function paintMap() {
  const { discs, width, overlay } = drawnMap;
  const shares = new Map(selected.word?.spread);
  const shareOf = (disc) => shares.get(disc.topic.index) ?? 0;
  const priority = (disc) => (disc.topic === selected.topic ? 2 : shareOf(disc));
  for (const { topic, mark } of discs) mark.classList.toggle("selected", topic === selected.topic);
  byId("map").classList.toggle("tracing", Boolean(selected.word));

  const largest = Math.max(30, discs[0]?.radius ?? 0);
  const queue = discs.toSorted((a, b) => priority(b) - priority(a));
  const labels = placeLabels(drawnMap.crowded ? firstInEachCell(queue) : queue, width, labelCandidates);
  put(overlay,
    discs.filter(shareOf).map((disc) =>
      circle([disc.x, disc.y], largest * Math.sqrt(shareOf(disc)), { class: "trace" })),
    [...labels].map(([disc, lines]) => svg("text", { class: disc.topic === selected.topic ? "selected" : "" },
      lines.map(({ text, x, y }) => svg("tspan", { x, y: y + 4 }, text)))));
  put(byId("map-note"), mapNote());
}

function drawMap() {
  const chart = byId("map");
  const width = chart.clientWidth;
  const height = Math.round(Math.min(topics.length > 3 ? 500 : 380, width * 1.1));
  const discs = discsAt(width, height, 2 ** byId("zoom").value, selected.topic)
    .filter((disc) => isInside(disc, width, height, -disc.radius));
  const apart = byId("apart").checked && discs.length <= MOST_APART;
  byId("apart").disabled = discs.length > MOST_APART;
  if (apart) separate(discs, width, height);

  for (const disc of discs) {
    const { topic } = disc;
    disc.mark = circle([disc.x, disc.y], disc.radius, { class: "topic", "data-topic": topic.index });
    disc.select = () => select({ topic });
    disc.tooltip = () => [`Topic ${topic.index}: ${firstWords(topic, 6).join(" ")}`, ["Share", percent(topic.share)],
      ["Coherence", fixed(topic.coherence, 3)]];
  }
  const crowded = discs.length > MOST_LABELS;
  drawnMap = { discs, width, height, crowded, overlay: svg("g") };
  chart.classList.toggle("haloed", crowded || !apart);
  const marks = [marksOf(discs), ofImages && !crowded && discs.map(pictureInDisc), drawnMap.overlay];
  showChart(chart, { description: "Map of the topics, largest first", height, marks, targets: discs });
  paintMap();
}

function drawNearest() {
  const { index, nearest } = selected.topic;
  putKeepingFocus(byId("nearest"), !selected.word && nearest.length > 0 && [
    html("h3", { class: "clipped" }, `Nearest to topic ${index}`, html("small", {}, "by distance, from 0 to 1")),
    html("div", { class: "bars" },
      nearest.map(([other, distance]) => topicRow(topics[other], distance, distance.toFixed(3)))),
  ]);
}

export function showMap() {
  subscribe(["topic", "word", "lambda"], drawNearest);
  byId("view").hidden = topics.length <= 2;
  byId("zoom").oninput = byId("apart").onchange = drawMap;
  drawOnResize(byId("map"), drawMap);
  subscribe(["topic", "word", "lambda"], () => {
    if (!drawnMap) return; // The page has not been visible yet.
    const { discs, width, height } = drawnMap;
    const inView = discs.some((disc) => disc.topic === selected.topic && isInside(disc, width, height));
    (inView ? paintMap : drawMap)();
  });
}
