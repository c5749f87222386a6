import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { Agent, BANDWIDTHS, BRIEFLY, faulty, METRICS, simulatedLoad } from "../support/agent.js";
import { AGENT, assertExit, PLAIN_AGENT, POCL, scratch, succeed } from "../support/programs.js";

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

describe("measuring PoCL", () => {
  const agent = new Agent();
  const readBriefly = (...args) => agent.measure([...BRIEFLY, "--only", "memory.read", ...args]);
  let first;
  before(async () => (first = await agent.measure([...BRIEFLY, ...BANDWIDTHS])));

  it("run needs no server, and prints one document a device with the four bandwidths", () => {
    assert.equal(first.code, 0, first.stderr);
    assert.equal(first.runs.length, 1);
    assert.deepEqual(
      first.results.map((result) => [result.metric, result.status, result.unit]),
      METRICS.map((metric) => [metric, "ok", "GB/s"]),
    );
    assert.equal(first.runs[0].context.profile, "quick");
    assert.deepEqual(agent.files("spool"), []);
  });

  it("the value is the median of the raw samples, inside its interval, with the cold launch apart", () => {
    for (const { value, low, high, samples, cold, stopped, warm_up } of first.results) {
      assert.ok(Math.abs(median(samples) / value - 1) < 1e-5);
      assert.ok(low <= value && value <= high && samples.includes(low) && samples.includes(high));
      assert.ok(samples.length >= 9 && warm_up.launches >= 3 && cold.by_host > 0);
      const halfWidth = ((1 / low - 1 / high) / 2) * value;
      assert.ok(
        stopped === "converged" ? halfWidth < 0.00501 : halfWidth > 0.00499,
        `${stopped} ${halfWidth}`,
      );
    }
  });

  it("the samples, at the bytes that each metric counts, fit in the time that they took", async () => {
    const { runs, results } = await agent.measure([...BRIEFLY, ...BANDWIDTHS]);
    const seconds = results.flatMap(({ samples, buffer_bytes, launches_per_sample }, i) =>
      samples.map(
        (rate) => (Math.max(launches_per_sample - 1, 1) * [1, 1, 2, 3][i] * buffer_bytes) / 1e9 / rate,
      ),
    );
    const took = (Date.parse(runs[0].finished_at) - Date.parse(runs[0].started_at)) / 1000;
    assert.ok(seconds.reduce((sum, each) => sum + each) < took);
  });

  it("the tuned shape is cached, until --retune", async () => {
    assert.equal(first.results[0].tuning.cached, false);
    assert.deepEqual((await readBriefly()).results[0].tuning, { ...first.results[0].tuning, cached: true });
    assert.equal((await readBriefly("--retune")).results[0].tuning.cached, false);
  });

  it("every pattern, width and store passes verification", async () => {
    for (const shape of [
      { store: "plain", pattern: "interleaved", width: 4, items: 8, local: 16 },
      { store: "streaming", pattern: "blocked", width: 8, items: 256, local: 128 },
      { store: "streaming", pattern: "strided", width: 16, items: 4, local: 1024 },
    ]) {
      const shapeOf = (name) => (name.includes("read") ? { ...shape, store: "plain" } : shape);
      for (const file of agent.files("tuning"))
        writeFileSync(file, JSON.stringify(shapeOf(file.split("/").pop())));
      for (const result of (await agent.measure([...BRIEFLY, ...BANDWIDTHS])).results)
        assert.deepEqual(
          [result.status, result.tuning],
          ["ok", { ...shapeOf(result.metric), cached: true }],
          result.reason,
        );
    }
  });

  it("a shape from a search that ran out of time keeps saying so", async () => {
    const file = agent.files("tuning").find((path) => path.includes("memory_read"));
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), cut_short: true }));
    assert.match((await readBriefly()).results[0].notes.join(), /Tuning ran out of time/);
  });

  it("scalar arithmetic on a CPU gets a short loop, since a long one takes minutes to compile", async () => {
    const measure = () => agent.measure([...BRIEFLY, "--only", "compute.fp32"]);
    await measure();
    const file = agent.files("tuning").find((path) => path.includes("chains"));
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), width: 1, body: 3072 }));
    const [{ tuning }] = (await measure()).results;
    assert.deepEqual([tuning.width, tuning.body, tuning.cached], [1, 48, true]);
  });

  it("after a change of driver the old shape is kept while it is as fast, and no compiling is left for later runs", async (t) => {
    const moved = new Agent(PLAIN_AGENT);
    const idle = simulatedLoad(t, false).env;
    const measure = (fault) =>
      moved.measure(["--profile", "quick", "--verbose", "--only", "memory.local,memory.image"], {
        ...faulty(fault),
        ...idle,
      });
    const before = await measure("none");
    assert.equal(/compiling ahead/.test(before.stderr), availableParallelism() > 1);
    assert.doesNotMatch((await measure("none")).stderr, /compiling ahead/);
    for (const file of moved.files("tuning")) {
      const kept = JSON.parse(readFileSync(file, "utf8"));
      if (kept["won at"])
        writeFileSync(file, JSON.stringify({ ...kept, "won at": /image[^/]*$/.test(file) ? 1e30 : 1e-30 }));
    }
    const [local, image] = (await measure("upgraded")).results;
    assert.deepEqual(local.tuning, { ...before.results[0].tuning, inherited: true });
    assert.ok(local.samples.length >= 9 && local.value !== before.results[0].value);
    assert.deepEqual([image.status, image.tuning.cached, image.tuning.inherited], ["ok", false, undefined]);
  });

  it("a damaged tuning file is tuned afresh and replaced", async () => {
    const file = agent.files("tuning").find((path) => path.includes("memory_read"));
    writeFileSync(file, '{"store":"plain","pattern":"blocked","width":3,"items":4,"local":0}');
    const { cached, ...shape } = (await readBriefly()).results[0].tuning;
    assert.deepEqual([cached, JSON.parse(readFileSync(file, "utf8"))], [false, shape]);
  });

  it("the table gives the interval and the spread, and a pipe gets no progress", async () => {
    const { stdout, stderr } = await agent.command(["run", ...BRIEFLY, "--only", "*.copy, memory.READ"]);
    const rows = stdout.match(
      /^ +memory\.\w+ +[\d.]+ GB\/s +[\d.]+ - [\d.]+ +[\d.]+% +\d+ +(converged|budget|sample_limit) +[\d.]+$/gm,
    );
    assert.deepEqual(
      rows.map((row) => row.trim().split(" ")[0]),
      ["memory.read", "memory.copy"],
    );
    assert.match(stdout, /Warning on memory\.read, memory\.copy: The buffer size was set by hand/);
    assert.equal(stderr, "");
  });

  it("a terminal gets progress", async () => {
    const command = `"$AGENT" run ${BRIEFLY.join(" ")} --only memory.read --state-dir ${agent.folder}`;
    assert.match(
      await succeed("script", ["-qec", command, "/dev/null"], { AGENT, SHELL: "/bin/sh" }),
      /memory\.read \(1 of 1\): sampling/,
    );
  });

  it("a state folder that cannot be made costs only the cache", async () => {
    const homeless = new Agent();
    homeless.folder = "/dev/null/state";
    assertExit(await homeless.measure([...BRIEFLY, "--only", "memory.read"]), 0, /tune again/);
  });

  it("devices lists what run measures", async () => {
    const [{ index, library, ...device }, ...others] = JSON.parse(
      (await agent.command(["devices", "--json"])).stdout,
    );
    assert.deepEqual([index, library, others, device.uid, device.type], [0, POCL, [], "cpu", "cpu"]);
    assert.deepEqual(device, first.runs[0].device);
    assert.doesNotMatch(device.model, /^(pthread|cpu)-/);
    assert.ok((await agent.command(["devices"])).stdout.startsWith(`[0] ${device.model} (cpu, `));
  });

  it("a driver that is registered twice is listed once, and one that is missing is passed over", async () => {
    const vendors = scratch();
    writeFileSync(join(vendors, "a.icd"), "libmissing-opencl.so\n");
    writeFileSync(join(vendors, "b.icd"), `${POCL}\r\n`);
    const outcome = await agent.command(["devices", "--json"], {
      OCL_ICD_VENDORS: vendors,
      OCL_ICD_FILENAMES: POCL.replace(/(\.so\.\d+).*/, "$1"),
    });
    assertExit(outcome, 0, /libmissing-opencl\.so has no device/);
    assert.equal(JSON.parse(outcome.stdout).length, 1);
  });

  it("PoCL is found by a user without a home", async () => {
    const { stdout } = await agent.command(["devices"], { HOME: "/dev/null", POCL_CACHE_DIR: undefined });
    assert.match(stdout, /^\[0\]/);
  });

  it("with no driver it says what to install", async () => {
    assertExit(await agent.command(["run"], { OCL_ICD_VENDORS: scratch() }), 1, /pocl-opencl-icd/);
  });

  it("--device takes a type, an index or part of a name, and says when nothing matches", async () => {
    for (const device of ["cpu", "0", "portable comp"])
      assert.equal((await readBriefly("--device", device)).runs.length, 1);
    for (const device of ["gpu", "1"])
      assertExit(await readBriefly("--device", device), 1, /matches no device/);
  });
});
