// Each way in which drivers misbehave, from the fake driver to what the server shows, with sound PoCL beside it.
// driver-faults.test.js has the details of what the agent alone makes of them.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Agent, faulty, ROUNDTRIP } from "../support/agent.js";
import { POCL, until } from "../support/programs.js";
import { Server } from "../support/server.js";

/** Long enough for the sound driver, however many of these run at once. */
const DEADLINE = ["--timeout", "20"];

const besidePocl = (fault, kernel) => ({
  ...faulty(fault, kernel),
  OCL_ICD_FILENAMES: faulty().OCL_ICD_VENDORS,
  OCL_ICD_VENDORS: POCL,
});

describe("bad drivers, as the server shows them", { concurrency: 6 }, () => {
  const server = new Server();
  before(async () => {
    await server.start();
    await new Agent().measure(ROUNDTRIP); // compiles the kernels
  });
  after(() => server.stop());

  /** Gives the faulty driver's results, and what the dashboard's routes say of the host. */
  async function suffer(agent, env, ...args) {
    const { runs, stderr } = await agent.measure([...ROUNDTRIP, ...DEADLINE, ...args], env);
    const on = (isSound) =>
      runs
        .filter(({ device }) => (device.platform !== "Simulated faults") === isSound)
        .flatMap(({ results }) => results);
    assert.equal(on(true).find(({ metric }) => metric === "launch.roundtrip").status, "ok", stderr);
    await server.analysed();
    const [{ notices }] = await server.items(`/api/v1/agents?host=${agent.name}`);
    const findings = await server.items(`/api/v1/findings?host=${agent.name}&kind=failure`);
    return { results: on(false), notices: notices.map(({ message }) => message), findings };
  }

  const told = async (agent) =>
    (await server.items(`/api/v1/latest?host=${agent.name}&platform=Simulated+faults`))[0].reason;

  for (const [fault, status, code, reason, kernel] of [
    ["hang-in-build", "timeout", "timeout", /while setting up: no answer within the --timeout of 20 s$/],
    ["hang-in-finish", "timeout", "timeout", /no answer within the --timeout/],
    [
      "unkillable",
      "timeout",
      "timeout",
      /the worker \(process \d+\) cannot be killed; its driver may need a reboot/,
    ],
    ["crash", "failed", "crash", /died of signal 9.*simulated crash/, "count"],
    ["watchdog", "failed", "error", /CL_OUT_OF_RESOURCES/, "count"],
    ["skip-some", "failed", "wrong_result", /^wrong result/, "count"],
  ])
    it(`${fault}: no value, and a finding with the reason`, async (t) => {
      const agent = await Agent.enrolledAt(server);
      const { results, findings } = await suffer(agent, besidePocl(fault, kernel));
      if (/ptrace is not allowed/.test(results[0].reason)) return t.skip("ptrace is not allowed here");
      assert.deepEqual(
        results.map((result) => [result.status, result.reason_code, result.value]),
        [[status, code, undefined]],
      );
      assert.match(await told(agent), reason);
      assert.deepEqual(
        findings.map(({ kind }) => kind),
        ["failure"],
      );
      assert.match(findings[0].evidence, /The agent said: /);
    });

  for (const [fault, reason] of [
    ["crash-on-load", /fake_driver.so failed while loading the driver: the worker died of signal/],
    ["hang-on-load", /fake_driver.so failed while loading the driver: no answer/],
  ])
    it(`${fault}: a notice, a failed run for the device that it had, and both end with the fault`, async () => {
      const agent = await Agent.enrolledAt(server);
      await suffer(agent, besidePocl("none"));
      const { results, notices, findings } = await suffer(agent, besidePocl(fault));
      assert.deepEqual(
        [results[0].status, results[0].reason_code, notices.length, findings.map(({ kind }) => kind)],
        ["failed", "driver", 1, ["failure"]],
      );
      for (const text of [notices[0], await told(agent)]) assert.match(text, reason);
      const recovered = await suffer(agent, besidePocl("none"));
      assert.deepEqual(recovered.notices, []);
      assert.equal(await told(agent), null);
    });

  it("no-device: a device that has gone is missed until it is retired", async () => {
    const agent = await Agent.enrolledAt(server);
    await suffer(agent, besidePocl("none"));
    assert.match(
      (await suffer(agent, besidePocl("no-device"))).notices[0],
      /cpu on Simulated faults .* is no longer listed/,
    );
    const troubled = async () =>
      (await server.read(`/api/v1/summary?host=${agent.name}`)).json.troubled_hosts;
    assert.equal(await troubled(), 1);
    await server.succeed("retire", "--host", agent.name, "--platform", "Simulated faults");
    assert.equal(await troubled(), 0);
  });

  it("listed-twice: the device is measured once", async () => {
    const { results } = await suffer(await Agent.enrolledAt(server), besidePocl("listed-twice"));
    assert.deepEqual(
      results.map(({ status }) => status),
      ["ok"],
    );
  });

  it("false-extension: only the metric that needs it has no value, with the compiler's words", async () => {
    const { results } = await new Agent().measure(
      ["--profile", "smoke", "--only", "compute.fp16,launch.roundtrip"],
      faulty("false-extension"),
    );
    assert.deepEqual(
      results.map(({ status }) => status),
      ["failed", "ok"],
    );
    assert.equal(results[0].reason_code, "build");
    assert.match(results[0].reason, /CL_BUILD_PROGRAM_FAILURE.*simulated_fault/);
  });

  it("a daemon starts no second worker beside one that cannot be killed", async (t) => {
    const agent = await Agent.enrolledAt(server);
    agent.daemon(t, [...ROUNDTRIP, ...DEADLINE, "--interval", "1s"], faulty("unkillable"));
    const reason = await until(
      async () => (await server.items(`/api/v1/runs?host=${agent.name}`)).length > 1 && told(agent),
    );
    if (/ptrace is not allowed/.test(reason)) return t.skip("ptrace is not allowed here");
    assert.match(reason, /an earlier worker \(process \d+\) cannot be killed/);
  });
});
