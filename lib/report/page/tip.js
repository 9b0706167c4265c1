// The tooltip, which follows the pointer or the arrow keys among the spots of a chart.

const tip = byId("tip");
const REACH = 48; // Pixels from the pointer.

/**
 * Each spot has `x`, `y` and `facts()`, which gives a title and then [name, value] pairs. It may have a `mark` to
 * light up. One without `y` is found by `x` alone, and a `minor` one only from close by. One with a `radius` is
 * a disc, and one with `choose()` answers to a click and to Enter.
 */
function explain(chart, name, spots) {
  chart.tabIndex = 0;
  chart.role = "application";
  chart.ariaLabel = `${name}. Left and right arrows read it${spots[0]?.choose ? ", and Enter chooses" : ""}.`;
  let current = -1;
  function show(place) {
    if (place === current) return;
    spots[current]?.mark?.classList.remove("lit");
    const spot = spots[(current = place)];
    if (!spot) return put(tip);
    spot.mark?.classList.add("lit");
    const [title, ...facts] = spot.facts();
    put(tip, html("b", {}, shorten(title, 120)),
      facts.map(([name, value]) => html("p", {}, html("span", {}, shorten(name, 40)), html("bdi", {}, value))));
    const { left, top } = chart.getBoundingClientRect();
    const [x, y, room] = [left + spot.x, top + (spot.y ?? 20), document.body.getBoundingClientRect().right];
    const beside = x + 14 + tip.offsetWidth < room ? x + 14 : Math.max(4, x - 14 - tip.offsetWidth);
    tip.style.translate = `${scrollX + beside}px ${scrollY + Math.min(y + 14, innerHeight - tip.offsetHeight - 4)}px`;
  }
  chart.onpointermove = chart.onpointerdown = (event) => {
    const { left, top } = chart.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const distances = spots.map((spot) => {
      const [away, radius] = [Math.hypot(spot.x - x, (spot.y ?? y) - y), spot.radius ?? 0];
      return away < radius ? away / radius - 1 : (away - radius) * (spot.minor ? 6 : 1);
    });
    show(distances.indexOf(distances.reduce((a, b) => Math.min(a, b), REACH)));
  };
  chart.onpointerleave = (event) => event.pointerType === "touch" || show(-1);
  chart.onclick = () => spots[current]?.choose?.();
  chart.onblur = () => show(-1);
  chart.onkeydown = (event) => {
    if (event.key === "Enter") return chart.onclick();
    const last = spots.length - 1;
    const [next, previous] = [Math.min(last, current + 1), Math.max(0, current - 1)];
    const target = { ArrowRight: next, ArrowLeft: previous, Home: 0, End: last, Escape: -1 };
    if (!(event.key in target) || event.altKey) return;
    event.preventDefault();
    show(target[event.key]);
  };
  put(tip);
}
