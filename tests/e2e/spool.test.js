// Runs on their way through kills, full disks, air gaps, TLS, proxies and changes of key.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, faulty, INSTANT, replaceFile } from "../support/agent.js";
import { saved } from "../support/history.js";
import { AGENT, assertExit, printed, run, SERVER, start } from "../support/programs.js";
import { impostor, relay, selfSigned } from "../support/relay.js";
import { Server } from "../support/server.js";

describe("the spool and the way to the server", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const storedIds = async (agent) =>
    (await server.items(`/api/v1/runs?host=${agent.name}&limit=10000`)).map(({ id }) => id);
  const noticesOf = async (agent) =>
    (await server.items(`/api/v1/agents?host=${agent.name}`))[0].notices
      .map(({ message }) => message)
      .join("\n");
  const measureOffline = async (t, agent, ...args) =>
    agent.measure(["--server", await impostor(t, 503, ""), ...args], INSTANT);

  it("with agent and server killed at random moments, none of over 200 runs is lost or doubled", async (t) => {
    const agent = await Agent.enrolledAt(server);
    // Once the agent knows four devices, a driver that no longer loads gives four runs in a few milliseconds.
    const only = ["--only", "memory.*"];
    await agent.measure(only, { ...faulty("twins,no-compiler"), POCL_DEVICES: "basic basic basic basic" });
    const target = {};
    const front = await relay(t, target);
    let victim;
    async function revive() {
      victim = start(SERVER, ["serve", "--listen", "127.0.0.1:0", "--database", server.conninfo()]);
      target.url = await printed(victim, /Listening on (\S+)\n/);
    }
    await revive();
    t.after(() => victim.kill("SIGKILL"));

    const made = new Set(await storedIds(agent));
    const kills = { agent: 0, server: 0 };
    let spanMs = 200;
    while (made.size < 220 || kills.agent < 25 || kills.server < 10) {
      const began = performance.now();
      const running = agent.start(["run", "--json", ...only, "--server", front.url], faulty("crash-on-load"));
      const whom = Math.random() < 0.7 ? "agent" : "server";
      await Promise.race([sleep(Math.random() * spanMs), running.ended]);
      if (running.over) spanMs = performance.now() - began;
      else spanMs *= 1.1;
      const hits = !running.over;
      if (hits) (whom === "agent" ? running : victim).kill("SIGKILL");
      kills[whom] += hits;
      const { stdout } = await running.ended;
      // A run is made once it is printed or in the spool, whichever a kill lets happen.
      for (const [, id] of stdout.matchAll(/"kind":"run","format":1,"id":"([^"]+)"/g)) made.add(id);
      for (const path of agent.files("spool")) if (path.endsWith(".run")) made.add(path.slice(-40, -4));
      if (hits && whom === "server") await victim.ended.then(revive);
    }
    assertExit(await agent.command(["flush"]), 0, /Uploaded|No run/);
    assert.deepEqual((await storedIds(agent)).sort(), [...made].sort());
    const counts = `SELECT DISTINCT count(*) FROM measurements m JOIN hosts h ON h.id = m.host_id WHERE name = '${agent.name}' GROUP BY run_id`;
    assert.match(await server.sql(counts), /^\d+$/, "every run has all of its results, once");
    assert.deepEqual(
      agent.files("spool").filter((path) => /\.(run|refused)$/.test(path)),
      [],
    );
  });

  it("a full spool drops what was set aside and then the oldest, and says so here and on the server", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const path = (name) => join(agent.folder, "spool", name);
    for (const name of ["2001.run", "2002.run", "2003.run", "2004.run.refused", "2005.run.draft-abcdef"]) {
      replaceFile(path(name), "");
      truncateSync(path(name), 400_000);
      utimesSync(path(name), 1, 1);
    }
    const outcome = await measureOffline(t, agent, "--spool-mib", "1");
    assertExit(outcome, 0, /limit of 1 MiB.*dropped: 2 so far/);
    // The two that stay are only filler, and are then set aside as damaged.
    const [newest, ...older] = agent
      .files("spool")
      .map((file) => basename(file))
      .reverse();
    assert.deepEqual(older, ["2003.run.refused", "2002.run.refused"]);
    assert.ok(newest.endsWith(`${outcome.runs[0].id}.run`));
    assert.equal((await agent.status()).spool.dropped, 2);
    await agent.command(["flush"]);
    assert.match(await noticesOf(agent), /oldest runs are dropped/);
  });

  it("on a disk that takes nothing, the run and the complaint still reach the server, and nothing is damaged", async () => {
    const agent = await Agent.enrolledAt(server);
    await agent.measure([], INSTANT);
    const limited = [
      "-c",
      'ulimit -f 0; exec "$@"',
      "sh",
      AGENT,
      "run",
      "--json",
      "--state-dir",
      agent.folder,
    ];
    const again = await run("sh", limited, faulty("crash-on-load"));
    assertExit(again, 1, /only in memory: cannot write.*File too large[^]*Uploaded 1 run/);
    assert.ok((await storedIds(agent)).includes(JSON.parse(again.stdout).id));
    assert.match(await noticesOf(agent), /only in memory/);
    assert.deepEqual(agent.files("spool"), []);
    assertExit(await agent.measure([], INSTANT), 0, /^Uploaded 1 run.*\n$/);
    assert.equal(await noticesOf(agent), "");
  });

  it("a proxy's limit on size holds one run back, and not the rest", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const [big, small] = [
      await measureOffline(t, agent),
      await measureOffline(t, agent, "--only", "memory.read"),
    ];
    const front = await relay(t, server, { interfere: ({ body }) => body.length > 3000 && [413, "<html>"] });
    assertExit(await agent.command(["flush", "--server", front.url]), 1, /1 run waiting.*413/);
    assert.deepEqual(await storedIds(agent), [small.runs[0].id]);
    await agent.command(["flush"]);
    assert.ok((await storedIds(agent)).includes(big.runs[0].id));
  });

  it("an air-gapped host's files are imported with their signatures checked", async () => {
    const agent = Object.assign(new Agent(), { name: "vault" });
    assert.match(
      (await agent.command(["enroll", "--offline", "--host", "vault", "--label", "room=b"])).stdout,
      /Enrolled offline/,
    );
    const { runs, lines, stderr } = await agent.measure([], INSTANT);
    assert.equal(stderr, "");
    assertExit(await agent.command(["flush"]), 1, /enrolled offline/);
    const [enrolment, file] = agent.files("spool");
    assertExit(await server.command("import", file), 1, /key is not enrolled here/);
    const text = readFileSync(file, "utf8");
    const forged = saved(text.replace('"unsupported"', '"skipped"'), "forged.run");
    const mailed = saved(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`, "mailed.txt");
    const outcome = await server.command("import", enrolment, forged, mailed, file);
    assertExit(outcome, 1, /forged\.run: the file is damaged.*signature[^]*1 of 4 files refused/);
    assert.match(outcome.stdout, /vault is enrolled[^]*signed run of vault cpu, new[^]*stored before/);
    assert.equal((await server.read(`/api/v1/runs/${runs[0].id}/signed`)).text, lines[0]);
    assert.equal((await server.read(`/api/v1/runs/${runs[0].id}`)).json.signature, "valid");
  });

  it("HTTPS needs a certificate for that address from a trusted CA, which enrolment remembers", async (t) => {
    const [certificate, misnamed] = [await selfSigned(), await selfSigned("127.0.0.2")];
    const [front, wrong] = [
      await relay(t, server, { certificate }),
      await relay(t, server, { certificate: misnamed }),
    ];
    const agent = Object.assign(new Agent(), { name: "secure" });
    const token = await server.token("enroll");
    const enroll = (url, ...args) =>
      agent.command(["enroll", "--server", url, "--token", token, "--host", "secure", ...args]);
    assertExit(await enroll(front.url), 1, /certificate.*--ca-file/);
    assertExit(await enroll(front.url, "--ca-file", misnamed.file), 1, /certificate/);
    assertExit(await enroll(wrong.url, "--ca-file", misnamed.file), 1, /subject name/);
    assertExit(await enroll(front.url, "--ca-file", "/nonexistent"), 2, /'ca-file': cannot read/);
    assert.deepEqual([front.seen, wrong.seen], [[], []]);
    assertExit(await enroll(front.url, "--ca-file", certificate.file), 0, /^$/);
    assertExit(await agent.measure([], INSTANT), 0, /Uploaded 1 run to https:/);
  });

  it("a proxy comes from the setting or the environment, tunnels HTTPS, and can be turned off", async (t) => {
    const certificate = await selfSigned();
    const [secure, proxy] = [await relay(t, server, { certificate }), await relay(t, server)];
    let tunnels = 0;
    proxy.front.on("connect", (request, socket) => {
      tunnels++;
      const onward = connect(new URL(secure.url).port, "127.0.0.1", () =>
        socket.write("HTTP/1.1 200 OK\r\n\r\n"),
      );
      socket
        .on("error", () => onward.destroy())
        .pipe(onward.on("error", () => socket.destroy()))
        .pipe(socket);
    });
    const agent = await Agent.enrolledAt(server);
    const carried = async (args, env) => {
      const before = proxy.seen.length;
      assertExit(await agent.command(["flush", ...args], env), 0, /^No run is waiting.\n$/);
      return proxy.seen.length > before;
    };
    const env = { http_proxy: proxy.url };
    assert.deepEqual(
      [
        await carried(["--proxy", proxy.url]),
        await carried([], env),
        await carried(["--proxy", "none"], env),
      ],
      [true, true, false],
    );
    await carried(["--server", secure.url, "--ca-file", certificate.file, "--proxy", proxy.url]);
    assert.deepEqual([tunnels, secure.seen.length], [1, 2]);
  });

  it("a new key keeps the history and the spooled runs, also when the server's answer is lost", async (t) => {
    const agent = await Agent.enrolledAt(server);
    await agent.measure([], INSTANT);
    const keys = [(await agent.status()).key];
    for (const isLost of [false, true]) {
      await measureOffline(t, agent);
      const front = await relay(t, server, { interfere: () => isLost && "lose" });
      assertExit(
        await agent.command(["rotate-key", "--server", front.url]),
        Number(isLost),
        isLost ? /not finished/ : /^$/,
      );
      assertExit(await agent.command(["flush"]), 0, /^Uploaded 1 run.*\n$/);
      keys.push((await agent.status()).key);
    }
    assert.deepEqual([new Set(keys).size, existsSync(join(agent.folder, "key.next.pem"))], [3, false]);
    const runs = await Promise.all(
      (await storedIds(agent)).map(async (id) => (await server.read(`/api/v1/runs/${id}`)).json),
    );
    assert.deepEqual(
      runs.map(({ key, signature }) => [key, signature]).reverse(),
      keys.map((key) => [key, "valid"]),
    );
  });

  it("another host's run in the spool goes under that host's own key", async (t) => {
    const [maker, carrier] = [await Agent.enrolledAt(server), await Agent.enrolledAt(server)];
    const { runs } = await measureOffline(t, maker);
    await measureOffline(t, carrier);
    copyFileSync(maker.files("spool")[0], join(carrier.folder, "spool/carried.run"));
    await carrier.command(["flush"]);
    assert.deepEqual(await storedIds(maker), [runs[0].id]);
  });

  it("a wrong clock is noticed and reported, until it is right", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const front = await relay(t, server, {
      amend: (reply) => ({ ...reply, time: new Date(Date.now() - 3 * 86_400_000).toISOString() }),
    });
    assertExit(
      await agent.command(["flush", "--server", front.url]),
      0,
      /clock is 3 days ahead of the server's/,
    );
    assert.match(await noticesOf(agent), /3 days ahead/);
    assert.match((await agent.command(["status"])).stdout, /Notice +this machine's clock/);
    await agent.command(["flush"]);
    assert.equal(await noticesOf(agent), "");
  });

  it("status says what an admin needs, and damaged records cost only themselves", async (t) => {
    assert.match((await new Agent().command(["status"])).stdout, /Enrolment +none[^]*Last run +none/);
    const agent = await Agent.enrolledAt(server);
    await measureOffline(t, agent);
    assert.match(
      (await agent.command(["status"])).stdout,
      /Enrolment +agent-\d+ at http[^]*not running\nLast run +20.* ago\): cpu[^]*Spool +1 waiting[^]*Last error .*answered 503/,
    );
    for (const content of [
      "{",
      '{"notices":{"a":3},"last_run":[],"last_error":{"at":5},"x":{"device":{}}}',
    ]) {
      for (const name of ["status.json", "devices.json", "former-keys.json"])
        writeFileSync(join(agent.folder, name), content);
      assertExit(await agent.command(["status"]), 0, /^$/);
      assertExit(await agent.measure([], INSTANT), 0, /^Uploaded/);
    }
  });
});
