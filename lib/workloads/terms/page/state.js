// The page's state, and the requests for it. The state is kept in the URL alone, so Back and bookmarks work.

const defaults = {
  query: [], from: "", to: "", where: [], rank: "documents", top: "50", phrases: "true",
  cloud: "0", term: "", offset: "0",
};

/** Makes a query string. A list becomes a repeated parameter, and empty values are left out. */
function encode(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value !== "")));
}

export function current() {
  const given = new URLSearchParams(location.search);
  const read = (name, fallback) =>
    Array.isArray(fallback) ? given.getAll(name).filter((item) => item.trim()) : given.get(name) ?? fallback;
  return Object.fromEntries(Object.entries(defaults).map(([name, fallback]) => [name, read(name, fallback)]));
}

/** Moves to the state with these changes, and to the first page of its posts unless they name another. */
export function navigate(changes) {
  const state = Object.entries({ ...current(), offset: 0, ...changes });
  const search = encode(Object.fromEntries(state.filter(([name, value]) => String(value) !== defaults[name])));
  if (search !== location.search.slice(1)) history.pushState(null, "", search ? `?${search}` : location.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const search = (queries) => navigate({ query: queries, cloud: 0, term: "" });

/** Returns a function that calls one route of the API. It caches its last answer, and a new request aborts the last. */
export function route(name) {
  let last = {};
  return (parameters = {}) => {
    const url = `api/${name}?${encode(parameters)}`;
    if (url === last.url) return last.answer;
    last.controller?.abort();
    const request = (last = { url, controller: new AbortController() });
    request.answer = ask(url, request.controller.signal);
    request.answer.catch(() => (request.url = null));
    return request.answer;
  };
}

/** An error from the server keeps its fields, such as a malformed query's `position`. */
async function ask(url, signal) {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("the server does not answer; is it still running?");
  });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), body);
  return body;
}
