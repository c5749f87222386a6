// Burns on the fake driver, with one fault put into them while they run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { byMetric, faulty, replaceFile, simulatedGpu, SMOKE } from "./agent.js";
import { printed, scratch } from "./programs.js";
import { failedResult, simulatedResult } from "./server.js";

export const PHASES = ["matrix", "vector", "memory", "transfer", "steps"];

/** A simulated card with matrix units, so that it has every phase. */
export const MATRIX_CARD = { ...faulty("matrix-units"), FAKE_DRIVER_CHIP: "gfx942" };

/** `begun` is settled once the load has started. `outcome` gives the exit code, the verdict's line and the runs. */
export function startBurn(agent, seconds, env, args = []) {
  const once = join(scratch(), "once");
  const profile = args.includes("--profile") ? [] : SMOKE;
  const running = agent.start(["burn", "--json", ...profile, "--for", `${seconds}s`, ...args], {
    ...env,
    FAKE_DRIVER_ONCE: once,
  });
  return {
    running,
    begun: () => printed(running, /(Burning for)/),
    strike: (order) => replaceFile(once, order),
    flip() {
      const [kernel, ...numbers] = readFileSync(`${once}.done`, "utf8").split(" ");
      const [place, before, after] = numbers.map(Number);
      return { kernel, place, before, after };
    },
    async outcome() {
      const { code, stdout, stderr } = await running.ended;
      const runs = stdout.split("\n").filter(Boolean).map(JSON.parse);
      const line = /^CLFLEET .*/m.exec(stderr)?.[0] ?? assert.fail(stderr);
      return { code, line, stderr, runs, results: runs[0] && byMetric(runs[0].results) };
    },
  };
}

export const burn = (...args) => startBurn(...args).outcome();

/** Throws unless the burn failed for just that flip, and says where it was. Gives the mismatch with its phase. */
export function assertPlaced({ code, line, results }, { kernel, place, before, after }) {
  const mismatches = PHASES.flatMap((phase) =>
    (results[`burn.${phase}`]?.mismatches ?? []).map((mismatch) => ({ phase, ...mismatch })),
  );
  assert.equal(mismatches.length, 1, line);
  const [{ count, address, work_item, found, expected }] = mismatches;
  const isOfMemory = ["burn_rewrite", "burn_check"].includes(kernel);
  assert.deepEqual(
    [code, results["burn.errors"].value, results["burn.passed"].reason_code],
    [2, 1, "wrong_result"],
    line,
  );
  assert.deepEqual([count, isOfMemory ? address : work_item, expected, found], [1, place, before, after]);
  return mismatches[0];
}

/** A burn of arithmetic alone, whose launches grow steadily slower until they take `factor` times as long. */
export async function burnWithDroop(agent, seconds, factor) {
  const [FIRST_MS, STEPS] = [40, 50];
  const gpu = simulatedGpu({});
  gpu.set(FIRST_MS);
  const env = { ...gpu.env, FAKE_DRIVER_KERNEL: "burn_vector" };
  const { begun, outcome } = startBurn(agent, seconds, env, ["--only", "burn.vector"]);
  await begun();
  for (let step = 1; step <= STEPS; step++) {
    await sleep((1000 * seconds) / STEPS);
    gpu.set(FIRST_MS * (1 + ((factor - 1) * step) / STEPS));
  }
  return outcome();
}

const curveOf = (title, unit, points) => ({
  title,
  kind: "line",
  x: { label: "time", unit: "s" },
  y: { label: title, unit },
  series: [{ name: title, points }],
});

/** The results of a simulated burn. With `failure`, which is a reason's code, its arithmetic has failed. */
export function burnResults({ seconds = 600, speed = 800_000, failure } = {}) {
  const times = [0, 1, 2, 3, 60, 61, 62, 63];
  const failed = (changes) =>
    failure && failedResult({ reason_code: failure, reason: `simulated ${failure}`, ...changes });
  const mismatch = {
    at_s: 12.5,
    phase: "matrix",
    count: 3,
    work_item: 77,
    compute_unit: 5,
    found: 1,
    expected: 3,
  };
  const matrix = {
    metric: "burn.matrix",
    area: "matrix",
    unit: "GFLOP/s",
    curves: [
      curveOf(
        "Speed",
        "GFLOP/s",
        times.map((time) => [time, speed]),
      ),
    ],
    mismatches: failure === "wrong_result" ? [mismatch] : undefined,
  };
  const passed = { metric: "burn.passed", area: "other", unit: "s" };
  return [
    failed(matrix) ?? simulatedResult({ ...matrix, value: speed }),
    simulatedResult({ metric: "burn.droop", area: "other", unit: "%", better: "lower", value: 0.4 }),
    failed(passed) ?? simulatedResult({ ...passed, value: seconds }),
  ];
}
