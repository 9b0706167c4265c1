// The loss of each batch.

const LOSSES = { first_loss: "Before the batch", last_loss: "After the batch", validation_loss: "Validation" };

function drawLosses(names) {
  const { steps } = report;
  const most = steps.reduce((high, step) => Math.max(high, ...names.map((name) => step[name] ?? 0)), 0);
  const x = { title: "Batch", range: [0.5, steps.length + 0.5], whole: true };
  const y = { title: "Loss", range: [0, most || 1], rounded: true };
  const title = ({ batch }) => `Batch ${batch}${validated && batch === report.kept_batch ? ", which was kept" : ""}`;
  plot(byId("losses"), { x, y, height: 260 }, (xOf, yOf) => {
    const spots = steps.map((step) => ({
      x: xOf(step.batch), mark: cursor(xOf(step.batch)),
      facts: () => [title(step),
        ...names.filter((name) => known(step[name])).map((name) => [LOSSES[name], measure(step[name])]),
        ...(known(step.validation_accuracy) ? [["Validation accuracy", percent(step.validation_accuracy)]] : [])],
    }));
    const series = names.map((name) => {
      const places = steps.filter((step) => known(step[name])).map((step) => [xOf(step.batch), yOf(step[name])]);
      return svg("g", { class: name }, svg("polyline", { points: places.join(" ") }),
        places.length <= 60 && places.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })));
    });
    return { spots, marks: [series, spots.map((spot) => spot.mark)] };
  });
}

function showTraining() {
  const names = Object.keys(LOSSES).filter((name) => report.steps.some((step) => known(step[name])));
  put(byId("lines"), names.map((name) => html("span", { class: name }, LOSSES[name])));
  put(byId("validation-note"), validated && "Validation has no background spans, so its loss is on its own scale.");
  atEachWidth(byId("losses"), () => drawLosses(names));
}
