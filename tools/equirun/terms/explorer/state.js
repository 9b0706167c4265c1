// All that the page shows follows from its URL, so Back and bookmarks work.

const defaults = {
  query: [], from: "", to: "", where: [], rank: "documents", top: "50", phrases: "true",
  cloud: "0", term: "", offset: "0",
};

/** A list gives a parameter for each item, and an empty value none. */
export function encode(values) {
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
export function go(changes) {
  const state = Object.entries({ ...current(), offset: 0, ...changes });
  const search = encode(Object.fromEntries(state.filter(([name, value]) => String(value) !== defaults[name])));
  if (search !== location.search.slice(1)) history.pushState(null, "", search ? `?${search}` : location.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const search = (queries) => go({ query: queries, cloud: 0, term: "" });
