// The convergence curve, and the comparison of several numbers of topics.

const SCORES = { perplexity: "Held-out perplexity", coherence: "Coherence", diversity: "Diversity" };

/** Each point has `at`, `value` and `facts()`, and may be `ringed`. */
function drawLine(chart, points, x, title) {
  const y = { title, range: extent(points.map((point) => point.value)), rounded: true };
  plot(chart, { x: { ...x, whole: true }, y, height: 240 }, (xOf, yOf) => {
    const places = points.map(({ at, value }) => [xOf(at), yOf(value)]);
    const spots = points.map(({ at, facts }) => ({ x: xOf(at), mark: cursor(xOf(at)), facts }));
    const dots = places.map(([cx, cy], place) => [
      points.length <= 60 && svg("circle", { cx, cy, r: 3 }),
      points[place].ringed && svg("circle", { class: "ring", cx, cy, r: 7 }),
    ]);
    return { spots, marks: [svg("polyline", { points: places.join(" ") }), dots, spots.map((spot) => spot.mark)] };
  });
}

function showConvergence() {
  const points = report.curve.filter(([, value]) => known(value)).map(([at, value]) =>
    ({ at, value, facts: () => [`After ${counted(at, "sweep")}`, ["Perplexity", measure(value, 5)]] }));
  byId("convergence").hidden = points.length === 0;
  if (points.length === 0) return;
  put(byId("convergence").querySelector("p"),
    `Training ${report.converged ? "converged" : "was stopped"} after ${counted(report.settings.sweeps, "sweep")}.`,
    !report.converged && " If the line is still falling, more would fit better.");
  const x = { title: "Sweep", range: [0, Math.max(1, points.at(-1).at)] };
  atEachWidth(byId("curve"), () => drawLine(byId("curve"), points, x, "Training perplexity"));
}

function showComparison() {
  const fits = report.compared.toSorted((a, b) => a.topics - b.topics);
  const x = { title: "Topics", range: padded(extent(fits.map((fit) => fit.topics))) };
  const charts = Object.keys(SCORES).map((key) => html("div", { class: `chart ${key}` }));
  put(byId("scores"), charts);
  Object.entries(SCORES).forEach(([key, title], place) => {
    const points = fits.filter((fit) => known(fit[key])).map((fit) => ({
      at: fit.topics, value: fit[key], ringed: fit.topics === topics.length,
      facts: () => [counted(fit.topics, "topic"),
        ...Object.entries(SCORES).map(([score, name]) => [name, measure(fit[score])]), ["Sweeps", number(fit.sweeps)]],
    }));
    atEachWidth(charts[place], () => drawLine(charts[place], points, x, title));
  });
}
