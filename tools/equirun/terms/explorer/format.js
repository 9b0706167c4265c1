// Numbers and times as the page writes them.

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
export const queryName = (query) => query || "All posts";

// The page keeps times as the index's clocks show them, in milliseconds as if that were UTC.
// The browser's own zone therefore plays no part.
export const clock = (iso) => Date.parse(`${iso.slice(0, 19)}${"0000-01-01T00:00:00".slice(iso.length)}Z`);
export const iso = (time) => new Date(time).toISOString().slice(0, 19);

const date = { day: "numeric", month: "short", year: "numeric" };
const minute = { hour: "2-digit", minute: "2-digit" };
const fields = {
  year: { year: "numeric" },
  month: { month: "short", year: "numeric" },
  week: date,
  day: date,
  hour: { ...date, ...minute },
  minute: { ...date, ...minute },
  second: { ...date, ...minute, second: "2-digit" },
};

/** A time to the given unit. A `brief` one leaves out the larger units, as on an axis. */
export function timeText(time, unit, brief = false) {
  const dropped = fields[unit].hour ? { day: undefined, month: undefined, year: undefined } : { year: undefined };
  const shown = { ...fields[unit], ...(brief && fields[unit].day && dropped) };
  return new Date(time).toLocaleString("en-GB", { ...shown, timeZone: "UTC" });
}
