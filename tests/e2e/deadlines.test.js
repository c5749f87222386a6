// A database that hangs, is full or loses a reply, and a server that runs out of memory.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { it } from "node:test";
import { saved } from "../support/history.js";
import { signalPostgres } from "../support/postgres.js";
import { assertExit, PLAIN_SERVER, run, scratch, start, until } from "../support/programs.js";
import { assertError, Server, simulatedRun, started } from "../support/server.js";

const health = async (server) => (await server.request("GET", "/healthz")).status;

it("while PostgreSQL is stopped every request gets 503, and afterwards all works again", async (t) => {
  const server = await started(t, new Server(), ["--database-timeout", "2"]);
  const host = await server.newHost();
  await server.items("/api/v1/devices");
  const run = simulatedRun();
  signalPostgres(server.postgresPid, "SIGSTOP");
  try {
    const asked = Array.from({ length: 15 }, () => [
      server.request("GET", "/healthz"),
      server.read("/api/v1/heat-map"),
      host.post(run),
    ]);
    for (const reply of await Promise.all(asked.flat()))
      assertError(reply, 503, "unavailable", /database|busy/);
  } finally {
    signalPostgres(server.postgresPid, "SIGCONT");
  }
  await until(async () => (await health(server)) === 200 && (await host.post(run)).status < 300);
  await server.analysed();
  assert.equal((await server.items("/api/v1/runs")).length, 1);
});

it("a request that waits for a lock gets 503, and leaves no query behind", async (t) => {
  const server = await started(t, new Server(), ["--database-timeout", "2"]);
  const count = (event) => server.sql(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = '${event}'`);
  await server.token("read");
  const holder = start("psql", [
    "-X",
    "-d",
    server.conninfo(),
    "-c",
    "BEGIN; LOCK TABLE run_requests; SELECT pg_sleep(300)",
  ]);
  await until(async () => (await count("PgSleep")) === "1");
  assert.equal((await server.read("/api/v1/requests")).status, 503);
  await until(() => /did not answer within 2 s/.test(server.process.stderr));
  await until(async () => (await count("relation")) === "0");
  holder.kill("SIGINT");
});

it("/healthz fails while the disk is full", async (t) => {
  const folder = scratch();
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=100m", "tmpfs", folder]).status !== 0)
    return t.skip("it cannot mount a small disk");
  const server = new Server(["--data-dir", folder]);
  t.after(() => server.stop().finally(() => spawnSync("umount", ["--lazy", folder])));
  await server.start();
  assert.equal(await health(server), 200);
  assert.throws(() => writeFileSync(join(folder, "filler"), Buffer.alloc(100 << 20)), /ENOSPC/);
  assert.equal(await health(server), 503);
  await until(() => /No space left on device/.test(server.process.stderr));
  rmSync(join(folder, "filler"));
  await until(async () => (await health(server)) === 200);
});

it("a write whose reply is lost is not sent again, and a connection that the database has ended costs no request", async (t) => {
  const owner = await started(t, new Server());
  const socket = readFileSync(join(owner.cluster, "data/postmaster.pid"), "utf8").split("\n")[3];
  let losing;
  const between = createServer((client) => {
    const database = connect(join(owner.cluster, `.s.PGSQL.${socket}`));
    let isLost = false;
    client.on(
      "data",
      (data) => ((isLost ||= Boolean(losing) && data.includes(losing)), database.write(data)),
    );
    database.on("data", (data) => (isLost ? client.destroy() : client.write(data)));
    for (const end of [client, database])
      end.on("error", () => {}).on("close", () => (client.destroy(), database.destroy()));
  });
  await new Promise((resolve) => between.listen(0, "127.0.0.1", resolve));
  t.after(() => between.close());
  const server = await started(
    t,
    new Server([
      "--database",
      `host=127.0.0.1 port=${between.address().port} user=clfleet dbname=postgres sslmode=disable`,
    ]),
  );
  await server.newHost("one");

  losing = "name: release_host";
  assert.equal((await server.admin("/api/v1/hosts/release", { host: "one" })).status, 503);
  await until(
    async () => (await owner.sql("SELECT count(*) FROM audit_log WHERE action = 'release host'")) !== "0",
  );
  assert.equal(await owner.sql("SELECT count(*) FROM audit_log WHERE action = 'release host'"), "1");
  losing = "name: create_token";
  assertExit(await server.command("token", "create", "--scope", "read"), 1, /closed the connection/);

  await owner.token("read");
  await server.stop();
  await owner.sql(
    "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'clfleet-server'",
  );
  assert.equal((await owner.read("/api/v1/devices")).status, 200);
});

it("running out of memory says so, and blames no document", async (t) => {
  const server = await started(t, new Server(undefined, PLAIN_SERVER));
  const file = saved(JSON.stringify({ entries: Array(400_000).fill({ a: {} }) }), "large.json");
  for (const mib of [8, 16, 32, 64]) {
    const { stderr } = await run("prlimit", [
      `--data=${mib << 20}`,
      "--core=0",
      PLAIN_SERVER,
      "import",
      file,
      ...server.where,
    ]);
    assert.match(stderr, /out of memory/);
  }
});
