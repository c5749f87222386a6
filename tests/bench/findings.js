// From the POST of a slow run until the API lists its finding, while other hosts of a simulated fleet go on reporting.
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../support/server.js";
import { fullRun, p95, verdict } from "./load.js";
import { duringIngest } from "./seeded.js";

export const RATE = 50;
const LONGEST_S = 30;

async function timeOne({ server, levels }, name) {
  const host = new Host(server, name, name);
  const usual = levels[`${name} gpu0`];
  const slow = fullRun("gpu0", [0.7 * usual[0], ...usual.slice(1)]);
  const since = Date.parse(slow.started_at);
  const isFound = async () =>
    (await server.items(`/api/v1/findings?host=${name}&state=suspected,open&signals=1000`)).some(
      ({ signals }) => signals.some((signal) => signal.host === name && Date.parse(signal.since) === since),
    );
  const began = performance.now();
  await host.post(slow);
  while (!(await isFound()) && performance.now() < began + 1000 * LONGEST_S) await sleep(100);
  const seconds = (performance.now() - began) / 1000;
  if (seconds >= LONGEST_S) verdict(`the fault of ${name} was not found in ${LONGEST_S} s`, false);
  await host.post(fullRun("gpu0", usual));
  return seconds;
}

/** Plants `count` faults, one every `pauseS` on average, each on a host that had none. Gives the median and the p95 in seconds. */
export async function timeFindings(fleet, count, pauseS) {
  const known = await fleet.server.sql("SELECT string_agg(DISTINCT host, ' ') FROM report_signals");
  const sound = fleet.names.filter((name) => !known.split(" ").includes(name) && !fleet.planted.has(name));
  const chosen = Array.from({ length: count }, () => sound.splice(Math.random() * sound.length, 1)[0]);
  for (const name of chosen) fleet.planted.add(name);
  const others = { ...fleet, names: fleet.names.filter((name) => !chosen.includes(name)) };
  const { result } = await duringIngest(others, RATE, () =>
    Promise.all(
      chosen.map((name, i) => sleep(1000 * pauseS * (i + Math.random())).then(() => timeOne(fleet, name))),
    ),
  );
  return { p95: p95(result), median: result[count >> 1], most: result.at(-1) };
}
