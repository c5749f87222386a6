// The documents that the pages are drawn from.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { assertNear, importRows, simulateHistory } from "../support/history.js";
import { assertError, Server, simulatedResult } from "../support/server.js";

describe("views", () => {
  const server = new Server();
  const get = async (path) => {
    const { status, json, text } = await server.read(`/api/v1/${path}`);
    assert.equal(status, 200, text);
    return json;
  };
  const standingOf = async (host) => (await get(`standings?host=${host}&device=gpu0`)).items[0];
  before(async () => {
    await server.start();
    const slowFrom = { 1: 20, 2: 28, 3: 29 };
    await importRows(server, [
      ...simulateHistory("m", { hosts: 8 }, (host, device, day) => ({
        "memory.read": device === 0 && day >= slowFrom[host] ? 0.5 + host / 10 : 1,
        driver: host === 1 && day >= 10 ? "2.0" : "1.0",
      })),
      ...simulateHistory("big", { hosts: 800, days: 1 }, (host) => ({ "memory.read": host < 10 ? 0.5 : 1 })),
      ...simulateHistory("alone", { hosts: 1, devices: 1, days: 1 }, () => ({})),
    ]);
  });
  after(() => server.stop());

  it("a device's value follows a step and two bad runs, but not one", async () => {
    const [step, two, one] = await Promise.all(["m-1", "m-2", "m-3"].map(standingOf));
    assert.deepEqual([step.standing, two.standing, one.standing], ["slow", "slow", "normal"]);
    assertNear(step.change, -0.4, 0.01);
    assertNear(two.change, -0.3, 0.01);
    assertNear(one.latest / one.value, 0.8, 0.01);
  });

  it("a device without siblings is not judged, and has no row in the heat map", async () => {
    const { standing, change, noise } = await standingOf("alone-0");
    assert.deepEqual(
      [standing, change, noise, (await get("heat-map?model=alone")).total],
      [null, null, null, 0],
    );
  });

  it("the heat map gives the worst hosts first, each by its worst device", async () => {
    const map = await get("heat-map?model=m&limit=2");
    assert.deepEqual([map.metrics, map.total, map.next], [["memory.read"], 8, "2"]);
    assert.deepEqual(
      map.items.map(({ host, cells }) => [host, cells[0].uid]),
      [
        ["m-1", "gpu0"],
        ["m-2", "gpu0"],
      ],
    );
    assert.deepEqual((await get("heat-map?model=m&cursor=99")).items, []);
  });

  it("a large distribution names only its worst, and a small one every mark", async () => {
    const [big] = (await get("distribution?model=big&metric=memory.read")).items;
    assert.deepEqual([big.marks.length, big.slow, big.marks.filter((mark) => mark[3]).length], [1600, 20, 8]);
    assertNear(big.median, 1000, 1);
    const groups = (await get("distribution?model=m&metric=memory.read&split=driver")).items;
    assert.deepEqual(
      groups.map(({ group, marks }) => [group, marks.filter((mark) => mark[3]).length]),
      [
        ["1.0", 14],
        ["2.0", 2],
      ],
    );
  });

  it("a sample of a distribution keeps its counts, every slow mark and the one that is asked for", async () => {
    const [whole] = (await get("distribution?model=big&metric=memory.read")).items;
    const [id] = whole.marks[800];
    const [{ marks, ...counts }] = (
      await get(`distribution?model=big&metric=memory.read&sample=100&mark=${id}`)
    ).items;
    assert.deepEqual({ ...counts, marks: whole.marks }, whole);
    assert.deepEqual(marks.slice(0, 20), whole.marks.slice(0, 20));
    assertNear(marks.length, 120, 5);
    assert.ok(marks.some(([device]) => device === id));
  });

  it("a page of the standings is that part of the whole order", async () => {
    for (const sort of ["change", "-value", "host"]) {
      const whole = await get(`standings?model=big&sort=${sort}&limit=10000`);
      const { items, total } = await get(`standings?model=big&sort=${sort}&limit=7&cursor=30`);
      assert.deepEqual([items, total], [whole.items.slice(30, 37), whole.items.length]);
    }
  });

  it("a history has the driver's change, the step, and a band that slow devices do not drag down", async () => {
    const { series, bands } = await get(`history?host=m-1&device=gpu0&metric=memory.read&from=${dayTime(5)}`);
    assert.deepEqual([series.length, series[0].points.length], [1, 25]);
    assert.deepEqual(series[0].drivers, [{ time: "2025-01-11T00:00:00Z", from: "1.0", to: "2.0" }]);
    assert.deepEqual(
      series[0].changes.map(({ since }) => since),
      ["2025-01-21T00:00:00Z"],
    );
    for (const [, , median] of bands[0].points) assertNear(median, 1000, 5);
  });

  it("a comparison tells a loss from noise, and says where the noise is only assumed", async () => {
    const { metrics } = await get("comparison?of=host:m-0&of=host:m-1&of=host:m-0");
    const [, slow, same] = metrics[0].sides;
    assertNear(slow.ratio, Math.sqrt(0.6), 0.01);
    assert.deepEqual(
      [slow.verdict, same.verdict, same.ratio, metrics[0].assumes_noise],
      ["slower", "noise", 1, false],
    );
    const [once] = (await get("comparison?of=host:big-20&of=host:big-21")).metrics;
    assert.deepEqual([once.assumes_noise, once.sides[1].verdict], [true, "noise"]);
    assert.ok(once.sides[1].high - once.sides[1].low > 0.1);
  });

  it("a time that doubles is half the speed, and methods are never compared", async () => {
    const host = await server.newHost();
    const report = (value, method, day) =>
      host.report({
        started_at: dayTime(day),
        results: [
          simulatedResult({ metric: "launch.roundtrip", unit: "us", better: "lower", value, method }),
        ],
      });
    const runs = [await report(10, 1, 0), await report(20, 1, 1), await report(5, 2, 2)];
    await server.succeed("analyse");
    const { metrics } = await get(`comparison?${runs.map(({ id }) => `of=run:${id}`).join("&")}`);
    assert.deepEqual(
      metrics.map(({ sides }) => sides.map((side) => side && (side.ratio ?? side.value))),
      [
        [10, 0.5, null],
        [null, null, 5],
      ],
    );
    assert.deepEqual(
      (await get(`standings?host=${host.name}`)).items.map(({ method, value }) => [method, value]),
      [[2, 5]],
    );
  });

  it("the time leaves out devices that were not measured in it, and findings that were over", async () => {
    assert.equal((await get(`summary?model=big&from=${dayTime(1)}`)).devices, 0);
    assert.equal((await get(`standings?model=big&from=${dayTime(1)}`)).total, 0);
    assert.equal((await get(`findings?model=m&to=${dayTime(21)}`)).items.length, 1);
  });

  it("wrong parameters are named", async () => {
    for (const [path, pattern] of [
      ["distribution", /^metric/],
      ["distribution?metric=a&split=rack", /^split/],
      ["standings?sort=size", /^sort/],
      ["history?metric=a", /device_id/],
      ["devices?device_id=1,", /^device_id/],
      ["comparison", /^of/],
      ["comparison?of=run:1", /^of/],
      [`comparison?${"of=device:1&".repeat(7)}`, /6 times/],
      ["findings?signals=1001", /^signals/],
      ["search", /^q/],
    ])
      assertError(await server.read(`/api/v1/${path}`), 400, "bad_parameter", pattern);
  });
});
