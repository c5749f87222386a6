// The verdicts of `check`, on simulated cards and with a real server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { after, before, describe, it } from "node:test";
import {
  Agent,
  cards,
  faulty,
  ROUNDTRIP,
  simulatedGpu,
  traced,
  TWO_DEVICES,
  veteran,
} from "../support/agent.js";
import { saved } from "../support/history.js";
import { IS_ROOT, until } from "../support/programs.js";
import { impostor } from "../support/relay.js";
import { Server } from "../support/server.js";

const SOUND_MS = 40;
const SLOW_MS = 120;
const WORDS = ["OK", "WARNING", "CRITICAL", "UNKNOWN"];
const WRONG = { FAKE_DRIVER_FAULT: "small-gpu,nvidia,skip-some" };
const SOUND = {
  temperature: 60,
  most_temperature: 87,
  lanes: 16,
  most_lanes: 16,
  throttle: 0x4,
  uncorrected: 0,
  rows_uncorrected: 1,
  replays: 9000,
  field91: 18,
  links_up: 18,
};

function soundGpu(faults) {
  const gpu = simulatedGpu(SOUND, faults);
  gpu.set(SOUND_MS);
  return gpu;
}

async function check(agent, env, code, line, args = []) {
  const outcome = await agent.command(["check", "--only", "launch.roundtrip", ...args], env);
  assert.match(outcome.stdout, /^CLFLEET [A-Z]+ - [^|\n]+ \| devices=\d+ judged=\d+ troubles=\d+\n$/);
  assert.match(outcome.stdout, line);
  assert.deepEqual([outcome.code, outcome.stdout.split(" ")[1]], [code, WORDS[code]], outcome.stdout);
}

/** Holds a lock until the test ends. */
async function hold(t, path, options = {}) {
  const holder = spawn("flock", ["--no-fork", path, "sh", "-c", "echo held; exec cat"], options);
  t.after(() => holder.kill());
  await once(holder.stdout, "data");
}

describe("check", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  it("gives one line and Nagios's codes, also with the server away, and stores no run", async (t) => {
    const { env, set } = soundGpu();
    await check(new Agent(), env, 3, /holds no enrolment/);
    await check(new Agent(), env, 3, /unknown option 'criticl'/, ["--criticl", "5"]);
    await check(await Agent.enrolledAt(server), env, 3, /has no baseline yet/);

    const agent = await veteran(server, env);
    await check(agent, env, 0, /- 1 result of 1 device as expected \|/);
    set(SLOW_MS);
    await check(agent, env, 1, /- pci-0001:3b:00.0 launch.roundtrip is [\d.]+% slower than its past/, [
      "--critical",
      "95",
    ]);
    const away = ["--refresh", "--server", await impostor(t, 503, "")];
    await check(agent, env, 2, /slower than its past.*; baselines from .* ago/, away);
    assert.match((await agent.status()).notices[0].message, /^CRITICAL/);

    set(SOUND_MS);
    await check(agent, { ...env, ...WRONG }, 2, /failed: wrong result/);
    await check(agent, env, 2, /failed: wrong result/, ["--sensors"]);
    await check(agent, faulty("no-device"), 2, /- pci-0001:3b:00.0 \(Simulated GPU \?\) is missing/);
    await check(agent, env, 0, /as expected/);
    assert.equal((await server.items(`/api/v1/runs?host=${agent.name}`)).length, 21);
  });

  it("judges health, with or without a measurement, and needs no server for it", async () => {
    const { env, report } = soundGpu();
    const { env: watched, launches } = traced(env);
    for (const [readings, code, line, measures] of [
      [{}, 0, /the sensors of 1 device show no fault/],
      [{ lanes: 4 }, 2, /has a PCIe link of 4 lanes, not 16/, true],
      [{ throttle: 0x8 }, 2, /is held back by a hardware slowdown/, true],
      [{ temperature: 95 }, 2, /is at 95 C, and its limit is 87/, true],
      [{ field82: 96 }, 2, /has its memory at 96 C/],
      [{ uncorrected: 1 }, 2, /has 1 uncorrected ECC error/, true],
      [{ remap_pending: 1 }, 2, /needs a reset to remap/],
      [{ remap_failed: 1 }, 2, /could not remap/],
      [{ field31: 1 }, 2, /needs a reset to retire/],
      [{ lost: 1 }, 2, /fell off the bus/],
      [{ links_up: 16 }, 2, /has 16 NVLinks up, not 18/],
      [{ rows_uncorrected: 2 }, 1, /has new rows remapped for uncorrected errors: 1/],
      [{ replays: 9499 }, 0, /no fault/],
      [{ replays: 9500 }, 1, /has new PCIe replays: 500/],
    ]) {
      const agent = new Agent();
      report(SOUND);
      await check(agent, watched, 0, /no fault/, ["--sensors"]);
      report({ ...SOUND, ...readings });
      await check(agent, watched, code, line, ["--sensors"]);
      if (measures) await check(agent, env, code, line);
    }
    assert.throws(launches, /ENOENT/);
  });

  it("does not take the lack of readings or of devices for health", async () => {
    const { env, report } = soundGpu("cards");
    const agent = new Agent();
    await check(new Agent(), faulty("small-gpu"), 3, /has no sensors that can be read/, ["--sensors"]);
    for (const args of [[], ["--sensors"], ["--cached", "1h"]]) {
      await check(new Agent(), faulty("no-device"), 2, /no OpenCL device was found/, args);
      await check(new Agent(), {}, 2, /gpu/, ["--device", "gpu", ...args]);
      await check(agent, { ...env, ...cards(2) }, 2, /2 of the 3 expected/, ["--expect", "3", ...args]);
    }
    await check(agent, { ...env, ...cards(2) }, 0, /2 devices show no fault/, ["--expect", "2", "--sensors"]);
    report({});
    await check(agent, { ...env, ...cards(2) }, 3, /no longer give a reading/, ["--sensors"]);
  });

  it("heeds an open finding until it is accepted, and misses a device until it is retired", async (t) => {
    const { env } = soundGpu();
    const agent = await veteran(server, env);
    await check(agent, env, 0, /as expected/);
    await agent.measure(["--profile", "quick", "--only", "memory.read"], faulty("small-gpu,flip-bit"));
    await server.analysed();
    const [{ id }] = await server.items(`/api/v1/findings?host=${agent.name}`);
    const away = ["--server", await impostor(t, 503, "")];
    for (const args of [["--cached", "1h"], ["--sensors"], [], away])
      await check(agent, env, 2, new RegExp(`has the open finding ${id}: .*wrong results`), args);
    await server.admin(`/api/v1/findings/${id}/acknowledge`, {});
    await check(agent, env, 2, /has the acknowledged finding/, ["--cached", "1h"]);
    await server.admin(`/api/v1/findings/${id}/accept`, {});
    await check(agent, env, 0, /as expected/, ["--cached", "1h"]);

    await check(agent, {}, 2, /pci-0001:3b:00.0 .* is missing/, ["--sensors"]);
    const [device] = await server.items(`/api/v1/devices?host=${agent.name}`);
    await server.admin(`/api/v1/devices/${device.id}/retire`, {});
    await check(agent, {}, 3, /cpu.* has no baseline yet/);
  });

  it("leaves a busy card alone, and judges it by its sensors and its last verdict", async (t) => {
    const { env, report } = soundGpu();
    const { env: watched, launches } = traced(env);
    const agent = await veteran(server, env);
    const busy = { ...SOUND, computing: 1 };
    report(busy);
    await check(agent, watched, 3, /is busy, and has no earlier verdict: 1 other process/);
    report(SOUND);
    await check(agent, env, 0, /as expected \|/);
    report(busy);
    await check(agent, watched, 0, /1 busy, and judged by sensors and the results of up to/);
    report({ ...busy, temperature: 95 });
    await check(agent, watched, 2, /is at 95 C/);
    report(SOUND);
    await check(agent, { ...env, ...WRONG }, 2, /wrong result/);
    report(busy);
    await check(agent, watched, 2, /wrong result/);
    report(SOUND);
    await hold(t, agent.lock);
    await check(agent, watched, 2, /wrong result/);
    assert.throws(launches, /ENOENT/);
  });

  it("--cached answers from a verdict that is young enough, good or bad, and else measures", async () => {
    const { env } = soundGpu();
    const { env: watched, launches } = traced(env);
    const agent = await veteran(server, env);
    await check(agent, env, 0, /as expected \|/, ["--cached", "1h"]);
    await check(agent, { ...watched, ...WRONG }, 0, /as expected; as of .* ago/, ["--cached", "1h"]);
    await check(agent, { ...env, ...WRONG }, 2, /wrong result/, ["--cached", "0s"]);
    await check(agent, watched, 2, /wrong result.*as of .* ago/, ["--cached", "1h"]);
    await check(agent, watched, 3, /'cached'/, ["--cached", "soon"]);
    assert.throws(launches, /ENOENT/);
  });

  it("measures cards side by side, so that one which hangs keeps no other from its verdict", async () => {
    const { env, launches } = traced({
      ...faulty("cards,hang"),
      ...TWO_DEVICES,
      FAKE_DRIVER_DEVICE: "basic",
    });
    const args = ["check", "--only", "launch.roundtrip,memory.read", "--timeout", "3600"];
    const agent = new Agent();
    await agent.command(args, { ...faulty("cards"), ...TWO_DEVICES }); // tunes both
    const running = agent.start(args, env);
    const kernels = () =>
      new Set(launches().flatMap(({ device, kernel }) => (device === "basic" ? [] : kernel)));
    await until(
      () => existsSync(env.FAKE_DRIVER_TRACE) && kernels().has("count") && kernels().has("memory_read"),
    );
    running.kill("SIGTERM");
    assert.doesNotMatch((await running.ended).stdout, /CLFLEET OK/);
  });

  it("--cached does not pass over sensors that have just failed to answer", async () => {
    const { env, report } = soundGpu();
    const agent = await veteran(server, env);
    for (const [readings, fault] of [
      [{ hang: 1 }, "none"],
      [{}, "hang-on-load"],
    ]) {
      report(SOUND);
      await check(agent, env, 0, /as expected/);
      report(readings);
      const broken = { ...env, FAKE_DRIVER_FAULT: `small-gpu,nvidia,${fault}` };
      await check(agent, broken, 3, /sensors|deadline/, ["--sensors", "--deadline", "3s"]);
      await check(agent, broken, 3, /sensors .* cannot be read/, ["--cached", "1h"]);
    }
  });

  it("ends by --deadline, with no OK for what it did not measure", async () => {
    const { env } = soundGpu();
    const agent = await veteran(server, env);
    await check(agent, env, 0, /as expected/);
    // Without a deadline each would wait for an hour.
    for (const fault of ["hang", "hang-on-load"])
      await check(agent, { ...env, FAKE_DRIVER_FAULT: `small-gpu,nvidia,${fault}` }, 3, /deadline/, [
        "--deadline",
        "2",
        "--timeout",
        "3600",
      ]);
  });

  it(
    "an ordinary user who holds the lock does not keep it from measuring",
    { skip: !IS_ROOT && "needs root" },
    async (t) => {
      const { env } = soundGpu();
      const agent = new Agent();
      chmodSync(dirname(agent.lock), 0o755);
      writeFileSync(agent.lock, "");
      chmodSync(agent.lock, 0o666);
      await hold(t, agent.lock, { uid: 65534, gid: 65534 });
      await check(agent, { ...env, ...WRONG }, 2, /wrong result/);
      const { results } = await agent.measure([...ROUNDTRIP, "--wait", "1"], env);
      assert.equal(results[0].status, "ok");
    },
  );

  it("judges a new card by a pinned reference", async (t) => {
    const own = await server.newDatabase();
    await own.start();
    t.after(() => own.stop());
    const { env, set } = soundGpu();
    const agent = await Agent.enrolledAt(own);
    const file = saved(`metric,value,unit\nlaunch.roundtrip,${1000 * SOUND_MS},us\n`);
    await own.succeed("reference", "set", "--model", "Simulated GPU ?", "--file", file, "--tolerance", "30");
    await check(agent, env, 0, /1 result of 1 device as expected/);
    set(SLOW_MS);
    await check(agent, env, 2, /slower than the pinned reference/);
  });
});
