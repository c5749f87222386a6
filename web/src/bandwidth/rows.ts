/** Devices with their latest bandwidths, arranged for the page. */
import type { Device, Latest } from "../api";
import { formatNumber, formatTime } from "../format";

export const UNIT = "GB/s";

export const METRICS = [
  { name: "memory.read", title: "Read" },
  { name: "memory.write", title: "Write" },
  { name: "memory.copy", title: "Copy" },
  { name: "memory.triad", title: "Triad" },
] as const;

export interface Row {
  device: Device;
  /** Tells it from the host's other devices. */
  name: string;
  results: Map<string, Latest>;
}

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** NVIDIA's uids are long; their first group is how people quote them. */
export function shortUid(uid: string): string {
  return /^GPU-[0-9a-f]{8}(?=-)/.exec(uid)?.[0] ?? uid;
}

function nameOf(device: Device, ofHost: Device[]): string {
  const twins = ofHost.filter((other) => other !== device && other.model === device.model);
  const parts = [device.host, device.model];
  if (twins.some((twin) => twin.uid !== device.uid)) parts.push(shortUid(device.uid));
  if (twins.some((twin) => twin.uid === device.uid)) parts.push(device.platform);
  return parts.join(" · ");
}

export function toRows(devices: Device[], latest: Latest[]): Row[] {
  const byHost = groupBy(devices, (device) => device.host);
  const byDevice = groupBy(latest, (result) => result.device_id);
  return devices.map((device) => ({
    device,
    name: nameOf(device, byHost.get(device.host) ?? []),
    results: new Map(byDevice.get(device.id)?.map((result) => [result.metric, result])),
  }));
}

/** Null also for a value in another unit, which cannot share an axis with the rest. */
export function valueOf(row: Row, metric: string): number | null {
  const result = row.results.get(metric);
  return result?.unit === UNIT ? result.value : null;
}

/** Every word must occur somewhere in the device's description. */
export function search(rows: Row[], text: string): Row[] {
  const words = text.toLowerCase().split(/\s+/);
  return rows.filter(({ device }) => {
    const labels = Object.entries(device.labels).map(([key, value]) => `${key}=${value}`);
    const all = [device.host, device.model, device.uid, device.platform, device.driver, ...labels].join(" ");
    return words.every((word) => all.toLowerCase().includes(word));
  });
}

/** A model's devices stay together, the fastest model first. Within one, what needs a look comes first. */
export function arrange(rows: Row[], metric: string): Row[] {
  const rank = (row: Row | undefined): number => (row && valueOf(row, metric)) ?? -1;
  return [...groupBy(rows, (row) => row.device.model).values()]
    .map((group) => group.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)))
    .sort((a, b) => rank(b.at(-1)) - rank(a.at(-1)))
    .flat();
}

/** The whole of a result, for a tooltip. */
export function describe(result: Latest): string {
  const { value, low, high } = result;
  const lines = [
    value === null ? `${result.status}: ${result.reason ?? ""}` : `${formatNumber(value)} ${result.unit}`,
  ];
  if (value !== null && low !== null && high !== null)
    lines.push(`95% interval ${formatNumber(low, value)} – ${formatNumber(high, value)}`);
  lines.push(`${formatTime(result.time)}, driver ${result.driver}, method ${result.method}`);
  return lines.join("\n");
}
