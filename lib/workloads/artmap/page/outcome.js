// Where the last score's predictions went wrong: a confusion matrix, or prediction against truth.

const outcomeHeading = (title, hint) =>
  [html("h2", {}, title, " ", html("small", {}, scoreSource(lastScore))), html("p", { class: "hint" }, hint)];

function showConfusion() {
  const { classes, confusion } = report;
  if (!confusion) return put(byId("outcome"),
    outcomeHeading("Confusion matrix", `Left out, as ${number(classes.length)} classes are too many to read.`));
  put(byId("outcome"),
    outcomeHeading("Confusion matrix", "Rows are true classes and columns predicted ones, so the diagonal is correct. "
      + "Recall is the share of a class that was recognised."),
    confusionTable(classes.map((_, index) => className(index)), confusion));
}

function showResiduals() {
  const title = "Prediction against truth";
  const rows = report.residuals.filter((row) => known(row.truth) && known(row.prediction));
  if (rows.length === 0) return put(byId("outcome"), outcomeHeading(title, "No rows were predicted."));
  rows.sort((a, b) => a.truth - b.truth);
  const within = rows.filter((row) => Math.abs(row.prediction - row.truth) <= row.spread).length / rows.length;
  const chart = html("div", { id: "residuals", class: "chart" });
  put(byId("outcome"), outcomeHeading(title, "Each dot is a row; the nearer the diagonal, the better its prediction."),
    chart, html("p", { class: "hint" }, `Of the ${counted(rows.length, "row")} shown, ${percent(within)} are within `,
      "the predicted spread of the truth. About 68% would be if the errors were normal with that spread."));

  const range = padded(extent(rows.flatMap((row) => [row.truth, row.prediction])));
  const [x, y] = ["True", "Predicted"].map((side) => ({ title: `${side}: ${columnName(report.target)}`, range }));
  const draw = (xOf, yOf) => {
    const spots = rows.map(({ truth, prediction, spread }) => ({
      x: xOf(truth), y: yOf(prediction), mark: svg("circle", { cx: xOf(truth), cy: yOf(prediction), r: 2.6 }),
      facts: () => [columnName(report.target), ["True", measure(truth)],
        ["Predicted", `${measure(prediction)} ± ${measure(spread, 3)}`]],
    }));
    const points = range.map((end) => [xOf(end), yOf(end)]).join(" ");
    return { spots, marks: [spots.map((spot) => spot.mark), svg("polyline", { class: "diagonal", points })] };
  };
  atEachWidth(chart, () => plot(chart, { x, y, height: Math.min(560, chart.clientWidth) }, draw));
}
