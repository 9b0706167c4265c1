// Builds elements from nodes and text only, so that nothing a user wrote can become markup.

export const byId = (id) => document.getElementById(id);

/** Replaces the element's children. Nested lists are flattened, and false, null and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    // The content security policy forbids style attributes.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  put(element, children);
  return element;
}

/** An attribute may also be an event handler, such as `onclick`, or a CSS variable, such as `--hue`. */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Calls `draw` now and whenever the element's width changes, except while the element is hidden. */
export function drawOnResize(element, draw) {
  const drawIfVisible = () => element.clientWidth > 0 && draw();
  let last = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth !== last) requestAnimationFrame(drawIfVisible);
    last = element.clientWidth;
  }).observe(element);
  drawIfVisible();
}

/** Makes the buttons one stop for Tab, and lets the arrow keys, Home and End move among them. */
export function rovingTabindex(buttons, { wrap = false } = {}) {
  const stopAt = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  stopAt(buttons.find((button) => button === document.activeElement)
    ?? buttons.find((button) => button.ariaPressed === "true") ?? buttons[0]);
  buttons.forEach((button, index) => {
    const [next, previous, last] = [index + 1, index - 1, buttons.length - 1];
    const moves = { ArrowRight: next, ArrowDown: next, ArrowLeft: previous, ArrowUp: previous, Home: 0, End: last };
    button.onfocus = () => stopAt(button);
    button.onkeydown = (event) => {
      if (!(event.key in moves) || event.altKey) return;
      event.preventDefault();
      (wrap ? buttons.at(moves[event.key] % buttons.length) : buttons[moves[event.key]])?.focus();
    };
  });
}

const textMeasurer = document.createElement("canvas").getContext("2d");
const bodyStyle = getComputedStyle(document.body);

/** The text's width in pixels, in the page's typeface. `font` is a weight and a size, such as "600 11px". */
export function textWidth(text, font) {
  textMeasurer.font = `${font} ${bodyStyle.fontFamily}`;
  return textMeasurer.measureText(text).width;
}
