// A confusion matrix as a table, with the recall of each row.

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The attributes that colour a cell. The root lets rare mistakes show. */
const shade = (correct, share) => ({ class: correct ? "right" : "wrong", "--weight": Math.sqrt(share) });

/** `confusion` has a row of counts for each of the `names`, and a column for each as predicted. */
function confusionTable(names, confusion) {
  const heading = (name, scope) => html("th", { scope, title: name }, html("span", {}, name));
  const rows = confusion.map((counts, truth) => {
    const total = sum(counts);
    const cells = counts.map((count, predicted) => count === 0 ? html("td", { class: "none" }, "·") : html("td", {
      ...shade(truth === predicted, count / total),
      title: `${percent(count / total)} of ${names[truth]} predicted as ${names[predicted]}`,
    }, number(count)));
    const recall = html("td", { class: "recall" }, percent(counts[truth] / total));
    return html("tr", {}, heading(names[truth], "row"), cells, recall);
  });
  const shape = `${names.length <= 4 ? "few" : "many"} ${names.some((name) => name.length > 3) ? "wordy" : ""}`;
  return html("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Confusion matrix" },
    html("table", { class: `matrix ${shape}` },
      html("thead", {},
        html("tr", {}, html("td"), html("th", { colspan: names.length, class: "side" }, "Predicted")),
        html("tr", {}, html("th", { class: "side" }, "True"), names.map((name) => heading(name, "col")),
          html("th", { class: "side recall" }, "Recall"))),
      html("tbody", {}, rows)));
}
