// The header's controls: the search boxes and their errors, the ranking, the range of times and the column filters.

import { byId, html, put } from "./kit/dom.js";
import { number } from "./kit/format.js";
import { MOST_QUERIES, isoTime, parseTime, queryClass } from "./labels.js";
import { current, navigate, search } from "./state.js";

const inputs = () => [...byId("queries").querySelectorAll("input")];
const typed = () => inputs().map((input) => input.value.trim());
let shownQueries = null;

function showBoxes(queries) {
  const focused = inputs().indexOf(document.activeElement);
  put(byId("queries"), queries.map((query, place) => {
    const remove = () => {
      const others = typed().filter((_, other) => other !== place);
      showBoxes(others);
      inputs()[0].focus();
      search(others.filter(Boolean));
    };
    return html("div", { class: `query ${queryClass(place)}` },
      html("input", {
        value: query, dir: "auto", spellcheck: false, autocomplete: "off", enterkeyhint: "search",
        placeholder: place === 0 ? "A brand, a name, a topic…" : "Compare with…",
        "aria-label": `Query ${place + 1}`,
      }),
      queries.length > 1 && html("button",
        { type: "button", class: "plain", "aria-label": `Remove query ${place + 1}`, onclick: remove }, "×"));
  }));
  byId("compare").hidden = queries.length >= MOST_QUERIES;
  const input = inputs()[Math.min(focused, queries.length - 1)];
  input?.focus();
  input?.setSelectionRange(input.value.length, input.value.length);
}

export function setUpSearch() {
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    shownQueries = null;
    search(typed().filter(Boolean));
  };
  byId("compare").onclick = () => {
    showBoxes([...typed(), ""]);
    inputs().at(-1).focus();
  };
}

/** Leaves half-typed text alone while only other parts of the state change. */
export function showQueries(queries) {
  if (JSON.stringify(queries) === shownQueries) return;
  shownQueries = JSON.stringify(queries);
  showBoxes(queries.length > 0 ? queries : [""]);
  if (queries.length === 0 && document.activeElement === document.body) inputs()[0].focus();
}

/** Shows the error, or clears the last one if there is none. */
export function showProblem(error, queries) {
  byId("problem").hidden = !error;
  inputs().forEach((input, place) => input.setAttribute("aria-invalid", place === error?.query));
  if (error?.position === undefined) return put(byId("problem"), error && html("p", {}, error.message));

  const characters = [...queries[error.query]];
  const before = characters.splice(0, error.position).join("");
  const [fault] = characters.join("").match(/^(AND|OR|NOT|.?)/su);
  put(byId("problem"),
    html("code", {}, before, html("mark", {}, fault), characters.join("").slice(fault.length)),
    html("p", {}, error.message.replace(/^.*, (?=at character \d+: )/s, "")));
  inputs()[error.query]?.focus();
  inputs()[error.query]?.setSelectionRange(before.length, before.length);
}

const valueName = (value) => value || "(empty)";

/** A menu of one column's values. Its `show` brings it up to date. */
function columnFilter(column, { distinct, commonest }) {
  const posts = new Map(commonest.map((entry) => [entry.value, entry.posts]));
  const prefix = `${column}=`;
  const chosen = () => current().where.filter((condition) => condition.startsWith(prefix))
    .map((condition) => condition.slice(prefix.length))
    .flatMap((list) => (posts.has(list) ? [list] : list.split(",")));
  const choose = (values) => navigate({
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
    put(summary, column, values.length > 0 && html("b", { class: "clipped" }, values.map(valueName).join(", ")));
  };
  return { menu, show };
}

/** Returns a function that sets the controls to a given state. */
export function setUpControls(index) {
  const filters = index.columns.map((column) => columnFilter(column, index.values[column]));
  put(byId("filters"), filters.map((filter) => filter.menu));
  byId("rank").onchange = (event) => navigate({ rank: event.target.value });
  byId("top").onchange = ({ target }) => target.reportValidity() && navigate({ top: target.valueAsNumber });
  byId("phrases").onchange = ({ target }) => navigate({ phrases: target.checked });
  byId("all-time").onclick = () => navigate({ from: "", to: "" });

  const ends = ["from", "to"].map(byId);
  for (const input of ends) {
    // The field fires a change for each digit of a year, so a typed change waits for Enter or for the focus to leave.
    let typing = false;
    let changed = false;
    const commit = () => {
      if (changed) navigate({ [input.id]: input.value });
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
      const time = parseTime(state[input.id] || (input.id === "from" ? index.first_time : index.last_time) || "");
      input.value = Number.isNaN(time) ? "" : isoTime(time).slice(0, 16);
      input.classList.toggle("unset", !state[input.id]);
    }
    filters.forEach((filter) => filter.show());
  };
}
