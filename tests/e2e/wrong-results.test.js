import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Agent, BRIEFLY, byMetric, faulty, SMOKE } from "../support/agent.js";

describe("no benchmark gives a value for a simulated wrong result", () => {
  const agent = new Agent();

  async function assertAllWrong(only, env) {
    const { results, code } = await agent.measure([...SMOKE, "--only", only], env);
    for (const result of results) {
      assert.match(result.reason ?? "measured", /wrong result/, result.metric);
      assert.equal(result.reason_code, "wrong_result", result.metric);
      assert.deepEqual(Object.keys(result).sort(), [
        "area",
        "better",
        "description",
        "method",
        "metric",
        "reason",
        "reason_code",
        "status",
        "unit",
      ]);
    }
    assert.equal(code, 1);
  }

  for (const [only, kernel, index] of [
    ["compute.fp32,compute.fp64,compute.int*", "chains", 3],
    ["memory.local", "local_read", 3],
    ["memory.latency", "chase", 2],
    ["pipeline.*", "stage", 3],
  ])
    it(`${only}: a loop that is one round short`, () =>
      assertAllWrong(only, { ...faulty("one-less", kernel), FAKE_DRIVER_INDEX: index }));

  for (const [only, kernel, fault] of [
    ["memory.image", "image_read", "skip-some"],
    ["memory.chunks*", "chunk_fill", "flip-bit"],
    ["launch.roundtrip,launch.batched,launch.cross_queue", "count", "idle"],
    ["launch.build", "salted", "idle"],
    ["offload.*", "add", "idle"],
    ["workgroup.best*,workgroup.driver_choice", "accumulate", "idle"],
    ["workgroup.split", "piece", "half"],
    ["reduction.sum", "sum_tuned", "flip-bit"],
    ["reduction.naive", "sum_naive", "half"],
    ["roofline.*", "roofline", "skip-some"],
    ["transfer.to*,transfer.bidirectional,transfer.small", undefined, "short-write"],
  ])
    it(`${only}: ${fault}`, () => assertAllWrong(only, faulty(fault, kernel)));

  it("a wrong last word is found where the device does the checking", async () => {
    const { results } = await agent.measure(
      [...BRIEFLY, "--only", "transfer.to_device"],
      faulty("small-gpu,short-write"),
    );
    assert.match(results[0].reason, /wrong result: word 4194303 is 00000000/);
  });

  it("one metric's failure costs neither its neighbour in the benchmark nor the next benchmark", async () => {
    const { results } = await agent.measure(
      [...SMOKE, "--only", "reduction.*,roofline.peak"],
      faulty("idle", "sum_tuned"),
    );
    assert.deepEqual(
      results.map(({ status }) => status),
      ["failed", "ok", "ok"],
    );
  });

  it("a crash costs the metrics of one benchmark", async () => {
    const { results } = await agent.measure(
      [...SMOKE, "--only", "pipeline.*,offload.small"],
      faulty("crash", "stage"),
    );
    assert.deepEqual(
      results.map(({ status }) => status),
      ["failed", "failed", "failed", "ok"],
    );
  });

  it("what only the driver's clock can tell is left out when that clock is wrong", async () => {
    const results = byMetric(
      (await agent.measure([...SMOKE, "--only", "launch.[dr]*,pipeline.streamed"], faulty("events-equal")))
        .results,
    );
    assert.deepEqual(
      Object.values(results).map(({ status }) => status),
      ["ok", "unsupported", "ok"],
    );
    assert.deepEqual(
      [results["pipeline.streamed"].curves, results["pipeline.streamed"].facts.idle_share],
      [undefined, undefined],
    );
  });
});
