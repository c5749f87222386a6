// The real agent, with a state folder of its own.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { AGENT, built, POCL, run, scratch } from "./programs.js";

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

export class Agent {
  folder = scratch();

  command(args, env) {
    return run(AGENT, [...args, "--state-dir", this.folder], env);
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
