// The CPU time that a new run costs the server and PostgreSQL together, with one history and with ten times as much. It covers
// ingest, analysis and reviews. Exits 1 on a missed target.
// Usage: tests/run BUILD_DIR --bench history [SIZE LONGER_SIZE SECONDS]; see seeded.js.
import { setTimeout as sleep } from "node:timers/promises";
import { RATE } from "./findings.js";
import { cpuSeconds, verdict } from "./load.js";
import { duringIngest, openFleet, secondsUntilAnalysed } from "./seeded.js";

const MOST_RATIO = 1.5;
const [short = "1000x30x100", long = "1000x30x1000", seconds = 120] = process.argv.slice(2);

async function costOfRun(size) {
  const fleet = await openFleet(size);
  const { server } = fleet;
  try {
    await secondsUntilAnalysed(server);
    await server.sql("VACUUM ANALYZE series_histories, device_histories"); // or the first analysis would be paid for here
    const before = cpuSeconds(server);
    const { runs } = await duringIngest(fleet, RATE, () => sleep(1000 * seconds));
    const ms = (1000 * (cpuSeconds(server) - before)) / runs;
    console.log(`${size}: ${ms.toFixed(1)} ms of CPU for each run`);
    return ms;
  } finally {
    await server.stop();
  }
}

const costs = [await costOfRun(short), await costOfRun(long)];
verdict(
  `a run costs ${(costs[1] / costs[0]).toFixed(2)} times as much; target ${MOST_RATIO}`,
  costs[1] / costs[0] <= MOST_RATIO,
);
