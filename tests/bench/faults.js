// One simulated fault in each of many burns, at a random time and place, and the time of a cached check with a server.
// Usage: tests/run BUILD_DIR --bench faults. Exits 1 on a missed target.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, simulatedGpu, veteran } from "../support/agent.js";
import { assertPlaced, burnWithDroop, MATRIX_CARD, PHASES, startBurn } from "../support/burn.js";
import { PLAIN_AGENT, PLAIN_SERVER } from "../support/programs.js";
import { Server } from "../support/server.js";
import { verdict } from "./load.js";

const TRIALS = 100;
const BURN_S = 3;
const DROOP_S = 6;
const AT_ONCE = 10; // of the burns that mostly wait
const MOST_CACHED_MS = 50;
/** The middle of each phase's first turn, as shares of a burn. */
const WINDOWS = {
  matrix: [0, 0.2],
  vector: [0.27, 0.33],
  memory: [0.38, 0.55],
  transfer: [0.61, 0.63],
  steps: [0.67, 0.7],
};

/** A whole burn, with `order` given to the driver during the trial's phase. */
async function struck(trial, order) {
  const burn = startBurn(new Agent(PLAIN_AGENT), BURN_S, MATRIX_CARD);
  const [from, to] = WINDOWS[PHASES[trial % PHASES.length]];
  const atS = BURN_S * (from + (to - from) * Math.random());
  await burn.begun();
  await sleep(1000 * atS);
  burn.strike(order);
  return { ...burn, atS };
}

/** Each trial gives the name that it is counted under, or throws. */
async function count(what, trials) {
  const tally = {};
  const outcomes = await Promise.allSettled(trials);
  for (const { value, reason } of outcomes)
    if (reason) console.log(reason.message);
    else tally[value] = (tally[value] ?? 0) + 1;
  const good = outcomes.filter(({ reason }) => !reason).length;
  verdict(`${what}: ${good} of ${outcomes.length} ${JSON.stringify(tally)}`, good === TRIALS);
}

/** Starts the trials in turn. Each gives `{ result }` as soon as the next may start. */
async function inTurn(start) {
  const results = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    results.push((await start(trial)).result);
    results.at(-1).catch(() => {}); // `count` reports it
  }
  return results;
}

async function flip(trial) {
  const { outcome, flip, atS } = await struck(trial, `flip ${randomInt(2 ** 32)} ${randomInt(32)}`);
  const ended = await outcome();
  const judge = async () => {
    const { phase, at_s } = assertPlaced(ended, flip());
    assert.ok(Math.abs(at_s - atS) < 1, `struck at ${atS} s: ${ended.line}`);
    return phase;
  };
  return { result: judge() };
}

async function hang(trial) {
  const { outcome, atS } = await struck(trial, "hang");
  const judge = ({ code, line, results }) => {
    const [, at, phase] = /at ([\d.]+) s in the (\w+) phase/.exec(line) ?? assert.fail(line);
    const codes = [phase, "passed"].map((name) => results[`burn.${name}`].reason_code);
    assert.deepEqual([code, ...codes], [2, "timeout", "timeout"], line);
    assert.ok(Math.abs(at - atS) < 1, `struck at ${atS} s: ${line}`);
    return phase;
  };
  return { result: outcome().then(judge) };
}

/** Its last launches take `factor()` times as long as its first. */
const droop = (factor, pattern) => async () => {
  const judge = ({ line }) => (pattern.exec(line) ?? assert.fail(line))[1];
  const result = burnWithDroop(new Agent(PLAIN_AGENT), DROOP_S, factor()).then(judge);
  await sleep((1000 * DROOP_S) / AT_ONCE);
  return { result };
};

async function timeCachedCheck() {
  const server = await new Server(undefined, PLAIN_SERVER).start();
  const { env } = simulatedGpu({ temperature: 50 });
  const agent = new Agent(PLAIN_AGENT);
  await agent.enroll(server);
  await veteran(server, env, agent);
  const times = [];
  while (times.length < 22) {
    const start = performance.now();
    const { code, stdout } = await agent.command(
      ["check", "--only", "launch.roundtrip", "--cached", "1h"],
      env,
    );
    times.push(performance.now() - start);
    assert.equal(code, 0, stdout);
  }
  await server.stop();
  const median = times.slice(1).sort((a, b) => a - b)[10];
  verdict(
    `check --cached, asking a server: ${median.toFixed(1)} ms, target ${MOST_CACHED_MS}`,
    median <= MOST_CACHED_MS,
  );
}

await timeCachedCheck();
await count("flipped bits caught and placed", await inTurn(flip));
await count("hangs caught and placed", await inTurn(hang));
await count(
  "droops caught",
  await inTurn(droop(() => 1.15 + 0.25 * Math.random(), /(WARNING|CRITICAL) .* drooped/)),
);
await count("steady burns passed", await inTurn(droop(() => 1, /CLFLEET (OK)/)));
