// On large simulated fleets: the time from a run to its finding, every request of every page at rest and during ingest, the
// exports, and the server's memory. Exits 1 on a missed target.
// Usage: tests/run BUILD_DIR --bench scale [DEVICESxMETRICSxRUNS...]; see seeded.js.
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { everyPage, launchBrowser, settled, visit } from "../support/browser.js";
import { bearer } from "../support/server.js";
import { RATE, timeFindings } from "./findings.js";
import { MOST_MIB, p95, peakMib, verdict } from "./load.js";
import { duringIngest, openFleet, secondsUntilAnalysed } from "./seeded.js";

const REPEATS = 20;
// Long enough for a review of the whole fleet and the rest after it.
const [FAULTS, PAUSE_S] = [60, 2];
const sizes =
  process.argv.length > 2 ? process.argv.slice(2) : ["1000x30x100", "10000x30x100", "100000x10x10"];

/** `rate` is that of the ingest beside the pages, with 0 for as fast as it goes. */
const targetsOf = (devices) =>
  devices > 10_000
    ? { findingS: 10, pageMs: 300, rate: RATE, mib: 512 }
    : { findingS: 5, pageMs: 150, rate: 0, mib: MOST_MIB };

/** What Chromium asks the API for, on every page and in the search box. */
async function recordRequests(server) {
  const browser = await launchBrowser();
  const { page } = await visit(browser, `${server.url}/#token=${await server.token("admin")}`);
  const paths = new Set(["/api/v1/search?q=node12"]);
  await settled(page);
  page.on("request", (request) => paths.add(request.url().slice(server.url.length)));
  for (const query of Object.values(await everyPage((path) => server.items(`/api/v1/${path}`)))) {
    await page.goto(`${server.url}/${query}`);
    await settled(page);
  }
  await browser.close();
  return [...paths].filter((path) => path.startsWith("/api/"));
}

/** Reads the reply to its end, and keeps none of it. */
async function timeOne(server, path) {
  const headers = bearer(await server.token("admin"));
  const began = performance.now();
  let bytes = 0;
  await new Promise((resolve, reject) =>
    get(server.url + path, { headers }, (response) => {
      if (response.statusCode !== 200) reject(new Error(`${path}: ${response.statusCode}`));
      response
        .on("data", (data) => (bytes += data.length))
        .on("end", resolve)
        .on("error", reject);
    }).on("error", reject),
  );
  return { ms: performance.now() - began, bytes };
}

/** The p95 of each path. The paths take turns, so that each meets the same load. */
async function timeAll(server, paths) {
  const times = paths.map(() => []);
  for (let i = 0; i < REPEATS; i++)
    for (const [p, path] of paths.entries()) {
      times[p].push((await timeOne(server, path)).ms);
      await sleep(20);
    }
  return times.map((ms) => Math.round(p95(ms)));
}

async function measure(size) {
  const fleet = await openFleet(size);
  const { server, devices } = fleet;
  const targets = targetsOf(devices);
  try {
    console.log(`\n${size}. The first analysis took ${await secondsUntilAnalysed(server)} s.`);
    const paths = await recordRequests(server);
    const atRest = await timeAll(server, paths);
    const found = await timeFindings(fleet, FAULTS, PAUSE_S);
    verdict(
      `from a POST to its finding: ${found.median.toFixed(1)} s at the median, ${found.most.toFixed(1)} at most, ` +
        `and ${found.p95.toFixed(1)} at p95; target ${targets.findingS}`,
      found.p95 <= targets.findingS,
    );
    const { result: busy } = await duringIngest(fleet, targets.rate, () => timeAll(server, paths));
    console.log(`Everything was reviewed ${await secondsUntilAnalysed(server)} s later.`);
    console.log(
      `The last review took ${await server.sql("SELECT round(extract(epoch FROM max(took)), 1) FROM model_reviews")} s.`,
    );
    const rows = paths.map((path, p) => ({
      request: path.slice(8, 90),
      "p95 ms": atRest[p],
      "during ingest": busy[p],
    }));
    console.table(rows.sort((a, b) => b["during ingest"] - a["during ingest"]).slice(0, 15));
    const worst = [atRest, busy].map((times) => Math.max(...times));
    verdict(
      `the worst p95 of ${paths.length} requests: ${worst[0]} ms, and ${worst[1]} during ingest; target ${targets.pageMs}`,
      Math.max(...worst) <= targets.pageMs,
    );
    for (const path of ["/metrics", "/api/v1/measurements.csv?metric=memory.read"]) {
      const { ms, bytes } = await timeOne(server, path);
      console.log(`${path}: ${(bytes / 1e6).toFixed(1)} MB in ${(ms / 1000).toFixed(1)} s`);
    }
    verdict(
      `peak memory ${peakMib(server).toFixed(0)} MiB, target ${targets.mib}`,
      peakMib(server) <= targets.mib,
    );
    return { devices, ms: worst[0], mib: peakMib(server) };
  } finally {
    await server.stop();
  }
}

const results = [];
for (const size of sizes) results.push(await measure(size));
if (results.length > 1) {
  const [data, time, memory] = ["devices", "ms", "mib"].map((key) => results[1][key] / results[0][key]);
  verdict(
    `\n${data} times the data: ${time.toFixed(1)} times the time, ${memory.toFixed(1)} times the memory`,
    time <= data && memory <= data,
  );
}
