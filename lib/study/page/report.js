// What the page draws. It has all that `equirun report --json` prints, and:
//
//   summary    [sentence]
//   sheets     [{name, title, note, alignment, rows}], the tables; each device has two of its own
//   headline   [{name, size}], each case at the size that devices are compared by

const { devices } = report;
const hueOf = (device) => `var(--c${devices.indexOf(device) % HUES})`;
const timedCases = (device) => device.cases.filter((each) => known(each.speed_up));
const timeOf = (device, { name, size }) => timedCases(device).find((each) => each.name === name && each.size === size);
const timedDevices = devices.filter((device) => timedCases(device).length > 0);
const milliseconds = (seconds) => `${measure(1000 * seconds, 3)} ms`;

/** An axis for plot() whose values are logarithms. */
function logAxis(title, values) {
  const logs = values.map(Math.log10).filter(known);
  const range = logs.length > 0 ? [Math.floor(Math.min(...logs)), Math.floor(Math.max(...logs)) + 1] : [0, 1];
  return { title, range, whole: true, text: (power) => (10 ** power).toLocaleString("en", COMPACT) };
}
const COMPACT = { notation: "compact", maximumSignificantDigits: 1 };

const legendOf = (some) => some.map((device) => html("span", { "--hue": hueOf(device) }, device.label));
