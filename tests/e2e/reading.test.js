import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertError, failedResult, Server, simulatedResult, simulatedRun } from "../support/server.js";

const HEADER = "time,host,device,model,metric,value,unit,driver,platform,method,better,disturbed\n";

describe("reading", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const csv = async (query) => {
    const { status, text } = await server.read(`/api/v1/measurements.csv?${query}`);
    assert.ok(status === 200 && text.startsWith(HEADER), text);
    return text.slice(HEADER.length);
  };
  const values = async (query) =>
    (await csv(query))
      .split("\n")
      .slice(0, -1)
      .map((line) => Number(line.split(",")[5]));
  const reading = (started_at, value, device) => ({
    started_at,
    device,
    results: [simulatedResult({ value })],
  });

  it("a device is a host, a uid and a platform, as its latest run describes it", async () => {
    const host = await server.newHost("described", { rack: "b4" });
    await host.report(
      reading("2025-03-02T00:00:00.5+01:00", 2, {
        driver: "2.0",
        compute_units: 132,
        memory_bytes: 150109880320,
      }),
    );
    await host.report(reading("2025-03-01T00:00:00Z", 1, { driver: "1.0" }));
    await host.report({ device: { platform: "Other runtime" } });
    const [first, second, ...rest] = await server.items("/api/v1/devices?host=described");
    assert.deepEqual(first, {
      id: first.id,
      host: "described",
      labels: { rack: "b4" },
      uid: "gpu0",
      platform: "Simulated",
      model: "Simulated GPU",
      type: "gpu",
      driver: "2.0",
      compute_units: 132,
      memory_bytes: 150109880320,
      last_run_at: "2025-03-01T23:00:00.5Z",
      retired_at: null,
      cohort: first.cohort,
    });
    assert.deepEqual([second.uid, second.platform, rest], ["gpu0", "Other runtime", []]);
  });

  it("latest is the newest run's result: not a late upload's, and not a value from before a failure", async () => {
    const host = await server.newHost("latest");
    const latest = async () =>
      (await server.items("/api/v1/latest?host=latest")).map((item) => [item.method, item.value]);
    await host.report(reading("2025-03-02T00:00:00Z", 20));
    await host.report(reading("2025-03-01T00:00:00Z", 10));
    assert.deepEqual(await latest(), [[1, 20]]);
    await host.report({ started_at: "2025-03-03T00:00:00Z", results: [failedResult()] });
    assert.deepEqual(await latest(), [[1, null]]);
    await host.report({
      started_at: "2025-03-04T00:00:00Z",
      results: [simulatedResult({ method: 2, value: 30 })],
    });
    assert.deepEqual(await latest(), [[2, 30]]);
  });

  it("a run dated years ahead does not hide the runs after it", async () => {
    const host = await server.newHost("wrong-clock");
    await host.report(reading("2090-01-01T00:00:00Z", 1));
    await host.report(reading(new Date(Date.now() + 1000).toISOString(), 2));
    assert.equal((await server.items("/api/v1/latest?host=wrong-clock"))[0].value, 2);
  });

  it("a list pages to its end with no item lost or doubled", async () => {
    const host = await server.newHost("paged");
    const uids = ["a", "b", "c", "d"];
    for (const uid of uids) await host.report({ device: { uid } });
    for (const list of ["devices", "latest"]) {
      const first = (await server.read(`/api/v1/${list}?host=paged&limit=2`)).json;
      const second = (await server.read(`/api/v1/${list}?host=paged&limit=2&cursor=${first.next}`)).json;
      assert.deepEqual(
        [[...first.items, ...second.items].map((item) => item.uid), second.next],
        [uids, null],
      );
    }
  });

  it("the CSV has exact values, each with its own run's driver, and no row without a value", async () => {
    const host = await server.newHost("exact");
    await host.report(reading("2025-01-31T23:59:59.999Z", 0.1 + 0.2));
    await host.report(reading("2025-02-01T00:00:00Z", 4610, { driver: "2.0" }));
    await host.report({ results: [failedResult()] });
    assert.equal(
      await csv("host=exact"),
      "2025-01-31T23:59:59.999Z,exact,gpu0,Simulated GPU,memory.read,0.30000000000000004,GB/s,1.0,Simulated,1,higher,\n" +
        "2025-02-01T00:00:00Z,exact,gpu0,Simulated GPU,memory.read,4610,GB/s,2.0,Simulated,1,higher,\n",
    );
  });

  it("each filter narrows the CSV", async () => {
    const host = await server.newHost("filtered", { site: "x", row: "1" });
    await host.report(reading("2024-01-01T00:00:00Z", 1));
    await host.report(reading("2024-01-02T00:00:00Z", 2, { driver: "2.0" }));
    await host.report(reading("2024-01-03T00:00:00Z", 3, { uid: "gpu1", model: "B", platform: "P" }));
    await host.report({ results: [simulatedResult({ metric: "memory_read%", value: 4 })] });
    for (const [query, expected] of Object.entries({
      "driver=2.0": [2],
      "device=gpu1": [3],
      "model=B": [3],
      "platform=P": [3],
      "metric=memory.*": [1, 2, 3],
      "metric=memory_*": [4],
      "metric=*%25": [4],
      "metric=memory": [],
      "from=2024-01-02&to=2024-01-03T00:00:00Z": [2],
      "label=row=1": [1, 2, 3, 4],
      "label=row=2": [],
    }))
      assert.deepEqual((await values(`label=site=x&${query}`)).sort(), expected, query);
  });

  it("text stays text in SQL and in the CSV", async () => {
    const name = "=cmd'); DROP TABLE hosts; --";
    const host = await server.newHost(name);
    await host.report({ device: { uid: "@a", model: 'x,"y"\nz', driver: "'-1", platform: "'plain" } });
    assert.equal(
      await csv(`host=${encodeURIComponent(name)}`),
      `2025-12-01T03:00:00Z,"'${name}",'@a,"x,""y""\nz",memory.read,4610.4,GB/s,''-1,'plain,1,higher,\n`,
    );
  });

  it("an export of several pages is whole, also when it ends on a page's last row", async () => {
    const host = await server.newHost("large");
    for (let run = 0; run < 10; run++) {
      const results = Array.from({ length: 1000 }, (_, i) =>
        simulatedResult({ metric: `m${i}`, value: 1000 * run + i }),
      );
      await host.report({ started_at: `2023-0${1 + (run % 3)}-01T00:00:00.123456Z`, results });
    }
    assert.deepEqual(
      (await values("host=large")).sort((a, b) => a - b),
      [...Array(10_000).keys()],
    );
  });

  it("a bad parameter gets 400 with its name", async () => {
    for (const [path, pattern] of Object.entries({
      "devices?hots=a": /^hots: .* host /,
      "devices?limit=0": /^limit:/,
      "devices?cursor=x": /^cursor:/,
      "devices?host=a&host=b": /^host:/,
      "devices?host=%ff": /^host:/,
      "devices?host=": /^host:/,
      "devices?host=a%00b": /%00/,
      "latest?label=rack": /^label:/,
      "measurements.csv?from=yesterday": /^from:/,
    }))
      assertError(await server.read(`/api/v1/${path}`), 400, "bad_parameter", pattern);
  });

  it("unknown routes, runs and methods get errors in the API's form", async () => {
    assertError(await server.read("/api/v1/nothing%ff"), 404, "not_found", /no route/);
    assertError(await server.read("/assets/..%2fMakefile"), 404, "not_found", /no route/);
    assertError(await server.read("/api/v1/runs/1/signed"), 404, "not_found", /^id:/);
    assertError(await server.read(`/api/v1/runs/${simulatedRun().id}/signed`), 404, "not_found", /^id:/);
    const response = await server.read("/api/v1/keys");
    assertError(response, 405, "wrong_method", /POST/);
    assert.equal(response.headers.allow, "POST");
  });

  it("the page's files are served under a policy, and not sent twice", async () => {
    const { status, headers } = await server.request("GET", "/assets/app.js");
    assert.equal(status, 200);
    assert.match(headers["content-security-policy"], /^default-src 'self';/);
    const again = await server.request("GET", "/assets/app.js", { "If-None-Match": headers.etag });
    assert.deepEqual([again.status, again.text], [304, ""]);
  });
});
