// Elements are only ever built from nodes and text, so that nothing that a user wrote can become markup.

const byId = (id) => document.getElementById(id);

/** Replaces the children. Lists are flattened, and false, null and "" left out. */
function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value); // The policy forbids style attributes.
    else element.setAttribute(name, value);
  }
  put(element, children);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Calls `draw` now, and whenever the element's width changes. */
function atEachWidth(element, draw) {
  let last = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth !== last) requestAnimationFrame(draw);
    last = element.clientWidth;
  }).observe(element);
  draw();
}
