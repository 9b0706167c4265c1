// Numbers and names as the pages write them. A number that is not finite arrives from JSON as null.

export const finite = Number.isFinite;
export const sum = (values) => values.reduce((a, b) => a + b, 0);

export const number = (value) => value.toLocaleString("en");
export const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const fixed = (value, decimals) => (finite(value) ? value.toFixed(decimals).replace("-", "−") : "–");

/** To one decimal place. A share below 1 is never rounded up to 100%. */
export const percent = (share) =>
  (finite(share) ? `${(share < 1 ? Math.min(99.9, 100 * share) : 100).toFixed(1)}%` : "–");

/** To `digits` significant digits, but keeping every digit before the point. */
export function significant(value, digits = 4) {
  if (!finite(value)) return "–";
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-4 || size >= 1e12) return Number(value.toPrecision(digits)).toExponential();
  return value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, Math.ceil(Math.log10(size))) });
}

export function shorten(text, maxLength) {
  const letters = [...text];
  return letters.length > maxLength ? `${letters.slice(0, maxLength - 1).join("")}…` : text;
}
