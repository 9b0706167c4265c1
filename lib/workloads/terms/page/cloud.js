// One query's terms, with type size by frequency.

import { html, rovingTabindex, textWidth } from "./kit/dom.js";
import { counted, number } from "./kit/format.js";
import { queryClass, queryName } from "./labels.js";
import { navigate } from "./state.js";

const LEAST_SIZE = 13;
const LINE_HEIGHT = 1.2;

const roughPercent = (share) => share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });

/** A term's counts and shares, as one line of text. */
export function termSummary(term, cluster, hot) {
  const before = cluster.periods?.previous_matches;
  return [
    `${roughPercent(term.share)} of ${counted(cluster.matches, "post")}`,
    before > 0 && `${roughPercent(term.baseline_documents / before)} before`,
    !cluster.periods && cluster.matches < hot.posts && `${roughPercent(term.baseline_documents / hot.posts)} overall`,
    counted(term.count, "use"),
  ].filter(Boolean).join(" · ");
}

/** Each term's size, from 0 to 1. The query's own words would dwarf the others, so the scale leaves them out. */
function weights(terms, rank) {
  const root = (term) => Math.sqrt(rank === "count" ? term.count : term.documents);
  const others = terms.filter((term) => !term.in_query).map(root);
  const [least, most] = [Math.min(...others), Math.max(...others)];
  // A narrow spread of frequencies should not look like a wide one.
  const spread = Math.max(most - least, most / 2);
  return terms.map((term) => (term.in_query ? 0.15 : (root(term) - least) / spread));
}

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * Gives each box an x and a y, and returns the height of the whole. The tallest goes in the middle, and each
 * other at the first free place along a spiral, whose turns are `aspect` times as wide as high. The cloud
 * keeps within `width`, and grows upwards and downwards as far as it must. Nothing is random, so a result always
 * looks the same.
 */
function pack(boxes, width, aspect) {
  const GOLDEN_ANGLE = 2.399963;
  const STEP = 4;
  const placed = [];
  for (const box of [...boxes].sort((a, b) => b.height - a.height)) {
    const room = Math.max(0, width - box.width) / 2;
    let obstacle = null; // Tested first, since the box that was last in the way usually still is.
    for (let radius = 0, angle = placed.length * GOLDEN_ANGLE; ; ) {
      const across = radius * aspect * Math.cos(angle);
      box.x = Math.round(room + Math.max(-room, Math.min(room, across)));
      box.y = Math.round(radius * Math.sin(angle) - box.height / 2);
      if (!obstacle || !overlap(box, obstacle)) obstacle = placed.find((other) => overlap(box, other));
      if (!obstacle) break;
      const turn = STEP / Math.max(radius, 2 * STEP);
      angle += turn;
      radius += (STEP * turn) / (2 * Math.PI);
    }
    placed.push(box);
  }
  const top = Math.min(...boxes.map((box) => box.y));
  for (const box of boxes) box.y -= top;
  return Math.max(...boxes.map((box) => box.y + box.height));
}

/** Sizes the words to fill about `height`. If they cannot fit, the cloud grows taller, and no term is dropped. */
function arrange(field, words, height) {
  const width = field.clientWidth;
  const boxes = words.map(({ button, weight }) => {
    const font = `${getComputedStyle(button).fontWeight} 100px`;
    return { button, weight, ems: textWidth(button.textContent, font) / 100 + 0.5 };
  });
  const resize = (largest) => boxes.reduce((area, box) => {
    const least = Math.max(LEAST_SIZE, largest / 4);
    box.size = Math.min(least + box.weight * (largest - least), Math.max(LEAST_SIZE, width / box.ems));
    box.width = Math.min(width, Math.ceil(box.size * box.ems));
    box.height = Math.ceil(box.size * LINE_HEIGHT) + 2;
    return area + box.width * box.height;
  }, 0);
  // An ellipse of packed boxes covers a little over half of its rectangle.
  for (let largest = 96; resize(largest) > 0.58 * width * height && largest > 26; ) largest -= 2;

  field.style.height = `${pack(boxes, width, Math.max(0.8, width / height))}px`;
  for (const { button, size, x, y, width: across, height: down } of boxes) {
    Object.assign(button.style,
      { fontSize: `${size}px`, left: `${x}px`, top: `${y}px`, width: `${across}px`, height: `${down}px` });
  }
}

function emptyState(cluster) {
  const [title, advice] = cluster.matches === 0
    ? ["No posts match", "Try fewer words, a longer range of time or fewer filters."]
    : ["No term stands out", "Try another ranking, or a query with more to compare."];
  return html("div", { class: "empty" }, html("b", {}, title), advice);
}

/** Call `arrange` once `element` is on the page, and when its width changes. */
export function cloud(cluster, place, hot) {
  const weight = weights(cluster.terms, hot.rank);
  const ordinary = cluster.terms[Math.ceil(cluster.terms.length / 4)]?.score; // By score, so that ties look alike.
  const words = cluster.terms.map((term, rank) => {
    const tier = term.in_query ? "own" : term.score > ordinary ? "leading" : "";
    const button = html("button", {
      class: `word ${tier}`, "data-term": term.term, title: `No. ${rank + 1}: ${termSummary(term, cluster, hot)}`,
      onclick: () => navigate({ cloud: place, term: button.ariaPressed === "true" ? "" : term.term }),
    }, term.term);
    return { button, weight: weight[rank] };
  });
  rovingTabindex(words.map((word) => word.button), { wrap: true });

  const field = html("div", { class: "field" }, words.map((word) => word.button));
  const element = html("div",
    { class: `cloud ${queryClass(place)}`, role: "group", "aria-label": queryName(cluster.query) },
    html("h2", {},
      html("button",
        { class: "name clipped", title: "Show its posts", onclick: () => navigate({ cloud: place, term: "" }) },
        queryName(cluster.query)),
      html("small", {}, counted(cluster.matches, "post"),
        cluster.periods && `, ${number(cluster.periods.previous_matches)} before`)),
    words.length > 0 ? field : emptyState(cluster));
  return {
    element,
    word: (term) => words.find(({ button }) => button.dataset.term === term)?.button,
    select: (term) => words.forEach(({ button }) => button.setAttribute("aria-pressed", button.dataset.term === term)),
    arrange: (height) => words.length > 0 && arrange(field, words, height),
  };
}
