// The burn, on PoCL and on simulated cards.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Agent, cards, faulty, simulatedGpu, traced } from "../support/agent.js";
import { assertPlaced, burn, burnWithDroop, MATRIX_CARD, PHASES, startBurn } from "../support/burn.js";
import { assertFits } from "../support/openapi.js";
import { isAlive, PLAIN_AGENT, printed, until } from "../support/programs.js";
import { Server, started } from "../support/server.js";

const COOL = { temperature: 60, most_temperature: 87, milliwatts: 690_000, most_milliwatts: 700_000 };
/** Speed on a shared machine varies by itself. On a CPU that is at most a warning. */
const assertNotFailed = ({ code, line }) =>
  assert.ok(code === 0 || (code === 1 && /drooped/.test(line)), line);
const VECTOR = ["--only", "burn.vector"];
/** Its speed is steady, since a launch is nearly all waiting. */
function steadyGpu(readings, faults) {
  const gpu = simulatedGpu(readings, faults);
  gpu.set(250);
  gpu.env.FAKE_DRIVER_KERNEL = "burn_vector";
  return gpu;
}

describe("a burn", { concurrency: 2 }, () => {
  it("a hang is a result, with its time and phase, and leaves no process", async () => {
    const args = [...VECTOR, "--verbose"];
    const { begun, strike, outcome } = startBurn(new Agent(), 60, faulty("small-gpu"), args);
    await begun();
    strike("hang");
    const { code, line, stderr, results } = await outcome();
    assert.match(line, /CRITICAL - .* failed its burn: at 1?\d\.\d s in the vector phase/);
    assert.deepEqual([code, results["burn.passed"].reason_code], [2, "timeout"]);
    assert.equal(isAlive(/hanging as process (\d+)/.exec(stderr)?.[1] ?? assert.fail(stderr)), false);
  });

  it("of a real CPU passes, is stored as a signed run, and has its curves", async (t) => {
    const server = await started(t, new Server());
    const agent = await Agent.enrolledAt(server);
    const { code, stdout, stderr } = await agent.command(["burn", "--for", "4s", "--json"]);
    assertNotFailed({ code, line: stderr });
    const run = JSON.parse(stdout);
    assertFits(run, "components", "schemas", "RunDocument");
    assert.deepEqual(
      run.results.map(({ metric, status }) => `${metric} ${status}`).filter((text) => !/droop/.test(text)),
      [
        "matrix unsupported",
        "vector ok",
        "memory ok",
        "transfer ok",
        "steps ok",
        "errors ok",
        "passed ok",
      ].map((text) => `burn.${text}`),
    );
    const [stored] = await server.items("/api/v1/burns");
    assert.deepEqual([stored.run, stored.status, stored.seconds], [run.id, "ok", 4]);
    assert.equal(stored.figures["burn.errors"], 0);
    assert.ok(run.results[1].curves[0].series[0].points.length > 1);
    assert.match(await server.succeed("verify"), /1 signed run: 0 problems/);
  });

  for (const phase of PHASES)
    it(`catches and places one flipped bit in the ${phase} phase`, async () => {
      const kernel = { memory: "burn_rewrite", transfer: "burn_check" }[phase];
      const env = { ...MATRIX_CARD, FAKE_DRIVER_KERNEL: kernel };
      const agent = new Agent(phase === "matrix" || phase === "steps" ? PLAIN_AGENT : undefined);
      const { begun, strike, flip, outcome, running } = startBurn(agent, 200, env, [
        "--only",
        `burn.${phase}`,
      ]);
      await begun();
      strike("flip 12345677 19");
      await printed(running, /(wrong result at)/);
      running.kill("SIGINT");
      const mismatch = assertPlaced(await outcome(), flip());
      assert.equal(mismatch.phase, phase);
      assert.ok(mismatch.at_s >= 0 && mismatch.at_s < 200);
    });

  it("that fails reaches the server, also when it is cut short, and the next check heeds it", async (t) => {
    const server = await started(t, new Server());
    const agent = await Agent.enrolledAt(server);
    const { env } = steadyGpu(COOL);
    const { begun, strike, outcome, running } = startBurn(agent, 200, env, ["--profile", "quick"]);
    await begun();
    strike("flip 5 0");
    await printed(running, /(wrong result at)/);
    running.kill("SIGINT");
    assert.equal((await outcome()).code, 2);
    await server.analysed();
    const { code, stdout } = await agent.command(["check", "--sensors"], env);
    assert.match(stdout, /CRITICAL - .* has the open finding .*: wrong results in a burn/);
    assert.equal(code, 2);
    const [{ id }] = await server.items("/api/v1/findings");
    await server.admin(`/api/v1/findings/${id}/accept`, {});
    assert.equal((await agent.command(["check", "--sensors"], env)).code, 0);
  });

  it("that fails keeps jobs off a host that has no server, also after a short one has passed", async () => {
    const agent = new Agent();
    const { env } = steadyGpu(COOL);
    const { begun, strike, outcome, running } = startBurn(agent, 200, env, VECTOR);
    await begun();
    strike("flip 5 0");
    await printed(running, /(wrong result at)/);
    running.kill("SIGINT");
    await outcome();
    assert.equal((await burn(agent, 1, env)).results["burn.passed"].value, 1);
    for (const args of [["--sensors"], ["--only", "launch.roundtrip"]]) {
      const { code, stdout } = await agent.command(["check", ...args], env);
      assert.match(
        stdout,
        /CRITICAL - .* failed a burn, and has not passed one of 10 min since: wrong result/,
      );
      assert.equal(code, 2);
    }
  });

  it("does not pass a device that leaves its work undone", async () => {
    for (const [kernel, phase] of [
      ["burn_vector", "vector"],
      ["burn_rewrite", "memory"],
      ["burn_check", "transfer"],
    ]) {
      const env = faulty("small-gpu,idle", kernel);
      const { code, line, results } = await burn(new Agent(), 1, env, ["--only", `burn.${phase}`]);
      assert.deepEqual([code, results["burn.passed"].reason_code], [2, "wrong_result"], line);
    }
  });

  it("fails a card that grows slower", async () => {
    const { code, line, results } = await burnWithDroop(new Agent(), 5, 4);
    assert.match(line, /CRITICAL - .* its speed drooped by/);
    assert.deepEqual([code, results["burn.errors"].value], [2, 0]);
  });

  it("loads all cards at once, and a card that falls off the bus stops only itself", async () => {
    const gpu = steadyGpu(COOL, "cards");
    const { env, launches } = traced({ ...gpu.env, ...cards(2) });
    const { begun, outcome, running } = startBurn(new Agent(), 200, env, VECTOR);
    await begun();
    gpu.report({ ...COOL, "0000:02:00.0/lost": 1 });
    await printed(running, /(fell off the bus)/);
    const before = launches().length;
    await until(() => launches().length > before + 2);
    running.kill("SIGINT");
    const { code, line, runs } = await outcome();
    assert.match(line, /CRITICAL - pci-0000:02:00.0 failed its burn: .* the card fell off the bus/);
    assert.deepEqual(
      [code, ...runs.map(({ results, health }) => [results.at(-1).reason_code, health.lost])],
      [2, ["incomplete", undefined], ["lost", 1]],
    );
  });

  it("stops on Ctrl-C with what it has, which is no pass", async () => {
    const gpu = steadyGpu(COOL);
    const { env, launches } = traced(gpu.env);
    const { begun, outcome, running } = startBurn(new Agent(), 200, env, VECTOR);
    await begun();
    const before = launches().length;
    await until(() => launches().length > before + 2);
    running.kill("SIGINT");
    const { code, line, results, runs } = await outcome();
    assert.match(line, /UNKNOWN - .* is not proven: the burn was stopped/);
    assert.deepEqual([code, results["burn.passed"].status, runs[0].health.temperature_c], [3, "skipped", 60]);
    assert.ok(results["burn.vector"].value > 0);
  });

  it("rests at --max-temperature until the card is cooler, and fails one that reaches its own limit", async () => {
    const gpu = steadyGpu(COOL);
    const { env, launches } = traced(gpu.env);
    const { begun, outcome, running } = startBurn(new Agent(), 200, env, [
      ...VECTOR,
      "--max-temperature",
      "75",
    ]);
    await begun();
    gpu.report({ ...COOL, temperature: 88 });
    await printed(running, /(resting at 88 C)/);
    gpu.report({ ...COOL, temperature: 72 });
    await new Promise((resolve) => setTimeout(resolve, 1500));
    gpu.report(COOL);
    const before = launches().length;
    await until(() => launches().length > before + 1);
    running.kill("SIGINT");
    const { code, line, results } = await outcome();
    const gaps = launches().map(({ seconds }, i, all) => seconds - (all[i - 1]?.seconds ?? seconds));
    assert.ok(Math.max(...gaps.slice(before - 1)) > 1.2 && results["burn.passed"].facts.rested_s > 1.2);
    assert.match(line, /CRITICAL - .* it is at 88 C, and its limit is 87/);
    assert.deepEqual([code, results["burn.vector"].reason_code], [2, "hot"]);
  });

  it("fails on an Xid error or a hardware slowdown, but not on a power cap or a program's Xid", async () => {
    const after = async (readings) => {
      const gpu = steadyGpu({ ...COOL, xids: 0 });
      gpu.set(600); // too few launches for a droop
      const { begun, outcome } = startBurn(new Agent(), 3, gpu.env, VECTOR);
      await begun();
      gpu.report({ ...COOL, ...readings });
      return outcome();
    };
    assert.match((await after({ xids: 1, xid: 79 })).line, /CRITICAL - .* raised an Xid error: 79/);
    assert.match((await after({ throttle: 0x8 })).line, /CRITICAL - .* held back by a hardware slowdown/);
    const sound = await after({ throttle: 0x4, xids: 1, xid: 31 });
    assertNotFailed(sound);
    assert.deepEqual(sound.runs[0].health.xids, [31]);
  });

  it("does not wait out a burn for which nothing could be set up", async () => {
    const { code, line, results } = await burn(new Agent(), 3600, faulty("small-gpu,memory-taken"));
    assert.match(line, /UNKNOWN - .* is not proven: not enough free memory/);
    assert.deepEqual([code, results["burn.errors"].status], [3, "skipped"]);
  });

  it("leaves alone a card that somebody uses", async () => {
    const { env, launches } = traced(steadyGpu({ ...COOL, computing: 1 }).env);
    const { code, line } = await burn(new Agent(), 1, env);
    assert.match(line, /UNKNOWN - .* is not proven: .*1 other process/);
    assert.equal(code, 3);
    assert.throws(launches, /ENOENT/);
  });

  it("says what is wrong with its options, and that no device or too few are no pass", async () => {
    for (const [args, env, code, pattern] of [
      [["--for", "10"], {}, 3, /'for'/],
      [["--for", "1y"], {}, 3, /'for'/],
      [["--only", "memory.read"], {}, 3, /matches no phase/],
      [["--max-temperature", "500"], {}, 3, /'max-temperature'/],
      [[], faulty("no-device"), 2, /no OpenCL device/],
      [["--expect", "2", "--for", "1s", ...VECTOR], steadyGpu(COOL).env, 2, /1 of the 2 expected/],
    ]) {
      const outcome = await new Agent().command(["burn", ...args], env);
      assert.match(outcome.stdout, pattern);
      assert.equal(outcome.code, code, outcome.stdout);
    }
  });

  it("can be requested only from a host that allows one so long", async (t) => {
    const server = await started(t, new Server());
    const [willing, unwilling] = [await Agent.enrolledAt(server), await Agent.enrolledAt(server)];
    const args = ["--only", "launch.roundtrip", "--profile", "quick"];
    willing.daemon(t, [...args, "--allow-burn", "2s"]);
    unwilling.daemon(t, args);
    await until(async () => (await server.items("/api/v1/runs")).length === 2);
    for (const [{ name }, span] of [
      [unwilling, "1s"],
      [willing, "3s"],
    ]) {
      const { code, stderr } = await server.command("request", "--host", name, "--burn", span);
      assert.match(stderr, /allow-burn/);
      assert.equal(code, 1);
    }
    await server.succeed("request", "--host", willing.name, "--burn", "2s");
    const [stored] = await until(async () => {
      const burns = await server.items("/api/v1/burns");
      return burns.length > 0 && burns;
    });
    assert.deepEqual([stored.host, stored.status, stored.seconds], [willing.name, "ok", 2]);
  });
});
