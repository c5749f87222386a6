// The real agent, with a state folder of its own.
import assert from "node:assert/strict";
import { createPrivateKey, randomUUID, sign } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { dirname, join } from "node:path";
import { AGENT, built, POCL, scratch, start } from "./programs.js";

export const METRICS = ["memory.read", "memory.write", "memory.copy", "memory.triad"];

/** Small and brief, for tests that are not about the value. */
export const BRIEFLY = ["--profile", "quick", "--buffer-mib", "16"];
export const BANDWIDTHS = ["--only", METRICS.join()];
export const SMOKE = ["--profile", "smoke"];

/** The results that are neither measured nor unsupported, as text. */
export const troubles = (results) =>
  results
    .filter(({ status }) => status !== "ok" && status !== "unsupported")
    .map(({ metric, reason }) => `${metric}: ${reason}`);

export const byMetric = (results) => Object.fromEntries(results.map((result) => [result.metric, result]));

/** The environment in which the agent sees only the fake driver. */
export const faulty = (fault, kernel) => ({
  OCL_ICD_VENDORS: built("tests/fake_driver.so"),
  FAKE_DRIVER_REAL: POCL,
  FAKE_DRIVER_FAULT: fault,
  FAKE_DRIVER_KERNEL: kernel,
});

/** Makes a run at once, with every result unsupported. */
export const INSTANT = faulty("no-compiler");

/** The one metric whose value a test can set: see `paced`. */
export const ROUNDTRIP = ["--profile", "quick", "--only", "launch.roundtrip"];

/** In one step, since an agent may be reading it. */
export function replaceFile(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, String(content));
  renameSync(`${path}.new`, path);
}

/** A simulated device whose launches take as many milliseconds as `set` was last given. */
export function paced(milliseconds, fault = "none") {
  const file = join(scratch(), "pace");
  const set = (value) => replaceFile(file, value);
  set(milliseconds);
  return { set, env: { ...faulty(fault, "count"), FAKE_DRIVER_PACE: file } };
}

/** `env` with each launch noted. `launches` gives them in order, with the first word of the device's name. */
export function traced(env) {
  const file = join(scratch(), "trace");
  const launches = () =>
    readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split(/[ -]/))
      .map(([seconds, kernel, device]) => ({ seconds: Number(seconds), kernel, device }));
  return { launches, env: { ...env, FAKE_DRIVER_TRACE: file } };
}

/** Makes PoCL list a device named basic-... and one named pthread-... */
export const TWO_DEVICES = { POCL_DEVICES: "basic pthread" };

/** With the fault "cards", that many of them. The first is pci-0000:01:00.0. */
export const cards = (count) => ({ POCL_DEVICES: Array(count).fill("basic").join(" ") });

/** A paced device as an NVIDIA GPU, whose simulated NVML gives what `report` was last given. */
export function simulatedGpu(readings, faults = "small-gpu") {
  const file = join(scratch(), "nvml");
  const report = (values) =>
    replaceFile(
      file,
      Object.entries(values)
        .map((pair) => `${pair.join(" ")}\n`)
        .join(""),
    );
  report(readings);
  const { set, env } = paced(60, `${faults},nvidia`);
  return { set, report, env: { ...env, FAKE_NVML: file, LD_LIBRARY_PATH: built("tests/nvml") } };
}

let enrolled = 0;

/** Each stands for a machine of its own. */
export class Agent {
  folder = scratch();
  lock = join(scratch(), "lock");

  constructor(program = AGENT) {
    this.program = program;
  }

  static async enrolledAt(server, ...args) {
    const agent = new Agent();
    agent.name = `agent-${++enrolled}`;
    const { code, stderr } = await agent.enroll(server, "--host", agent.name, ...args);
    assert.deepEqual([code, stderr], [0, ""]);
    return agent;
  }

  start(args, env) {
    return start(this.program, [...args, "--state-dir", this.folder], {
      CLFLEET_LOCK_FILE: this.lock,
      ...env,
    });
  }

  command(args, env) {
    return this.start(args, env).ended;
  }

  /** Checks in every second, and ends with the test `t`. */
  daemon(t, args, env) {
    const running = this.start(["daemon", "--check-in", "1s", ...args], env);
    running.stop = async () => {
      running.kill("SIGTERM");
      const { code, stderr } = await running.ended;
      assert.equal(code, 0, stderr);
    };
    t.after(() => running.over || running.stop());
    return running;
  }

  async status() {
    return JSON.parse((await this.command(["status", "--json"])).stdout);
  }

  /** `results` are those of the first run. */
  async measure(args, env) {
    const outcome = await this.command(["run", "--json", ...args], env);
    const lines = outcome.stdout.split("\n").slice(0, -1);
    const runs = lines.map((line) => JSON.parse(line));
    return { ...outcome, lines, runs, results: runs[0]?.results };
  }

  async enroll(server, ...args) {
    return this.command(["enroll", "--server", server.url, "--token", await server.token("enroll"), ...args]);
  }

  files(subfolder) {
    const folder = join(this.folder, subfolder);
    return readdirSync(this.folder).includes(subfolder)
      ? readdirSync(folder)
          .sort()
          .map((name) => join(folder, name))
      : [];
  }
}

/** An agent with one real run, and twenty simulated days before it that scatter by 4%. */
export async function veteran(server, env, novice) {
  const agent = novice ?? (await Agent.enrolledAt(server));
  const [run] = (await agent.measure(ROUNDTRIP, env)).runs;
  const [{ metric, method, unit, better, value }] = run.results;
  const key = createPrivateKey(readFileSync(join(agent.folder, "key.pem")));
  const publicKey = (await agent.status()).key;
  for (let day = 1; day <= 20; day++) {
    const body = JSON.stringify({
      ...run,
      id: randomUUID(),
      started_at: new Date(Date.now() - day * 86_400_000).toISOString(),
      results: [
        { metric, method, unit, better, status: "ok", value: value * (1 + 0.04 * Math.sin(2.4 * day)) },
      ],
    });
    const headers = {
      "Clfleet-Key": publicKey,
      "Clfleet-Signature": sign(null, Buffer.from(body), key).toString("base64"),
    };
    assert.equal((await server.request("POST", "/api/v1/runs", headers, body)).status, 201);
  }
  await server.analysed();
  return agent;
}

/** A /proc/stat in which others keep every core busy for as long as `isBusy` is set. */
export function simulatedLoad(t, isBusy) {
  const load = { isBusy, env: { CLFLEET_SYSROOT: scratch() } };
  let ticks = 0;
  const write = () => {
    ticks += load.isBusy ? 100_000 : 0;
    const lines = cpus().map((_, cpu) => `cpu${cpu} ${ticks} 0 0 5 0 0 0 0 0 0\n`);
    replaceFile(join(load.env.CLFLEET_SYSROOT, "proc/stat"), `cpu  0 0 0 0 0 0 0 0 0 0\n${lines.join("")}`);
  };
  write();
  const timer = setInterval(write, 10);
  t.after(() => clearInterval(timer));
  return load;
}
