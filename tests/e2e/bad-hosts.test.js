// One host harms only itself, and analysis that is stale says so.
import assert from "node:assert/strict";
import { it } from "node:test";
import { BAD_HOSTS } from "../support/bad-hosts.js";
import { importRows, simulateHistory } from "../support/history.js";
import { assertExit, PLAIN_SERVER, start, until } from "../support/programs.js";
import { webhookReceiver } from "../support/relay.js";
import { assertError, failedResult, Server, simulatedRun, started } from "../support/server.js";

const troubles = async (server) =>
  (await server.items("/api/v1/analysis-troubles")).map(({ code, subject }) => `${code} ${subject}`);
const told = (receiver) =>
  receiver
    .taken()
    .flatMap(({ alerts }) => alerts)
    .filter(({ finding }) => finding.kind === "analysis")
    .map(({ event, finding }) => `${event} ${finding.cause}`);

async function assertFindsFault(server, device = {}) {
  const host = await server.newHost();
  await host.report({ started_at: new Date().toISOString(), device, results: [failedResult()] });
  await until(
    async () => (await server.items(`/api/v1/findings?host=${host.name}&kind=failure`)).length === 1,
  );
}

/** Simulates a fault that only some rows meet. Gives a function that mends it. */
async function breakInserts(server, table, condition) {
  await server.sql(`ALTER TABLE ${table} ADD CONSTRAINT simulated CHECK (NOT (${condition})) NOT VALID`);
  return () =>
    server.sql(
      `ALTER TABLE ${table} DROP CONSTRAINT simulated; UPDATE set_aside SET tried_at = now() - interval '1 minute'`,
    );
}

it("what an earlier release stored of such hosts stops nothing and fills no reply, and more of it is refused", async (t) => {
  const server = await started(t, new Server(undefined, PLAIN_SERVER));
  const refusals = [
    /^health: may have 500 fields/,
    /^context: may have 16 KiB/,
    /^results: a host may have (2000 different metrics|20000 series)/,
  ];
  for (const [i, kind] of Object.values(BAD_HOSTS).entries()) {
    const host = await server.newHost(`bad${i}`);
    await kind.store(server, host);
    assertError(await kind.send(host), 422, "bad_document", refusals[i]);
  }
  await assertFindsFault(server);
  await server.analysed();
  for (const host of ["bad0", "bad1"]) {
    assert.equal((await server.items(`/api/v1/findings?host=${host}&kind=regression`)).length, 1);
    const [run] = await server.items(`/api/v1/runs?host=${host}`);
    assert.ok(run.health?.too_large ?? run.context.too_large);
    for (const path of [
      `runs?host=${host}`,
      `runs/${run.id}`,
      `comparison?of=host:${host}`,
      `report?host=${host}&device=gpu0`,
    ]) {
      const { status, text } = await server.read(`/api/v1/${path}`);
      assert.deepEqual([path, status, text.length < 100_000], [path, 200, true], server.process.stderr);
    }
  }
  const { text } = await server.read("/api/v1/heat-map");
  assert.ok(text.length < 100_000);
  assert.deepEqual(await troubles(server), ["too_many_metrics bad2"]);
  await server.succeed("retire", "--host", "bad2");
  assert.deepEqual(await troubles(server), []);
});

it("a host with another driver in every run makes only so many rollouts", async (t) => {
  const server = await started(t, new Server());
  await importRows(
    server,
    simulateHistory("Restless", { hosts: 1, devices: 1, days: 200 }, (_host, _device, day) => ({
      driver: `1.${day}`,
    })),
  );
  const moves = (await server.items("/api/v1/drivers")).map(({ driver_to }) => Number(driver_to.slice(2)));
  assert.deepEqual([moves.length, Math.max(...moves)], [62, 199]);
});

it("a description at its limits is stored whole, and a page of such runs ends early", async (t) => {
  const server = await started(t, new Server());
  const host = await server.newHost();
  const full = Object.fromEntries(
    Array.from({ length: 500 }, (_, i) => [`field-${1000 + i}`, "x".repeat(22)]),
  );
  for (let i = 0; i < 130; i++) await host.report({ context: full, health: full });
  const { json } = await server.read("/api/v1/runs?limit=1000");
  assert.deepEqual([json.items[0].context, json.items[0].health], [full, full]);
  assert.ok(json.items.length < 130);
  assert.equal(
    (await server.items(`/api/v1/runs?limit=1000&cursor=${json.next}`)).length,
    130 - json.items.length,
  );
  for (const [changes, pattern] of [
    [{ context: { ...full, more: 1 } }, /^context: may have 500 fields/],
    [{ health: { list: Array(500).fill(1) } }, /^health: may have 500 fields/],
    [{ health: { list: Array(100).fill(1e300) } }, /^health: may have 16 KiB/],
    [{ device: { notes: "x".repeat(17_000) } }, /^device: may have 16 KiB/],
  ])
    assertError(await host.post(simulatedRun(changes)), 422, "bad_document", pattern);
});

it("a model whose analysis fails is set aside, loses its go and is reported everywhere, while the others go on", async (t) => {
  const receiver = await webhookReceiver(t);
  const server = await started(t, new Server(), ["--webhook", receiver.url]);
  const rollout = (host, _, day) => ({ driver: host < 4 && day >= 15 ? "2.0" : "1.0" });
  await importRows(server, simulateHistory("Broken", {}, rollout));
  assertExit(await server.command("drivers", "--gate", "2.0"), 0, /go/);
  const mend = await breakInserts(server, "cohorts", "model = 'Broken'");
  await (await server.newHost()).report({ device: { model: "Broken" } });
  await assertFindsFault(server);
  await until(() => told(receiver).length > 0);
  assert.deepEqual(
    [await troubles(server), told(receiver)],
    [["model_set_aside Broken"], ["opened model_set_aside"]],
  );
  const summary = (await server.read("/api/v1/summary")).json;
  assert.deepEqual([summary.is_analysed, summary.analysis_troubles], [false, 1]);
  assert.match((await server.read("/metrics")).text, /^clfleet_analysis_troubles 1$/m);
  assert.equal((await server.items("/api/v1/drivers"))[0].reasons[0].code, "not_analysed");
  assertExit(await server.command("drivers", "--gate", "2.0"), 3, /analysis of Broken has failed.*simulated/);

  await mend();
  await until(() => told(receiver).length > 1);
  assert.deepEqual([await troubles(server), told(receiver)[1]], [[], "resolved model_set_aside"]);
  assertExit(await server.command("drivers", "--gate", "2.0"), 0, /go/);
});

it("a host whose news fails is set aside alone, and loses nothing", async (t) => {
  const server = await started(t, new Server());
  const mend = await breakInserts(server, "device_histories", "host_id = 1");
  await (await server.newHost("broken")).report({ results: [failedResult()] });
  await assertFindsFault(server);
  assert.deepEqual(await troubles(server), ["host_set_aside broken"]);
  assert.equal(
    (await server.read("/api/v1/report?host=broken")).headers["clfleet-verdict"] === "pass",
    false,
  );
  await mend();
  await server.analysed();
  assert.deepEqual(
    [await troubles(server), (await server.items("/api/v1/findings?host=broken&kind=failure")).length],
    [[], 1],
  );
});

it("analysis that is stuck is told as late, until it has caught up", async (t) => {
  const receiver = await webhookReceiver(t);
  const server = await started(t, new Server(), ["--webhook", receiver.url]);
  const host = await server.newHost();
  await server.succeed("findings");
  const holder = start("psql", [
    "-X",
    "-d",
    server.conninfo(),
    "-c",
    `SELECT pg_advisory_xact_lock(8470004, 1), pg_advisory_xact_lock(analysis_lock()), pg_sleep(300)`,
  ]);
  await until(
    async () =>
      (await server.sql(
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
      )) === "1",
  );
  await host.report();
  assert.deepEqual(await troubles(server), []);
  await server.sql("UPDATE changed_devices SET noted_at = now() - interval '3 minutes'");
  await until(() => told(receiver).length > 0);
  assert.match((await server.read("/metrics")).text, /^clfleet_analysis_delay_seconds [1-9]\d\d$/m);
  holder.kill("SIGINT");
  await until(() => told(receiver).length > 1);
  assert.deepEqual(told(receiver), ["opened late", "resolved late"]);
});
