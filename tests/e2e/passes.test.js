// A pass over several devices, and how a hang is told from a long benchmark.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import {
  Agent,
  BRIEFLY,
  byMetric,
  faulty,
  INSTANT,
  paced,
  ROUNDTRIP,
  SMOKE,
  traced,
  TWO_DEVICES,
} from "../support/agent.js";
import { assertNear } from "../support/history.js";
import { PLAIN_AGENT } from "../support/programs.js";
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

describe("all devices at once", { concurrency: 2 }, () => {
  const READ = [...SMOKE, "--only", "*memory.read"];
  const BOTH = { ...faulty("none"), ...TWO_DEVICES };
  const shared = ({ runs }) => runs.map(({ results }) => byMetric(results)["together.memory.read"]);
  const codes = (outcome) => shared(outcome).map(({ status, reason_code }) => reason_code ?? status);

  it("a fast device keeps working until a slow one has all of its samples", async () => {
    const slowed = { ...paced(300).env, FAKE_DRIVER_KERNEL: "memory_read", FAKE_DRIVER_DEVICE: "basic" };
    const { env, launches } = traced({ ...slowed, ...TWO_DEVICES });
    const [slow, fast] = shared(await new Agent().measure([...SMOKE, "--only", "together.memory.read"], env));
    assert.deepEqual([slow.method, slow.area, slow.facts.devices], [2001, "memory", 2]);
    assert.deepEqual(slow.facts, fast.facts);
    assert.ok(slow.facts.window_s >= 0.3 * slow.samples.length);
    const turns = launches()
      .filter(({ kernel }) => kernel === "memory_read")
      .map(({ device }) => device[0])
      .join("");
    assert.match(turns, new RegExp(`(bp+){${slow.samples.length + 2}}`));
  });

  it("every kind of work is shared, and is told as a share of the device's own figure", async () => {
    const only = "*memory.read,*transfer.to_device,*transfer.to_host,*compute.fp32";
    const { runs } = await new Agent().measure([...SMOKE, "--only", only], BOTH);
    assert.equal(runs.length, 2);
    for (const { results } of runs) {
      assert.equal(results.length, 8);
      for (const { metric, value, facts } of results.slice(4)) {
        const alone = byMetric(results)[metric.replace("together.", "")];
        assertNear(
          facts.share_of_alone_percent,
          (100 * value) / alone.value,
          0.06 + value / alone.value / 100,
        );
      }
    }
  });

  it("when one device fails, the other has no value either", async () => {
    const env = { ...faulty("crash", "memory_read"), FAKE_DRIVER_DEVICE: "basic", ...TWO_DEVICES };
    const outcome = await new Agent().measure(READ, env);
    assert.deepEqual(codes(outcome), ["crash", "no_overlap"]);
    assert.deepEqual([outcome.runs[1].results[0].status, shared(outcome)[1].value], ["ok", undefined]);
  });

  it("a lone device, or some of several, is not called all of them", async () => {
    assert.deepEqual(codes(await new Agent().measure(READ, faulty("none"))), ["not_offered"]);
    const three = { ...BOTH, POCL_DEVICES: "basic basic pthread" };
    const some = await new Agent().measure([...READ, "--device", "0", "--device", "1"], three);
    assert.deepEqual(codes(some), ["not_offered", "not_offered"]);
    assert.deepEqual(shared(await new Agent().measure([], INSTANT)), [undefined]);
  });

  it("the server gets them in each device's own run", async (t) => {
    const server = await started(t, new Server());
    const enrolled = await Agent.enrolledAt(server);
    await enrolled.measure(["--profile", "quick", "--only", "*transfer.to_host"], BOTH);
    const latest = await server.items("/api/v1/latest?metric=together.transfer.to_host");
    assert.deepEqual(
      latest.map(({ status, area }) => `${status} ${area}`),
      ["ok link", "ok link"],
    );
    assert.equal((await server.items("/api/v1/runs")).length, 2);
  });
});

describe("a quick run", () => {
  /** With the order of one kernel's launches, as the first letters of their devices without repeats. */
  async function quick(fault) {
    const { env, launches } = traced({ ...faulty(fault), ...TWO_DEVICES });
    const { runs, code, stderr } = await new Agent(PLAIN_AGENT).measure(
      [...BRIEFLY, "--only", "memory.read,launch.roundtrip"],
      env,
    );
    assert.equal(code, 0, stderr);
    const turns = (name) =>
      launches()
        .filter(({ kernel }) => kernel === name)
        .map(({ device }) => device[0])
        .join("")
        .replace(/(.)\1+/g, "$1");
    return { turns, sideBySide: runs.map(({ context }) => context.side_by_side) };
  }

  it("measures separate cards side by side, but their launches in turn", async () => {
    const { turns, sideBySide } = await quick("cards");
    assert.deepEqual([sideBySide, turns("count")], [[2, 2], "bp"]);
    assert.match(turns("memory_read"), /bpb|pbp/);
  });

  it("measures two parts of one card, or CPUs, one after the other", async () => {
    for (const fault of ["cards,one-slot", "none"]) {
      const { turns, sideBySide } = await quick(fault);
      assert.deepEqual([sideBySide, turns("memory_read")], [[undefined, undefined], "bp"], fault);
    }
  });
});
