// Whole fleets: simulated ones with planted faults, and real ones.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, it } from "node:test";
import { HEADER, score, simulateFleet } from "../support/fleet.js";
import { assertNear, DATA, NEEDS_DATA, records, saved } from "../support/history.js";
import { PLAIN_SERVER } from "../support/programs.js";
import * as real from "../support/real.js";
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

  it("so are those in cohorts of 8 to 16 devices", async () => {
    const fleets = [8, 12, 16].map((devices) =>
      simulateFleet({ seed: 200 + devices, models: 24, devices, prefix: `of${devices}-` }),
    );
    const named = (text, i) => text.replace("Simulated GPU", `Simulated GPU ${i}`);
    const findings = await findingsIn(
      fileOf(fleets.flatMap(({ rows }, i) => rows.map((row) => named(row, i)))),
    );
    const { precision, recall, mistakes } = score(
      fleets.flatMap(({ truth }) => truth),
      findings,
    );
    assert.ok(recall >= 0.98 && precision >= 0.97, JSON.stringify({ precision, recall, mistakes }));
  });

  it("a healthy simulated fleet of 1,000 devices, 30 metrics and 60 days has at most 5 open findings", async () => {
    const { rows } = simulateFleet({ seed: 102, devices: 250, metrics: 30, faultRate: 0 });
    const open = (await findingsIn(fileOf(rows))).filter(({ state }) => state === "open");
    assert.ok(distinct(open, "id").length <= 5, JSON.stringify(open));
    assert.equal((await server.items("/api/v1/variance")).length, 120);
    const [listed, suspected] = [
      await server.items("/api/v1/findings"),
      await server.items("/api/v1/findings?state=suspected"),
    ];
    assert.ok(
      listed.length <= 10 && suspected.length > 100,
      `${listed.length} listed, ${suspected.length} suspected`,
    );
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
    const [{ spread, with_outliers, left_out }] = await server.items("/api/v1/variance?metric=gemm.fp32");
    assert.ok(
      spread.between_hosts < 0.005 && left_out.outliers >= 135 && left_out.hosts >= 18,
      JSON.stringify(left_out),
    );
    assertNear(with_outliers.spread.between_hosts, 0.25, 0.03);
    assert.match(
      await server.succeed("variance", "--metric", "gemm.fp32"),
      /with \d+ outliers .* 2\d\.\d\d%/,
    );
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
    const [{ device_id, spread }] = (await server.items("/api/v1/variance"))[0].noisiest;
    assert.equal((await server.items(`/api/v1/standings?device_id=${device_id}`))[0].noise, spread);
  });

  const resampled = (shape, plan) => saved([real.HEADER, ...real.resampleFleet(shape, plan)].join("\n"));
  const asking = (findings) => findings.filter(({ state }) => state === "open" || state === "suspected");

  it(
    "200 hosts drawn from healthy H200s raise one notice, and a harmless driver may go on",
    NEEDS_DATA,
    async () => {
      await server.succeed(
        "import",
        resampled({ seed: 301 }, (host, device, day) => (host < 30 && day >= 7 ? { driver: "590.1" } : {})),
      );
      const findings = await server.items("/api/v1/findings");
      assert.ok(asking(findings).length <= 3, JSON.stringify(findings.map(({ title }) => title)));
      assert.equal(findings.filter(({ state }) => state === "notice").length, 1);
      await server.succeed("drivers", "--gate", "590.1");
    },
  );

  it("ten faults that are planted among them are all found, each as one finding", NEEDS_DATA, async () => {
    await server.succeed(
      "import",
      resampled({ seed: 302 }, (host, device, day) => real.FAULTS[host]?.(day >= 7) || {}),
    );
    const hosts = asking(await server.items("/api/v1/findings")).map(({ signals }) =>
      Number(signals[0].host.slice(4)),
    );
    assert.deepEqual(hosts.filter((host) => host < 10).sort(), [...real.FAULTS.keys()]);
    assert.ok(hosts.length <= 13, hosts.join());
  });
});
