// A thread of scale.js: simulated agents that send as fast as the server takes it, until they are told to stop.
import { parentPort, workerData } from "node:worker_threads";
import { Host } from "../support/server.js";
import { asRequest, fullRun, metricName, pour } from "./load.js";

const CONNECTIONS = 32;
const hosts = workerData.names.map((name) => new Host(undefined, name, name));
// Each device goes on at its own level, so that the new runs bring no findings.
const levels = JSON.parse(workerData.levels);
let sent = 0;
let isOver = false;

function next() {
  const host = hosts[sent % hosts.length];
  const uid = `gpu${Math.floor(sent++ / hosts.length) % 4}`;
  return (
    !isOver &&
    asRequest(
      host,
      fullRun(uid, (m) => levels[`${host.name} ${uid} ${metricName(m)}`]),
    )
  );
}

parentPort.once("message", () => (isOver = true));
parentPort.postMessage("ready");
parentPort.postMessage(await pour(workerData, CONNECTIONS, next));
