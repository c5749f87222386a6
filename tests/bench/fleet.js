// Times import, pages and analysis on a simulated fleet of one model, the slowest case; see docs/performance.md.
// Usage: tests/run BUILD_DIR --bench [METRICS DAYS]. Exits 1 on a missed target.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { dayTime, HEADER, simulateFleet } from "../support/fleet.js";
import { PLAIN_SERVER, scratch, start } from "../support/programs.js";
import { Server, simulatedResult } from "../support/server.js";
import { timePages } from "./pages.js";

const DEVICES = 10_000;
const ROWS_PER_FILE = 1_000_000;
const [metrics = 10, days = 11] = process.argv.slice(2).map(Number);

async function seconds(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

function report(what, took, target) {
  console.log(`${what}: ${took.toFixed(1)} s, ${(took / target).toFixed(2)} of the target of ${target} s`);
  if (took > target) process.exitCode = 1;
}

async function importRows(server, rows) {
  const file = join(scratch(), "simulated.csv");
  writeFileSync(file, [HEADER, ...rows, ""].join("\n"));
  return seconds(async () => {
    const importing = start(PLAIN_SERVER, ["import", file, ...server.where], {}, { timeout: 0 });
    const { code, stderr } = await importing.ended;
    if (code !== 0) throw new Error(stderr);
  });
}

/** From the POST of a slow run until the API lists its finding. */
async function timeFinding(server, row) {
  const [, , , model, metric, value, unit, driver] = row.split(",");
  const host = await server.newHost();
  const device = { model, driver };
  const results = [simulatedResult({ metric, unit, value: value / 2 })];
  return seconds(async () => {
    await host.report({ started_at: dayTime(days), device, results });
    while ((await server.items(`/api/v1/findings?host=${host.name}`)).length === 0) await sleep(100);
  });
}

const server = await new Server(undefined, PLAIN_SERVER).start([], {}, { timeout: 0 });
try {
  let sample;
  const rowsPerDevice = metrics * days * 0.95;
  const devices = Math.min(DEVICES, 4 * Math.ceil(ROWS_PER_FILE / rowsPerDevice / 4));
  for (let done = 0; done < DEVICES; done += devices) {
    const part = {
      seed: 1,
      models: 1,
      devices: Math.min(devices, DEVICES - done),
      metrics,
      days,
      faultRate: 0.001,
    };
    const { rows } = simulateFleet({ ...part, prefix: `sim${done}-` });
    const took = await importRows(server, rows);
    if (done === 0) report(`import of ${rows.length} rows, with analysis`, took, 60);
    sample = rows[0];
  }
  if (!(await timePages(server))) process.exitCode = 1;
  const times = [];
  for (let i = 0; i < 5; i++) times.push(await timeFinding(server, sample));
  report(
    `slowest of 5 new runs into the findings (${DEVICES} devices, ${metrics} metrics, ${days} days)`,
    Math.max(...times),
    10,
  );
} finally {
  await server.stop();
}
