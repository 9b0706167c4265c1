// A page of the posts behind a term or a query.

import { byId, html, put } from "./kit/dom.js";
import { counted, number } from "./kit/format.js";
import { parseTime, queryClass, queryName, timeText } from "./labels.js";
import { navigate, search } from "./state.js";

export const PAGE_SIZE = 20;
const CONTEXT = 140; // Characters shown on each side of a match.

/** The text with its matches marked. A long passage between them is folded behind a button. */
function markedText({ text, marks }) {
  const characters = [...text]; // Marks count code points.
  const part = (start, end) => characters.slice(start, end).join("");
  const plain = (start, end) => {
    if (end - start < 3 * CONTEXT) return part(start, end);
    const from = start === 0 && marks.length > 0 ? 0 : start + CONTEXT;
    const to = end === characters.length ? end : end - CONTEXT;
    const unfold = ({ target }) => target.replaceWith(part(from, to));
    const fold = html("button", { class: "fold", title: "Show more", onclick: unfold }, "…");
    return [part(start, from), fold, part(to, end)];
  };
  return [
    marks.map(([start, end], place) => [plain(marks[place - 1]?.[1] ?? 0, start), html("mark", {}, part(start, end))]),
    plain(marks.at(-1)?.[1] ?? 0, characters.length),
  ];
}

function postItem(post) {
  return html("li", {},
    html("p", { dir: "auto" }, markedText(post)),
    html("footer", {},
      post.time && html("time", { datetime: post.time }, timeText(parseTime(post.time), "minute")),
      Object.entries(post.columns ?? {}).map(([column, value]) =>
        value && html("bdi", { title: column }, /\p{L}/u.test(value) ? value : `${column} ${value}`)),
      html("bdi", { class: "id", title: "The post's id" }, `#${post.id}`)));
}

function pager({ matches, offset, posts }) {
  const turn = (id, label, to, possible) =>
    html("button", { id, "aria-disabled": !possible, onclick: () => possible && navigate({ offset: to }) }, label);
  return html("nav", { "aria-label": "Pages" },
    turn("previous", "Previous", Math.max(0, Math.min(offset, matches) - PAGE_SIZE), offset > 0),
    posts.length > 0 &&
      html("span", {}, `${number(offset + 1)}–${number(offset + posts.length)} of ${number(matches)}`),
    turn("next", "Next", offset + PAGE_SIZE, offset + PAGE_SIZE < matches));
}

/** `summary` has the term's numbers, if it is in the cloud. */
export function showPosts(page, { place, query, term, summary }) {
  const panel = byId("posts");
  const focused = panel.contains(document.activeElement) && document.activeElement.id;
  panel.className = `card ${queryClass(place)}`;
  put(panel,
    html("div", { class: "heading" },
      html("h2", {}, html("span", { class: "name clipped" }, term || queryName(query)),
        html("small", {}, counted(page.matches, "post"), term && query && ` with ${query}`)),
      term && html("button",
        { id: "narrow", title: `Search for ${page.query}`, onclick: () => search([page.query]) }, "Explore"),
      html("p", {}, term ? summary : page.matches > 0 && "Click a term to read its posts.")),
    page.posts.length > 0
      ? html("ol", { tabindex: 0 }, page.posts.map(postItem))
      : html("div", { class: "empty" }, "No posts to show."),
    (page.matches > PAGE_SIZE || page.offset > 0) && pager(page));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}
