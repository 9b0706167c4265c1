// One query's terms, with type size by frequency.

import { html, hue, rove } from "./dom.js";
import { counted, number, percent, queryName } from "./format.js";
import { pack } from "./layout.js";
import { go } from "./state.js";

const LEAST_SIZE = 13;
const LINE_HEIGHT = 1.2;
const ruler = document.createElement("canvas").getContext("2d");

/** A term's numbers in words. */
export function termFacts(term, cluster, hot) {
  const before = cluster.periods?.previous_matches;
  return [
    `${percent(term.share)} of ${counted(cluster.matches, "post")}`,
    before > 0 && `${percent(term.baseline_documents / before)} before`,
    !cluster.periods && cluster.matches < hot.posts && `${percent(term.baseline_documents / hot.posts)} overall`,
    counted(term.count, "use"),
  ].filter(Boolean).join(" · ");
}

/** From 0 to 1. The query's own words would dwarf all others, so they take no part in the scale. */
function weights(terms, rank) {
  const root = (term) => Math.sqrt(rank === "count" ? term.count : term.documents);
  const others = terms.filter((term) => !term.in_query).map(root);
  const [least, most] = [Math.min(...others), Math.max(...others)];
  // A narrow spread of frequencies should not look like a wide one.
  const spread = Math.max(most - least, most / 2);
  return terms.map((term) => (term.in_query ? 0.15 : (root(term) - least) / spread));
}

/** The cloud aims at `height`, but never at the cost of a term. */
function arrange(field, words, height) {
  const width = field.clientWidth;
  const { fontFamily } = getComputedStyle(field);
  const boxes = words.map(({ button, weight }) => {
    ruler.font = `${getComputedStyle(button).fontWeight} 100px ${fontFamily}`;
    return { button, weight, ems: ruler.measureText(button.textContent).width / 100 + 0.5 };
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
      class: `word ${tier}`, "data-term": term.term, title: `No. ${rank + 1}: ${termFacts(term, cluster, hot)}`,
      onclick: () => go({ cloud: place, term: button.getAttribute("aria-pressed") === "true" ? "" : term.term }),
    }, term.term);
    return { button, weight: weight[rank] };
  });
  rove(words.map((word) => word.button));

  const field = html("div", { class: "field" }, words.map((word) => word.button));
  const element = html("div", { class: `cloud ${hue(place)}`, role: "group", "aria-label": queryName(cluster.query) },
    html("h2", {},
      html("button", { class: "name", title: "Show its posts", onclick: () => go({ cloud: place, term: "" }) },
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
