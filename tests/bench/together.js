// Two PoCL devices that share the cores: how far apart their first launches of one pass are, as the driver sees
// them, and whether together.* shows that they slow each other.
// Usage: tests/run BUILD_DIR --bench together. Exits 1 on a missed target.
import { availableParallelism } from "node:os";
import { Agent, byMetric, faulty, SMOKE, traced, TWO_DEVICES } from "../support/agent.js";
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

// One device has a thread for every core, and the other has one more.
const { runs } = await new Agent(PLAIN_AGENT).measure(["--only", "*compute.fp32,*memory.read"], TWO_DEVICES);
const sum = (metric) => runs.reduce((total, { results }) => total + byMetric(results)[metric].value, 0);
for (const { device, results } of runs)
  for (const { metric, value, unit, facts } of results.filter((result) => result.facts?.devices))
    console.log(
      `${device.name}: ${metric} ${value.toFixed(1)} ${unit}, ${facts.share_of_alone_percent}% of alone`,
    );
const share = sum("together.compute.fp32") / sum("compute.fp32");
const cores = availableParallelism();
const most = (1.05 * cores) / (cores + 1);
verdict(
  `arithmetic together is ${share.toFixed(3)} of the sum alone, target at most ${most.toFixed(3)}`,
  share <= most,
);
