// Large simulated fleets of one model, each with a server of its own. KEEP_DIR names a folder that keeps them for next time.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PLAIN_SERVER, scratch, succeed } from "../support/programs.js";
import { Host, Server } from "../support/server.js";
import { enrolFleet } from "./load.js";

export const LASTING = [[], {}, { timeout: 0 }];

/** `size` is "DEVICESxMETRICSxRUNS". */
export async function openFleet(size) {
  const [devices, metrics, runs] = size.split("x").map(Number);
  const folder = join(process.env.KEEP_DIR ?? scratch(), size);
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
  const hosts = Array.from({ length: devices / 4 }, (_, i) => new Host(server, `node${i}`, `node${i}`));
  return { server, hosts, devices, metrics, runs };
}

export async function secondsUntilAnalysed(server) {
  const began = performance.now();
  while (!(await server.read("/api/v1/summary")).json.is_analysed) await sleep(500);
  return ((performance.now() - began) / 1000).toFixed(0);
}
