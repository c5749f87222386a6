// A database on Citus, with a coordinator and two workers. `make test-citus` also runs the other tests of the server there.
import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { addWorkers, conninfoOf, newDistributed, NO_CITUS, startCitus } from "../support/citus.js";
import { simulateFleet } from "../support/fleet.js";
import { importRows } from "../support/history.js";
import { startLoad, UNLIMITED } from "../support/load.js";
import { assertExit, scratch, until } from "../support/programs.js";
import { failedResult, Server, simulatedRun, started } from "../support/server.js";

const portsOf = (nodes) => nodes.map(({ port }) => port);
const VIEWS = ["daily", "devices", "findings", "latest", "measurements", "runs", "signals"];

/** All that can be read, but for what tells the time. */
async function readAll(server) {
  const [{ id: device, host }, { host: other }] = (await server.items("/api/v1/devices")).filter(
    (_, i) => i % 9 === 0,
  );
  const [{ id: run }] = await server.items("/api/v1/runs?host=signer");
  const [{ metric }] = await server.items(`/api/v1/latest?host=${host}`);
  const paths =
    `devices latest runs burns findings?state=all findings.csv?state=all measurements.csv variance drivers heat-map standings
    days?host=${host} history?device_id=${device}&metric=${metric} comparison?of=host:${host}&of=host:${other}&of=run:${run} runs/${run}
    runs/${run}/signed distribution?metric=${metric}`.split(/\s+/);
  const all = {};
  for (const path of paths) {
    const { status, text } = await server.read(`/api/v1/${path}`);
    assert.equal(status, 200, `${path}: ${text}`);
    all[path] = text;
  }
  all.metrics = (await server.read("/metrics")).text.match(/^clfleet_device.*/gm);
  for (const view of VIEWS) all[view] = (await server.sql(`SELECT * FROM report_${view}`)).split("\n").sort();
  return all;
}

it("a database without Citus is not distributed, and says what it needs", async () => {
  assertExit(await new Server(["--data-dir", scratch()]).command("distribute"), 2, /CREATE EXTENSION citus/);
});

it(
  "a database in use is distributed by one command, reads the same, and its backup restores without Citus",
  { skip: NO_CITUS },
  async (t) => {
    const nodes = await startCitus(t);
    await nodes[0].sql("CREATE DATABASE fleet");
    const server = await started(t, new Server(["--database", conninfoOf(nodes[0].port, "fleet")]));
    await importRows(server, simulateFleet({ seed: 5, models: 1, devices: 40, metrics: 3, days: 40 }).rows);
    const host = await server.newHost("signer");
    await host.report({ started_at: new Date().toISOString(), results: [failedResult()] });
    await server.analysed();
    const before = await readAll(server);
    assert.ok(before.findings.length > 1);

    addWorkers(portsOf(nodes), "fleet");
    for (let times = 0; times < 2; times++) await server.succeed("distribute");
    const shares = await server.sql(
      "SELECT sum(result::integer) FROM run_command_on_placements('runs', 'SELECT count(*) FROM %s') GROUP BY nodeport",
    );
    assert.deepEqual(
      shares.split("\n").map((runs) => runs > 0),
      [true, true],
    );
    assert.deepEqual(await readAll(server), before);
    await server.succeed("analyse");
    assert.deepEqual(await readAll(server), before);

    // A later release applies its functions and views to it.
    await server.sql("DELETE FROM schema_definitions");
    await server.succeed("host", "list");
    await host.report({ started_at: new Date().toISOString() });
    await server.analysed();
    assert.deepEqual(await server.items("/api/v1/findings?host=signer"), []);

    const file = join(scratch(), "backup");
    await server.succeed("backup", file);
    const restored = new Server(["--data-dir", scratch()]);
    await restored.succeed("restore", file);
    await started(t, restored);
    assert.deepEqual(await readAll(restored), await readAll(server));
    assert.match(await restored.succeed("verify"), /Checked 2 signed runs: 0 problems/);
  },
);

it(
  "what is acknowledged is stored and analysed once, through kill -9 of each node and of the server",
  { skip: NO_CITUS },
  async (t) => {
    const nodes = await startCitus(t);
    const server = await started(t, new Server(["--database", newDistributed(portsOf(nodes))]), UNLIMITED);
    const load = await startLoad(t, server);
    await load.advance();
    for (const node of [...nodes, ...nodes]) {
      await node.kill();
      await until(async () => (await server.request("GET", "/healthz")).status === 503);
      await node.start();
      await load.advance();
    }
    assert.ok(!load.answers.has(500), server.process.stderr);
    server.process.kill("SIGKILL");
    await server.process.ended;
    await server.start(UNLIMITED);
    await load.advance();
    await load.assertAllStoredOnce(server, 503, "none");
  },
);

it("the error of a worker that is lost during a COPY gives 503, which a kill meets only by chance", async (t) => {
  const server = await started(t, new Server());
  const host = await server.newHost();
  await server.sql(`CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE io_error; END';
                    CREATE TRIGGER lose BEFORE INSERT ON run_ids EXECUTE FUNCTION lose()`);
  assert.equal((await host.post(simulatedRun())).status, 503);
});

it("a run commits on the coordinator and on its worker in two phases", { skip: NO_CITUS }, async (t) => {
  const nodes = await startCitus(t, "citus.recover_2pc_interval=-1");
  const conninfo = newDistributed(portsOf(nodes));
  const server = await started(t, new Server(["--database", conninfo]));
  const host = await server.newHost();
  await host.report();
  const count = async () => Number(await server.sql("SELECT count(*) FROM pg_dist_transaction"));
  const before = await count();
  await host.report();
  assert.ok((await count()) > before);
});
