// What record.js and the tests of its recording must agree on.
import { join } from "node:path";
import { BRIEFLY, faulty } from "../support/agent.js";
import { ROOT } from "../support/programs.js";

export const COMMIT = "f4a520e";
export const recorded = (name) => join(ROOT, "tests/released/format-1", name);

/** A simulated GPU, whose name and size are the same on any machine. */
export const GPU = { ...faulty("small-gpu"), POCL_MAX_PTHREAD_COUNT: "2" };
export const ONE_METRIC = [...BRIEFLY, "--only", "memory.copy"];

/** The routes whose answers are stored data, and do not depend on the day or on the methods of analysis. */
export const STORED = ["hosts", "tokens", "audit", "devices", "runs", "latest", "measurements.csv"].map(
  (name) => `/api/v1/${name}`,
);
