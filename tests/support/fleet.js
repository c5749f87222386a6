// A seeded, simulated fleet in the import format, with the list of the faults planted in it.
import { Random } from "../../demo/random.js";

const DAY_MS = 86_400_000;
const START_MS = Date.UTC(2025, 0, 1);
const DEVICES_PER_HOST = 4;
const MISSED = 0.05;
const SPIKES = 0.013;

export const HEADER = "time,host,device,model,metric,value,unit,driver,platform";
export const dayTime = (day) => new Date(START_MS + Math.round(day * DAY_MS)).toISOString();

/** The spreads, between devices and between runs, are like those of real GPUs. */
const FAMILIES = [
  { metric: "memory.read", unit: "GB/s", typical: 2000, devices: 0.003, runs: 0.0015 },
  { metric: "compute.fp32", unit: "GFLOP/s", typical: 40000, devices: 0.015, runs: 0.006 },
  { metric: "transfer.to_device", unit: "GB/s", typical: 40, devices: 0.002, runs: 0.002, decimals: 1 },
  { metric: "launch.roundtrip", unit: "us", typical: 15, devices: 0.035, runs: 0.02 },
];

/** Each model has one, on most of its hosts. `shared` hits every device on one day amid it. */
const ROLLOUTS = [
  { metric: "compute.fp32", driver: 0.02 },
  { metric: "memory.read", driver: 0 },
  { metric: "memory.read", driver: 0, shared: 0.02 },
  { metric: "transfer.to_device", driver: 0.025 },
];

function simulateMetrics(random, count) {
  return Array.from({ length: count }, (_, i) => {
    const family = FAMILIES[i % FAMILIES.length];
    const metric = family.metric + (i < FAMILIES.length ? "" : `_${i}`);
    return {
      ...family,
      metric,
      typical: family.typical * random.size(0.6, 2),
      runs: family.runs * random.size(0.6, 1.6),
    };
  });
}

/** Gives the fault's kind, its first day, and the level that it costs on a day. */
function plantFault(random, { devices, runs, typical, decimals }, days) {
  const kind = ["outlier", "step", "step", "drift"][Math.floor(random.uniform(0, 4))];
  const noise = Math.hypot(runs * Math.SQRT2, decimals ? 0.05 / typical : 0);
  const least = {
    outlier: Math.max(0.03, 9 * Math.hypot(devices, runs)),
    step: Math.max(0.015, 4.5 * noise),
    drift: Math.max(0.05, 8 * noise),
  };
  const size = random.size(least[kind], 0.8);
  const day = kind === "outlier" ? 0 : Math.floor(days * random.uniform(0.15, kind === "step" ? 0.9 : 0.6));
  const share = (now) => (kind === "drift" ? (now - day) / (days - day) : 1);
  return { kind, day, cost: (now) => (now >= day ? size * share(now) : 0) };
}

function simulateDevice({ random, days, faultRate, rows, truth }, { model, metrics, rollout }, host, device) {
  const runs = [];
  for (let day = 0; day < days; day++) {
    const now = day + random.uniform();
    const driver = now >= host.upgraded ? "2.0" : "1.0";
    if (random.uniform() > MISSED) runs.push({ now, time: dayTime(now), driver });
  }
  for (const [i, family] of metrics.entries()) {
    const { metric, unit, typical, decimals } = family;
    const own = family.devices * (0.9 * random.normal() + 0.4 * host.effects[i]);
    const noise = family.runs * random.size(0.8, 1.25);
    const fault = random.uniform() < faultRate && plantFault(random, family, days);
    const { driver: harm = 0, shared = 0 } = rollout.metric === metric ? rollout : {};
    const where = { host: host.name, device, model, metric };
    if (fault) truth.push({ kind: fault.kind, ...where, since: dayTime(fault.day) });
    if (shared || (harm && host.upgraded < days)) truth.push({ kind: "shared", ...where, since: "" });
    for (const { now, time, driver } of runs) {
      let level = own + noise * random.heavy() - (fault ? fault.cost(now) : 0);
      level -= (driver === "2.0" ? harm : 0) + (now >= days / 2 ? shared : 0);
      level -= random.uniform() < SPIKES ? random.uniform(0.05, 0.6) : 0;
      const value = typical * Math.exp(unit === "us" ? -level : level);
      rows.push(
        [
          time,
          host.name,
          device,
          model,
          metric,
          decimals ? value.toFixed(decimals) : value.toPrecision(6),
          unit,
          driver,
          "Simulated",
        ].join(),
      );
    }
  }
}

/** `devices` is for each model. Without faults, rollouts still happen, and are harmless. */
export function simulateFleet({
  seed,
  models = 4,
  devices = 60,
  metrics = 4,
  days = 60,
  faultRate = 0.06,
  prefix = "sim",
}) {
  const random = new Random(seed);
  const fleet = { random, days, faultRate, rows: [], truth: [] };
  for (let m = 0; m < models; m++) {
    const rollout = faultRate ? ROLLOUTS[m % ROLLOUTS.length] : {};
    const cohort = { model: `Simulated GPU ${m}`, metrics: simulateMetrics(random, metrics), rollout };
    if (rollout.driver)
      fleet.truth.push({
        kind: "driver_regression",
        host: "",
        device: "",
        model: cohort.model,
        metric: rollout.metric,
        since: "",
      });
    for (let h = 0; h * DEVICES_PER_HOST < devices; h++) {
      const upgraded = h % 5 < 3 ? Math.floor(days * random.uniform(0.4, 0.6)) : Infinity;
      const host = {
        name: `${prefix}${m}-${h}`,
        upgraded,
        effects: cohort.metrics.map(() => random.normal()),
      };
      for (let d = 0; d < DEVICES_PER_HOST; d++) simulateDevice(fleet, cohort, host, `gpu${d}`);
    }
  }
  return { rows: fleet.rows, truth: fleet.truth };
}

/** Both are lists of objects, with the columns of findings.csv. Suspected findings count neither way. */
export function score(truth, all) {
  const findings = all.filter(({ state }) => state !== "suspected");
  const series = ({ host, device, metric }) => [host, device, metric].join();
  const keys = (rows, kinds, key = series) =>
    new Set(rows.filter(({ kind }) => kinds.includes(kind)).map(key));
  const lacking = (these, those) => [...these].filter((key) => !those.has(key));
  const faults = keys(truth, ["outlier", "step", "drift"]);
  const flagged = keys(findings, ["outlier", "regression"]);
  const [harmful, blamed] = [truth, findings].map((rows) =>
    keys(rows, ["driver_regression"], (row) => `${row.model} ${row.metric}`),
  );
  const isNear = (a, b) =>
    series(a) === series(b) && Math.abs(Date.parse(a.since) - Date.parse(b.since)) <= 2 * DAY_MS;
  const steps = truth.filter(({ kind }) => kind === "step");
  const undated = steps.filter(
    (step) => !findings.some((row) => row.kind === "regression" && isNear(row, step)),
  );
  const missed = lacking(faults, flagged);
  const invented = lacking(lacking(flagged, faults), keys(truth, ["shared"]));
  const found = faults.size - missed.length;
  return {
    precision: found / (found + invented.length),
    recall: found / faults.size,
    dated: 1 - undated.length / steps.length,
    wrongDrivers: [...lacking(harmful, blamed), ...lacking(blamed, harmful)],
    mistakes: { missed, invented, undated: undated.map(series) },
  };
}
