/** Health readings in words. One that is not known here is shown by its own name. */
import type { ListedRun } from "./api/types";
import { formatFact, inWords, NONE } from "./format";

type Source = Pick<ListedRun, "context" | "health">;

interface Reading {
  name: string;
  title: string;
  text: string;
  number: number | undefined;
}

/** `of` names the reading that is its maximum. */
const KNOWN = new Map<string, { title: string; unit?: string; of?: string }>([
  ["temperature_c", { title: "temperature", unit: "°C", of: "temperature_limit_c" }],
  ["memory_temperature_c", { title: "memory temperature", unit: "°C", of: "memory_temperature_limit_c" }],
  ["clock_mhz", { title: "clock", unit: "MHz", of: "max_clock_mhz" }],
  ["memory_clock_mhz", { title: "memory clock", unit: "MHz", of: "max_memory_clock_mhz" }],
  ["power_w", { title: "power", unit: "W", of: "power_limit_w" }],
  ["throttle", { title: "throttling" }],
  ["pcie_width", { title: "PCIe width", unit: "lanes", of: "pcie_max_width" }],
  ["pcie_generation", { title: "PCIe generation", of: "pcie_max_generation" }],
  ["memory_share_percent", { title: "memory speed, of the limit", unit: "%" }],
  ["matrix_share_percent", { title: "matrix units, of the limit", unit: "%" }],
  ["memory_limit_gb_s", { title: "memory's limit", unit: "GB/s" }],
  ["memory_bus_bits", { title: "memory bus", unit: "bits" }],
  ["firmware", { title: "firmware" }],
  ["part_number", { title: "part number" }],
  ["serial", { title: "serial number" }],
  ["numa_node", { title: "NUMA node" }],
  ["ecc_uncorrected", { title: "uncorrected ECC errors" }],
  ["ecc_corrected", { title: "corrected ECC errors" }],
  ["remapped_rows_uncorrected", { title: "rows remapped for uncorrected errors" }],
  ["remapped_rows_corrected", { title: "rows remapped for corrected errors" }],
  ["xid_errors", { title: "Xid errors" }],
  ["xids", { title: "Xid codes" }],
  ["pcie_replays", { title: "PCIe replays" }],
  ["pcie_uncorrected", { title: "uncorrected PCIe errors" }],
  ["pcie_corrected", { title: "corrected PCIe errors" }],
  ["nvlinks_up", { title: "NVLinks up", of: "nvlinks" }],
  ["nvlink_errors", { title: "NVLink errors" }],
  ["nvlink_recoveries", { title: "NVLink recoveries" }],
]);

export function readingsOf({ context, health }: Source): Reading[] {
  // An import has its readings among its further columns.
  const all = {
    ...Object.fromEntries(
      [...KNOWN].flatMap(([name, { of = name }]) => [name, of]).map((name) => [name, context[name]]),
    ),
    ...health,
  };
  const maxima = [...KNOWN].filter(([name]) => all[name] != null).map(([, { of }]) => of);
  const names = new Set([...KNOWN.keys(), ...Object.keys(all)]);
  return [...names]
    .filter((name) => all[name] != null && !maxima.includes(name))
    .map((name) => {
      const { title = inWords(name), unit = "", of = "" } = KNOWN.get(name) ?? {};
      const value = all[name];
      const most = all[of] == null ? "" : ` of ${formatFact(all[of])}`;
      return {
        name,
        title,
        text: `${formatFact(value)}${most} ${unit}`.trim(),
        number: typeof value === "number" ? value : undefined,
      };
    });
}

/** The few that fit a table's cell. */
export function describeHealth(run: Source): string {
  const shown = readingsOf(run).filter(
    ({ name, text }) =>
      ["temperature_c", "power_w", "pcie_width", "throttle"].includes(name) && text !== "none",
  );
  return shown.map(({ text }) => text).join(" · ") || NONE;
}
