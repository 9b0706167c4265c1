// Elements are only ever built from nodes and text, so that nothing in a post can become markup.

export const byId = (id) => document.getElementById(id);

/** As many as the style sheet has colours. */
export const MOST_QUERIES = 4;
/** The class that gives an element the colour of the query at `place`. */
export const hue = (place) => `q${place % MOST_QUERIES}`;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  put(element, children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children. Lists are flattened, and false, null and "" left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Calls `draw` whenever the element's width changes. */
export function onWidth(element, draw) {
  let last = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth !== last) requestAnimationFrame(draw);
    last = element.clientWidth;
  }).observe(element);
}

/** Makes the buttons one stop for Tab, with the arrow keys moving among them. */
export function rove(buttons) {
  buttons.forEach((button, place) => {
    button.tabIndex = place === 0 ? 0 : -1;
    button.addEventListener("focus", () => buttons.forEach((other) => (other.tabIndex = other === button ? 0 : -1)));
    button.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (!step || event.altKey) return;
      event.preventDefault();
      buttons.at((place + step) % buttons.length).focus();
    });
  });
}
