// Simulated agents that cost the machine little: signed runs as ready bytes, over bare sockets.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { Random } from "../../demo/random.js";
import { Host, simulatedRun } from "../support/server.js";

const METRICS = 30;
const SAMPLES = 9;
const random = new Random(1);
const rounded = (value) => Number(value.toPrecision(7));

/** The names and levels are those of seed.sql. */
const metricName = (m) => ["memory.read", "compute.fp32"][m] ?? `simulated.metric_${m}`;

/** About 7.5 KB with 30 metrics. `levels` has each metric's usual value. */
export function fullRun(uid = "gpu0", levels = Array.from({ length: METRICS }, (_, m) => 1000 + 100 * m)) {
  const results = levels.map((level, m) => {
    const value = level * (1 + 0.002 * random.normal());
    return {
      metric: metricName(m),
      method: 1,
      unit: "GB/s",
      better: "higher",
      status: "ok",
      value: rounded(value),
      low: rounded(value * 0.999),
      high: rounded(value * 1.001),
      spread: 0.001,
      samples: Array.from({ length: SAMPLES }, () => rounded(value * (1 + 0.001 * random.normal()))),
    };
  });
  const context = { agent: "0.1.0", os: "Simulated", kernel: "6.1", profile: "standard" };
  return simulatedRun({
    id: randomUUID(),
    started_at: new Date().toISOString(),
    device: { uid },
    context,
    results,
  });
}

export function asRequest(host, run) {
  const body = JSON.stringify(run);
  const headers = { Host: "127.0.0.1", "Content-Length": Buffer.byteLength(body), ...host.seal(body) };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`POST /api/v1/runs HTTP/1.1\r\n${lines.join("")}\r\n${body}`);
}

/** Their keys follow from their names, so that a fleet that was kept can be used again. */
export async function enrolFleet(server, count) {
  const hosts = Array.from({ length: count }, (_, i) => new Host(server, `node${i}`, `node${i}`));
  for (const [i, host] of hosts.entries()) {
    const { status, text } = await host.enroll({ labels: { rack: `r${Math.floor(i / 40)}` } });
    if (status >= 300) throw new Error(text);
  }
  return hosts;
}

/** Each connection sends what `next` gives, one request at a time, until that is undefined. Gives the count of each status. */
export async function pour(server, connections, next) {
  const statuses = {};
  const count = (status) => (statuses[status] = (statuses[status] ?? 0) + 1);
  const one = () =>
    new Promise((resolve) => {
      const socket = connect({ host: "127.0.0.1", port: new URL(server.url).port, noDelay: true });
      let reply = "";
      let isWaiting = false;
      const send = async () => {
        const request = await next();
        reply = "";
        isWaiting = Boolean(request);
        if (request) socket.write(request);
        else socket.end();
      };
      socket.on("data", (data) => {
        reply += data.latin1Slice();
        if (!reply.endsWith("}")) return;
        count(reply.slice(9, 12));
        send();
      });
      socket.on("error", () => {});
      socket.on("close", () => resolve(isWaiting && count("no answer")));
      send();
    });
  await Promise.all(Array.from({ length: connections }, one));
  return statuses;
}

export const MOST_MIB = 256;

/** The most that the server has had resident. */
export const peakMib = (server) =>
  /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.process.pid}/status`, "utf8"))[1] / 1024;

export function verdict(line, isMet) {
  console.log(`${line}: ${isMet ? "met" : "MISSED"}`);
  if (!isMet) process.exitCode = 1;
}

export const p95 = (values) => values.sort((a, b) => a - b)[Math.ceil(0.95 * values.length) - 1];

/** What the server and its PostgreSQL have used so far, with the processes that have ended. */
export function cpuSeconds(server) {
  const TICKS = 100;
  const postgres = server.postgresPid;
  const children = readFileSync(`/proc/${postgres}/task/${postgres}/children`, "utf8")
    .split(" ")
    .filter(Boolean);
  const ticks = [server.process.pid, postgres, ...children].flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15),
  );
  return ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS;
}
