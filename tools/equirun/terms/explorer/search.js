// The search boxes, and what is wrong with a search.

import { MOST_QUERIES, byId, html, hue, put } from "./dom.js";
import { search } from "./state.js";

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
    return html("div", { class: `query ${hue(place)}` },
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

/** Without an error, clears the last. */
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
