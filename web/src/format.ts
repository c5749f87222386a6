/** Numbers, times and names as the pages show them. */
import type { Metric } from "./api/types";

export const NONE = "–";

const numberFormats = new Map<number, Intl.NumberFormat>();

/** A mean of equal counts may be a hair off. */
const isWhole = (value: number): boolean => Math.abs(value - Math.round(value)) <= 1e-6 * Math.abs(value);

/** Four digits or more, but no decimals for a whole number, which may be a count. `like` sets the decimals, so that an interval's ends line up with their value. */
export function formatNumber(value: number | null | undefined, like = value): string {
  if (value == null) return NONE;
  const magnitude = like ? Math.floor(Math.log10(Math.abs(like))) : 3;
  if (magnitude < -4 || magnitude > 11) return value.toExponential(3);
  const decimals = isWhole(value) && isWhole(like ?? 0) ? 0 : Math.max(0, 3 - magnitude);
  const format =
    numberFormats.get(decimals) ??
    new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  numberFormats.set(decimals, format);
  return format.format(value);
}

export function formatValue(value: number | null | undefined, unit: string | null): string {
  return value == null ? NONE : `${formatNumber(value)} ${unit ?? ""}`.trim();
}

export function formatPercent(fraction: number | null | undefined): string {
  if (fraction == null) return NONE;
  const percent = Math.abs(fraction) * 100;
  return `${percent.toFixed(percent >= 1 ? 1 : 2)}%`;
}

export function formatChange(fraction: number | null | undefined): string {
  if (fraction == null) return NONE;
  return (Math.abs(fraction) < 0.00005 ? "" : fraction < 0 ? "−" : "+") + formatPercent(fraction);
}

export function formatInterval(low: number | null | undefined, high: number | null | undefined): string {
  return low == null || high == null ? NONE : `${formatChange(low)} to ${formatChange(high)}`;
}

/** In the reader's time zone, as 2026-12-01 03:00. */
export function formatTime(time: string): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}

export function formatAge(time: string): string {
  const minutes = Math.round((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 0 || minutes > 60 * 24 * 60) return formatTime(time).slice(0, 10);
  if (minutes < 90) return minutes < 2 ? "just now" : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h ago` : `${Math.round(minutes / 1440)} days ago`;
}

export function formatSpan(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes) / 10)));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power] ?? ""}`;
}

/** Whatever a host has sent under a name. */
export function formatFact(value: unknown, name = ""): string {
  if (typeof value === "number" && value > 0 && name.endsWith("_bytes")) return formatBytes(value);
  if (Array.isArray(value)) return value.map((item) => formatFact(item)).join(", ") || "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "string" ? value : value == null ? NONE : JSON.stringify(value);
}

export const inWords = (name: string): string => name.replaceAll("_", " ");

/** A UUID is known by its start. */
export const shortUid = (uid: string): string =>
  uid.replace(/([\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}$/i, "$1");

export const deviceName = ({ host, uid }: { host: string; uid: string }): string =>
  `${host} ${shortUid(uid)}`;

/** So that gpu10 comes after gpu9. */
export const byModelAndUid = (a: { model: string; uid: string }, b: { model: string; uid: string }): number =>
  a.model.localeCompare(b.model) || a.uid.localeCompare(b.uid, "en", { numeric: true });

export const labelTexts = (labels: Record<string, string> | null): string[] =>
  Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);

/** The key and the value of KEY=VALUE. */
export const splitLabel = (label: string): [string, string] => [
  label.slice(0, label.indexOf("=")).trim(),
  label.slice(label.indexOf("=") + 1).trim(),
];

export const driverName = (driver: string): string => driver || "unknown";

export const direction = ({ unit, better }: Pick<Metric, "unit" | "better">): string =>
  `${unit}, ${better} is better`;

export function explain({ metric, description }: Pick<Metric, "metric" | "description">): string {
  if (description) return description;
  return metric.startsWith("clpeak.")
    ? "Measured by clpeak and imported; never compared with the agent's metrics."
    : "Its source gave no description.";
}
