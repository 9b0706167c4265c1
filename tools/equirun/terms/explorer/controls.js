// The ranking, the number of terms, the range of times and the filters on columns.

import { byId, html, put } from "./dom.js";
import { clock, iso, number } from "./format.js";
import { current, go } from "./state.js";

const valueName = (value) => value || "(empty)";

/** A menu of one column's values. Its `show` brings it up to date. */
function columnFilter(column, { distinct, commonest }) {
  const posts = new Map(commonest.map((entry) => [entry.value, entry.posts]));
  const prefix = `${column}=`;
  const chosen = () => current().where.filter((condition) => condition.startsWith(prefix))
    .map((condition) => condition.slice(prefix.length))
    .flatMap((list) => (posts.has(list) ? [list] : list.split(",")));
  const choose = (values) => go({
    where: current().where.filter((condition) => !condition.startsWith(prefix))
      .concat(values.length > 0 ? prefix + values.sort().join(",") : []),
  });
  // Commas separate the values of a condition, so one that holds a comma can only stand alone.
  const add = (value) => choose(value.includes(",") ? [value] : [...chosen().filter((v) => !v.includes(",")), value]);

  const rows = new Map();
  const list = html("div", { class: "values" });
  const addRow = (value) => {
    const box = html("input", {
      type: "checkbox",
      onchange: () => (box.checked ? add(value) : choose(chosen().filter((other) => other !== value))),
    });
    rows.set(value, box);
    list.append(html("label", {}, box, html("bdi", {}, valueName(value)),
      posts.has(value) && html("small", {}, number(posts.get(value)))));
  };
  [...posts.keys()].forEach(addRow);

  const finder = html("input", {
    type: "search", "aria-label": `Find a value of ${column}`,
    placeholder: distinct > posts.size ? "Find, or type any and press Enter" : "Find",
    oninput: () => rows.forEach((box, value) => {
      box.parentNode.hidden = !value.toLowerCase().includes(finder.value.toLowerCase());
    }),
    onkeydown: ({ key }) => key === "Enter" && finder.value && !chosen().includes(finder.value) && add(finder.value),
  });
  const summary = html("summary");
  const menu = html("details", {}, summary, html("div", { class: "menu" }, distinct > 10 && finder, list,
    html("button", { class: "plain", onclick: () => choose([]) }, "Clear")));
  addEventListener("click", (event) => (menu.open &&= event.composedPath().includes(menu)));
  menu.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    summary.focus();
  };

  const show = () => {
    const values = chosen();
    values.filter((value) => !rows.has(value)).forEach(addRow);
    rows.forEach((box, value) => (box.checked = values.includes(value)));
    put(summary, column, values.length > 0 && html("b", {}, values.map(valueName).join(", ")));
  };
  return { menu, show };
}

/** Returns the function that shows a state. */
export function setUpControls(index) {
  const filters = index.columns.map((column) => columnFilter(column, index.values[column]));
  put(byId("filters"), filters.map((filter) => filter.menu));
  byId("rank").onchange = (event) => go({ rank: event.target.value });
  byId("top").onchange = ({ target }) => target.reportValidity() && go({ top: target.valueAsNumber });
  byId("phrases").onchange = ({ target }) => go({ phrases: target.checked });
  byId("all-time").onclick = () => go({ from: "", to: "" });

  const ends = ["from", "to"].map(byId);
  for (const input of ends) {
    // A field reports each digit of a year as a change, so typed ones wait for Enter or for leaving it.
    let typing = false;
    let changed = false;
    const commit = () => {
      if (changed) go({ [input.id]: input.value });
      typing = changed = false;
    };
    input.onkeydown = (event) => (event.key === "Enter" ? commit() : (typing = true));
    input.onchange = () => {
      changed = true;
      if (!typing) commit();
    };
    input.onblur = commit;
  }

  return (state) => {
    for (const radio of byId("rank").elements) radio.checked = radio.value === state.rank;
    byId("top").value = state.top;
    byId("phrases").checked = !["false", "0"].includes(state.phrases);
    byId("all-time").hidden = !state.from && !state.to;
    for (const input of ends) {
      const time = clock(state[input.id] || (input.id === "from" ? index.first_time : index.last_time) || "");
      input.value = Number.isNaN(time) ? "" : iso(time).slice(0, 16);
      input.classList.toggle("unset", !state[input.id]);
    }
    filters.forEach((filter) => filter.show());
  };
}
