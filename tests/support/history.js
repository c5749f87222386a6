// Small simulated histories, imported into a server, and what it makes of them.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../demo/random.js";
import { dayTime } from "./fleet.js";
import { ROOT, scratch } from "./programs.js";

/** Public data sets, which are not part of the project. Tests that need them take `NEEDS_DATA` as options. */
export const DATA = process.env.TEST_DATA ?? join(ROOT, "../shared/data");
export const NEEDS_DATA = { skip: !existsSync(DATA) && `there is no ${DATA}; TEST_DATA can name the folder` };

export function saved(content, name = "simulated.csv") {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

/** For CSV without quotes. */
export function records(text) {
  const [header, ...rows] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])));
}

/**
 * One run a day of each device of a model. `plan` gives, for a host's and a device's number and a day, null for no run,
 * or the run's `driver` and `kernel`, and for any of the metrics a factor on its normal speed.
 */
export function simulateHistory(
  model,
  { hosts = 6, devices = 2, days = 30, noise = 0.002, metrics = ["memory.read"] },
  plan,
) {
  const rows = [];
  for (let host = 0; host < hosts; host++)
    for (let device = 0; device < devices; device++) {
      const random = new Random(1000 * host + device); // so that more days leave the earlier ones as they were
      const own = 1000 * (1 + noise * random.normal());
      for (let day = 0; day < days; day++) {
        const run = plan(host, device, day, random);
        for (const metric of run === null ? [] : metrics) {
          const value = own * (1 + noise * random.normal()) * (run?.[metric] ?? 1);
          const setup = [run?.driver ?? "1.0", run?.kernel ?? "6.1"];
          rows.push(
            [
              dayTime(day),
              `${model}-${host}`,
              `gpu${device}`,
              model,
              metric,
              value.toFixed(3),
              "GB/s",
              ...setup,
            ].join(),
          );
        }
      }
    }
  return rows;
}

export const importRows = (server, rows) =>
  server.succeed(
    "import",
    saved(["time,host,device,model,metric,value,unit,driver,kernel", ...rows].join("\n")),
  );

export const findingsOf = (server, model) => server.items(`/api/v1/findings?state=all&model=${model}`);

/** Such as "open outlier 3/gpu1", sorted. */
export const outline = (findings) =>
  findings
    .map(({ state, kind, signals }) => {
      const devices = new Set(signals.map(({ host, uid }) => `${host.split("-").at(-1)}/${uid}`));
      return `${state} ${kind} ${devices.size > 2 ? `x${devices.size}` : [...devices].sort().join(" ")}`;
    })
    .sort();

export const dayOf = (time) => Math.round((Date.parse(time) - Date.parse(dayTime(0))) / 86_400_000);

export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected} ± ${tolerance}`);
}

/** A model whose first device loses 30% on some of its days. */
export const slowFrom = (model, first, last = Infinity, days = 30) =>
  simulateHistory(model, { days }, (host, device, day) => ({
    "memory.read": host === 0 && device === 0 && day >= first && day <= last ? 0.7 : 1,
  }));
