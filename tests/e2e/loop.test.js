// Agent, server and analysis together, on a simulated device whose speed the test sets.
import assert from "node:assert/strict";
import { createPrivateKey, randomUUID, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Agent, faulty, paced, ROUNDTRIP, simulatedGpu } from "../support/agent.js";
import { until } from "../support/programs.js";
import { impostor } from "../support/relay.js";
import { Server } from "../support/server.js";

const SOUND_MS = 40;
const SLOW_MS = 120;

describe("the whole loop", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** An agent with one real run, and twenty simulated days before it that scatter by 4%. */
  async function veteran(env) {
    const agent = await Agent.enrolledAt(server);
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
  const findings = (agent) => server.items(`/api/v1/findings?state=all&host=${agent.name}`);
  const states = async (agent) => (await findings(agent)).map(({ state, kind }) => `${state} ${kind}`).join();

  it("a device turns slow, is suspected, measured again on the server's request, and opens; it recovers and resolves", async (t) => {
    const device = paced(SOUND_MS);
    const agent = await veteran(device.env);
    // The daemon's own first run comes while the device is still sound.
    const first = agent.daemon(t, ROUNDTRIP, device.env);
    await until(async () => (await server.items(`/api/v1/runs?host=${agent.name}`)).length === 22);
    await first.stop();
    await server.analysed();
    assert.equal(await states(agent), "");

    device.set(SLOW_MS);
    await agent.measure(ROUNDTRIP, device.env);
    await server.analysed();
    assert.equal(await states(agent), "suspected regression");
    const [{ id }] = await findings(agent);

    agent.daemon(t, ROUNDTRIP, device.env);
    await until(async () => (await states(agent)) === "open regression");
    const requests = () => server.items(`/api/v1/requests?host=${agent.name}`);
    const served = () => until(async () => (await requests()).every(({ state }) => state === "done"));
    await served();
    assert.deepEqual(
      (await requests()).map(({ finding, metrics }) => [finding, metrics]),
      [[id, ["launch.roundtrip"]]],
    );

    device.set(SOUND_MS);
    for (let asked = 0; asked < 4 && (await states(agent)) === "open regression"; asked++) {
      await server.succeed("request", "--host", agent.name);
      await served();
      await server.analysed();
    }
    assert.deepEqual(
      (await findings(agent)).map((finding) => [finding.id, finding.state]),
      [[id, "resolved"]],
    );
  });

  it("check gives one line and Nagios's codes, also with the server away, and stores no run", async (t) => {
    const gpu = simulatedGpu({});
    gpu.set(SOUND_MS);
    const check = async (agent, code, line, args = [], env = gpu.env) => {
      const outcome = await agent.command(["check", "--only", "launch.roundtrip", ...args], env);
      assert.match(outcome.stdout, /^CLFLEET [A-Z]+ - [^|\n]+ \| devices=\d+ judged=\d+ troubles=\d+\n$/);
      assert.match(outcome.stdout, line);
      assert.equal(outcome.code, code);
    };
    await check(new Agent(), 3, /UNKNOWN - .*holds no enrolment/);
    await check(new Agent(), 3, /UNKNOWN - unknown option 'criticl'/, ["--criticl", "5"]);
    await check(await Agent.enrolledAt(server), 3, /UNKNOWN - .* has no baseline yet/);

    const agent = await veteran(gpu.env);
    await check(agent, 0, /OK - 1 result of 1 device as expected \|/);
    gpu.set(SLOW_MS);
    await check(agent, 1, /WARNING - pci-0001:3b:00.0 launch.roundtrip is [\d.]+% slower than its past/, [
      "--critical",
      "95",
    ]);
    await check(agent, 2, /CRITICAL - .* slower than its past.*; baselines from .* ago/, [
      "--refresh",
      "--server",
      await impostor(t, 503, ""),
    ]);
    assert.match((await agent.status()).notices[0].message, /^CRITICAL/);

    gpu.set(SOUND_MS);
    await check(agent, 2, /CRITICAL - .* failed: wrong result/, [], faulty("small-gpu,skip-some", "count"));
    await check(
      agent,
      2,
      /CRITICAL - pci-0001:3b:00.0 \(Simulated GPU \?\) is missing/,
      [],
      faulty("no-device"),
    );
    gpu.report({ uncorrected: 1 });
    await check(agent, 2, /CRITICAL - .* has 1 uncorrected ECC error/);
    gpu.report({ computing: 1 });
    await check(agent, 3, /UNKNOWN - .* is busy: 1 other process/);
    assert.equal((await server.items(`/api/v1/runs?host=${agent.name}`)).length, 21);
  });
});
