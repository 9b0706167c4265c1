import { encode } from "./state.js";

/** One route of the API, which remembers its last answer and drops a request once another replaces it. */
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
