// The clouds side by side, and the links between those that share a term.

import { byId, drawOnResize, html, put, rovingTabindex, svg } from "./kit/dom.js";
import { cloud } from "./cloud.js";
import { queryClass, queryName } from "./labels.js";
import { search } from "./state.js";

const stage = byId("stage");
const wires = svg("svg", { class: "wires", "aria-hidden": true });
const threads = svg("svg", { class: "wires threads", "aria-hidden": true });
let clouds = [];
let bridges = [];

/** A curve between the facing sides of two elements. */
function curve(from, to, place, sideways) {
  const origin = stage.getBoundingClientRect();
  const [a, b] = [from, to].map((element) => element.getBoundingClientRect());
  const port = (own, other) => (sideways
    ? [own.x < other.x ? own.right : own.left, own.y + own.height / 2]
    : [own.x + own.width / 2, own.y < other.y ? own.bottom : own.top]);
  const [[x1, y1], [x2, y2]] = [port(a, b), port(b, a)].map(([x, y]) => [x - origin.x, y - origin.y]);
  const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
  const bends = sideways ? `${x} ${y1} ${x} ${y2}` : `${x1} ${y} ${x2} ${y}`;
  return svg("g", { class: queryClass(place) },
    svg("path", { d: `M${x1} ${y1}C${bends} ${x2} ${y2}` }), svg("circle", { cx: x1, cy: y1, r: 3 }));
}

/** With two clouds, each link lies between them and has a curve to both. With more, each group of links has one. */
function drawWires() {
  const between = clouds.length === 2;
  put(wires, bridges.map(({ pair, element, links }) => pair.map((place) =>
    (between ? links.filter((link) => !link.hidden) : [element])
      .map((target) => curve(clouds[place].element, target, place, between)))));
}

/** Highlights a term everywhere, and draws curves from its links to its words in the clouds. */
function highlight(term) {
  for (const element of stage.querySelectorAll("[data-term]"))
    element.classList.toggle("traced", element.dataset.term === term);
  put(threads, bridges.map(({ pair, links }) => links.filter((link) => link.dataset.term === term && !link.hidden)
    .map((link) => pair.map((place) => curve(clouds[place].word(term), link, place, clouds.length === 2)))));
}

/** The group of links for the terms that a `pair` of clouds share. */
function bridge(pair, shared, clusters) {
  const links = shared.map(({ term, query }) => html("button",
    { class: "link clipped", "data-term": term, title: `Search for ${query}`, onclick: () => search([query]) }, term));
  const reveal = (count) => {
    links.forEach((link, place) => (link.hidden = place >= count));
    more.hidden = count >= links.length;
    rovingTabindex(links.slice(0, count), { wrap: true });
  };
  const atFirst = clusters.length === 2 ? 10 : 6;
  const more = html("button", {
    class: "plain",
    onclick: () => {
      reveal(links.length);
      links[atFirst].focus();
      drawWires();
    },
  }, `${links.length - atFirst} more`);
  reveal(atFirst);
  const names = pair.map((place) =>
    html("span", { class: `name clipped ${queryClass(place)}` }, queryName(clusters[place].query)));
  const element = html("div", { class: "bridge" },
    html("h3", {}, clusters.length === 2 ? "In both" : names),
    html("div", { class: "links" }, links, more));
  return { pair, element, links };
}

function arrange() {
  if (stage.clientWidth === 0) return;
  // The window's height, less the controls, the timeline and any links below.
  const spare = innerHeight - (clouds.length > 2 ? 620 : 470);
  clouds.forEach((each) => each.arrange(Math.max(280, Math.min(spare, 560))));
  drawWires();
}

export function showClouds(hot) {
  const clusters = hot.clusters ?? [hot];
  clouds = clusters.map((cluster, place) => cloud(cluster, place, hot));
  bridges = clusters.flatMap((_, first) => clusters.flatMap((_, second) => {
    const shared = (hot.links ?? []).filter((link) => link.clusters[0] === first && link.clusters[1] === second);
    return shared.length > 0 ? bridge([first, second], shared, clusters) : [];
  }));
  const [left, right] = [clouds, bridges].map((parts) => parts.map((part) => part.element));
  stage.className = clouds.length === 2 ? "pair" : "";
  put(stage, wires, threads, clouds.length === 2
    ? html("div", { class: "clouds" }, left[0], right, left[1])
    : [html("div", { class: "clouds" }, left), right.length > 0 && html("div", { class: "bridges" }, right)]);
  put(threads);
  const warnings = new Set(clusters.flatMap((cluster) => cluster.warnings));
  put(byId("warnings"), [...warnings].map((line) => html("li", {}, line)));
  put(byId("legend"), clusters.some((cluster) => cluster.terms.length > 0) && [
    `Size shows ${hot.rank === "count" ? "uses" : "posts"}, and bold the top of the ranking.`,
    bridges.length > 0 && " Click a link to search for both queries and its term.",
  ]);
  arrange();
}

export const selectTerm = (place, term) => clouds.forEach((each, at) => each.select(at === place ? term : null));

drawOnResize(stage, arrange);
for (const type of ["pointerover", "focusin"])
  stage.addEventListener(type, (event) => highlight(event.target.dataset.term));
for (const type of ["pointerleave", "focusout"]) stage.addEventListener(type, () => highlight(undefined));
