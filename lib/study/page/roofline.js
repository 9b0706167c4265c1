// One device's kernels under its limits, and its own tables.

/** Those that do arithmetic and take a twentieth of a case, at its largest size. */
function roofKernels(device) {
  const cases = timedCases(device);
  return cases.filter((each) => !cases.some((other) => other.name === each.name && other.amount > each.amount))
    .flatMap((each) => each.kernels.map((kernel) => ({ ...kernel, of: each })))
    .filter(({ flops, bytes, seconds, of }) => flops > 0 && bytes > 0 && seconds > 0.05 * of.seconds.kernel);
}

function drawRoofline(device) {
  const [bandwidth, peak] = [device.limits.copy_bytes_per_second / 1e9, device.limits.flops_per_second / 1e9];
  const kernels = roofKernels(device).map((kernel) =>
    ({ ...kernel, intensity: kernel.flops / kernel.bytes, rate: kernel.flops / kernel.seconds / 1e9 }));
  const ridge = peak / bandwidth;
  const x = logAxis("Flops for each byte", [ridge / 3, ridge * 3, ...kernels.map((kernel) => kernel.intensity)]);
  const least = 10 ** x.range[0] * bandwidth;
  const y = logAxis("GFLOP/s", [least, peak, ...kernels.map((kernel) => kernel.rate)]);
  plot(byId("roofline"), { x, y, height: 420 }, (xOf, yOf) => {
    const at = (intensity, rate) => [xOf(Math.log10(intensity)), yOf(Math.log10(rate))];
    const roof = [at(10 ** x.range[0], least), at(ridge, peak), at(10 ** x.range[1], peak)];
    // A name is left out where it would cover a dot or another name.
    const taken = kernels.map((kernel) => at(kernel.intensity, kernel.rate))
      .map(([cx, cy]) => ({ y: cy, left: cx, right: cx }));
    const spots = kernels.map((kernel) => {
      const [cx, cy] = at(kernel.intensity, kernel.rate);
      const width = 6 * kernel.name.length + 12;
      const left = cx + width > roof[2][0] ? cx - width : cx;
      const free = taken.every((box) => Math.abs(box.y - cy) > 9 || left >= box.right || left + width <= box.left);
      if (free) taken.push({ y: cy, left, right: left + width });
      const mark = svg("g", {}, svg("circle", { cx, cy, r: 5 }),
        free && svg("text", { class: "name", x: cx + (left < cx ? -8 : 8), y: cy + 4,
          "text-anchor": left < cx ? "end" : "start" }, kernel.name));
      return { x: cx, y: cy, mark, facts: () => [kernel.name, ["Case", `${kernel.of.name} ${kernel.of.size}`],
        ["Time", milliseconds(kernel.seconds)], ["GFLOP/s", measure(kernel.rate, 3)],
        ["Flops for each byte", measure(kernel.intensity, 3)], [`Share of the limit of ${kernel.limit}`,
          `${measure(100 * kernel.share, 2)}%`]] };
    });
    const marks = [svg("polyline", { class: "roof", points: roof.join(" ") }),
      svg("text", { class: "name", x: (roof[1][0] + roof[2][0]) / 2, y: roof[1][1] - 7 },
        `${measure(peak, 3)} GFLOP/s, ${measure(bandwidth, 3)} GB/s`),
      svg("g", { "--hue": hueOf(device) }, spots.map((spot) => spot.mark))];
    return { spots, marks };
  });
}

function showDevice() {
  const chooser = byId("device");
  put(chooser, timedDevices.map((device, place) => html("option", { value: place }, device.label)));
  const draw = () => {
    const device = timedDevices[chooser.value];
    const { copy_bytes_per_second: bandwidth, flops_per_second: peak } = device.limits ?? {};
    bandwidth > 0 && peak > 0 ? drawRoofline(device) : put(byId("roofline"));
    put(byId("own-sheets"), device.sheets.map((sheet) =>
      html("details", sheet.name === "kernels" ? { open: "" } : {},
        html("summary", {}, sheet.title), html("p", { class: "hint" }, sheet.note), tableOf(sheet))));
  };
  chooser.onchange = draw;
  atEachWidth(byId("roofline"), draw);
}
