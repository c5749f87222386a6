// Has a release's own programs write a database, a state folder with a spool, and requests, for released.test.js.
// The fleet is simulated, and its keys and tokens are good for nothing else. Never record a released format again.
// Usage: TEST_BUILD=$PWD/build TEST_SCRATCH=$(mktemp -d) node tests/released/record.js RELEASE_BUILD_DIR
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent } from "../support/agent.js";
import { scratch, succeed, until } from "../support/programs.js";
import { relay } from "../support/relay.js";
import { bearer, failedResult, Server, simulatedResult } from "../support/server.js";
import { GPU, ONE_METRIC, recorded, STORED } from "./common.js";

const program = (name) => join(process.argv[2], `clfleet-${name}`);
const save = (name, value) => writeFileSync(recorded(name), `${JSON.stringify(value, null, 2)}\n`);
const endings = [];
const t = { after: (ending) => endings.push(ending) };
const server = await new Server(["--data-dir", scratch()], program("server")).start();
const token = (await server.succeed("token", "create", "--scope", "admin", "--expires", "never")).trim();
server.token = () => token;
const gpu = { ...GPU, OCL_ICD_VENDORS: join(scratch(), "simulated.so") };
copyFileSync(GPU.OCL_ICD_VENDORS, gpu.OCL_ICD_VENDORS);

async function must(outcome) {
  const { code, stderr } = await outcome;
  assert.equal(code, 0, stderr);
}

/** Six hosts over two months' partitions. One slows down, one fails once, and an admin has dealt with both. */
async function simulateFleet() {
  for (let number = 0; number < 6; number++) {
    const host = await server.newHost(`sim${number}`, { rack: "b4" });
    for (let day = 0; day < 14; day++) {
      const value = (number === 0 && day >= 7 ? 3200 : 4000) + ((7 * day + 3 * number) % 5);
      const hasFailed = number === 1 && day === 3;
      const { id } = await host.report({
        started_at: new Date(Date.UTC(2025, 10, 24 + day)).toISOString(),
        results: [hasFailed ? failedResult() : simulatedResult({ value })],
      });
      if (hasFailed) await server.succeed("exclude", id);
    }
  }
  await server.succeed("retire", "--host", "sim5");
  const [finding] = await server.items("/api/v1/findings?kind=regression");
  await server.succeed("acknowledge", finding.id, "--note", "riser ordered");
  return finding.id;
}

/** It has tuned, reported as a daemon and changed its key, and two runs wait in its spool. */
async function liveAgent() {
  const agent = new Agent(program("agent"));
  await must(agent.enroll(server, "--host", "node01"));
  await must(agent.measure([...ONE_METRIC, "--no-upload"], gpu));
  const daemon = agent.daemon(t, ["--only", "launch.roundtrip", "--profile", "quick"], gpu);
  await until(async () => (await server.items("/api/v1/runs?host=node01")).length);
  await daemon.stop();
  await must(agent.command(["rotate-key"]));
  const away = await relay(t, server, { interfere: () => [503, ""] });
  for (let i = 0; i < 2; i++)
    await agent.measure(["--only", "launch.roundtrip", "--profile", "quick", "--server", away.url], gpu);
  assert.equal(agent.files("spool").length, 2);
  await succeed("tar", ["-czf", recorded("state.tar.gz"), "--numeric-owner", "-C", agent.folder, "."]);
  return agent.status();
}

/** A second agent's life, which the saved database knows nothing of. */
async function recordRequests() {
  const statuses = [];
  const { url, seen } = await relay(t, server, {
    amend: (reply) => (statuses.push(reply.error?.code), reply),
  });
  const agent = new Agent(program("agent"));
  await must(agent.enroll({ url, token: server.token }, "--host", "node02", "--label", "rack=b5"));
  await must(agent.measure(["--only", "launch.roundtrip,compute.fp16", "--profile", "quick"], gpu));
  await agent.command(["run", "--only", "launch.roundtrip"], { ...gpu, FAKE_DRIVER_FAULT: "crash-on-load" });
  await must(agent.command(["rotate-key"]));
  await agent.command(["check", "--only", "launch.roundtrip"], gpu);
  const isSent = ([name]) => /^(clfleet-|authorization|content-type|user-agent)/.test(name);
  return seen.map(({ path, headers, body }, i) => ({
    path,
    headers: Object.fromEntries(Object.entries(headers).filter(isSent)),
    body: body.toString(),
    refusal: statuses[i],
  }));
}

try {
  const finding = await simulateFleet();
  const status = await liveAgent();
  await server.analysed();
  const answers = {};
  for (const path of STORED) {
    const { json, text } = await server.request("GET", path, bearer(token));
    answers[path] = json || text;
  }
  await server.succeed("backup", recorded("database.dump"));
  save("expected.json", { token, finding, status, answers });
  save("requests.json", await recordRequests());
} finally {
  for (const ending of endings) await ending();
  await server.stop();
}
