// The demo's simulated fleet: its hosts, its models, and what goes wrong on which day.
import { randomUUID } from "node:crypto";
import { Random } from "./random.js";
import { STUDIES } from "./studies.js";

export const DAYS = 30;
const DAY_MS = 86_400_000;
const DAYS_BETWEEN_STUDIES = 7;
const SAMPLES = 16;

const MODELS = {
  big: {
    model: "Simulated X100",
    type: "gpu",
    compute_units: 132,
    memory_bytes: 80 * 2 ** 30,
    memory: 3100,
    compute: 60000,
    link: 52,
  },
  small: {
    model: "Simulated G40",
    type: "gpu",
    compute_units: 72,
    memory_bytes: 24 * 2 ** 30,
    memory: 880,
    compute: 31000,
    link: 25,
  },
  cpu: {
    model: "Simulated CPU 64",
    type: "cpu",
    compute_units: 64,
    memory_bytes: 512 * 2 ** 30,
    memory: 340,
    compute: 4200,
  },
};

/** The spreads of each part of a device: between devices, between runs, and between samples. */
const SPREADS = {
  memory: [0.003, 0.0015, 0.001],
  compute: [0.009, 0.003, 0.001],
  link: [0.003, 0.004, 0.004],
  launch: [0.02, 0.012, 0.015],
};

/** Name, unit, the part that it tests, its value over that part's figure, and its description. */
const METRICS = [
  ["memory.read", "GB/s", "memory", 1, "Reading one buffer of device memory."],
  ["memory.write", "GB/s", "memory", 0.98, "Filling one buffer of device memory."],
  ["memory.copy", "GB/s", "memory", 0.92, "Copying between two buffers; both directions count."],
  ["memory.triad", "GB/s", "memory", 0.95, "a = b + s × c over three buffers."],
  ["compute.fp16", "GFLOP/s", "compute", 2, "Multiply-adds in half precision."],
  ["compute.fp32", "GFLOP/s", "compute", 1, "Multiply-adds in single precision."],
  ["compute.fp64", "GFLOP/s", "compute", 0.5, "Multiply-adds in double precision."],
  ["transfer.to_device", "GB/s", "link", 1, "Large copies from pinned host memory."],
  ["transfer.to_host", "GB/s", "link", 1.02, "Large copies to pinned host memory."],
  [
    "launch.roundtrip",
    "us",
    "launch",
    14,
    "An empty kernel, from its launch until the host knows that it has ended.",
  ],
];

/** For a day, each gives factors on the speed of parts or metrics, readings, a metric that fails, or silence. */
const TROUBLES = {
  "node07 gpu2": (day) => day >= 22 && { link: 0.5, health: { pcie_width: 8 } },
  "node12 gpu1": () => ({ memory: 0.91 }),
  "node03 gpu3": (day) =>
    day >= 12 && {
      compute: 1 - 0.008 * (day - 12),
      health: { temperature_c: 66 + day - 12, clock_mhz: 1980 - 16 * (day - 12) },
    },
  "node10 gpu0": (day) => day >= 8 && day < 15 && { memory: 0.8 },
  "node15 gpu0": (day, random) => ({ memory: random.uniform() < 0.45 ? 0.93 : 1 }),
  "node05 gpu1": (day) => day === DAYS - 1 && { compute: 0.85 },
  "viz06 gpu1": (day) => day >= DAYS - 2 && { fails: "compute.fp64" },
  "viz04 gpu0": (day) => day >= 26 && { health: { ecc_uncorrected: 2 } },
  "viz08 gpu0": (day) => day >= 24 && { isSilent: true },
  "viz08 gpu1": (day) => day >= 24 && { isSilent: true },
};

/** The new driver costs the large model this much, and the small one nothing. */
const NEW_DRIVER = { "compute.fp16": 0.955, "launch.roundtrip": 1.06 };

const numbered = (prefix, count) =>
  Array.from({ length: count }, (_, i) => `${prefix}${String(i + 1).padStart(2, "0")}`);
const devices = (kind, uid, count) => Array.from({ length: count }, (_, i) => ({ kind, uid: `${uid}${i}` }));

export const HOSTS = [
  ...numbered("node", 16).map((name, i) => ({
    name,
    labels: { rack: `a${1 + Math.floor(i / 4)}`, pool: "training" },
    devices: [...devices("big", "gpu", 4), ...devices("cpu", "cpu", 1)],
    upgradedOn: i % 2 ? 14 + (i % 5) : Infinity,
  })),
  ...numbered("viz", 8).map((name, i) => ({
    name,
    labels: { rack: "b1", pool: "graphics" },
    devices: devices("small", "gpu", 2),
    upgradedOn: i < 5 ? 10 + i : Infinity,
  })),
];

const rounded = (value) => Number(value.toPrecision(6));

function simulateResult([metric, unit, part, scale, description], speed, model, random) {
  const isTime = unit === "us";
  const centre = isTime ? scale / speed : scale * model[part] * speed;
  const samples = Array.from({ length: SAMPLES }, () =>
    rounded(centre * (1 + SPREADS[part][2] * random.normal())),
  );
  const sorted = [...samples].sort((a, b) => a - b);
  const cold = (share) => rounded(isTime ? centre / share : centre * share);
  return {
    ...{ metric, method: 1, unit, better: isTime ? "lower" : "higher", description, status: "ok", samples },
    ...{
      value: rounded((sorted[7] + sorted[8]) / 2),
      low: sorted[3],
      high: sorted[12],
      spread: SPREADS[part][2],
    },
    cold: { by_host: cold(random.uniform(0.3, 0.6)), by_events: cold(random.uniform(0.85, 0.95)) },
  };
}

function failedResult([metric, unit]) {
  return {
    metric,
    method: 1,
    unit,
    better: "higher",
    status: "failed",
    reason_code: "wrong_result",
    reason: "simulated: 3 of 1048576 results are wrong",
  };
}

function simulateHealth(random, trouble, serial) {
  return {
    serial,
    ...{
      temperature_c: Math.round(64 + 1.5 * random.normal()),
      clock_mhz: 1980,
      power_w: Math.round(420 + 6 * random.normal()),
    },
    ...{ throttle: [], pcie_width: 16, pcie_max_width: 16, ecc_uncorrected: 0, ...trouble.health },
  };
}

/** One device's signed runs, a day apart, the last within the hour. */
export function* simulateRuns(host, { kind, uid }) {
  const name = `${host.name} ${uid}`;
  const random = new Random([...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 7));
  const { memory, compute, link, ...device } = MODELS[kind];
  const figures = { memory, compute, link, launch: 1 };
  const own = Object.fromEntries(
    Object.entries(SPREADS).map(([part, [spread]]) => [part, 1 + spread * random.normal()]),
  );
  const endMs = Date.now() - random.uniform(0.1, 0.9) * 3_600_000;
  for (let day = 0; day < DAYS; day++) {
    const trouble = TROUBLES[name]?.(day, random) || {};
    const isUpgraded = kind !== "cpu" && day >= host.upgradedOn;
    const speedOf = (part, metric) =>
      own[part] *
      (1 + SPREADS[part][1] * random.normal()) *
      (trouble[part] ?? 1) *
      ((isUpgraded && kind === "big" && NEW_DRIVER[metric]) || 1);
    const measure = (row) =>
      row[0] === trouble.fails
        ? failedResult(row)
        : simulateResult(row, speedOf(row[2], row[0]), figures, random);
    const results = METRICS.filter((row) => figures[row[2]]).map(measure);
    if (kind !== "cpu" && (DAYS - 1 - day) % DAYS_BETWEEN_STUDIES === 0) {
      const today = Object.fromEntries(
        Object.keys(SPREADS).map((part) => [part, figures[part] * speedOf(part)]),
      );
      results.push(...STUDIES.map((study) => ({ method: 1, status: "ok", ...study(today, random) })));
    }
    if (trouble.isSilent) continue;
    yield {
      ...{
        kind: "run",
        format: 1,
        id: randomUUID(),
        started_at: new Date(endMs - (DAYS - 1 - day) * DAY_MS).toISOString(),
      },
      context: { os: "Simulated Linux", kernel: "6.1.0" },
      device: {
        ...device,
        uid,
        platform: "Simulated",
        driver: kind === "cpu" ? "3.1" : isUpgraded ? "2.4.0" : "2.3.1",
      },
      health:
        kind === "cpu" ? undefined : simulateHealth(random, trouble, `SIM-${host.name}-${uid}`.toUpperCase()),
      results,
    };
  }
}
