// Trying an import, listing it and taking it back.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { saved, simulateHistory, slowFrom } from "../support/history.js";
import { assertExit, SERVER, succeed } from "../support/programs.js";
import { Server, started } from "../support/server.js";

const HEADER = "time,host,device,model,metric,value,unit,driver,kernel";
const sheet = (rows) => saved([HEADER, ...rows].join("\n"));
const TABLES = [
  "hosts",
  "devices",
  "runs",
  "run_ids",
  "series",
  "measurements",
  "signals",
  "findings",
  "cohorts",
  "device_histories",
  "series_histories",
];

describe("dry runs and undoing", () => {
  const owner = new Server();
  before(() => owner.start());
  after(() => owner.stop());

  const counts = async (server) =>
    server.sql(`SELECT ${TABLES.map((table) => `(SELECT count(*) FROM ${table})`).join()}`);
  const imported = async (server, ...args) => JSON.parse(await server.succeed("import", "--json", ...args));
  /** What an admin sees, without the ids that the database counts up. */
  async function seen(server) {
    const withoutIds = (text) =>
      JSON.parse(text, (key, value) => (/^(device_id|host_id)$/.test(key) ? undefined : value));
    const findings = withoutIds(await server.succeed("findings", "--state", "all", "--json")).items;
    const latest = await server.sql(
      "SELECT string_agg(concat_ws(' ', host, device, model, metric, time, value), ',' ORDER BY host, device, model, metric) FROM report_latest",
    );
    return { findings, latest, counts: await counts(server), drivers: await server.succeed("drivers") };
  }

  it("import, undo and import again leave what one import does", async () => {
    const server = await owner.newDatabase();
    const empty = await seen(server);
    const file = sheet([
      ...slowFrom("A", 10),
      ...simulateHistory("B", {}, (host, device, day) =>
        day > 15 && host < 3 ? { driver: "2.0", "memory.read": 0.8 } : {},
      ),
    ]);
    const { id } = await imported(server, file);
    const once = await seen(server);
    assert.deepEqual(once.findings.map(({ kind }) => kind).sort(), ["driver_regression", "regression"]);
    assert.match(
      await server.succeed("import", "undo", String(id)),
      /the 720 measurements that .* added are gone/,
    );
    assert.deepEqual(await seen(server), empty);
    await imported(server, file);
    assert.deepEqual(await seen(server), once);
    assert.equal((await imported(server, file)).id, null, "one that adds nothing is not listed");
    assert.match(
      await server.succeed("import", "list"),
      /^id .*\n2 .* stored .* csv +720 +24 .*\n1 .* undone .*\n$/,
    );
    assertExit(await server.command("import", "undo", String(id)), 1, /undone already/);
    assertExit(await server.command("import", "undo", "9"), 1, /there is no import 9/);
  });

  it("undoing leaves what other files and agents brought, also after a merge of hosts", async (t) => {
    const server = await started(t, await owner.newDatabase());
    await imported(server, sheet(slowFrom("A", 20, Infinity, 15)));
    await (await server.newHost("A-1")).report();
    await server.analysed();
    const before = await seen(server);
    const more = slowFrom("A", 20).map((row) => row.replace("A-5", "spare"));
    const { id, new: added } = await imported(
      server,
      sheet([...more, more[0].replace("memory.read", "memory.write")]),
    );
    assert.equal(added, 10 * 15 + 2 * 30 + 1);
    assert.notDeepEqual((await seen(server)).findings, before.findings);
    await server.succeed("host", "merge", "spare", "--into", "A-5");
    await succeed(SERVER, [
      "import",
      "undo",
      String(id),
      "--server",
      server.url,
      "--token",
      await server.token("admin"),
    ]);
    assert.deepEqual(await seen(server), before);
    await server.succeed("verify");
  });

  it("what retention has summarised cannot be undone", async () => {
    const server = await owner.newDatabase();
    const { id } = await imported(
      server,
      sheet(["2020-01-01,a,gpu0,M,m,1,s,,", `${new Date().toISOString()},a,gpu0,M,m,2,s,,`]),
    );
    await server.succeed("prune", "--keep-results", "2y");
    assertExit(await server.command("import", "undo", String(id)), 1, /retention has summarised/);
    assert.match(await server.succeed("import", "list"), /summarised/);
  });

  it("a dry run says what is new, refuses what an import would, and stores nothing", async () => {
    const server = await owner.newDatabase();
    await imported(server, sheet(["2026-03-04,a,gpu0,M,m,1,s,,"]));
    const state = () =>
      server.sql(
        "SELECT (SELECT count(*) FROM audit_log), (SELECT count(*) FROM pg_inherits), (SELECT count(*) FROM imports)",
      );
    const before = [await counts(server), await state()];
    const file = sheet(["2026-03-04,A,gpu0,M,m,1,s,,", "2019-01-01,b,gpu0,N,n,1,s,,"]);
    assert.match(
      await server.succeed("import", file, "--dry-run"),
      /2 measurements, 1 of them new.*\n.*nothing is stored\n +new hosts: 1\n +b\n +new models: 1\n +N\n +new metrics: 1\n +n\n$/,
    );
    assertExit(
      await server.command("import", sheet(["2026-03-04,a,gpu0,M,m,2,s,,"]), "--dry-run"),
      1,
      /already stored as 1/,
    );
    assert.deepEqual([await counts(server), await state()], before);
  });

  it("a long import shows its progress", async () => {
    const server = await owner.newDatabase();
    const rows = Array.from(
      { length: 100_000 },
      (_, i) => `${1772582400 + Math.floor(i / 100)},a,gpu0,M,m${i % 100},1,s,,`,
    );
    assertExit(
      await server.command("import", sheet(rows), "--dry-run"),
      0,
      /reading \(100000 measurements\)\n.*comparing with what is stored/,
    );
  });
});
