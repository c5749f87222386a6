// Large simulated fleets of one model, each with a server of its own. KEEP_DIR names a folder that keeps them for next time.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { PLAIN_SERVER, scratch, succeed } from "../support/programs.js";
import { Server } from "../support/server.js";
import { enrolFleet, verdict } from "./load.js";

export const LASTING = [[], {}, { timeout: 0 }];

/** `size` is "DEVICESxMETRICSxRUNS". */
export async function openFleet(size, { isKept = true } = {}) {
  const [devices, metrics, runs] = size.split("x").map(Number);
  const folder = join((isKept && process.env.KEEP_DIR) || scratch(), size);
  mkdirSync(folder, { recursive: true });
  const server = await new Server(["--data-dir", folder], PLAIN_SERVER).start(...LASTING);
  if ((await server.sql("SELECT count(*) FROM devices")) === "0") {
    await enrolFleet(server, devices / 4);
    const seed = fileURLToPath(new URL("seed.sql", import.meta.url));
    const variables = ["ON_ERROR_STOP=1", `metrics=${metrics}`, `runs=${runs}`].flatMap((pair) => [
      "-v",
      pair,
    ]);
    await succeed("psql", ["-Xq", ...variables, "-d", server.conninfo(), "-f", seed], {}, { timeout: 0 });
  }
  const levels = await server.sql(
    `SELECT json_object_agg(name || ' ' || uid, levels) FROM hosts h JOIN devices d ON d.host_id = h.id, LATERAL (
       SELECT array_agg(value::real ORDER BY id) AS levels FROM series WHERE (host_id, device_id) = (d.host_id, d.id)) s`,
  );
  const names = Array.from({ length: devices / 4 }, (_, i) => `node${i}`);
  return { server, devices, names, levels: JSON.parse(levels), planted: new Set() };
}

/**
 * Gives what `work` does, and how many runs went in meanwhile: `rate` a second, or with 0 as many as can. The agents have a
 * thread of their own, or their work would count as the server's time.
 */
export async function duringIngest({ server, names, levels }, rate, work) {
  const agents = new Worker(new URL("agents.js", import.meta.url), {
    workerData: { url: server.url, names, levels, rate },
  });
  await once(agents, "message");
  const began = performance.now();
  const result = await work().finally(() => agents.postMessage("stop"));
  const seconds = (performance.now() - began) / 1000;
  const [statuses] = await once(agents, "message");
  const achieved = statuses[201] / seconds;
  verdict(
    `meanwhile ${achieved.toFixed(0)} runs a second went in: ${JSON.stringify(statuses)}`,
    Object.keys(statuses).join() === "201" && achieved >= 0.97 * rate,
  );
  return { result, runs: statuses[201] };
}

export async function secondsUntilAnalysed(server) {
  const began = performance.now();
  while (!(await server.read("/api/v1/summary")).json.is_analysed) await sleep(500);
  return ((performance.now() - began) / 1000).toFixed(0);
}
