// Health readings, and devices that others use. Sensors and load are simulated; the device is PoCL.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import {
  Agent,
  faulty,
  INSTANT,
  paced,
  replaceFile,
  ROUNDTRIP,
  simulatedGpu,
  simulatedLoad,
} from "../support/agent.js";
import { assertExit, printed, scratch } from "../support/programs.js";

/** Calls `intrude` once the run is sampling. */
async function measureWhile(intrude, env, ...args) {
  const running = new Agent().start(["run", "--json", "--verbose", ...ROUNDTRIP, ...args], env);
  await printed(running, /(: sampling)/);
  intrude();
  const outcome = await running.ended;
  return { ...outcome, run: JSON.parse(outcome.stdout) };
}

describe("health and courtesy", { concurrency: 3 }, () => {
  const measure = (env, ...args) => new Agent().measure([...ROUNDTRIP, ...args], env);

  it("a run carries NVML's readings under load, and leaves out what is not supported", async () => {
    const readings = {
      temperature: 71,
      milliwatts: 312_440,
      lanes: 8,
      most_lanes: 16,
      throttle: 0x44,
      uncorrected: 2,
      firmware: 0xa5,
    };
    const { runs } = await measure(simulatedGpu(readings).env);
    assert.deepEqual(runs[0].health, {
      ...{ temperature_c: 71, power_w: 312.4, pcie_width: 8, pcie_max_width: 16 },
      ...{ throttle: ["power_cap", "thermal"], ecc_uncorrected: 2, firmware: "96.00.A5" },
    });
  });

  it("a GPU with another process or another's load is put off, but not for an idle desktop", async () => {
    for (const [readings, reason] of [
      [{ computing: 2 }, "2 other processes use the device"],
      [{ computing: 1, drawing: 1, busy: 85 }, "the device is 85% busy with other work"],
    ]) {
      const outcome = await measure(simulatedGpu(readings).env, "--verbose");
      assertExit(outcome, 1, new RegExp(`was put off: ${reason}`));
      assert.deepEqual(
        [outcome.results[0].status, outcome.results[0].reason_code, outcome.results[0].reason],
        ["skipped", "busy", `put off: ${reason}`],
      );
      assert.doesNotMatch(outcome.stderr, /setting up/, "no worker has touched it");
    }
    assertExit(await measure(simulatedGpu({ computing: 1, drawing: 1, busy: 3 }).env), 0, /^$/);
  });

  it("a job that arrives midway gets the GPU at once, and the run is marked", async () => {
    const gpu = simulatedGpu({ computing: 0 });
    gpu.set(3_600_000);
    const { run } = await measureWhile(() => gpu.report({ computing: 2 }), gpu.env);
    assert.deepEqual([run.disturbed, run.results[0].status], ["1 other process uses the device", "skipped"]);
  });

  it("--force measures a busy device, and still marks the run", async () => {
    const outcome = await measure(simulatedGpu({ computing: 1 }).env, "--force");
    assertExit(outcome, 0, /marked as disturbed/);
    assert.deepEqual(
      [outcome.results[0].status, outcome.runs[0].disturbed],
      ["ok", "1 other process uses the device"],
    );
  });

  it("a CPU under others' load is put off, and load that comes midway marks the run", async (t) => {
    assert.match(
      (await measure({ ...INSTANT, ...simulatedLoad(t, true).env })).results[0].reason,
      /^put off: others use [\d.]+ of \d+ CPU core/,
    );
    const load = simulatedLoad(t, false);
    const env = { ...paced(200).env, ...load.env };
    assert.equal((await measure(env)).runs[0].disturbed, undefined);
    const { run, code } = await measureWhile(() => (load.isBusy = true), env);
    assert.match(run.disturbed, /^others use/);
    assert.deepEqual([run.results[0].status, code], ["ok", 0]);
  });

  it("sensors that hang cost the readings, and not the run", async () => {
    const outcome = await measure(
      { ...simulatedGpu({ hang: 1 }).env, FAKE_DRIVER_FAULT: "small-gpu,nvidia,no-compiler" },
      "--timeout",
      "10",
    );
    assertExit(outcome, 0, /sensors of pci-0001:3b:00.0 cannot be read: they do not answer/);
    assert.equal(outcome.runs[0].health, undefined);
  });

  it("the worker keeps to the device's NUMA node", async () => {
    const root = scratch();
    const card = join(root, "sys/devices/pci0001:3a/0001:3b:00.0");
    replaceFile(join(card, "numa_node"), "0\n");
    const first = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
    replaceFile(join(card, "local_cpulist"), `${first},1000-1003\n`);
    mkdirSync(join(root, "sys/bus/pci/devices"), { recursive: true });
    symlinkSync(card, join(root, "sys/bus/pci/devices/0001:3b:00.0"));
    const running = new Agent().start(
      ["run", "--verbose", "--sysroot", root],
      faulty("small-gpu,hang-in-build"),
    );
    const status = readFileSync(`/proc/${await printed(running, /hanging as process (\d+)/)}/status`, "utf8");
    running.kill("SIGKILL");
    assert.match(status, new RegExp(`Cpus_allowed_list:\\s*${first}\\n`));
  });

  it("one measurement runs on a machine at a time, whatever the state folder, and a killed one frees it", async () => {
    const [holder, waiter] = [new Agent(), new Agent()];
    waiter.lock = holder.lock;
    const holding = holder.start(["run", "--verbose"], faulty("hang-in-build"));
    await printed(holding, /(hanging)/);
    assertExit(await waiter.command(["run", "--wait", "0"], INSTANT), 1, /another measurement is under way/);
    const waiting = waiter.start(["run"], INSTANT);
    await printed(waiting, /(Waiting for another)/);
    assert.equal(waiting.stdout, "");
    holding.kill("SIGKILL");
    assertExit(await waiting.ended, 0, /Waiting/);
  });
});
