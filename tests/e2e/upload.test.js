import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Agent, BRIEFLY, faulty, INSTANT } from "../support/agent.js";
import { assertExit, scratch, succeed } from "../support/programs.js";
import { impostor } from "../support/relay.js";
import { Server, simulatedRun } from "../support/server.js";

/** A run that is made at once, for tests that are about its way to the server. */
const instantRun = (agent, ...args) => agent.measure(args, INSTANT);

describe("enrolling and uploading", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const enrolled = (...args) => Agent.enrolledAt(server, ...args);
  const signed = (run) => server.read(`/api/v1/runs/${run.id}/signed`);

  async function spooled(t, agent, count) {
    const away = await impostor(t, 503, "");
    const runs = [];
    while (runs.length < count) runs.push((await instantRun(agent, "--server", away)).runs[0]);
    assert.equal(agent.files("spool").length, count);
    return runs;
  }

  it("a measured run is stored as printed, and OpenSSL verifies it with the agent's key", async () => {
    const agent = await enrolled("--label", "rack = b4", "--label", "note=a=b");
    const outcome = await agent.measure(["--profile", "quick", "--only", "memory.read"]);
    assertExit(outcome, 0, /Uploaded 1 run/);
    assert.deepEqual(agent.files("spool"), []);
    assert.ok(outcome.results[0].buffer_bytes >= 2 ** 27);

    const { text, headers } = await signed(outcome.runs[0]);
    assert.equal(text, outcome.lines[0]);
    const cwd = scratch();
    writeFileSync(join(cwd, "body"), text);
    writeFileSync(join(cwd, "signature"), Buffer.from(headers["clfleet-signature"], "base64"));
    const publicKey = join(agent.folder, "key.pub.pem");
    await succeed(
      "openssl",
      ["pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", publicKey, "-in", "body", "-sigfile", "signature"],
      {},
      { cwd },
    );
    assert.equal(
      await succeed("openssl", ["pkey", "-pubout", "-in", join(agent.folder, "key.pem")]),
      readFileSync(publicKey, "utf8"),
    );

    assert.deepEqual((await server.items(`/api/v1/devices?host=${agent.name}`))[0].labels, {
      rack: "b4",
      note: "a=b",
    });
    assert.equal(
      (await server.items(`/api/v1/latest?host=${agent.name}`))[0].value,
      outcome.results[0].value,
    );
  });

  it("a failure reaches the server with its reason", async () => {
    const agent = await enrolled();
    assertExit(await agent.measure(["--only", "memory.read"], faulty("crash")), 1, /Uploaded 1 run/);
    assert.match((await server.items(`/api/v1/latest?host=${agent.name}`))[0].reason, /simulated crash/);
  });

  it("studies and custom benchmarks are stored too, and a smoke run is not", async () => {
    const manifest = join(scratch(), "fill.ini");
    writeFileSync(
      manifest,
      "[benchmark]\nkernel = fill\nglobal = 64K\nlocal = 64\nbytes = 4 * 64K\n[arguments]\nx = out int 64K\n",
    );
    writeFileSync(
      manifest.replace(/ini$/, "cl"),
      "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }",
    );
    const agent = await enrolled();
    const outcome = await agent.measure([
      "--profile",
      "quick",
      "--only",
      "pipeline.streamed,transfer.map",
      "--benchmark",
      manifest,
    ]);
    assertExit(outcome, 0, /Uploaded 1 run/);
    assert.equal(
      await server.sql(`SELECT count(value) FROM measurements WHERE run_id = '${outcome.runs[0].id}'`),
      "2",
    );
    assertExit(await instantRun(agent, "--profile", "smoke"), 0, /not uploading: with the smoke profile/);
  });

  it("a run made while the server is down arrives on the next flush", async () => {
    const agent = await enrolled();
    await server.stop();
    const outcome = await instantRun(agent);
    const early = await agent.command(["flush"]);
    await server.start();
    assertExit(outcome, 0, /1 run waiting in the spool.*cannot reach/);
    assertExit(early, 1, /1 run waiting/);
    assertExit(await agent.command(["flush", "--server", `${server.url}/`]), 0, /Uploaded 1 run/);
    assert.equal((await signed(outcome.runs[0])).text, outcome.lines[0]);
    assertExit(await agent.command(["flush"]), 0, /No run is waiting/);
  });

  it("a run stays in the spool unless the server proves that it has it", async (t) => {
    const agent = await enrolled();
    const [run] = await spooled(t, agent, 1);
    const waiting = agent.files("spool");
    for (const answer of [
      [200, "<html>Welcome to the guest network</html>"],
      [201, JSON.stringify({ id: run.id, sha256: "0" })],
      [400, "Bad Request"],
      [302, "", { Location: server.url }],
      [401, '{"error":{"code":"unknown_key","message":"who?"}}'],
    ]) {
      assertExit(
        await agent.command(["flush", "--server", await impostor(t, ...answer)]),
        1,
        new RegExp(`answered ${answer[0]}`),
      );
      assert.deepEqual(agent.files("spool"), waiting);
    }
  });

  it("a run whose receipt was lost is sent again and stored once", async (t) => {
    const agent = await enrolled();
    const [run] = await spooled(t, agent, 1);
    const [path] = agent.files("spool");
    const content = readFileSync(path);
    await agent.command(["flush"]);
    writeFileSync(path, content);
    assertExit(await agent.command(["flush"]), 0, /Uploaded 1 run/);
    assert.equal(
      await server.sql(`SELECT count(*) FROM measurements WHERE run_id = '${run.id}'`),
      String(run.results.length),
    );
  });

  it("a damaged run and a refused one are kept aside, and the rest go on", async (t) => {
    const agent = await enrolled();
    const runs = await spooled(t, agent, 3);
    const [damaged, refused] = agent.files("spool");
    writeFileSync(damaged, readFileSync(damaged).subarray(0, 500));
    await (await server.newHost()).post(simulatedRun({ id: runs[1].id }));
    assertExit(
      await agent.command(["flush"]),
      1,
      /damaged[^]*answered 409[^]*Uploaded 1 run[^]*2 runs set aside/,
    );
    assert.deepEqual(agent.files("spool"), [`${damaged}.refused`, `${refused}.refused`]);
    assert.equal((await signed(runs[2])).status, 200);
  });

  it("a run that cannot be spooled is sent from memory; if that fails too, it is printed and the exit code says so", async (t) => {
    const agent = await enrolled();
    writeFileSync(join(agent.folder, "spool"), "");
    const sent = await instantRun(agent);
    assertExit(sent, 0, /only in memory.*spool is not a folder[^]*Uploaded 1 run/);
    assert.equal((await signed(sent.runs[0])).text, sent.lines[0]);
    const stranded = await instantRun(agent, "--server", await impostor(t, 503, ""));
    assertExit(stranded, 1, /only in this output/);
    assert.equal(stranded.runs.length, 1);
  });

  it("--no-upload and --buffer-mib keep a run from the spool and the server", async () => {
    const agent = await enrolled();
    assertExit(await instantRun(agent, "--no-upload"), 0, /^$/);
    assertExit(await instantRun(agent, ...BRIEFLY), 0, /not uploading/);
    assert.deepEqual(
      [agent.files("spool"), await server.items(`/api/v1/devices?host=${agent.name}`)],
      [[], []],
    );
  });

  it("the private key is its owner's alone, and is not used once it is not", async () => {
    const agent = await enrolled();
    const key = join(agent.folder, "key.pem");
    assert.equal(statSync(key).mode & 0o777, 0o600);
    chmodSync(key, 0o640);
    assertExit(await instantRun(agent), 1, /chmod 600/);
  });

  it("a key made by OpenSSL is used, enrolling again keeps key and name, and a bad key is not replaced", async () => {
    const agent = new Agent();
    const key = join(agent.folder, "key.pem");
    await succeed("openssl", ["genpkey", "-algorithm", "ed25519", "-out", key]);
    const pem = readFileSync(key, "utf8");
    await agent.enroll(server, "--host", "own-key");
    assert.match((await agent.enroll(server)).stdout, /^Enrolled as own-key at /);
    assert.equal(readFileSync(key, "utf8"), pem);
    writeFileSync(key, "garbage");
    assertExit(await agent.enroll(server), 1, /key\.pem: not an unencrypted Ed25519/);
    assert.equal(readFileSync(key, "utf8"), "garbage");
  });

  it("a refused enrolment gives the server's reason and leaves the agent unenrolled", async (t) => {
    const agent = new Agent();
    const enroll = (url, token) => agent.command(["enroll", "--server", url, "--token", token]);
    assertExit(
      await agent.enroll(server, "--host", (await enrolled()).name),
      1,
      /another key holds the name/,
    );
    assertExit(await enroll(server.url, "made-up"), 1, /does not know the token/);
    assertExit(await enroll(await impostor(t, 200, "{}"), "any"), 1, /not as a clfleet server does/);
    assertExit(await agent.command(["flush"]), 1, /holds no enrolment/);
  });
});
