// A simulated fleet whose hosts are drawn from recorded runs of three healthy H200s, with all of their metrics.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Random } from "../../demo/random.js";
import { dayTime } from "./fleet.js";
import { DATA } from "./history.js";

const READINGS = [
  "pcie_width",
  "pcie_max_width",
  "ecc_uncorrected",
  "ecc_corrected",
  "temperature_c",
  "power_limit_w",
];
export const HEADER = ["time,host,device,model,driver,metric,value,unit,better", ...READINGS].join();

export const recorded = (card) =>
  gunzipSync(readFileSync(join(DATA, `real-runs/h200-${card}.jsonl.gz`)))
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/**
 * Each host is like one of `cards`, and each of its runs is one of that card's, drawn anew. `plan` gives for a host's number
 * and a day null for no run, or the run's `driver`, its `health`, and `speed`: a factor for each metric's name.
 */
export function resampleFleet(
  { seed, hosts = 200, devices = 1, days = 12, cards = "abc", jitter = 0 },
  plan = () => ({}),
) {
  const random = new Random(seed);
  const pick = (items) => items[Math.floor(random.uniform(0, items.length))];
  const kinds = [...cards].map(recorded);
  const rows = [];
  for (let host = 0; host < hosts; host++) {
    const runs = pick(kinds);
    for (let device = 0; device < devices; device++) {
      const own = runs[0].results.map(() => 1 + jitter * random.normal());
      for (let day = 0; day < days; day++) {
        const run = pick(runs);
        const changes = plan(host, device, day);
        if (changes === null) continue;
        const health = { ...run.health, ...changes.health };
        const where = [
          dayTime(day),
          `node${host}`,
          `gpu${device}`,
          run.device.model,
          changes.driver ?? run.device.driver,
        ];
        for (const [i, { metric, value, unit, better }] of run.results.entries()) {
          const speed = own[i] * (1 + (jitter / 2) * random.normal()) * (changes.speed?.(metric) ?? 1);
          const read = (better === "lower" ? value / speed : value * speed).toPrecision(7);
          rows.push([...where, metric, read, unit, better, ...READINGS.map((name) => health[name])].join());
        }
      }
    }
  }
  return rows;
}

const slowed = (pattern, factor) => ({ speed: (metric) => (pattern.test(metric) ? factor : 1) });
const BANDWIDTHS = /^memory\.(read|write|copy|triad|image|chunks$)|^reduction.sum|^roofline.bandwidth/;
const LINK = /^transfer\.(to_device|to_host|bidirectional|map|unmap)$/;

/** Ten faults, for the first device of the first ten hosts. Each is there from the start, or is `late`. */
export const FAULTS = [
  () => slowed(BANDWIDTHS, 0.97),
  () => slowed(/^memory.read$/, 0.97),
  (late) => late && slowed(/^memory.read$/, 0.97),
  () => slowed(LINK, 0.5),
  (late) => late && { ...slowed(LINK, 0.5), health: { pcie_width: 8 } },
  () => slowed(/^compute\./, 0.95),
  (late) => late && { ...slowed(/^compute\.|^occupancy.*dependent/, 0.8), health: { power_limit_w: 400 } },
  (late) => late && slowed(/^launch\.(roundtrip|dispatch|batched)/, 1 / 3),
  () => slowed(/^compute.fp64/, 0.9),
  (late) => late && { health: { ecc_uncorrected: 1 } },
];
