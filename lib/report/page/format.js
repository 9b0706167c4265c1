// Numbers and names as the page writes them. JSON has null for a number that is not finite.

const known = Number.isFinite;
const number = (value) => value.toLocaleString("en");
const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** To one decimal place, but never 100% for less. */
const percent = (share) => (known(share) ? `${(share < 1 ? Math.min(99.9, 100 * share) : 100).toFixed(1)}%` : "–");

/** To `digits` significant digits, or to a whole number if that is finer. */
function measure(value, digits = 4) {
  if (!known(value)) return "–";
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-4 || size >= 1e12) return Number(value.toPrecision(digits)).toExponential();
  return value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, Math.ceil(Math.log10(size))) });
}

function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
