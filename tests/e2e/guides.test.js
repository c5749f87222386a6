// The tutorial and the guides, typed from their own text. gate.test.js has the one on Slurm, and tests/rehearsal those that need systemd.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { HOSTS, simulateRuns } from "../../demo/fleet.js";
import { terminal } from "../support/admin.js";
import { Agent, simulatedGpu } from "../support/agent.js";
import { burnResults } from "../support/burn.js";
import { built, PLAIN_AGENT, PLAIN_SERVER, ROOT, scratch } from "../support/programs.js";
import { selfSigned } from "../support/relay.js";
import { Server } from "../support/server.js";

it("the tutorial leads from make run to a finding", async (t) => {
  const folder = scratch();
  chmodSync(folder, 0o755);
  symlinkSync(built(""), join(folder, "build"));
  const env = { CLFLEET_LISTEN: "127.0.0.1:0", CLFLEET_PROFILE: "quick", CLFLEET_ONLY: "memory.read" };
  const reader = await terminal(t, { folder, env });
  // All is built already, and npm must not be asked for anything here.
  await reader.type(
    `make() { command make -s -C '${ROOT}' SUBMAKE=true BUILD='${built("")}' RUN_DIR="$PWD/var" "$@"; }`,
  );
  await reader.follow("docs/tutorial.md");
});

describe("on the demo's fleet", () => {
  const server = new Server(undefined, PLAIN_SERVER);
  let certificate;
  const hosts = {};
  const lastRun = (name, uid) => hosts[name].runs.findLast((run) => run.device.uid === uid);
  const sendAgain = (name, run, changes) =>
    hosts[name].report({ ...run, id: randomUUID(), started_at: new Date().toISOString(), ...changes });

  before(async () => {
    certificate = await selfSigned();
    server.connection = { ca: certificate.cert };
    await server.start(["--tls-cert", certificate.file, "--tls-key", certificate.keyFile]);
    const enrol = async (host) => {
      const own = await server.newHost(host.name, { ...host.labels, simulated: "yes" });
      own.runs = host.devices.flatMap((device) => [...simulateRuns(host, device)]);
      for (const run of own.runs) await own.report(run);
      hosts[host.name] = own;
    };
    await Promise.all(HOSTS.map(enrol));
  });
  after(() => server.stop());

  const admin = (t, { env, instead } = {}) =>
    terminal(t, {
      env: {
        [server.where[0] === "--database" ? "CLFLEET_DATABASE" : "CLFLEET_DATA_DIR"]: server.where[1],
        ...env,
      },
      instead: {
        "https://fleet.example.org:8470": server.url,
        "/etc/clfleet/ca.pem": certificate.file,
        ...instead,
      },
    });

  it("the README's finding is what the server prints", async (t) => {
    await (await admin(t)).follow("README.md");
  });

  it("a driver's rollout is held for one model, and goes on for the other", async (t) => {
    await hosts.node02.checkIn({ daemon: { check_in_s: 120 } });
    await (await admin(t)).follow("docs/guides/roll-out-a-driver.md");
  });

  it("a new node passes its burn, and a batch with a slow card fails", async (t) => {
    const gpu = simulatedGpu({ temperature: 60, most_temperature: 87 });
    gpu.set(250); // so that its arithmetic is nearly all waiting, and cannot droop
    const reader = await admin(t, {
      env: {
        ...gpu.env,
        FAKE_DRIVER_KERNEL: "burn_vector",
        CLFLEET_PROFILE: "quick",
        CLFLEET_STATE_DIR: scratch(),
      },
      instead: {
        "--for 10m": "--for 4s",
        "10 min": "4 s",
        "run --device gpu": "run --device gpu --only memory.read",
      },
    });
    writeFileSync(join(reader.folder, "enroll.token"), await server.token("enroll"));
    await server.succeed("host", "label", "node12", "batch=2027-01");
    for (const uid of ["gpu0", "gpu1", "gpu2", "gpu3"])
      await sendAgain("node12", lastRun("node12", uid), { results: burnResults(), health: undefined });
    await reader.follow("docs/guides/accept-a-delivery.md");
    const verdicts = readFileSync(join(reader.folder, "batch.html"), "utf8").match(/(?<=data-verdict=)\w+/g);
    assert.ok(verdicts.length === 4 && verdicts.includes("fail"), String(verdicts));
    await server.succeed("reference", "remove", "--model", "Simulated X100");
  });

  it("a slow card is followed into another host, and gets its report", async (t) => {
    const [reader, PAGE] = [await admin(t), "docs/guides/follow-up-a-finding.md"];
    await reader.follow(PAGE, "Read the finding", "Tell the others that you are on it");
    for (const [from, to] of [
      ["node12", "node10"],
      ["node10", "node12"],
    ])
      for (const { results, health } of hosts[from].runs.filter((run) => run.device.uid === "gpu1").slice(-4))
        await sendAgain(to, lastRun(to, "gpu1"), { results, health });
    await server.analysed();
    await reader.follow(PAGE, "Find out whether it is the card or the slot", "Return the card");
    assert.match(readFileSync(join(reader.folder, "return.html"), "utf8"), /SIM-NODE12-GPU1/);
  });

  it("a kernel and a program of one's own reach the server", async (t) => {
    const agent = new Agent(PLAIN_AGENT);
    await agent.enroll(server, "--host", "own", "--ca-file", certificate.file);
    const dropIns = scratch();
    const reader = await admin(t, {
      env: { CLFLEET_STATE_DIR: agent.folder, CLFLEET_BENCHMARK_DIR: dropIns, CLFLEET_PROFILE: "quick" },
      instead: { "/etc/clfleet/benchmarks.d": dropIns },
    });
    await reader.follow("docs/guides/add-a-benchmark.md");
    assert.deepEqual((await server.items("/api/v1/latest?host=own")).map(({ metric }) => metric).sort(), [
      "command.hash.passed",
      "command.hash.sha256",
      "custom.scale",
    ]);
  });
});
