// Nothing hides a fault: no earlier choice, no wrong clock, no second machine and no run that does not count.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { assertNear, findingsOf, importRows, outline, saved, simulateHistory } from "../support/history.js";
import { failedResult, Server, simulatedResult } from "../support/server.js";

const HOUR_MS = 3_600_000;
const ago = (hours) => new Date(Date.now() - hours * HOUR_MS).toISOString();

describe("hidden faults", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  async function settled(model) {
    await server.succeed("findings");
    return findingsOf(server, model);
  }
  const latestOf = async (host) =>
    (await server.items(`/api/v1/latest?host=${host}`)).map(({ value, status }) => value ?? status);
  /** Gives a function that adds a run of that many hours ago. */
  async function reporter(model, host = `${model}-0`) {
    const enrolled = await server.newHost(host);
    const report = (hours, result, { device, ...changes } = {}) =>
      enrolled.report({
        started_at: ago(hours),
        device: { model, ...device },
        results: [result ?? simulatedResult()],
        ...changes,
      });
    return Object.assign(report, { host: enrolled });
  }

  it("an accepted timeout does not cover a later wrong result, on one host or among many", async () => {
    for (const hosts of [1, 4]) {
      const model = `accepted${hosts}`;
      const reports = await Promise.all(
        Array.from({ length: hosts }, (_, i) => reporter(model, `${model}-${i}`)),
      );
      for (const report of reports)
        for (const hours of [9, 8]) await report(hours, failedResult({ status: "timeout", reason: "slow" }));
      await server.succeed("accept", (await settled(model))[0].id);
      for (const report of reports.slice(1))
        await report(7, failedResult({ status: "timeout", reason: "slow" }));
      await reports[0](7, failedResult({ reason: "element 7 differs", reason_code: "wrong_result" }));
      const [first] = await settled(model);
      assert.deepEqual([first.state, first.signals[0].reason_code], ["open", "wrong_result"]);
      assert.match(first.evidence, /element 7 differs/);
    }
  });

  it("a run from a clock that is behind is the latest once the agent says that its clock is wrong", async () => {
    const report = await reporter("behind");
    await report(2);
    await report(5, failedResult({ reason: "wrong result: word 3" }));
    assert.deepEqual(await latestOf("behind-0"), [4610.4]);
    await report.host.checkIn({ notices: [{ kind: "clock", message: "3 h behind" }] });
    assert.deepEqual(await latestOf("behind-0"), ["failed"]);
    const [finding] = await settled("behind");
    assert.deepEqual([finding.state, /word 3/.test(finding.evidence)], ["open", true]);
    await report(4, simulatedResult({ value: 4600 }));
    assert.deepEqual(
      [await latestOf("behind-0"), outline(await settled("behind"))],
      [[4600], ["resolved failure 0/gpu0"]],
    );
    await server.succeed("verify");
  });

  it("without that word, a far older run is the latest only if it is worse, and until a newer one comes", async () => {
    const report = await reporter("unsaid");
    await report(0.1);
    await report(24 * 400, simulatedResult({ value: 4700 }));
    assert.deepEqual(await latestOf("unsaid-0"), [4610.4]);
    await report(24 * 399, failedResult());
    assert.deepEqual([await latestOf("unsaid-0"), (await settled("unsaid"))[0].state], [["failed"], "open"]);
    await report(0, simulatedResult({ value: 4620 }));
    assert.deepEqual(await latestOf("unsaid-0"), [4620]);
    const failure = (await settled("unsaid")).find(({ kind }) => kind === "failure");
    assertNear(Date.parse(failure.since), Date.parse(ago(24 * 399)), HOUR_MS);
  });

  it("two machines that share a key are noticed by their names, their boots or their cards, and one that changes is not", async () => {
    const MARKS = {
      name: (which) => ({ context: { hostname: `lab${which}` } }),
      boot: (which) => ({ context: { hostname: "lab", boot_id: `b${which}` } }),
      card: (which) => ({
        context: { hostname: "lab" },
        device: { uid: `GPU-${which}`, pci_address: "0000:3b:00.0" },
      }),
    };
    for (const [name, mark] of Object.entries(MARKS))
      for (const order of ["0101", "0011"]) {
        const report = await reporter(name + order);
        for (const [i, which] of [...order].entries()) await report(9 - i, undefined, mark(which));
        assert.deepEqual(
          (await settled(name + order)).map(({ state, cause }) => `${state} ${cause}`),
          order === "0101" ? ["open identity"] : [],
          name,
        );
      }
  });

  it("an excluded or disturbed run is never the latest, also when it is imported", async () => {
    const report = await reporter("spoilt");
    await report(3, simulatedResult({ value: 1 }), { disturbed: "busy" });
    assert.deepEqual(await latestOf("spoilt-0"), []);
    await report(4, simulatedResult({ value: 2 }));
    const { id } = await report(2, simulatedResult({ value: 3 }));
    await server.succeed("exclude", id);
    assert.deepEqual(await latestOf("spoilt-0"), [2]);
    await server.succeed("exclude", id, "--undo");
    assert.deepEqual(await latestOf("spoilt-0"), [3]);

    const importing = (...rows) =>
      server.succeed(
        "import",
        saved(
          [
            "time,host,device,model,metric,value,unit,disturbed",
            ...rows.map(
              ([day, value, why]) => `${dayTime(day)},copied,gpu0,spoilt,memory.read,${value},GB/s,${why}`,
            ),
          ].join("\n"),
        ),
      );
    await importing([1, 10, ""], [5, 50, "busy"]);
    assert.deepEqual(await latestOf("copied"), [10]);
    await importing([3, 30, ""]);
    assert.deepEqual(await latestOf("copied"), [30]);
    await server.succeed("verify");
  });

  it("devices whose latest result failed are in no median", async () => {
    for (let i = 0; i < 5; i++) {
      const report = await reporter("failing", `failing-${i}`);
      await report(3, simulatedResult({ value: i < 3 ? 100 : 1000 }));
      await report(2, i < 3 ? failedResult() : simulatedResult({ value: 1000 }));
    }
    await settled("failing");
    const [{ typical, left_out }] = await server.items("/api/v1/variance?model=failing");
    const [{ reference }] = await server.items("/api/v1/standings?host=failing-4");
    const [{ median }] = await server.items("/api/v1/distribution?model=failing&metric=memory.read");
    assert.deepEqual([typical, reference, median, left_out.failed].map(Math.round), [1000, 1000, 1000, 3]);
  });

  it("a result's area and code beat any guess from its name or its words, and what is no code is ignored", async () => {
    const report = await reporter("coded");
    for (let i = 0; i < 9; i++)
      await report(
        20 - i,
        simulatedResult({ metric: "custom.memory", area: "link", value: i < 6 ? 50 : 25 }),
      );
    await report(
      9,
      failedResult({
        metric: "a",
        reason: "the driver x failed wrongly",
        reason_code: "build",
        area: { odd: 1 },
      }),
    );
    await report(8, failedResult({ metric: "a", reason_code: "build", area: "a\0b" }));
    assert.deepEqual(
      (await settled("coded")).map(({ cause, signals }) => [cause, signals[0].area, signals[0].reason_code]),
      [
        ["device", "other", "error"],
        ["link", "link", null],
      ],
    );
    await (
      await reporter("unloaded")
    )(1, failedResult({ reason: "no", reason_code: "driver" }));
    assert.equal((await settled("unloaded"))[0].cause, "driver");
  });

  it("readings reach analysis from agents and imports alike: a burst of corrected errors, and a broken sensor", async () => {
    const report = await reporter("sensed");
    const healths = [0, 1, 2, 3].map((i) => ({
      ecc_corrected: i < 2 ? 0 : 40_000 * i,
      temperature_c: i < 2 ? 60 + i : 511,
    }));
    for (const [i, health] of healths.entries()) await report(9 - i, undefined, { health });
    const rows = healths.map(
      (health, i) => `${dayTime(i)},i,gpu0,imported,memory.read,1000,GB/s,${Object.values(health)}`,
    );
    await server.succeed(
      "import",
      saved(["time,host,device,model,metric,value,unit,ecc_corrected,temperature_c", ...rows].join("\n")),
    );
    for (const model of ["sensed", "imported"])
      assert.deepEqual(
        (await settled(model)).map(({ signals }) => signals[0].shape),
        ["ecc_corrected", "sensor"],
      );
  });

  it("one choice accepts a whole pattern, also for hosts that join it, and covers no outlier", async () => {
    const fleet = (hosts) =>
      simulateHistory("kinds", { hosts, devices: 4, days: 4 }, (host, device) => ({
        "memory.read": host === 21 && device === 0 ? 0.9 : (host + device) % 3 ? 1 : 0.97,
      }));
    await importRows(server, fleet(18));
    const [notice] = await findingsOf(server, "kinds");
    assert.deepEqual([notice.kind, notice.state, notice.devices], ["pattern", "notice", 24]);
    await server.succeed("accept", notice.id);
    await importRows(server, fleet(24));
    assert.deepEqual(
      (await findingsOf(server, "kinds")).map(({ state, kind, devices }) => [state, kind, devices]).sort(),
      [
        ["accepted", "pattern", 31],
        ["open", "outlier", 1],
      ],
    );
  });

  it("a host with fewer devices than its like is found, unless the missing one was retired", async () => {
    await importRows(
      server,
      simulateHistory("short", { devices: 4, days: 3 }, (host, device) => (host + device ? {} : null)),
    );
    await server.succeed("retire", "--host", "short-1", "--device", "gpu2");
    assert.deepEqual(
      (await findingsOf(server, "short")).map(({ title }) => title.split(":")[0]),
      ["short-0"],
    );
  });
});
