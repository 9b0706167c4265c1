// How the predictions improved and the categories grew, on one axis of rows.

function drawCurve() {
  const { curve } = report;
  const [metric, text] = classifies ? ["Accuracy", percent] : ["RMSE", measure];
  const scores = curve.flatMap((point) => [point.recent, point.overall]).filter(known);
  const rows = { range: [0, Math.max(1, curve.at(-1).rows)], whole: true };
  const most = Math.max(1, ...curve.map((point) => point.categories));
  const quality = classifies
    ? { range: [Math.min(0.9, ...scores), 1], text: percentTick }
    : { range: [0, Math.max(0, ...scores) || 1] };
  const margin = 14 + Math.max(ticksOf({ ...quality, rounded: true }, 6).width, LETTER * number(2 * most).length);

  const lines = (...names) => (xOf, yOf) => {
    const spots = curve.map((point) => ({
      x: xOf(point.rows),
      mark: cursor(xOf(point.rows)),
      facts: () => [`After ${counted(point.rows, "row")}`, [`${metric}, recent`, text(point.recent)],
        [`${metric}, overall`, text(point.overall)], ["Categories", number(point.categories)]],
    }));
    const series = names.map((name) => {
      const places = curve.filter((point) => known(point[name])).map((point) => [xOf(point.rows), yOf(point[name])]);
      const [cx, cy] = places.at(-1) ?? [];
      return places.length > 0 && svg("g", { class: `series ${name}` },
        svg("polyline", { points: places.join(" ") }), svg("circle", { cx, cy, r: 3 }));
    });
    return { spots, marks: [series, spots.map((spot) => spot.mark)] };
  };
  plot(byId("curve"), { x: rows, y: { ...quality, title: metric, rounded: true }, height: 240, margin },
    lines("recent", "overall"));
  const categories = { title: "Categories", range: [0, most], whole: true, rounded: true };
  plot(byId("growth"), { x: { ...rows, title: "Rows learned" }, y: categories, height: 180, margin },
    lines("categories"));
}

function showCurve() {
  put(byId("better"), classifies ? "Higher" : "Lower");
  atEachWidth(byId("curve"), drawCurve);
}
