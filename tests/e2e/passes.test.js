// A pass over several devices, and how a hang is told from a long benchmark.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { Agent, faulty, paced, ROUNDTRIP, SMOKE, traced, TWO_DEVICES } from "../support/agent.js";
import { Server, started } from "../support/server.js";

const TOGETHER = [...SMOKE, "--together", "--only", "memory.read,launch.roundtrip"];
const outcomes = ({ runs }) =>
  Object.fromEntries(
    runs.map(({ device, results }) => [device.name.split("-")[0], results.map(({ status }) => status)]),
  );

describe("two devices in one pass", { concurrency: 3 }, () => {
  before(() => new Agent().measure(TOGETHER, { ...faulty("none"), ...TWO_DEVICES })); // compiles the kernels

  it("neither starts a benchmark before the other has finished the one before", async () => {
    const slowed = { ...paced(100).env, FAKE_DRIVER_KERNEL: "memory_read", FAKE_DRIVER_DEVICE: "basic" };
    const { env, launches } = traced({ ...slowed, ...TWO_DEVICES });
    const outcome = await new Agent().measure(TOGETHER, env);
    assert.deepEqual(outcomes(outcome), { basic: ["ok", "ok"], pthread: ["ok", "ok"] });
    assert.deepEqual(
      outcome.runs.map(({ context }) => context.together),
      [2, 2],
    );
    const kernels = launches().map(({ kernel }) => kernel);
    assert.ok(kernels.indexOf("count") > kernels.lastIndexOf("memory_read"));
  });

  for (const [fault, status] of [
    ["hang", "timeout"],
    ["crash", "failed"],
  ])
    it(`a ${fault} on one costs it one benchmark, and the other's results stand`, async () => {
      const env = { ...faulty(fault, "memory_read"), FAKE_DRIVER_DEVICE: "basic", ...TWO_DEVICES };
      const outcome = await new Agent().measure([...TOGETHER, "--timeout", "6"], env);
      assert.deepEqual(outcomes(outcome), { basic: [status, "ok"], pthread: ["ok", "ok"] });
      assert.equal(outcome.code, 1);
    });

  it("such runs stay out of the fleet's, whose devices were measured alone", async (t) => {
    const server = await started(t, new Server());
    const enrolled = await Agent.enrolledAt(server);
    const { runs, stderr } = await enrolled.measure([...ROUNDTRIP, "--together"], {
      ...faulty("none"),
      ...TWO_DEVICES,
    });
    assert.equal(runs.length, 2);
    assert.match(stderr, /--together/);
    assert.deepEqual([await server.items("/api/v1/runs"), enrolled.files("spool")], [[], []]);
  });
});

it("a benchmark may take longer than the timeout while its device keeps answering", async () => {
  const [timeoutMs, paceMs] = [4000, 700];
  const { env, launches } = traced(paced(paceMs).env);
  const { results } = await new Agent().measure([...ROUNDTRIP, "--timeout", timeoutMs / 1000], env);
  assert.equal(results[0].status, "ok", results[0].reason);
  assert.ok(launches().filter(({ kernel }) => kernel === "count").length * paceMs > timeoutMs);
});
