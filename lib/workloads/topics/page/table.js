// All the topics: as a table that can be sorted, and as pictures.

const COLUMNS = [
  { key: "index", title: "Topic", ascending: true },
  { key: "share", title: "Share", text: percent },
  { key: "leads", title: "Documents", text: number },
  { key: "coherence", title: "Coherence", text: (value) => fixed(value, 3) },
  { key: "diversity", title: "Diversity", text: (value) => fixed(value, 2) },
  { key: "alpha", title: "α", text: (value) => measure(value, 3) },
];

/** For the lists, from which the chosen topic's cards may be out of sight. */
function visit(topic) {
  choose({ topic });
  byId("topic").scrollIntoView({ block: "nearest" });
}

function showTable() {
  const columns = COLUMNS.filter(({ key }) => key in topics[0]);
  const body = html("tbody");
  const shown = inBatches(byId("all"), drawRows);
  let order = { key: "share", ascending: false };

  const headings = columns.map(({ key, title, ascending = false }) => html("th", { scope: "col", class: key },
    html("button", { onclick() {
      order = { key, ascending: key === order.key ? !order.ascending : ascending };
      drawRows();
    } }, title)));

  function drawRows() {
    const { key, ascending } = order;
    for (const heading of headings)
      heading.ariaSort = heading.className !== key ? null : ascending ? "ascending" : "descending";
    const sorted = topics.toSorted((a, b) => (ascending ? 1 : -1) * (a[key] - b[key]));
    put(body, sorted.slice(0, shown()).map((topic) => html("tr", { onclick: () => visit(topic) },
      html("th", { scope: "row" },
        html("button", { "data-key": topic.index }, `${topic.index}`, ofImages && topicPicture(topic))),
      columns.slice(1).map((column) => html("td", { class: column.key }, column.text(topic[column.key]))),
      html("td", { class: "words" }, firstWords(topic, ofImages ? 6 : 12).map((name) => [wordName(name), " "])))));
    markChosen(body);
  }

  put(byId("all").querySelector("table"),
    html("thead", {}, html("tr", {}, headings, html("th", { scope: "col", class: "words" }, "Most relevant words"))),
    body);
  follow(["lambda"], drawRows);
  follow(["topic"], () => markChosen(body));
}

function showGallery() {
  const list = byId("pictures");
  const shown = inBatches(byId("gallery"), drawPictures);
  function drawPictures() {
    put(list, byShare.slice(0, shown()).map((topic) =>
      html("button", { "data-key": topic.index, onclick: () => choose({ topic }) },
        topicPicture(topic), html("b", {}, `${topic.index}`), html("small", {}, percent(topic.share)))));
    markChosen(list);
  }
  drawPictures();
  follow(["topic"], () => markChosen(list));
}
