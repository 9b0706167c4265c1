// Fetches what the state calls for, and hands it to the views.

import { byId, put } from "./kit/dom.js";
import { counted } from "./kit/format.js";
import { termSummary } from "./cloud.js";
import { setUpControls, setUpSearch, showProblem, showQueries } from "./controls.js";
import { parseTime, timeText } from "./labels.js";
import { PAGE_SIZE, showPosts } from "./posts.js";
import { selectTerm, showClouds } from "./stage.js";
import { current, route } from "./state.js";
import { drawnRange, showTimeline } from "./timeline.js";

const api = Object.fromEntries(["index", "hot", "timeline", "posts"].map((name) => [name, route(name)]));
const main = document.querySelector("main");
let latest = null;
let shown = {};

async function fetchResults(state, index) {
  const { query, from, to, where, rank, top, phrases, term, offset } = state;
  const place = Number(state.cloud) in query ? Number(state.cloud) : 0;
  const drawn = index.first_time && drawnRange(state, index);
  const askPosts = (range) =>
    api.posts({ query: query[place] ?? "", term, from: range.from, to: range.to, where, offset, limit: PAGE_SIZE });
  const asked = api.hot({ query, from, to, where, rank, top, phrases, examples: 0 });
  const others = Promise.all([
    drawn && api.timeline({ query, where, ...drawn }),
    // Rising terms choose their own period where the range is open.
    rank === "rising" ? asked.then((hot) => state === latest && askPosts(hot.periods)) : askPosts(state),
  ]);
  // If several requests fail, report the hot terms' error, since it numbers the queries as the page does.
  await Promise.allSettled([asked, others]);
  const hot = await asked;
  const [timeline, page] = await others;
  return { hot, timeline, page, place, drawn };
}

function showResults(state, results) {
  const { hot, timeline, page, place, drawn } = results;
  const cluster = hot.clusters?.[place] ?? hot;
  const term = cluster.terms.find((each) => each.term === state.term);
  if (hot !== shown.hot) showClouds(hot);
  selectTerm(place, state.term);
  if (timeline) showTimeline(timeline, drawn, hot.periods ?? state);
  if (page !== shown.page || hot !== shown.hot)
    showPosts(page, { place, query: cluster.query, term: state.term,
      summary: term && termSummary(term, cluster, hot) });
  // In a narrow window the posts lie below the clouds.
  const chosen = hot === shown.hot && page !== shown.page && state.term;
  if (chosen && getComputedStyle(byId("posts")).position !== "sticky") byId("posts").scrollIntoView();
  shown = results;
}

async function update(index, showControls) {
  const state = (latest = current());
  document.title = `${state.query.join(" · ") || index.name} – Hot terms`;
  showQueries(state.query);
  showControls(state);
  main.setAttribute("aria-busy", true);
  const results = await fetchResults(state, index).catch((error) => ({ error }));
  if (state !== latest) return;
  showProblem(results.error, state.query);
  // After an error the last results stay, faded, since the reader may need their controls to correct it.
  main.classList.toggle("stale", Boolean(results.error));
  if (!results.error) {
    main.removeAttribute("hidden");
    showResults(state, results);
  }
  main.setAttribute("aria-busy", false);
}

function start(index) {
  const day = (time) => timeText(parseTime(time), "day");
  const span = index.first_time && `${day(index.first_time)} – ${day(index.last_time)} (${index.timezone})`;
  put(byId("about"), [index.name, counted(index.posts, "post"), span].filter(Boolean).join(" · "));
  for (const element of document.querySelectorAll(".timed")) element.hidden = !index.first_time;
  setUpSearch();
  const showControls = setUpControls(index);
  addEventListener("popstate", () => update(index, showControls));
  update(index, showControls);
}

api.index().then(start, showProblem);
