// Small pieces that several cards use.

const BATCH = 100; // Topics that a list shows at first.

const fixed = (value, places) => (known(value) ? value.toFixed(places).replace("-", "−") : "–");
const tokenCount = (count) => (count < 9.95 ? count.toFixed(1) : number(Math.round(count)));
const mean = (values) => sum(values) / values.length;

/** `hex` has red, green, blue and opacity for each region of a square. */
function picture(hex, name) {
  const bytes = Uint8ClampedArray.from(hex.match(/../g), (digits) => parseInt(digits, 16));
  const side = Math.sqrt(bytes.length / 4);
  const canvas = html("canvas", { width: side, height: side, role: "img", "aria-label": name });
  canvas.getContext("2d").putImageData(new ImageData(bytes, side), 0, 0);
  return canvas;
}

const topicPicture = (topic) => picture(topic.picture, `Topic ${topic.index}`);

/** An image's word ends in its colour. */
const wordName = (name) =>
  html("bdi", { title: name }, ofImages && html("span", { class: "swatch", "--hue": name.slice(-7) }), name);

/** A row of a `.bars` list that leads to a topic. */
const topicRow = (topic, weight, value) =>
  html("button", { "data-key": topic.index, onclick: () => choose({ topic }) },
    html("span", { class: "name" }, html("b", {}, `${topic.index}`),
      ofImages ? topicPicture(topic) : html("bdi", {}, firstWords(topic, 4).join(" "))),
    html("span", { class: "meter", "--weight": weight }), html("span", { class: "value" }, value));

/** Like put(), but the keyboard stays on the button with the same `data-key`, or else on the first. */
function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  put(element, children);
  if (!key) return;
  const buttons = [...element.querySelectorAll("[data-key]")];
  (buttons.find((button) => button.dataset.key === key) ?? buttons[0])?.focus({ preventScroll: true });
}

/** Makes a list of buttons one stop for Tab, to be walked with the arrow keys. */
function rove(list) {
  const buttons = [...list.querySelectorAll("button")];
  const stop = buttons.find((button) => button === document.activeElement)
    ?? buttons.find((button) => button.ariaPressed === "true") ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  list.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0 };
    const target = event.key === "End" ? buttons.at(-1) : buttons[moves[event.key]];
    if (!target || event.altKey) return;
    event.preventDefault();
    [event.target.tabIndex, target.tabIndex] = [-1, 0];
    target.focus();
  };
}

/** Marks the chosen topic's button in a list. */
function markChosen(list) {
  for (const button of list.querySelectorAll("button"))
    button.ariaPressed = button.dataset.key === `${chosen.topic.index}`;
  rove(list);
}

/** Gives a function that tells how many topics the card lists. Its `.more` button raises that, and calls `draw`. */
function inBatches(card, draw) {
  const button = card.querySelector(".more");
  let shown = BATCH;
  function offer() {
    button.hidden = shown >= topics.length;
    put(button, `Show more than ${number(shown)} of ${number(topics.length)}`);
  }
  button.onclick = () => {
    shown *= 4;
    offer();
    draw();
  };
  offer();
  return () => shown;
}
