// A thread of seeded.js: simulated agents that send at a rate, or as fast as the server takes it, until they are told to stop.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { Host } from "../support/server.js";
import { asRequest, fullRun, pour } from "./load.js";

const CONNECTIONS = 32;
const { names, levels, rate } = workerData;
const hosts = names.map((name) => new Host(undefined, name, name));
const first = Math.floor(Math.random() * hosts.length);
const began = performance.now();
let sent = 0;
let isOver = false;

async function next() {
  const number = sent++;
  const host = hosts[(first + number) % hosts.length];
  const uid = `gpu${Math.floor(number / hosts.length) % 4}`;
  if (rate) await sleep(Math.max(0, began + (1000 * number) / rate - performance.now()));
  // Each device goes on at its own level, so that the new runs bring no findings.
  return !isOver && asRequest(host, fullRun(uid, levels[`${host.name} ${uid}`]));
}

parentPort.once("message", () => (isOver = true));
parentPort.postMessage("ready");
parentPort.postMessage(await pour(workerData, CONNECTIONS, next));
