// Whether one host's fault is found as fast with bad hosts in the fleet. They are added one after the other: what an earlier release
// would have stored of each, and then more of the same every two seconds. Exits 1 on a missed target.
// Usage: tests/run BUILD_DIR --bench bad-hosts [DEVICESxMETRICSxRUNS...]
import { setTimeout as sleep } from "node:timers/promises";
import { BAD_HOSTS } from "../support/bad-hosts.js";
import { timeFindings } from "./findings.js";
import { verdict } from "./load.js";
import { openFleet, secondsUntilAnalysed } from "./seeded.js";

const [FAULTS, PAUSE_S] = [20, 1];
const LEEWAY_S = 0.5; // about one poll of the server's
// One on each side of what analysis calls a large fleet.
const sizes = process.argv.length > 2 ? process.argv.slice(2) : ["600x30x12", "1000x30x80"];

async function whileSending(senders, work) {
  let isOver = false;
  const sending = senders.map(async (send) => {
    while (!isOver) await Promise.all([send(), sleep(2000)]);
  });
  const result = await work().finally(() => (isOver = true));
  await Promise.all(sending);
  return result;
}

for (const size of sizes) {
  const fleet = await openFleet(size, { isKept: false });
  const { server } = fleet;
  try {
    await secondsUntilAnalysed(server);
    const without = await timeFindings(fleet, FAULTS, PAUSE_S);
    console.log(
      `${size}: ${without.median.toFixed(1)} s at the median, and ${without.p95.toFixed(1)} at p95`,
    );
    const senders = [];
    for (const [name, kind] of Object.entries(BAD_HOSTS)) {
      const host = await server.newHost();
      await kind.store(server, host);
      senders.push(() => kind.send(host));
      const { median, p95 } = await whileSending(senders, () => timeFindings(fleet, FAULTS, PAUSE_S));
      verdict(
        `also with ${name}: ${median.toFixed(1)} and ${p95.toFixed(1)} s`,
        median <= without.median + LEEWAY_S,
      );
    }
  } finally {
    await server.stop();
  }
}
