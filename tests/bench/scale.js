// Times every request of every page on simulated fleets of 30 metrics and 100 runs, at rest and during ingest at full
// speed; then the exports, and the server's memory. Exits 1 on a missed target.
// Usage: tests/run BUILD_DIR --bench scale [DEVICES...]. KEEP_DIR names a folder that keeps the fleets for next time.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { everyPage, launchBrowser, settled, visit } from "../support/browser.js";
import { PLAIN_SERVER, scratch, succeed } from "../support/programs.js";
import { bearer, Server } from "../support/server.js";
import { enrolFleet, MOST_MIB, peakMib, verdict } from "./load.js";

const TARGET_MS = 200;
const REPEATS = 20;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];

async function openFleet(devices) {
  const folder = join(process.env.KEEP_DIR ?? scratch(), String(devices));
  mkdirSync(folder, { recursive: true });
  const server = await new Server(["--data-dir", folder], PLAIN_SERVER).start([], {}, { timeout: 0 });
  const hosts = await enrolFleet(server, devices / 4);
  if ((await server.sql("SELECT count(*) FROM devices")) === "0") {
    const seed = fileURLToPath(new URL("seed.sql", import.meta.url));
    await succeed(
      "psql",
      ["-Xq", "-v", "ON_ERROR_STOP=1", "-d", server.conninfo(), "-f", seed],
      {},
      { timeout: 0 },
    );
  }
  return { server, hosts };
}

async function secondsUntilAnalysed(server) {
  const began = performance.now();
  while (!(await server.read("/api/v1/summary")).json.is_analysed) await sleep(1000);
  return ((performance.now() - began) / 1000).toFixed(0);
}

/** What Chromium asks the API for, on every page and in the search box. */
async function recordRequests(server) {
  const browser = await launchBrowser();
  const { page } = await visit(browser, `${server.url}/#token=${await server.token("read")}`);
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
  const headers = bearer(await server.token("read"));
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
  return times.map((ms) => Math.round(ms.sort((a, b) => a - b)[Math.ceil(0.95 * REPEATS) - 1]));
}

/** The agents have a thread of their own, or their work would count as the pages' time. */
async function duringIngest(server, hosts, work) {
  const levels = await server.sql(
    "SELECT json_object_agg(concat_ws(' ', name, uid, metric), value) FROM series s JOIN devices d ON d.id = s.device_id JOIN hosts h ON h.id = s.host_id",
  );
  const agents = new Worker(new URL("agents.js", import.meta.url), {
    workerData: { url: server.url, names: hosts.map(({ name }) => name), levels },
  });
  await once(agents, "message");
  const began = performance.now();
  const result = await work().finally(() => agents.postMessage("stop"));
  const [statuses] = await once(agents, "message");
  const rate = ((1000 * statuses[201]) / (performance.now() - began)).toFixed(0);
  verdict(
    `meanwhile ${rate} runs a second went in: ${JSON.stringify(statuses)}`,
    Object.keys(statuses).join() === "201",
  );
  return result;
}

async function measure(devices) {
  const { server, hosts } = await openFleet(devices);
  try {
    console.log(`\n${devices} devices. The first analysis took ${await secondsUntilAnalysed(server)} s.`);
    const paths = await recordRequests(server);
    const atRest = await timeAll(server, paths);
    const busy = await duringIngest(server, hosts, () => timeAll(server, paths));
    console.log(`Findings were up to date ${await secondsUntilAnalysed(server)} s later.`);
    const rows = paths.map((path, p) => ({
      request: path.slice(8, 90),
      "p95 ms": atRest[p],
      "during ingest": busy[p],
    }));
    console.table(rows.sort((a, b) => b["during ingest"] - a["during ingest"]).slice(0, 15));
    const worst = [atRest, busy].map((times) => Math.max(...times));
    verdict(
      `the worst p95 of ${paths.length} requests: ${worst[0]} ms, and ${worst[1]} during ingest; target ${TARGET_MS}`,
      Math.max(...worst) <= TARGET_MS,
    );
    for (const path of ["/metrics", "/api/v1/measurements.csv?metric=memory.read"]) {
      const { ms, bytes } = await timeOne(server, path);
      console.log(`${path}: ${(bytes / 1e6).toFixed(1)} MB in ${(ms / 1000).toFixed(1)} s`);
    }
    verdict(`peak memory ${peakMib(server).toFixed(0)} MiB, target ${MOST_MIB}`, peakMib(server) <= MOST_MIB);
    return { devices, ms: worst[0], mib: peakMib(server) };
  } finally {
    await server.stop();
  }
}

const results = [];
for (const devices of sizes) results.push(await measure(devices));
if (results.length > 1) {
  const [data, time, memory] = ["devices", "ms", "mib"].map((key) => results.at(-1)[key] / results[0][key]);
  verdict(
    `\n${data} times the data: ${time.toFixed(1)} times the time, ${memory.toFixed(1)} times the memory`,
    time <= data && memory <= data,
  );
}
