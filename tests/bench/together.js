// How far apart two PoCL devices of one pass start: their first launches, as the driver sees them.
// Usage: tests/run BUILD_DIR --bench together. Exits 1 on a missed target.
import { Agent, faulty, SMOKE, traced, TWO_DEVICES } from "../support/agent.js";
import { PLAIN_AGENT } from "../support/programs.js";
import { verdict } from "./load.js";

const MOST_APART_MS = 50;
const PASSES = 20;

async function apartMs() {
  const { env, launches } = traced({ ...faulty("none"), ...TWO_DEVICES });
  const args = [...SMOKE, "--together", "--only", "memory.read"];
  const { code, stderr } = await new Agent(PLAIN_AGENT).measure(args, env);
  if (code !== 0) throw new Error(stderr);
  const first = (name) => launches().find(({ device }) => device === name).seconds;
  return 1000 * Math.abs(first("basic") - first("pthread"));
}

await apartMs(); // fills the driver's cache
const gaps = [];
while (gaps.length < PASSES) gaps.push(await apartMs());
gaps.sort((a, b) => a - b);
verdict(
  `first launches apart in ${PASSES} passes: median ${gaps[PASSES / 2].toFixed(1)} ms, ` +
    `most ${gaps.at(-1).toFixed(1)} ms, target ${MOST_APART_MS}`,
  gaps.at(-1) <= MOST_APART_MS,
);
