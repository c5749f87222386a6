// A Citus coordinator with two workers, on loopback.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { Postgres, program } from "./postgres.js";
import { PLAIN_SERVER } from "./programs.js";

// Few shards keep the tests quick, and a prepared transaction whose coordinator died is soon settled.
const SETTINGS = [
  "shared_preload_libraries=citus",
  "citus.shard_count=4",
  "citus.recover_2pc_interval=1s",
  "max_connections=300",
  "max_worker_processes=64",
  "citus.node_conninfo=sslmode=disable",
];

function isInstalled() {
  try {
    return existsSync(
      `${execFileSync(program("pg_config"), ["--pkglibdir"], { encoding: "utf8" }).trim()}/citus.so`,
    );
  } catch {
    return false;
  }
}

export const NO_CITUS = !isInstalled() && "Citus is not installed; see docs/operations.md";

/** The coordinator comes first. They end with the test `t`. */
export const startCitus = (t, ...settings) =>
  Promise.all([0, 1, 2].map(() => Postgres.create(t, undefined, [...SETTINGS, ...settings])));

export const conninfoOf = (port, database) => `host=127.0.0.1 port=${port} user=clfleet dbname=${database}`;

// One at a time: adding a node alters the role on it, which fails while another test file does the same.
const psql = (port, database, ...statements) =>
  execFileSync(
    "flock",
    [
      process.env.TEST_SCRATCH,
      "psql",
      "-XAtq",
      "-v",
      "ON_ERROR_STOP=1",
      "-d",
      conninfoOf(port, database),
      ...statements.flatMap((text) => ["-c", text]),
    ],
    { stdio: "pipe" },
  );

/** What an admin does before `clfleet-server distribute`, for a database that the coordinator has. */
export function addWorkers([coordinator, ...workers], database) {
  for (const port of workers) {
    psql(port, "postgres", `CREATE DATABASE ${database}`);
    psql(port, database, "CREATE EXTENSION citus");
  }
  psql(
    coordinator,
    database,
    "CREATE EXTENSION citus",
    `SELECT citus_set_coordinator_host('127.0.0.1', ${coordinator})`,
    ...workers.map((port) => `SELECT citus_add_node('127.0.0.1', ${port})`),
  );
}

/** Gives the connection string of a new, distributed database. */
export function newDistributed(ports) {
  const database = `d${randomUUID().slice(0, 8)}`;
  psql(ports[0], "postgres", `CREATE DATABASE ${database}`);
  addWorkers(ports, database);
  const conninfo = conninfoOf(ports[0], database);
  execFileSync(PLAIN_SERVER, ["distribute", "--database", conninfo], {
    env: { CLFLEET_CONFIG: "/dev/null" },
    stdio: "pipe",
  });
  return conninfo;
}
