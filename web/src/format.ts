/** Numbers, times and counts as the pages show them. */

/** `like` sets the decimals, so that an interval's ends line up with their value. */
export function formatNumber(value: number, like: number = value): string {
  const decimals = like >= 100 ? 1 : like >= 10 ? 2 : 3;
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** In the reader's time zone, as 2026-12-01 03:00. */
export function formatTime(time: string): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
