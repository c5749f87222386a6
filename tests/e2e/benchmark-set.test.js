import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { Agent, BRIEFLY, byMetric, faulty, METRICS, SMOKE, troubles } from "../support/agent.js";
import { PLAIN_AGENT, ROOT, run, scratch } from "../support/programs.js";

const CONTRACT =
  `memory.chunks memory.local memory.image memory.latency compute.fp16 compute.fp32 compute.fp64
  compute.int8 compute.int16 compute.int32 compute.int64 transfer.to_device transfer.to_host transfer.bidirectional
  transfer.to_device_pageable transfer.to_host_pageable launch.roundtrip launch.dispatch reduction.sum`.split(
    /\s+/,
  );

const near = (a, b) => Math.abs(a / b - 1) < 1e-4;
const seriesOf = (result) =>
  Object.fromEntries(result.curves[0].series.map(({ name, points }) => [name, points]));

describe("the whole set", () => {
  const agent = new Agent();
  // Oclgrind loads itself ahead of everything, which the sanitized build does not allow.
  const underOclgrind = (...args) =>
    run("oclgrind", [
      "--data-races",
      PLAIN_AGENT,
      "run",
      ...SMOKE,
      "--json",
      "--verbose",
      "--state-dir",
      agent.folder,
      ...args,
    ]);
  const COMPLAINT = /Invalid (read|write)|data race|divergence|FATAL|Unaligned/i;
  let smoke;
  before(async () => {
    const asShipped = { POCL_WORK_GROUP_SPECIALIZATION: undefined };
    await new Agent(PLAIN_AGENT).measure(SMOKE, asShipped); // fills PoCL's cache
    smoke = await agent.measure(SMOKE, asShipped);
  });

  it("passes on PoCL, with every metric of the contract", () => {
    assert.deepEqual([troubles(smoke.results), smoke.code], [[], 0]);
    const results = byMetric(smoke.results);
    for (const metric of [...METRICS, ...CONTRACT].filter((name) => name !== "compute.fp16"))
      assert.ok(results[metric].value > 0, metric);
  });

  it("the manual explains every metric", () => {
    const manual = readFileSync(join(ROOT, "docs/benchmarks.md"), "utf8");
    assert.deepEqual(
      smoke.results.map(({ metric }) => metric).filter((metric) => !manual.includes(`\`${metric}\``)),
      [],
    );
  });

  it("each study has a curve that describes itself, and a note", () => {
    const results = byMetric(smoke.results);
    for (const metric of [
      "memory.latency",
      "memory.chunks",
      "transfer.small",
      "offload.large",
      "offload.speedup",
      "workgroup.best_1d",
      "workgroup.best_2d",
      "roofline.ridge",
    ]) {
      const [{ title, kind, x, y, series }] = results[metric].curves;
      assert.ok(title && x.label && y.unit && ["line", "bars"].includes(kind), metric);
      assert.ok(
        series.length > 0 && series.every(({ points }) => points.every((point) => point[1] > 0)),
        metric,
      );
      assert.match(results[metric].notes.join(), /\w+ \w+/, metric);
    }
  });

  it("the notes on chunks give the ranges that their chart has", () => {
    const chunks = byMetric(smoke.results)["memory.chunks"];
    for (const [name, note] of [
      ["warm", chunks.notes[0]],
      ["cold", chunks.notes[2]],
    ]) {
      const drawn = seriesOf(chunks)[name].map((point) => point[1]);
      const said = /([\d.]+) (?:to|GB\/s against) ([\d.]+)/.exec(note).slice(1);
      const errors = [said[0] / Math.min(...drawn), said[1] / Math.max(...drawn)];
      assert.ok(
        errors.every((ratio) => Math.abs(ratio - 1) < 0.01),
        `${note} ${drawn}`,
      );
    }
  });

  it("quick is the bandwidths, fp32, transfers and launches, and --only reaches the rest", async () => {
    const metrics = async (...args) =>
      (await agent.measure(["--profile", "quick", ...args], faulty("no-compiler"))).results.map(
        ({ metric }) => metric,
      );
    const quick = await metrics();
    assert.deepEqual(
      [...new Set(quick.map((metric) => metric.split(".")[0]))],
      ["memory", "compute", "transfer", "launch"],
    );
    assert.deepEqual(quick.slice(0, 5), [...METRICS, "compute.fp32"]);
    assert.deepEqual(await metrics("--only", "pipeline.two*,launch.build"), [
      "pipeline.two_queues",
      "launch.build",
    ]);
  });

  it("is clean under Oclgrind, data races included", async () => {
    const { stdout, stderr } = await underOclgrind();
    const { device, results } = JSON.parse(stdout);
    assert.deepEqual([device.platform, troubles(results)], ["Oclgrind", []]);
    assert.equal(byMetric(results)["occupancy.saturation"].status, "ok");
    assert.doesNotMatch(stderr, COMPLAINT);
  });

  it("Oclgrind would show a data race", async () => {
    const folder = scratch();
    writeFileSync(
      join(folder, "race.ini"),
      "kernel = race\nglobal = 64\nbytes = 4\n[arguments]\nout = out uint 1\n",
    );
    writeFileSync(
      join(folder, "race.cl"),
      "kernel void race(global uint *out) { *out = get_global_id(0) + 1; }",
    );
    const { stderr } = await underOclgrind("--benchmark", join(folder, "race.ini"));
    assert.match(stderr, COMPLAINT);
  });

  it("a GPU of 256 MiB with small groups, and a device with groups of one row, run every kind of launch", async () => {
    for (const fault of ["small-gpu", "narrow"]) {
      // One kind of arithmetic stands for all: they share their sizing, and each takes long to compile.
      const sized =
        "memory.*,compute.fp32,transfer.*,launch.*,pipeline.*,offload.*,workgroup.*,reduction.*,occupancy.*,roofline.*";
      const only = ["--only", fault === "narrow" ? "memory.image,workgroup.*" : sized];
      assert.deepEqual(
        troubles((await new Agent(PLAIN_AGENT).measure([...SMOKE, ...only], faulty(fault))).results),
        [],
        fault,
      );
    }
  });

  it("timing builds leaves nothing in PoCL's cache", async () => {
    const cache = scratch();
    const { results } = await agent.measure([...SMOKE, "--only", "launch.build"], { POCL_CACHE_DIR: cache });
    const kept = readdirSync(cache, { recursive: true }).filter((name) => /\.(so|bc)$/.test(name));
    assert.deepEqual([results[0].status, kept], ["ok", []]);
  });
});

describe("what the studies say", () => {
  const agent = new Agent();
  let results;
  before(async () => {
    const only = "transfer.*map,pipeline.*,workgroup.best_1d,workgroup.split,memory.latency";
    results = byMetric((await agent.measure([...BRIEFLY, "--only", only])).results);
  });

  it("a zero-copy map has no rate, and one that copies has", async () => {
    for (const metric of ["transfer.map", "transfer.unmap"]) {
      assert.deepEqual([results[metric].status, results[metric].value], ["unsupported", undefined]);
      assert.match(results[metric].reason, /^zero-copy/);
    }
    const [copied] = (await agent.measure([...SMOKE, "--only", "transfer.map"], faulty("copying-map")))
      .results;
    assert.ok(copied.value > 0 && copied.value <= copied.buffer_bytes / 1e9 / 0.1);
  });

  it("a pipeline's ideal follows from its parts, and one queue never overlaps", () => {
    const { facts, curves } = results["pipeline.one_queue"];
    const { upload_us, kernel_us } = facts;
    assert.ok(near(facts.ideal_us, 3 * (upload_us + kernel_us)));
    assert.ok(
      near(
        results["pipeline.two_queues"].facts.ideal_us,
        3 * Math.max(upload_us, kernel_us) + Math.min(upload_us, kernel_us),
      ),
    );
    if (!curves) return; // on a host so busy that the driver's clock could not be checked
    assert.equal(facts.overlap_share, 0);
    const queues = seriesOf(results["pipeline.streamed"]);
    assert.deepEqual(
      Object.values(queues)
        .map((spans) => [spans.length, spans[0][2]])
        .sort(),
      [
        [12, "upload"],
        [12, "upload"],
        [24, "kernel"],
      ],
    );
  });

  it("each job gets advice, and padding is named where the local size does not divide it", () => {
    const { advice } = results["workgroup.best_1d"];
    assert.deepEqual(
      advice.map(({ job }) => job),
      ["64", "1000", "10007", "65536", "1000003", "4194304"],
    );
    for (const { job, local, padded, gain } of advice) {
      assert.equal(padded, local !== "driver" && job % local !== 0);
      assert.ok(local === "driver" ? gain === 1 : gain >= 1.1);
    }
  });

  it("a job past 2^32 items is split, and its items past 2^32 are checked", () => {
    const { job_items, launch_items, checked_items } = results["workgroup.split"].facts;
    assert.ok(job_items > 2 ** 32 && launch_items <= 2 ** 30 && checked_items > job_items - 2 ** 32);
  });

  it("latency is swept from 4 KiB, and its last level ends at the largest size", () => {
    const { facts, buffer_bytes } = results["memory.latency"];
    const sizes = seriesOf(results["memory.latency"]).latency.map(([size]) => size);
    assert.deepEqual(
      [sizes[0], sizes.at(-1), Math.max(...Object.values(facts))],
      [4096, buffer_bytes, buffer_bytes],
    );
  });

  it("chunks that lie across a simulated bus are called a spill", async () => {
    const [result, slowest] = (
      await agent.measure([...SMOKE, "--only", "memory.chunks*"], faulty("spill", "chunk_fill"))
    ).results;
    assert.equal(result.verdict, "spill");
    assert.match(result.notes[0], /^[23] of 3 chunks stay slow.*host memory/);
    assert.ok(slowest.value <= result.buffer_bytes / 1e9 / 0.1);
  });

  it("thorough fills a GPU until it is refused, and says how much that was", async () => {
    const [{ facts, notes, buffer_bytes }] = (
      await agent.measure(["--profile", "thorough", "--only", "memory.chunks"], faulty("small-gpu"))
    ).results;
    assert.deepEqual(facts, { used_bytes: 2 ** 28 - buffer_bytes, reported_bytes: 2 ** 28, refused: 1 });
    assert.match(notes[1], /of the 256 MiB reported.*refused more/);
  });

  it("a slow GPU with much memory gets launches that its simulated watchdog lets pass", async () => {
    const only =
      "pipeline.streamed,reduction.naive,occupancy.dependent,workgroup.split,workgroup.driver_choice";
    const outcome = await agent.measure(["--profile", "quick", "--only", only], {
      ...faulty("slow-gpu"),
      POCL_MAX_PTHREAD_COUNT: "1",
    });
    assert.deepEqual(
      outcome.results.map(({ status, reason }) => reason ?? status),
      Array(5).fill("ok"),
    );
    assert.ok(outcome.results[0].facts.kernel_steps < 1023);
  });
});
