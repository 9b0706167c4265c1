// How the explorer shows queries and times.

export const MOST_QUERIES = 4; // The style sheet has a colour for each.
export const queryClass = (place) => `q${place % MOST_QUERIES}`;
export const queryName = (query) => query || "All posts";

// A time is the local time in the index's zone, counted in milliseconds as if it were UTC.
// The browser's own zone therefore plays no part.
export const parseTime = (text) => Date.parse(`${text.slice(0, 19)}${"0000-01-01T00:00:00".slice(text.length)}Z`);
export const isoTime = (time) => new Date(time).toISOString().slice(0, 19);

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
