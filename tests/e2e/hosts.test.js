// Hosts that are renamed, labelled and merged, and events on them.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { findingsOf, importRows, outline, saved, simulateHistory, slowFrom } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { assertError, failedResult, Host, Server, simulatedResult, started } from "../support/server.js";

const server = new Server();
before(() => server.start());
after(() => server.stop());

const sorted = async (from, path) => (await from.read(`/api/v1/${path}`)).text.split("\n").sort();
const report = async (host, days, value, uid = "gpu0") => {
  for (const day of days)
    await host.report({
      started_at: dayTime(day),
      device: { uid, model: "Lone" },
      health: { temperature_c: 60 },
      results: [simulatedResult({ value: value + (day % 3) })],
    });
};
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

/** All that is stored of the hosts, by name and not by id. */
const stored = (own) =>
  own.sql(`SELECT h.name, d.uid, d.retired_at, d.last_run_at, to_jsonb(r) - 'device_id'
           FROM runs r JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id) JOIN hosts h ON h.id = r.host_id ORDER BY r.id;
           SELECT * FROM hosts ORDER BY id; SELECT * FROM host_keys ORDER BY 1;
           SELECT host, device, metric, time, value, run FROM report_latest ORDER BY 1, 2, 3;
           SELECT host, device, metric, day, measured, failed, min, mean, max FROM report_daily ORDER BY 1, 2, 3, 4`);

it("a renamed host keeps its finding, its choice and its key, and its old name still leads to it", async () => {
  const rows = slowFrom("R", 20);
  await importRows(server, rows);
  const host = await server.newHost("R-0");
  const [{ id }] = await findingsOf(server, "R");
  await server.succeed("acknowledge", id);
  assert.equal(
    await server.succeed("host", "rename", "R-0", "--to", "gpu-a"),
    "R-0 is now called gpu-a. Its agent needs no change.\n",
  );
  assert.deepEqual(
    (await findingsOf(server, "R")).map((one) => [one.id, one.state, one.title.split(":")[0]]),
    [[id, "acknowledged", "gpu-a gpu0"]],
  );

  assert.equal((await server.items("/api/v1/findings?host=R-0"))[0].id, id);
  const [former, unknown] = await Promise.all(
    ["R-0", "R-00"].map((name) => server.command("findings", "--host", name)),
  );
  assert.match(former.stderr + former.stdout, /R-0 is now called gpu-a[^]*gpu-a gpu0: became/);
  assert.match(unknown.stderr, /there is no host R-00/);
  assertExit(await server.command("retire", "--host", "R-0"), 2, /present name/);

  assert.match(await importRows(server, rows), / 0 of them new/);
  assert.equal((await host.enroll()).status, 200);
  await host.checkIn();
  assert.deepEqual(
    (await server.items("/api/v1/hosts?host=R-0")).map((one) => [one.host, one.former_names, one.devices]),
    [["gpu-a", ["R-0"], 2]],
  );
  const both = [
    "time,host,device,model,metric,value,unit",
    ...["R-0", "gpu-a"].map((name, i) => `${dayTime(40 + i)},${name},gpu0,R,x,1,GB/s`),
  ];
  assertExit(
    await server.command("import", saved(both.join("\n"))),
    1,
    /names of one host, now called "gpu-a"/,
  );
  assertExit(await server.command("host", "rename", "gpu-a", "--to", "R-1"), 1, /R-1 already; .* merge/);
  assertExit(await server.command("host", "rename", "R-0", "--to", "x"), 1, /now called gpu-a/);
  assertExit(await server.command("host", "rename", "gpu-a", "--to", " x"), 2, /to: /);

  await server.newHost("R-0"); // another machine may take the name
  assert.deepEqual(
    (await server.items("/api/v1/hosts?host=R-0")).map(({ devices }) => devices),
    [0],
  );
});

it("labels are set and removed, and a reference by label follows", async () => {
  await importRows(
    server,
    simulateHistory("L", { hosts: 3, days: 8 }, (host) => ({ "memory.read": host ? 0.9 : 1 })),
  );
  await server.succeed("host", "label", "L-1", "golden=yes", "rack=b 4");
  await server.succeed("reference", "set", "--model", "L", "--label", "golden=yes");
  const slow = async () =>
    (await server.succeed("findings", "--model", "L", "--csv")).match(/,open,L-[12],/g)?.length ?? 0;
  const before = await slow();
  assert.match(await server.succeed("host", "label", "L-1", "golden="), /L-1 +rack=b 4\n/);
  await server.succeed("host", "label", "L-0", "golden=yes");
  assert.deepEqual([before < 4, await slow()], [true, 4]);
  for (const labels of [[], ["rack"], ["a=b,c=d"], ["a=b", "a=c"], ["=b"]])
    assert.equal((await server.command("host", "label", "L-0", ...labels)).code, 2, labels.join());
});

it("a merge makes one history of a re-imaged host's two, and undoing it gives each its own again", async (t) => {
  const own = await started(t, await server.newDatabase());
  const old = await own.newHost("old", { rack: "a", batch: "1" });
  await report(old, range(0, 15), 1000);
  await old.report({ started_at: dayTime(14), device: { uid: "gpu1" }, results: [failedResult()] });
  const fresh = await own.newHost("new", { rack: "b" });
  await report(fresh, range(15, 22), 900);
  await own.analysed();
  const [failure] = await own.items("/api/v1/findings?kind=failure");
  await own.act(`findings/${failure.id}/acknowledge`, { note: "known" });
  await own.act("events", { host: "old", text: "re-imaged" });
  const [whole, findings] = [await stored(own), outline(await own.items("/api/v1/findings"))];
  const measurements = await sorted(own, "measurements.csv");

  for (const [source, target] of [
    ["old", "new"],
    ["new", "old"],
  ]) {
    assert.match(await own.succeed("host", "merge", source, "--into", target), /runs are now part of/);
    assert.deepEqual(
      await sorted(own, "measurements.csv"),
      measurements.map((line) => line.replace(`,${source},`, `,${target},`)).sort(),
    );
    assert.deepEqual(
      (await own.items("/api/v1/hosts")).map(({ host, key, labels }) => [host, key, labels.batch]),
      [[target, fresh.key, "1"]],
    );
    assert.deepEqual(
      (await own.items("/api/v1/findings?kind=regression")).map(({ title }) => title.slice(0, 20)),
      [`${target} gpu0: became 10.`],
    );
    const { state, history } = (await own.read(`/api/v1/findings/${failure.id}`)).json;
    assert.deepEqual(
      [state, history.length, (await own.items("/api/v1/events"))[0].host],
      ["acknowledged", 1, target],
    );
    assertError(
      await old.post({ kind: "check-in", format: 1 }, "/api/v1/check-ins"),
      401,
      "unknown_key",
      /revoked/,
    );
    assert.match(await own.succeed("verify"), /Checked 23 signed runs: 0 problems/);

    await own.succeed("host", "merge", source, "--undo");
    await own.analysed();
    assert.equal(await stored(own), whole);
    assert.deepEqual(
      [outline(await own.items("/api/v1/findings")), (await own.items("/api/v1/events"))[0].host],
      [findings, "old"],
    );
  }

  // What its key has signed meanwhile goes back with it.
  await own.succeed("host", "merge", "new", "--into", "old");
  await report(fresh, [22], 900);
  await report(fresh, [22], 900, "gpu2");
  assert.match(await own.succeed("host", "merge", "new", "--undo"), /new is a host again, with 9 runs/);
  assert.deepEqual((await own.items("/api/v1/devices")).map(({ host, uid }) => `${host} ${uid}`).sort(), [
    "new gpu0",
    "new gpu2",
    "old gpu0",
    "old gpu1",
  ]);
  assert.match(await own.succeed("verify"), /Checked 25 signed runs: 0 problems/);
  assertExit(await own.command("host", "merge", "new", "--undo"), 1, /no merge of new/);

  await report(old, [23], 1000);
  assertExit(await own.command("host", "merge", "old", "--into", "new"), 1, /two machines/);
});

it("a merge joins daily summaries, and undoing it parts them exactly", async (t) => {
  const own = await started(t, await server.newDatabase());
  const rows = (host, days, value, metric = "memory.read") =>
    days.map((day) => `${dayTime(day)},${host},gpu0,M,${metric},${value + day / 7},GB/s,1.0,6.1`);
  await importRows(own, [
    ...rows("other", [1, 2.1, 3], 100),
    ...rows("other", [1], 5, "custom.once"),
    ...rows("node", [2.6, 4], 200),
  ]);
  await own.succeed("prune", "--keep-results", "90d");
  const whole = await stored(own);
  await own.succeed("host", "merge", "other", "--into", "node");
  assert.deepEqual(
    (await own.items("/api/v1/days?host=node&metric=memory.read")).map(({ measured, min, max }) => [
      measured,
      Math.floor(min),
      Math.floor(max),
    ]),
    [
      [1, 100, 100],
      [2, 100, 200],
      [1, 100, 100],
      [1, 200, 200],
    ],
  );
  await own.succeed("host", "merge", "other", "--undo");
  assert.equal(await stored(own), whole);
});

it("a merge that would mix units, or lose a later merge, is refused and changes nothing", async () => {
  const rows = [
    ["U-a", "GB/s"],
    ["U-b", "GB/s"],
    ["U-c", "GB/s"],
    ["U-d", "MB/s"],
  ].map(
    ([host, unit], day) =>
      `${dayTime(day)},${host},gpu0,${unit === "GB/s" ? "U" : "V"},memory.read,1,${unit},1.0,6.1`,
  );
  await importRows(server, rows);
  await server.succeed("host", "merge", "U-a", "--into", "U-b");
  await server.succeed("host", "merge", "U-b", "--into", "U-c");
  const whole = await stored(server);
  assertExit(
    await server.command("host", "merge", "U-d", "--into", "U-c"),
    1,
    /memory.read .* MB\/s .* GB\/s/,
  );
  assertExit(await server.command("host", "merge", "U-a", "--undo"), 1, /later merge of U-b/);
  assertExit(await server.command("host", "merge", "U-c", "--into", "U-c"), 2, /into itself/);
  assert.equal(await stored(server), whole);
  for (const name of ["U-b", "U-a"]) await server.succeed("host", "merge", name, "--undo");
  assert.deepEqual(
    [...(await server.items("/api/v1/runs?model=V")), ...(await server.items("/api/v1/runs?model=U"))].map(
      ({ host }) => host,
    ),
    ["U-d", "U-c", "U-b", "U-a"],
  );
  assert.equal((await new Host(server, "U-a").enroll()).status, 201);
});

it("an event is a possible cause only of what began right after it, on its own hosts", async () => {
  await importRows(server, slowFrom("E", 20));
  const cause = async () =>
    (await findingsOf(server, "E")).map((one) => `${one.cause} ${/“(.*)”/.exec(one.why)?.[1]}`).join();
  const add = (text, host, day) => server.act("events", { text, host, time: dayTime(day) });
  await add("on another host", "E-1", 19.5);
  await add("before a good run", "E-0", 18.5);
  await add("afterwards", "E-0", 20.5);
  assert.equal(await cause(), "memory undefined");
  const [, id] = /^Event (\d+) is noted for 1 host, at 2025-01-20T12/.exec(
    await server.succeed("event", "add", "BIOS updated", "--host", "E-0", "--time", "2025-01-20 12:00"),
  );
  assert.equal(await cause(), "event BIOS updated");
  assert.match((await findingsOf(server, "E"))[0].why, /may be the cause. Memory is slow/);
  await server.succeed("event", "remove", id);
  assert.equal(await cause(), "memory undefined");
  await server.succeed("event", "remove", id, "--undo");
  assert.equal(await cause(), "event BIOS updated");
  assertError(
    await server.admin("/api/v1/events", { text: "t", hots: "E-0" }),
    422,
    "bad_document",
    /hots: is no field/,
  );
  assertExit(await server.command("event", "add", "t", "--time", "2062-01-01"), 2, /still to come/);
});
