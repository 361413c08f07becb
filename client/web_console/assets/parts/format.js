// Numbers, times and sentences, as every page writes them. Times are in UTC, like the audit log's.

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} number */
export function count(number) {
  return number.toLocaleString("en");
}

/**
 * "1.2K".
 * @param {number} number
 */
export function shortCount(number) {
  return SHORT.format(number);
}

/**
 * "1 row", "1,200 rows".
 * @param {number} number
 * @param {string} noun
 * @param {string} plural
 */
export function counted(number, noun, plural = `${noun}s`) {
  return `${count(number)} ${number === 1 ? noun : plural}`;
}

/** @param {string} time In RFC 3339, or a date. */
export function day(time) {
  return DAY.format(new Date(time));
}

/** @param {string} time As the server writes it: 2031-01-31T09:30:00Z. */
export function moment(time) {
  return `${day(time)}, ${time.slice(11, 16)} UTC`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${(1000 * seconds).toFixed(seconds < 0.01 ? 2 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return `${Math.round(seconds / 3600)} h`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
