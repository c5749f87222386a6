import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Agent, faulty, INSTANT, replaceFile, ROUNDTRIP, simulatedGpu } from "../support/agent.js";
import { assertExit, isAlive, printed, scratch, until } from "../support/programs.js";
import { relay } from "../support/relay.js";
import { Server } from "../support/server.js";

describe("the daemon", { concurrency: 3 }, () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const of = (agent, list) => server.items(`/api/v1/${list}?host=${agent.name}`);
  /** The signed documents, oldest first, once there are so many. */
  async function runs(agent, count) {
    const listed = await until(async () => (await of(agent, "runs")).length >= count && of(agent, "runs"));
    return Promise.all(
      listed.reverse().map(async ({ id }) => (await server.read(`/api/v1/runs/${id}/signed`)).json),
    );
  }
  const triggers = async (agent, count) => (await runs(agent, count)).map(({ trigger }) => trigger);
  /** Each check-in is a turn of the daemon's loop. */
  async function turns(agent, count) {
    const seen = new Set();
    await until(async () => seen.add((await of(agent, "agents"))[0].checked_in_at).size > count);
  }

  it("runs at its first start and then by the interval, loads no driver itself, and runs alone", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const daemon = agent.daemon(t, ["--interval", "2s", "--jitter", "0.5s"], INSTANT);
    assert.deepEqual((await triggers(agent, 3)).slice(0, 3), ["change", "schedule", "schedule"]);
    assert.doesNotMatch(readFileSync(`/proc/${daemon.pid}/maps`, "utf8"), /pocl|fake_driver|LLVM/);
    assertExit(await agent.command(["daemon"]), 1, /a daemon already runs/);
    assert.equal((await agent.status()).daemon_pid, daemon.pid);
  });

  it("a restart repeats nothing, but a new driver or kernel is measured at once", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const first = agent.daemon(t, [], INSTANT);
    await runs(agent, 1);
    const hours =
      (Date.parse(await until(async () => (await turns(agent, 2), (await agent.status()).next_run_at))) -
        Date.now()) /
      3_600_000;
    assert.ok(hours > 21.5 && hours < 26.5, `${hours} h`);
    await first.stop();
    const second = agent.daemon(t, [], INSTANT);
    await turns(agent, 4);
    await second.stop();
    assert.equal((await runs(agent, 1)).length, 1);

    const third = agent.daemon(t, [], faulty("no-compiler,upgraded"));
    assert.equal((await runs(agent, 2))[1].device.driver, "99.0");
    await third.stop();
    const path = join(agent.folder, "schedule.json");
    const schedule = JSON.parse(readFileSync(path));
    Object.values(schedule.devices)[0].setup[2] = "2.6.32";
    writeFileSync(path, JSON.stringify(schedule));
    agent.daemon(t, [], faulty("no-compiler,upgraded"));
    assert.deepEqual(await triggers(agent, 3), ["change", "change", "change"]);
  });

  it("a driver that is installed while it runs is measured, and until then it says that there is none", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const vendors = scratch();
    agent.daemon(t, [], { ...INSTANT, OCL_ICD_VENDORS: vendors });
    await until(async () => /no OpenCL driver/.test((await of(agent, "agents"))[0].notices[0]?.message));
    replaceFile(join(vendors, "new.icd"), INSTANT.OCL_ICD_VENDORS);
    assert.deepEqual(await triggers(agent, 1), ["change"]);
    await until(async () => (await of(agent, "agents"))[0].notices.length === 0);
  });

  it("takes up a request for benchmarks that it has, once, and refuses one for others", async (t) => {
    const agent = await Agent.enrolledAt(server);
    agent.daemon(t, [], INSTANT);
    await runs(agent, 1);
    await server.succeed("request", "--host", agent.name, "--only", "/bin/true,$(id)");
    await server.succeed(
      "request",
      "--host",
      agent.name,
      "--only",
      "memory.read,imported.metric",
      "--profile",
      "quick",
    );
    await until(
      async () => (await of(agent, "requests")).map(({ state }) => state).join() === "done,refused",
    );
    await turns(agent, 2);
    const [, asked, ...more] = await runs(agent, 2);
    assert.deepEqual(
      [asked.trigger, asked.context.profile, asked.results.map(({ metric }) => metric), more],
      ["request", "quick", ["memory.read"], []],
    );
    assert.match((await of(agent, "requests"))[1].refusal, /none of the metrics/);
  });

  it("in quiet hours it checks in and measures nothing, not even on request", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const hour = (ahead) => (new Date().getUTCHours() + 24 + ahead) % 24;
    agent.daemon(t, ["--quiet-hours", `${hour(-1)}:00-${hour(3)}:00`], { ...INSTANT, TZ: "UTC" });
    await server.succeed("request", "--host", agent.name);
    await turns(agent, 4);
    const [{ quiet_until }] = await of(agent, "agents");
    assert.deepEqual([await of(agent, "runs"), (await of(agent, "requests"))[0].state], [[], "sent"]);
    assert.ok(Date.parse(quiet_until) > Date.now() + 3_600_000);
    assert.equal((await agent.status()).next_run_at.slice(0, 16), quiet_until.slice(0, 16));
  });

  it("a busy device is put off with its reason, reported once, and measured when it is free", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const gpu = simulatedGpu({ computing: 1 });
    const daemon = agent.daemon(t, [...ROUNDTRIP, "--retry", "1s"], gpu.env);
    await until(() => daemon.stderr.split("was put off").length > 2);
    await until(async () => /1 other process uses/.test((await of(agent, "agents"))[0].notices[0]?.message));
    assert.deepEqual(await server.items(`/api/v1/agents?with=trouble&host=${agent.name}`), []);
    gpu.report({ computing: 0 });
    const outcomes = (await runs(agent, 2)).map(({ disturbed, results }) => [disturbed, results[0].status]);
    assert.deepEqual(outcomes, [
      ["1 other process uses the device", "skipped"],
      [undefined, "ok"],
    ]);
    await until(async () => (await of(agent, "agents"))[0].notices.length === 0);
  });

  it("waits as long as Retry-After says, takes a portal for an outage, and then delivers", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const answers = [
      [503, "", { "Retry-After": "3" }],
      [200, "<html>Log in</html>"],
    ];
    const front = await relay(t, server, { interfere: () => answers.shift() });
    const daemon = agent.daemon(t, ["--server", front.url], INSTANT);
    await runs(agent, 1);
    assert.ok(front.seen[1].at - front.seen[0].at >= 3000);
    await until(() => /answers again/.test(daemon.stderr));
    assert.equal(daemon.stderr.match(/warning/g).length, 1, "an outage is logged once");
  });

  it("goes on under a key that was rotated meanwhile", async (t) => {
    const agent = await Agent.enrolledAt(server);
    agent.daemon(t, [], INSTANT);
    await runs(agent, 1);
    assertExit(await agent.command(["rotate-key"]), 0, /^$/);
    await server.succeed("request", "--host", agent.name);
    assert.deepEqual(await triggers(agent, 2), ["change", "request"]);
  });

  it("stops in the middle of a hung run, takes its worker along, and still owes the run", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const daemon = agent.daemon(t, ["--verbose"], faulty("hang-in-build"));
    const worker = await printed(daemon, /hanging as process (\d+)/);
    await daemon.stop();
    assert.ok(!isAlive(worker));
    agent.daemon(t, [], INSTANT);
    const [stopped, owed] = await runs(agent, 2);
    assert.deepEqual(
      [stopped.results[0].reason, owed.results[0].status],
      ["put off: the agent was stopped", "unsupported"],
    );
  });

  it("refuses to start on a wrong setting or without an enrolment", async () => {
    const agent = new Agent();
    for (const [args, code, message] of [
      [["--interval", "6"], 2, /'interval': expected a time with its unit/],
      [["--interval", "1h", "--jitter", "2h"], 2, /'jitter' must be shorter/],
      [["--check-in", "0"], 2, /'check-in' must be from 1 s/],
      [["--quiet-hours", "nights"], 2, /'quiet-hours': expected days and then hours/],
      [["--profile", "smoke"], 2, /do not compare/],
      [["--only", "memory.reed"], 2, /did you mean 'memory.read'/],
      [[], 1, /holds no enrolment/],
    ])
      assertExit(await agent.command(["daemon", ...args]), code, message);
  });
});
