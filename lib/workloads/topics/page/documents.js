// The chosen topic's top documents.

/** The text, with the `wanted` words marked. Splitting on a group leaves the words in the odd places. */
const marked = (text, wanted) => text.split(/([\p{L}\p{M}\p{N}]+)/u).map((piece, place) =>
  (place % 2 === 1 && wanted.has(piece.toLowerCase()) ? html("mark", {}, piece) : piece));

function exampleItem(example, wanted) {
  const name = report.named ? example.name : `Document ${example.name}`;
  const cells = (example.cells ?? []).map((cell, place) =>
    cell && html("span", { class: "cell" }, html("bdi", {}, report.columns[place]), html("bdi", {}, cell)));
  const commonest = example.commonest?.map((word) => [wanted.has(word) ? html("mark", {}, word) : word, " "]);
  return html("li", {},
    example.picture && picture(example.picture, name),
    html("div", { class: "bar" }, html("bdi", { class: "name", title: name }, name),
      !ofImages && html("small", {}, counted(example.tokens, "token")),
      html("b", { class: "value" }, percent(example.share))),
    cells.some(Boolean) && html("p", { class: "cells" }, cells),
    example.preview && html("p", { class: "preview", dir: "auto" }, marked(example.preview, wanted)),
    commonest && html("p", { class: "preview" }, html("span", { class: "hint" }, "Commonest: "), commonest));
}

function showDocuments() {
  follow(["topic", "lambda"], () => {
    const { examples } = chosen.topic;
    const wanted = new Set(firstWords(chosen.topic, report.ranks));
    put(byId("examples"), examples.map((example) => exampleItem(example, wanted)),
      examples.length === 0 && html("li", { class: "hint" }, "No document has a token of this topic."));
  });
  follow(["topic"], () => byId("examples").scrollTo(0, 0));
}
