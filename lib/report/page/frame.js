// What reports share besides charts: their data, the header and footer, and tables.

import { byId, html, put } from "./dom.js";
import { finite, number, percent, significant, sum } from "./format.js";

export const report = JSON.parse(byId("data").textContent);
export const main = document.querySelector("main");

/** A named value in the header or the footer. */
export const entry = (name, value, note) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value), note && html("dd", { class: "hint" }, note));

export const hint = (...children) => html("p", { class: "hint" }, children);

/** Shows the header and the cards. Call it before drawing charts, which need their width. */
export function showPage(heading, { about, figures }) {
  document.title = `${heading} – ${document.title}`;
  put(document.querySelector("h1"), heading);
  put(byId("about"), about);
  put(byId("figures"), figures);
  main.hidden = false;
}

export function showSettings(settings) {
  put(byId("settings"),
    Object.entries(settings).map(([name, value]) =>
      entry(name.replaceAll("_", " "), finite(value) ? significant(value, 6) : String(value))),
    entry("equirun", report.version), entry("digest", html("code", {}, report.digest)));
}

/** `head` and `body` are lists of rows, and a row is a list of cells. */
export function table(attributes, head, body) {
  const rows = (tag, list) => html(tag, {}, list.map((cells) => html("tr", {}, cells)));
  return html("table", attributes, rows("thead", head), rows("tbody", body));
}

/** The attributes that colour a cell of a confusion matrix. The square root keeps rare mistakes visible. */
export const shade = (correct, share) => ({ class: correct ? "right" : "wrong", "--weight": Math.sqrt(share) });

/** `confusion[truth][predicted]` is a count, and both index `names`. Each row ends with its recall. */
export function confusionTable(names, confusion) {
  const heading = (name, scope) => html("th", { scope, title: name }, html("span", { class: "clipped" }, name));
  const head = [
    [html("td"), html("th", { colspan: names.length, class: "side" }, "Predicted")],
    [html("th", { class: "side" }, "True"), names.map((name) => heading(name, "col")),
      html("th", { class: "side recall" }, "Recall")],
  ];
  const body = confusion.map((counts, truth) => {
    const total = sum(counts);
    const cells = counts.map((count, predicted) => count === 0 ? html("td", { class: "none" }, "·") : html("td", {
      ...shade(truth === predicted, count / total),
      title: `${percent(count / total)} of ${names[truth]} predicted as ${names[predicted]}`,
    }, number(count)));
    return [heading(names[truth], "row"), cells, html("td", { class: "recall" }, percent(counts[truth] / total))];
  });
  const shape = `${names.length <= 4 ? "few" : "many"} ${names.some((name) => name.length > 3) ? "wordy" : ""}`;
  return html("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Confusion matrix" },
    table({ class: `matrix ${shape}` }, head, body));
}
