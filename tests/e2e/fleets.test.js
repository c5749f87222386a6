// Whole fleets: simulated ones with planted faults, and real ones.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, it } from "node:test";
import { HEADER, score, simulateFleet } from "../support/fleet.js";
import { DATA, NEEDS_DATA, records, saved } from "../support/history.js";
import { PLAIN_SERVER } from "../support/programs.js";
import { Server } from "../support/server.js";

describe("fleets", () => {
  let server;
  beforeEach(async () => (server = await new Server(undefined, PLAIN_SERVER).start()));
  afterEach(() => server.stop());

  async function findingsIn(file) {
    await server.succeed("import", file);
    return records((await server.read("/api/v1/findings.csv?state=all")).text);
  }
  const fileOf = (rows) => saved([HEADER, ...rows].join("\n"));
  const distinct = (rows, ...columns) => [
    ...new Set(rows.map((row) => columns.map((name) => row[name]).join(" "))),
  ];

  function assertScore(truth, findings) {
    const result = score(truth, findings);
    assert.ok(
      result.precision >= 0.98 && result.recall >= 0.98 && result.dated >= 0.95,
      JSON.stringify(result),
    );
    assert.deepEqual(result.wrongDrivers, []);
  }

  it("the faults planted in a simulated fleet are found and dated, and the right drivers blamed", async () => {
    const { rows, truth } = simulateFleet({ seed: 101, devices: 160 });
    assertScore(truth, await findingsIn(fileOf(rows)));
  });

  it("a healthy simulated fleet of 1,000 devices, 30 metrics and 60 days has at most 5 open findings", async () => {
    const { rows } = simulateFleet({ seed: 102, devices: 250, metrics: 30, faultRate: 0 });
    const open = (await findingsIn(fileOf(rows))).filter(({ state }) => state === "open");
    assert.ok(distinct(open, "id").length <= 5, JSON.stringify(open));
    assert.equal((await server.items("/api/v1/variance")).length, 120);
  });

  it("a simulated fleet from another generator scores as well", NEEDS_DATA, async () => {
    const truth = records(readFileSync(join(DATA, "simulated-fleet.truth.csv"), "utf8"));
    assertScore(truth, await findingsIn(join(DATA, "simulated-fleet.csv.gz")));
  });

  it("SuperBench's fleet: halved links and slow hosts, and little else", NEEDS_DATA, async () => {
    const findings = await findingsIn(join(DATA, "superbench-fleet.csv"));
    const of = (...metrics) => findings.filter(({ metric }) => metrics.includes(metric));
    const halved = of("transfer.to_device").filter(({ change }) => change < -0.4);
    assert.deepEqual(distinct(halved, "host", "device").sort(), [
      "node032 gpu4",
      "node032 gpu5",
      "node045 gpu7",
    ]);
    assert.equal(of("gemm.fp32").filter(({ change }) => change < -0.5).length, 135);
    assert.equal(distinct(of("gemm.fp32"), "id").length, 18);
    assert.ok(distinct(of("memory.copy", "launch.event"), "host", "device").length <= 10);
  });

  it("Longhorn's V100s: the slow one, and a spread that lies in the hardware", NEEDS_DATA, async () => {
    const findings = await findingsIn(join(DATA, "longhorn-v100.csv"));
    assert.deepEqual(
      distinct(
        findings.filter(({ kind }) => kind === "outlier"),
        "device",
        "state",
      ),
      ["GPU-87570fdd open"],
    );
    const [{ share }] = await server.items("/api/v1/variance");
    assert.ok(share.between_devices + share.between_hosts > 0.9, JSON.stringify(share));
  });
});
