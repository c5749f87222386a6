// What is acknowledged is stored, once, whatever dies meanwhile.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { importRows, simulateHistory } from "../support/history.js";
import { startLoad, UNLIMITED } from "../support/load.js";
import { killPostgres, pgbouncer, Postgres } from "../support/postgres.js";
import { until } from "../support/programs.js";
import { webhookReceiver } from "../support/relay.js";
import { CITUS, Server, simulatedRun, started } from "../support/server.js";

describe("the private cluster, under load,", { skip: CITUS && "citus.test.js kills the nodes" }, () => {
  it("outlives kill -9 of the server, of PostgreSQL, and of both", async (t) => {
    const server = await started(t, new Server(), UNLIMITED);
    const load = await startLoad(t, server);
    const killServer = async () => {
      server.process.kill("SIGKILL");
      await server.process.ended;
    };
    for (let round = 0; round < 2; round++) {
      await load.advance();
      await killServer();
      await server.start(UNLIMITED);
      await load.advance();
      killPostgres(server.postgresPid);
      await load.advance();
      assert.match(server.process.stderr, /cluster has died; starting it again/);
    }
    await killServer();
    killPostgres(server.postgresPid);
    await server.start(UNLIMITED);
    await load.advance();
    await load.assertAllStoredOnce(server, 503, "none");
    assert.ok(load.answers.has(503));
  });
});

describe("a primary with a synchronous standby", () => {
  async function pair(t) {
    const primary = await Postgres.create(t);
    const standby = await Postgres.create(t, primary);
    await primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");
    await until(async () => (await primary.sql("SELECT sync_state FROM pg_stat_replication")) === "sync");
    // The standby comes first, so that the server has to pass it by.
    const both = `host=127.0.0.1,127.0.0.1 port=${standby.port},${primary.port} user=clfleet dbname=postgres`;
    return { primary, standby, server: await started(t, new Server(["--database", both]), UNLIMITED) };
  }

  it("may be killed and restart, and then fail over, under load", async (t) => {
    const { primary, standby, server } = await pair(t);
    const load = await startLoad(t, server);
    await load.advance();
    await primary.kill();
    await until(() => load.answers.has(503));
    await primary.start();
    await load.advance();
    await primary.kill();
    await until(async () => (await server.request("GET", "/healthz")).status === 503);
    await standby.sql("SELECT pg_promote()");
    await load.advance();
    await load.assertAllStoredOnce(standby, 503);
    await server.analysed();
  });

  it("acknowledges nothing that the standby lacks: not after a cancelled wait, and not as a repeat", async (t) => {
    const { primary, standby, server } = await pair(t);
    const host = await server.newHost();
    await host.report();
    await server.analysed();
    await standby.stop();
    const run = simulatedRun();
    const WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%ingest_run%'";
    let reply;
    const posting = host.post(run).then((answer) => (reply = answer));
    await until(async () => (await primary.sql(`SELECT pg_cancel_backend(pid) ${WAITING}`), reply));
    await posting;
    assert.equal(reply.status, 503);
    assert.equal(await primary.sql(`SELECT count(*) FROM runs WHERE id = '${run.id}'`), "1");
    const repeat = host.post(run);
    await until(async () => (await primary.sql(`SELECT count(*) ${WAITING}`)) === "1");
    await standby.start();
    assert.equal((await repeat).status, 200);
  });
});

it("two servers behind PgBouncer in transaction mode share the load, analyse once and alert once", async (t) => {
  const postgres = CITUS ? new Server() : await Postgres.create(t);
  const where = ["--database", await pgbouncer(t, CITUS ? postgres.conninfo() : postgres.conninfo)];
  const receiver = await webhookReceiver(t);
  const servers = await Promise.all(
    [0, 1].map(() => started(t, new Server(where), [...UNLIMITED, "--webhook", receiver.url])),
  );
  const [first, second] = servers;
  const load = await startLoad(t, first);
  await load.advance();
  first.url = second.url; // as a load balancer would
  await load.advance();
  await load.assertAllStoredOnce(postgres);

  const slow = { M0: 0, M1: 1, M2: 2 };
  await Promise.all(
    Object.entries(slow).map(([model, bad], i) =>
      importRows(
        servers[i % 2],
        simulateHistory(model, {}, (host) => ({ "memory.read": host === bad ? 0.5 : 1 })),
      ),
    ),
  );
  const open = (await second.items("/api/v1/findings?state=open")).map(({ id }) => id).sort();
  assert.equal(open.length, 3);
  assert.equal((await second.admin(`/api/v1/findings/${open[0]}/acknowledge`)).status, 200);
  await until(async () => (await second.read("/metrics")).text.includes("clfleet_alerts_waiting 0"));
  for (const server of servers) await server.stop();
  assert.deepEqual(
    receiver
      .taken()
      .flatMap(({ alerts }) => alerts.map(({ finding }) => finding.id))
      .sort(),
    open,
  );
  for (const server of servers) assert.doesNotMatch(server.process.stderr, /error/);
});
