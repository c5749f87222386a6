import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { importRows, saved, simulateHistory } from "../support/history.js";
import { assertExit, scratch, until } from "../support/programs.js";
import {
  assertError,
  CITUS,
  failedResult,
  Server,
  simulatedResult,
  simulatedRun,
  started,
} from "../support/server.js";

const owner = new Server();
before(() => owner.start());
after(() => owner.stop());

describe("verify", () => {
  it("passes what is whole, and names each run that was tampered with, and how", async (t) => {
    const server = await started(t, await owner.newDatabase());
    const [host, other] = [await server.newHost("h"), await server.newHost()];
    const TAMPERINGS = [
      [
        "UPDATE runs SET body = overlay(body PLACING '4611' FROM position('4610' IN body)) WHERE id = $",
        /signature does not fit/,
      ],
      [
        "UPDATE measurements SET value = 1 WHERE run_id = $ AND status = 'ok'",
        /memory.read is stored as 1 but signed as 4610.4/,
      ],
      [
        "UPDATE measurements SET reason = 'other' WHERE run_id = $ AND status <> 'ok'",
        /details of x are not/,
      ],
      ["DELETE FROM measurements WHERE run_id = $ AND status = 'ok'", /memory.read is signed but not stored/],
      [
        "INSERT INTO measurements SELECT host_id, series_id, time + '1 s', run_id, 1, NULL, NULL, NULL, 'ok' FROM measurements WHERE run_id = $",
        /belongs to no run/,
      ],
      ["UPDATE series SET value = 1 WHERE run_id = $ AND status = 'ok'", /the latest memory.read is not/],
      ["UPDATE series SET metric = 'y' WHERE run_id = $ AND metric = 'x'", /y is stored but not signed/],
      [`UPDATE runs SET device = device || '{"driver": "2"}' WHERE id = $`, /stored device is not/],
      [
        "UPDATE runs SET (public_key, signature, body) = (NULL, NULL, NULL) WHERE id = $",
        /signature is gone/,
      ],
      ["UPDATE runs SET body = NULL WHERE id = $", /retention did not drop/],
      ["DELETE FROM runs WHERE id = $", /acknowledged, and is gone/],
      [
        (run) =>
          `UPDATE runs SET public_key = decode('${other.key}', 'base64'), signature = decode('${other.seal(JSON.stringify(run))["Clfleet-Signature"]}', 'base64') WHERE id = $`,
        /never this host's/,
      ],
    ];
    const results = [
      simulatedResult({ low: 0.1 + 0.2, high: 1e300, spread: 5e-324 }),
      failedResult({ metric: "x" }),
    ];
    const runs = [];
    for (let i = 0; i <= TAMPERINGS.length; i++)
      runs.push(
        await host.report({
          started_at: "2025-12-01T03:00:00.1234567+05:30",
          device: { uid: `gpu${i}` },
          context: { n: 0.1 },
          health: { t: 1 },
          results,
        }),
      );
    await importRows(server, ["2025-01-01,i,gpu0,M,m,1,GB/s,1,1"]);
    assert.match(
      await server.succeed("verify"),
      /^Checked 13 signed runs: 0 problems. .* 1 imported, 0 past/,
    );

    await server.sql(
      TAMPERINGS.map(([sql], i) => (sql.call ? sql(runs[i]) : sql).replace("$", `'${runs[i].id}'`)).join(";"),
    );
    const outcome = await server.command("verify");
    assertExit(outcome, 1, /not what was signed/);
    const about = ({ id }) =>
      outcome.stdout
        .split("\n")
        .filter((line) => line.startsWith(`run ${id} of h: `))
        .join();
    for (const [i, [, pattern]] of TAMPERINGS.entries()) assert.match(about(runs[i]), pattern);
    assert.equal(about(runs.at(-1)), "");
  });
});

describe("a backup", { skip: CITUS && "citus.test.js makes one" }, () => {
  const file = join(scratch(), "fleet.dump");
  const PATHS = ["measurements.csv", "findings.csv?state=all", "hosts", "standings"];
  const contents = (server) =>
    Promise.all(PATHS.map(async (path) => (await server.read(`/api/v1/${path}`)).text));

  it("of a running server restores whole, into a data folder or a database; tokens and keys go on", async (t) => {
    await importRows(
      owner,
      simulateHistory("M", {}, (host) => ({ "memory.read": host ? 1 : 0.5 })),
    );
    const host = await owner.newHost();
    await host.report();
    await owner.admin(`/api/v1/findings/${(await owner.items("/api/v1/findings"))[0].id}/acknowledge`);
    await owner.analysed();
    const expected = await contents(owner);
    await owner.succeed("backup", file);
    assert.equal(statSync(file).mode & 0o777, 0o600);
    for (const restored of [new Server(["--data-dir", scratch()]), await owner.newDatabase()]) {
      await restored.succeed("restore", file);
      restored.token = (scope) => owner.token(scope);
      assert.deepEqual(await contents(await started(t, restored)), expected);
      host.server = restored;
      await host.report({ started_at: "2026-02-01T00:00:00Z" });
      assert.match(await restored.succeed("verify"), /Checked 2 signed runs: 0 problems/);
    }
  });

  it("overwrites neither a file nor a database, and a broken one restores nothing", async () => {
    assertExit(await owner.command("backup", file), 2, /exists/);
    assertExit(await owner.command("restore", file), 2, /already uses this database/);
    const empty = await owner.newDatabase();
    const folder = scratch();
    assertExit(await empty.command("backup", join(folder, "x")), 2, /holds nothing/);
    assert.deepEqual(readdirSync(folder), []);
    assertExit(
      await empty.command("restore", saved(readFileSync(file).subarray(0, -2000))),
      1,
      /pg_restore failed/,
    );
    assert.equal(await empty.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
  });
});

describe("retention", () => {
  const OLD = "2024-01-15T";
  const at = (started_at, result, more) => simulatedRun({ started_at, results: [result], ...more });
  const partitions = (server) =>
    server.sql("SELECT count(*) FROM pg_inherits WHERE inhparent = 'measurements'::regclass");

  it("is off by default; when set it drops old months, and their days stay as summaries", async (t) => {
    const server = await started(t, await owner.newDatabase());
    const host = await server.newHost("h");
    const runs = [
      at(`${OLD}01:00:00Z`, simulatedResult({ value: 10 })),
      at(`${OLD}23:59:59Z`, simulatedResult({ value: 20 })),
      at(`${OLD}03:00:00Z`, failedResult()),
      at(`${OLD}04:00:00Z`, simulatedResult({ value: 1 }), { disturbed: "busy" }),
      at(`${OLD}05:00:00Z`, simulatedResult({ value: 7 }), { device: { uid: "gone" } }),
      at(new Date().toISOString(), simulatedResult({ value: 30 })),
    ];
    for (const run of runs) await host.post(run);
    const days = async () =>
      (await server.items("/api/v1/days?host=h")).map(({ uid, day, measured, failed, min, mean, max }) => [
        uid,
        day,
        measured,
        failed,
        min,
        mean,
        max,
      ]);
    const summaries = await days();
    assert.deepEqual(summaries[0], ["gpu0", "2024-01-15", 2, 1, 10, 15, 20]);
    assertExit(await server.command("prune"), 2, /needs --keep-results/);
    assertExit(await server.command("prune", "--keep-results", "12m"), 2, /from 30d/);
    await server.stop();
    assert.equal(await partitions(server), "2");

    await server.start(["--keep-results", "90d"]);
    await until(() => server.process.stderr.includes("Retention has dropped 1 month"));
    assert.equal(await partitions(server), "1");
    assert.deepEqual(await days(), summaries);
    assert.deepEqual(
      (await server.items("/api/v1/latest")).map(({ value }) => value),
      [30, 7],
    );
    assert.equal((await server.read(`/api/v1/runs/${runs[0].id}`)).status, 404);

    assert.equal((await host.post(runs[0])).status, 200);
    await host.post(at(`${OLD}06:00:00Z`, simulatedResult({ value: 60 })));
    assert.match(
      await importRows(server, [`${OLD}01:00:00Z,h,gpu0,Simulated GPU,memory.read,10,GB/s,1.0,6.1`]),
      /1 of them new/,
    );
    await server.succeed("prune", "--keep-results", "90d");
    assert.deepEqual((await days())[0], ["gpu0", "2024-01-15", 3, 1, 10, 30, 60]);
    assert.match(
      await importRows(server, [`${OLD}01:00:00Z,h,gpu0,Simulated GPU,memory.read,10,GB/s,1.0,6.1`]),
      /0 of them new/,
    );
    assert.match(await server.succeed("verify"), /Checked 1 signed run: 0 problems.* 1 past retention/);
  });

  it("of samples drops old runs' signed bytes, and leaves their measurements", async (t) => {
    const server = await started(t, await owner.newDatabase());
    const host = await server.newHost();
    const [old, recent] = [await host.report(), await host.report()];
    await server.sql(`UPDATE runs SET received_at = now() - interval '8 days' WHERE id = '${old.id}'`);
    assert.match(
      await server.succeed("prune", "--keep-samples", "1w"),
      /0 months of results, and the samples of 1 other run\./,
    );
    const { json } = await server.read(`/api/v1/runs/${old.id}`);
    assert.deepEqual([json.signature, json.results[0].value], ["dropped", 4610.4]);
    assertError(await server.read(`/api/v1/runs/${old.id}/signed`), 404, "not_found", /no signed run/);
    assert.deepEqual((await server.read(`/api/v1/runs/${recent.id}/signed`)).json, recent);
    assert.match(await server.succeed("verify"), /Checked 1 signed run: 0 problems.* 1 past retention/);
  });
});
