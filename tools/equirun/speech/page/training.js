// The loss of each batch, on a logarithmic axis.

const LOSSES = { first_loss: "Before the batch", last_loss: "After the batch", validation_loss: "Validation" };

function drawLosses(names) {
  const { steps } = report;
  const power = (loss) => Math.log10(Math.max(1e-9, loss));
  const x = { title: "Batch", range: [0.5, steps.length + 0.5], whole: true };
  const y = {
    title: "Loss", range: extent(steps.flatMap((step) => names.map((name) => power(step[name])))),
    whole: true, rounded: true, text: (value) => measure(10 ** value),
  };
  plot(byId("losses"), { x, y, height: 260 }, (xOf, yOf) => {
    const spots = steps.map((step) => ({
      x: xOf(step.batch), mark: cursor(xOf(step.batch)),
      facts: () => [`Batch ${step.batch}${report.validation_recordings > 0 && step.batch === report.kept_batch
        ? ", which was kept" : ""}`,
      ...names.map((name) => [LOSSES[name], measure(step[name])]),
      ...(known(step.validation_accuracy) ? [["Validation accuracy", percent(step.validation_accuracy)]] : [])],
    }));
    const series = names.map((name) => {
      const places = steps.map((step) => [xOf(step.batch), yOf(power(step[name]))]);
      return svg("g", { class: name }, svg("polyline", { points: places.join(" ") }),
        places.length <= 60 && places.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })));
    });
    return { spots, marks: [series, spots.map((spot) => spot.mark)] };
  });
}

function showTraining() {
  const names = Object.keys(LOSSES).filter((name) => report.steps.every((step) => known(step[name])));
  put(byId("lines"), names.map((name) => html("span", { class: name }, LOSSES[name])));
  atEachWidth(byId("losses"), () => drawLosses(names));
}
