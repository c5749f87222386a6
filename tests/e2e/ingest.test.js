import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { ROOT, scratch, succeed } from "../support/programs.js";
import { assertError, failedResult, Host, Server, simulatedResult, simulatedRun } from "../support/server.js";

const MIB = 2 ** 20;
const withResult = (changes) =>
  simulatedRun({ results: [simulatedResult({ metric: "fine" }), simulatedResult(changes)] });
const nested = (depth) => JSON.parse('{"a":'.repeat(depth) + "1" + "}".repeat(depth));

const BAD_DOCUMENTS = [
  ["the body", []],
  ["kind", simulatedRun({ kind: "enroll" })],
  ["kind", simulatedRun({ kind: "run\0" })],
  ["format", simulatedRun({ format: 2 })],
  ["format", simulatedRun({ format: "1" })],
  ["id", simulatedRun({ id: "run-1" })],
  ["id", simulatedRun({ id: undefined })],
  ["started_at", simulatedRun({ started_at: "2025-02-30T00:00:00Z" })],
  ["started_at", simulatedRun({ started_at: "infinity" })],
  ["context", simulatedRun({ context: { os: "a\0b" } })],
  ["context", simulatedRun({ context: nested(40) })],
  ["device", { ...simulatedRun(), device: undefined }],
  ["device", simulatedRun({ device: { name: "a\0b" } })],
  ["device.uid", simulatedRun({ device: { uid: "" } })],
  ["device.uid", simulatedRun({ device: { uid: "gpu0\0x" } })],
  ["device.model", simulatedRun({ device: { model: "x".repeat(256) } })],
  ["device.type", simulatedRun({ device: { type: "tpu" } })],
  ["device.driver", simulatedRun({ device: { driver: 580 } })],
  ["device.compute_units", simulatedRun({ device: { compute_units: 2 ** 31 } })],
  ["results", simulatedRun({ results: [] })],
  ["results", simulatedRun({ results: Array(1001).fill(simulatedResult()) })],
  ["results[0]", simulatedRun({ results: [null] })],
  ["results[1].metric", withResult({ metric: "fine" })],
  ["results[1].method", withResult({ method: 1.5 })],
  ["results[1].unit", withResult({ unit: undefined })],
  ["results[1].better", withResult({ better: "more" })],
  ["results[1].status", withResult({ status: "fine" })],
  ["results[1].value", withResult({ value: undefined })],
  ["results[1].value", withResult({ value: "NaN" })],
  ["results[1].value", withResult({ value: -1 })],
  ["results[1].value", withResult({ status: "failed", reason: "wrong" })],
  ["results[1].reason", withResult({ status: "timeout", value: undefined })],
  ["results[1].high", withResult({ low: 1 })],
  ["results[1].low", withResult({ low: 5000, high: 6000 })],
  ["results[1].high", withResult({ low: 1, high: 2 })],
  ["results[1].samples", withResult({ samples: [1, "2"] })],
];

describe("run ingest", () => {
  const server = new Server();
  let host;
  before(async () => (host = await (await server.start()).newHost()));
  after(() => server.stop());

  const TABLES = ["run_ids", "runs", "devices", "series", "measurements"];
  const rowCounts = () => server.sql(`SELECT ${TABLES.map((table) => `(SELECT count(*) FROM ${table})`)}`);
  const storesNothing = async (action) => {
    const earlier = await rowCounts();
    await action();
    assert.equal(await rowCounts(), earlier);
  };

  it("the manual's openssl and curl recipe: accepted, stored once, and 401 with one byte changed", async () => {
    const folder = scratch();
    const recipe = /```sh\n(openssl genpkey[^]*?)```/.exec(
      readFileSync(join(ROOT, "docs/api.md"), "utf8"),
    )[1];
    const body = JSON.stringify(simulatedRun());
    writeFileSync(join(folder, "run.json"), body);
    writeFileSync(join(folder, "changed.json"), body.replace("4610.4", "4610.5"));
    const again = `post run.json runs
      curl -sS -w ' %{http_code}\\n' -H "Clfleet-Key: $KEY" --data-binary @changed.json "$SERVER/api/v1/runs" \\
        -H "Clfleet-Signature: $(openssl pkeyutl -sign -rawin -inkey key.pem -in run.json | base64 -w0)"`;
    const env = { SERVER: server.url, TOKEN: await server.token("enroll") };
    const output = await succeed("sh", ["-ec", recipe + again], env, { cwd: folder });
    assert.deepEqual(output.match(/\d+$/gm), ["201", "201", "200", "401"]);
    const csv = await server.read("/api/v1/measurements.csv?host=lab-01");
    assert.deepEqual(csv.text.match(/4610\.\d/g), ["4610.4"]);
  });

  it("the signed bytes come back exactly, unknown fields and all", async () => {
    const run = simulatedRun({ future: { text: "é\0\\x00" } });
    const body = ` {"huge": 123456789012345678901234567890,\r\n\t${JSON.stringify(run).slice(1)}\n\n`;
    const { status, json } = await host.post(body);
    assert.deepEqual(
      [status, json],
      [201, { id: run.id, sha256: createHash("sha256").update(body).digest("hex") }],
    );
    const { text, headers } = await server.read(`/api/v1/runs/${run.id}/signed`);
    assert.equal(text, body);
    assert.deepEqual([headers["clfleet-key"], headers["clfleet-signature"]], Object.values(host.seal(body)));
  });

  it("other bytes under a stored id get 409, and so do the same bytes from another host", async () => {
    const run = await host.report();
    const other = await server.newHost();
    await storesNothing(async () => {
      assertError(await host.post(JSON.stringify(run) + " "), 409, "conflict", /^id:/);
      assertError(await host.post({ ...run, id: run.id.toUpperCase() }), 409, "conflict", /^id:/);
      assertError(await other.post(run), 409, "conflict", /^id:/);
    });
  });

  it("a run's host comes from its key, never from its body", async () => {
    const victim = await server.newHost();
    await host.report({ host: victim.name, device: { uid: "claimed" } });
    assert.deepEqual(
      (await server.items("/api/v1/devices?device=claimed")).map((device) => device.host),
      [host.name],
    );
  });

  it("a missing or malformed signature, and an unknown or revoked key, get 401", async () => {
    const revoked = await server.newHost();
    await server.sql(
      `UPDATE host_keys SET revoked_at = now() WHERE public_key = decode('${revoked.key}', 'base64')`,
    );
    const post = (headers) => host.post(simulatedRun(), "/api/v1/runs", headers);
    await storesNothing(async () => {
      assertError(
        await server.request("POST", "/api/v1/runs", {}, "{}"),
        401,
        "bad_signature",
        /Clfleet-Key/,
      );
      assertError(
        await post({ "Clfleet-Key": "AAAA" }),
        401,
        "bad_signature",
        /Clfleet-Key must be 32 bytes/,
      );
      assertError(
        await post({ "Clfleet-Signature": "!" }),
        401,
        "bad_signature",
        /Signature must be 64 bytes/,
      );
      assertError(await post({ "Clfleet-Key": revoked.key }), 401, "bad_signature", /not this key's/);
      assertError(await new Host(server).post("not even JSON"), 401, "unknown_key", /not enrolled/);
      assertError(await revoked.post(simulatedRun()), 401, "unknown_key", /revoked/);
    });
  });

  it("what is not strict JSON gets 400 and stores nothing", async () => {
    const good = JSON.stringify(simulatedRun());
    const bodies = [
      "",
      good.slice(0, -1),
      good + "x",
      good.replace("4610.4", "NaN"),
      good.replace("4610.4", "1e999"),
      good.replace("4610.4", "4610.4\0"),
      good.replace("{", '{"kind":"run",'),
      "[".repeat(100_000),
      Buffer.from(good.replace("gpu0", "gpu\xff"), "latin1"),
    ];
    await storesNothing(async () => {
      for (const body of bodies) assertError(await host.post(body), 400, "bad_json", /byte \d+/);
    });
  });

  it("a bad document gets 422 with the name of its field, and stores nothing", async () => {
    await storesNothing(async () => {
      for (const [field, document] of BAD_DOCUMENTS) {
        const { status, json, text } = await host.post(document);
        assert.deepEqual([status, json.error?.message.split(": ")[0]], [422, field], text);
      }
    });
  });

  it("a unit cannot change within a series, but may with a new method", async () => {
    const device = { uid: "units" };
    await host.report({ device });
    const results = (method) => [
      simulatedResult({ metric: "new" }),
      simulatedResult({ unit: "MB/s", method }),
    ];
    await storesNothing(async () => {
      assertError(
        await host.post(simulatedRun({ device, results: results(1) })),
        422,
        "bad_document",
        /^results\[1\]\.unit:.* GB\/s/,
      );
    });
    await host.report({ device, results: results(2) });
  });

  it("4 MiB is accepted and a byte more gets 413, however it is sent", async () => {
    const padded = (size) => JSON.stringify(simulatedRun()).padEnd(size);
    assert.equal((await host.post(padded(4 * MIB))).status, 201);
    await storesNothing(async () => {
      for (const headers of [{}, { "Transfer-Encoding": "chunked" }])
        assertError(await host.post(padded(4 * MIB + 1), "/api/v1/runs", headers), 413, "too_large", /4 MiB/);
      const announced = { Expect: "100-continue", "Content-Length": 5 * MIB };
      assertError(await server.request("POST", "/api/v1/runs", announced), 413, "too_large", /4 MiB/);
    });
  });

  it("every status is stored, and nulls count as absent", async () => {
    const statuses = ["unsupported", "skipped", "failed", "timeout"];
    const results = statuses.map((status) => failedResult({ metric: status, status, value: null }));
    await host.report({ device: { uid: "statuses" }, context: null, results });
    const latest = await server.items("/api/v1/latest?device=statuses");
    assert.deepEqual(
      latest.map((item) => [item.status, item.value, item.reason]).sort(),
      statuses.sort().map((status) => [status, null, "wrong result"]),
    );
  });

  it("copies sent at once are stored once", async () => {
    const run = simulatedRun();
    const responses = await Promise.all(Array.from({ length: 12 }, () => host.post(run)));
    assert.deepEqual(responses.map((response) => response.status).sort(), [...Array(11).fill(200), 201]);
  });

  it("runs that arrive at once, for new devices and new months, all go in", async () => {
    const month = (i) => String((i % 12) + 1).padStart(2, "0");
    await Promise.all(
      Array.from({ length: 120 }, (_, i) =>
        host.report({ started_at: `2019-${month(i)}-01T00:00:00Z`, device: { uid: `rush${i % 5}` } }),
      ),
    );
    const partitions =
      "SELECT count(*), count(DISTINCT tableoid) FROM measurements WHERE time < '2020-01-01'";
    assert.equal(await server.sql(partitions), "120|12");
  });
});
