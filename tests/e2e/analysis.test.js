import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Random } from "../../demo/random.js";
import { assertNear, dayOf, findingsOf, importRows, outline, simulateHistory } from "../support/history.js";
import { Server } from "../support/server.js";

const READ = "memory.read";
const PARTS = [READ, "memory.copy", "compute.fp32", "transfer.to_device", "transfer.to_host"];

describe("analysis", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  async function analyse(model, shape, plan) {
    await importRows(server, simulateHistory(model, shape, plan));
    return findingsOf(server, model);
  }
  /** The first device alone follows `factor`. */
  const alone = (factor) => (host, device, day, random) =>
    host + device === 0 ? { [READ]: factor(day, random) } : {};
  const verdictOf = async (model) => (await server.items(`/api/v1/drivers?model=${model}`))[0];

  describe("outliers", () => {
    it("are found with a MAD of zero, where a tiny difference and a faster device are not", async () => {
      const findings = await analyse("exact", { noise: 0, devices: 1, hosts: 12 }, (host) => ({
        [READ]: [0.9, 0.998, 1.3][host],
      }));
      assert.deepEqual(outline(findings), ["open outlier 0/gpu0"]);
      assertNear(findings[0].signals[0].change, -0.1, 0.001);
      assert.equal(findings[0].strength, "strong");
    });

    it("are found when half of the cohort is slow, a host at a time", async () => {
      const findings = await analyse("half", {}, (host) => ({ [READ]: host < 3 ? 0.7 : 1 }));
      assert.deepEqual(
        outline(findings),
        [0, 1, 2].map((host) => `open outlier ${host}/gpu0 ${host}/gpu1`),
      );
    });

    it("among two to four devices come with weak evidence, and a device alone is none", async () => {
      for (const hosts of [1, 2, 3, 4]) {
        const findings = await analyse(
          `few${hosts}`,
          { hosts, devices: 1, days: 6 },
          alone(() => 0.6),
        );
        assert.deepEqual(outline(findings), hosts > 1 ? ["open outlier 0/gpu0"] : []);
        assert.ok(
          findings.every(({ strength, evidence }) => strength === "weak" && /few devices/.test(evidence)),
        );
      }
    });

    it("that came with another driver are one finding, and one that is slower still is its own", async () => {
      const findings = await analyse("split", { hosts: 10 }, (host, device) => ({
        driver: host < 3 ? "2.0" : "1.0",
        [READ]: (host < 3 ? 0.9 : 1) * (host + device === 0 ? 0.8 : 1),
      }));
      assert.deepEqual(outline(findings), ["open outlier 0/gpu0", "open outlier x5"]);
      const [{ share }] = await server.items("/api/v1/variance?model=split");
      assert.ok(share.between_drivers > 0.9, JSON.stringify(share));
    });

    it("resolve when the device is repaired, which is no improvement", async () => {
      const findings = await analyse(
        "repaired",
        {},
        alone((day) => (day < 20 ? 0.8 : 1)),
      );
      assert.deepEqual(outline(findings), ["resolved outlier 0/gpu0"]);
      assert.equal(dayOf(findings[0].until), 20);
    });
  });

  describe("changes", () => {
    it("a step is dated and sized, names what changed, and does not hide a later one", async () => {
      const findings = await analyse("steps", { days: 40 }, (host, device, day) =>
        host + device === 0
          ? { [READ]: day < 12 ? 1 : day < 28 ? 0.8 : 0.76, kernel: day < 12 ? "6.1" : "6.8" }
          : {},
      );
      assert.deepEqual(
        findings.map(({ kind, state, since }) => [kind, state, dayOf(since)]),
        [
          ["regression", "open", 12],
          ["regression", "open", 28],
        ],
      );
      assert.deepEqual(
        findings.map(({ changes }) => changes),
        [[{ what: "kernel", from: "6.1", to: "6.8" }], []],
      );
      for (const [i, size] of [-0.2, -0.05].entries()) {
        const { low, high } = findings[i].signals[0];
        assert.ok(low < size && size < high && high - low < 0.01, `${low} to ${high}`);
      }
    });

    it("a slow drift is one finding, also on a device without siblings", async () => {
      const findings = await analyse(
        "drift",
        { hosts: 1, devices: 1, days: 60 },
        alone((day) => 1 - 0.002 * Math.max(0, day - 20)),
      );
      assert.deepEqual(outline(findings), ["open regression 0/gpu0"]);
      assert.equal(findings[0].signals[0].shape, "drift");
      assertNear(dayOf(findings[0].since), 20, 4);
      assertNear(findings[0].signals[0].change, -0.078, 0.01);
    });

    it("an improvement is told from a regression", async () => {
      const findings = await analyse(
        "faster",
        {},
        alone((day) => (day < 15 ? 1 : 1.1)),
      );
      assert.deepEqual(outline(findings), ["open improvement 0/gpu0"]);
      assertNear(findings[0].signals[0].change, 0.1, 0.005);
    });

    it("one bad run is suspected and vanishes; two open a finding, which recovery resolves", async () => {
      const plan = alone((day) => ([20, 22, 23].includes(day) ? 0.7 : 1));
      const rows = simulateHistory("blip", { hosts: 2, days: 27 }, plan);
      const seen = [];
      for (const last of [20, 21, 23, 26]) {
        await importRows(
          server,
          rows.filter((row) => dayOf(row.split(",")[0]) <= last),
        );
        seen.push((await findingsOf(server, "blip")).map(({ state }) => state).join());
      }
      assert.deepEqual(seen, ["suspected", "", "open", "resolved"]);
    });

    it("a step is not taken for two speeds because of earlier spikes of its size", async () => {
      const findings = await analyse(
        "spiky",
        { days: 45 },
        alone((day) => ([5, 11, 17].includes(day) || day >= 30 ? 0.7 : 1)),
      );
      assert.deepEqual(
        findings.map(({ kind, since }) => [kind, dayOf(since)]),
        [["regression", 30]],
      );
    });

    it("related metrics and a host's devices are one finding, with a cause from the pattern", async () => {
      const slow = [["transfer.to_device", "transfer.to_host"], [READ, "memory.copy"], ["compute.fp32"]];
      const findings = await analyse("parts", { metrics: PARTS }, (host, device, day) =>
        Object.fromEntries(
          day >= 5 + 8 * host && (device === 0 || host === 2)
            ? (slow[host] ?? []).map((metric) => [metric, 0.5])
            : [],
        ),
      );
      findings.sort((a, b) => dayOf(a.since) - dayOf(b.since));
      assert.deepEqual(
        findings.map(({ cause, signal_count, devices }) => [cause, signal_count, devices]),
        [
          ["link", 2, 1],
          ["memory", 2, 1],
          ["host", 2, 2],
        ],
      );
      assert.match(findings[0].why, /PCIe/);
      assert.match(findings[0].next_step, /lspci/);
    });
  });

  describe("drivers", () => {
    const rollout =
      (effect, shared = 1, movers = 4) =>
      (host, device, day) => {
        const moved = host < movers && day >= 13 + host;
        return { driver: moved ? "2.0" : "1.0", [READ]: (moved ? effect : 1) * (day >= 15 ? shared : 1) };
      };

    it("a harmful rollout is one finding, with an interval and counts", async () => {
      const findings = await analyse("harm", { hosts: 8, metrics: PARTS.slice(0, 3) }, rollout(0.95));
      assert.deepEqual(outline(findings), ["open driver_regression x8"]);
      const { verdict, moved, hosts, stayed, metrics, driver_from, driver_to } = await verdictOf("harm");
      assert.deepEqual([verdict, moved, hosts, driver_from, driver_to], ["slower", 8, 4, "1.0", "2.0"]);
      assert.ok(stayed >= 8);
      assert.deepEqual(
        metrics.map(({ verdict }) => verdict),
        ["no_change", "no_change", "slower"],
      );
      assert.ok(metrics[2].low < -0.05 && -0.05 < metrics[2].high, JSON.stringify(metrics[2]));
      assert.match(
        await server.succeed("drivers", "--model", "harm"),
        /1\.0 to 2\.0: slower[^]*memory\.read +slower +-[45]\.\d\d%/,
      );
    });

    it("a slowdown that also hit those that stayed is one finding, and not the driver's", async () => {
      const findings = await analyse("shared", { hosts: 8 }, rollout(1, 0.95));
      assert.deepEqual(
        findings.map(({ kind, cause, devices }) => [kind, cause, devices]),
        [["regression", "shared", 16]],
      );
      const { verdict, metrics } = await verdictOf("shared");
      assert.equal(verdict, "no_change");
      assert.ok(metrics[0].uncorrected < -0.02);
    });

    it("a faster driver is a verdict and no finding", async () => {
      assert.deepEqual(await analyse("gain", { hosts: 8 }, rollout(1.05)), []);
      assert.equal((await verdictOf("gain")).verdict, "faster");
    });

    it("one device that moved is not enough data, and its regression names the driver", async () => {
      const findings = await analyse("lone", { devices: 1 }, rollout(0.9, 1, 1));
      assert.deepEqual(
        findings.map(({ kind, cause }) => [kind, cause]),
        [["regression", "driver"]],
      );
      assert.equal((await verdictOf("lone")).verdict, "not_enough_data");
    });

    it("going back resolves the finding", async () => {
      const findings = await analyse("back", { hosts: 8 }, (host, device, day) =>
        day < 24 ? rollout(0.9)(host, device, day) : {},
      );
      assert.deepEqual(outline(findings), ["resolved driver_regression x8"]);
    });

    it("a device's own step is found beside a harmful driver", async () => {
      const findings = await analyse("beside", { hosts: 10 }, (host, device, day) => {
        const run = rollout(0.95, 1, 5)(host, device, day);
        return host + device === 0 && day >= 14 ? { ...run, [READ]: run[READ] * 0.96 } : run;
      });
      assert.deepEqual(outline(findings), ["open driver_regression x10", "open regression 0/gpu0"]);
    });
  });

  describe("variance", () => {
    it("recovers the spreads that were put in", async () => {
      const random = new Random(3);
      const hosts = Array.from({ length: 60 }, () => 0.02 * random.normal());
      const devices = hosts.map(() => [0, 1, 2, 3].map(() => 0.01 * random.normal()));
      await analyse("spread", { hosts: 60, devices: 4, days: 12, noise: 0 }, (host, device) => ({
        [READ]: 1 + hosts[host] + devices[host][device] + 0.005 * random.normal(),
      }));
      const [{ spread, detectable, ...counts }] = await server.items("/api/v1/variance?model=spread");
      assert.deepEqual(
        [counts.devices, counts.hosts, counts.runs, spread.between_drivers],
        [240, 60, 2880, null],
      );
      assertNear(spread.between_hosts, 0.02, 0.004);
      assertNear(spread.between_devices, 0.01, 0.0015);
      assertNear(spread.between_runs, 0.005, 0.0007);
      assert.ok(detectable.step < detectable.one_run && detectable.one_run < detectable.outlier);
    });

    it("a noisy device and one with two speeds are unstable, and nothing else", async () => {
      const findings = await analyse("restless", { days: 40 }, (host, device, day, random) =>
        device === 0 ? { [READ]: [1 + 0.04 * random.normal(), random.uniform() < 0.4 ? 0.8 : 1][host] } : {},
      );
      assert.deepEqual(outline(findings), ["open unstable 0/gpu0", "open unstable 1/gpu0"]);
      assert.deepEqual(findings.map(({ signals }) => signals[0].shape).sort(), ["noisy", "two_speeds"]);
    });
  });

  it("a device that vanishes and a host that falls silent are findings until they are back", async () => {
    const findings = await analyse("absent", {}, (host, device, day) =>
      [device === 0 && day > 20, day > 15, day > 8 && day < 18][host] ? null : {},
    );
    assert.deepEqual(outline(findings), [
      "open silent 0/gpu0",
      "open silent 1/gpu0 1/gpu1",
      "resolved silent 2/gpu0 2/gpu1",
    ]);
    assert.deepEqual(
      findings.map(({ signals }) => signals[0].shape),
      ["vanished", "host_silent", "host_silent"],
    );
  });

  it("the order in which runs arrive does not matter", async (t) => {
    const rows = simulateHistory("order", { hosts: 8 }, (host, device, day) => {
      const moved = host < 4 && day >= 13 + host;
      return {
        driver: moved ? "2.0" : "1.0",
        [READ]: (moved ? 0.95 : 1) * (host === 5 ? 0.8 : 1) * (host === 6 && day > 9 ? 0.9 : 1),
      };
    });
    const other = await new Server().start();
    t.after(() => other.stop());
    await importRows(server, rows);
    const shuffled = new Random(1).shuffled(rows);
    for (let part = 0; part < 4; part++)
      await importRows(
        other,
        shuffled.filter((_, i) => i % 4 === part),
      );
    const [whole, pieces] = await Promise.all(
      [server, other].map(async (each) => {
        const { text } = await each.read("/api/v1/findings.csv?state=all&model=order");
        return [
          text
            .replace(/^f\w+,/gm, "")
            .split("\n")
            .sort(),
          outline(await findingsOf(each, "order")),
          await each.items("/api/v1/drivers?model=order"),
        ];
      }),
    );
    assert.equal(whole[1].length, 3);
    assert.deepEqual(pieces, whole);
  });
});
