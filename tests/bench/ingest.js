// Ingest against pgbench on the same writes, 1,000 agents at once, and the bytes that a run takes.
// Usage: tests/run BUILD_DIR --bench ingest [SECONDS ROUNDS KIND], where the kind of run is simulated or real. Exits 1 on a missed target.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { NEEDS_DATA, saved } from "../support/history.js";
import { PLAIN_SERVER, succeed } from "../support/programs.js";
import { recorded } from "../support/real.js";
import { Server } from "../support/server.js";
import { asRequest, enrolFleet, fullRun, MOST_MIB, peakMib, pour, verdict } from "./load.js";
import { LASTING } from "./seeded.js";

const HOSTS = 1000;
const LEAST_RATIO = 0.8;
const CONNECTIONS = 32;
const PGBENCH_CLIENTS = 8; // as many as the server lets write at once
// Longer than a server puts analysis off, so that each round pays for some.
const [seconds = 40, rounds = 3] = process.argv.slice(2, 4).map(Number);
const isReal = process.argv[4] === "real";
if (isReal && NEEDS_DATA.skip) {
  console.log(`Skipped: ${NEEDS_DATA.skip}`);
  process.exit();
}
const REAL = isReal && recorded("a");
let made = 0;

/** Real ones are the recorded runs of one H200, in turn. */
const nextRun = () =>
  isReal
    ? { ...REAL[made++ % REAL.length], id: randomUUID(), started_at: new Date().toISOString() }
    : fullRun();

const owner = await new Server(undefined, PLAIN_SERVER).start(...LASTING);
const server = new Server(["--database", owner.conninfo("fleet")], PLAIN_SERVER);

async function pgbench() {
  const run = nextRun();
  // pgbench would take a colon before a word for a variable.
  const json = (value) =>
    JSON.stringify(value)
      .replaceAll(/":(?=\w)/g, '": ')
      .replaceAll(/:(?=\w)/g, "\\u003a")
      .replaceAll("'", "''");
  const parts = {
    BODY: `\\x${Buffer.from(JSON.stringify(run)).toString("hex")}`,
    DEVICE: json(run.device),
    CONTEXT: json(run.context),
    HEALTH: run.health ? `'${json(run.health)}'` : "NULL",
    METRICS: `{${run.results.map(({ metric }) => metric)}}`,
    METHODS: `{${run.results.map(({ method }) => method)}}`,
  };
  const script = readFileSync(new URL("same-writes.sql", import.meta.url), "utf8").replaceAll(
    /\$([A-Z]+)/g,
    (_, name) => parts[name],
  );
  const options = ["-n", "-M", "prepared", "-c", PGBENCH_CLIENTS, "-T", seconds, "-D", `hosts=${HOSTS}`];
  await owner.sql("CHECKPOINT");
  const output = await succeed("pgbench", [...options, "-f", saved(script), owner.conninfo("baseline")]);
  return Number(/tps = ([\d.]+)/.exec(output)[1]);
}

async function ingest(hosts, mostPerSecond) {
  const requests = Array.from({ length: seconds * mostPerSecond }, (_, i) =>
    asRequest(hosts[i % HOSTS], nextRun()),
  );
  await owner.sql("CHECKPOINT");
  const began = performance.now();
  let sent = 0;
  const statuses = await pour(
    server,
    CONNECTIONS,
    () => performance.now() < began + 1000 * seconds && requests[sent++],
  );
  const ended = performance.now();
  if (Object.keys(statuses).join() !== "201") throw new Error(JSON.stringify(statuses));
  await server.analysed();
  return { rate: (1000 * statuses[201]) / (ended - began), catchUp: (performance.now() - ended) / 1000 };
}

async function allAtOnce(hosts, what) {
  const requests = hosts.map((host) => asRequest(host, nextRun()));
  const began = performance.now();
  const statuses = await pour(server, HOSTS, () => requests.pop());
  const took = ((performance.now() - began) / 1000).toFixed(1);
  verdict(
    `${HOSTS} agents' ${what} runs at once, in ${took} s: ${JSON.stringify(statuses)}`,
    statuses[201] === HOSTS,
  );
  await server.analysed();
}

async function printSizes() {
  const size = (tables) =>
    `round((SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^(${tables})') / count(*))`;
  await owner.sql("VACUUM FULL series_histories, device_histories", "fleet");
  const [all, runs, body, measurements, packed] = (
    await owner.sql(
      `SELECT count(*), ${size("runs|run_ids")}, round(avg(pg_column_size(body))), ${size("measurements")},
              ${size("series_histories|device_histories")} FROM runs`,
      "fleet",
    )
  ).split("|");
  console.log(
    `Bytes a run, over ${all} runs of ${JSON.stringify(nextRun()).length} bytes: ${runs} for the run, of which ${body} are ` +
      `its signed bytes; ${measurements} for its measurements; ${packed} for analysis`,
  );
}

try {
  await owner.sql("CREATE DATABASE fleet");
  await server.start(...LASTING);
  const hosts = await enrolFleet(server, HOSTS);
  await allAtOnce(hosts, "first");
  await server.stop();
  await owner.sql("CREATE DATABASE baseline TEMPLATE fleet");
  await server.start(...LASTING);
  await allAtOnce(hosts, "second");
  const ratios = [];
  for (let round = 0; round < rounds; round++) {
    const baseline = await pgbench();
    const { rate, catchUp } = await ingest(hosts, Math.ceil(baseline));
    ratios.push(rate / baseline);
    console.log(
      `pgbench ${baseline.toFixed(0)} a second, clfleet ${rate.toFixed(0)}; findings up to date ${catchUp.toFixed(1)} s later`,
    );
  }
  const ratio = ratios.sort()[Math.floor(rounds / 2)];
  if (isReal) console.log(`median ratio ${ratio.toFixed(2)}`);
  else verdict(`median ratio ${ratio.toFixed(2)}, target ${LEAST_RATIO}`, ratio >= LEAST_RATIO);
  verdict(`peak memory ${peakMib(server).toFixed(0)} MiB, target ${MOST_MIB}`, peakMib(server) <= MOST_MIB);
  await printSizes();
} finally {
  await server.stop();
  await owner.stop();
}
