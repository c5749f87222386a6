import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { AGENT, scratch, succeed, until } from "../support/programs.js";
import { relay } from "../support/relay.js";
import {
  assertError,
  bearer,
  Host,
  Server,
  simulatedResult,
  simulatedRun,
  started,
} from "../support/server.js";

const server = new Server();
before(() => server.start(["--trusted-proxy", "127.0.0.0/30", "--host-rate", "0"]));
after(() => server.stop());

const another = (t, ...args) => started(t, new Server(["--database", server.conninfo()]), args);
const from = (address) => ({ "X-Forwarded-For": `203.0.113.99, ${address}` });

/** Gives the refusal, and how many came before it. */
async function untilRefused(send) {
  for (let count = 0; count < 5000; count++) {
    const reply = await send(count);
    if (reply.status === 429) return { count, reply };
  }
  assert.fail("never refused");
}

describe("rate limits", () => {
  const signIn = (at, token, headers) =>
    at.request("POST", "/api/v1/sign-in", { ...bearer(token), ...headers });

  it("slow down an address whose sign-ins fail, but not its neighbours with a good token, nor other addresses", async () => {
    const [known, fresh] = [await server.token("read"), await server.token("admin")];
    await signIn(server, known, from("192.0.2.1"));
    const { count, reply } = await untilRefused((i) => signIn(server, `wrong${i}`, from("192.0.2.1")));
    assert.ok(count >= 20, `refused after ${count}`);
    assertError(reply, 429, "too_many", /failed sign-ins from 192\.0\.2\.1;/);
    assert.match(reply.headers["retry-after"], /^[1-6]$/);
    await untilRefused((i) =>
      server.request("GET", "/api/v1/devices", { Cookie: `clfleet_sign_in=${i}`, ...from("192.0.2.1") }),
    );
    assert.equal((await signIn(server, known, from("192.0.2.1"))).status, 200);
    assert.equal((await signIn(server, fresh, from("2001:db8::1"))).status, 200);
    assert.equal(server.process.stderr.match(/too many failed sign-ins from 192/g).length, 1);
  });

  it("believe X-Forwarded-For only from a trusted proxy", async (t) => {
    const direct = await another(t, "--trusted-proxy", "10.0.0.0/8, 127.0.0.2");
    const { reply } = await untilRefused((i) => signIn(direct, "wrong", from(`192.0.2.${i % 250}`)));
    assert.match(reply.json.error.message, /from 127\.0\.0\.1;/);
  });

  it("slow down one host's flood, store none of what they refuse, and leave other hosts alone", async (t) => {
    const strict = await another(t, "--host-rate", "2");
    const [flooder, quiet] = [await strict.newHost("flooder"), await strict.newHost()];
    const { count, reply } = await untilRefused(() => flooder.post(simulatedRun()));
    assertError(reply, 429, "too_many", /requests by one host/);
    assert.ok(count >= 5 && reply.headers["retry-after"] <= 30);
    assert.equal((await strict.items("/api/v1/runs?host=flooder")).length, count);
    await quiet.report();
  });

  it("pace an agent's long spool, which still arrives whole", async (t) => {
    let posts = 0;
    const interfere = ({ path }) =>
      path.endsWith("/runs") && posts++ === 1 ? [429, "", { "Retry-After": "1" }] : undefined;
    const state = ["--state-dir", scratch()];
    await succeed(AGENT, [
      "enroll",
      "--server",
      (await relay(t, server, { interfere })).url,
      "--host",
      "paced",
      "--token",
      await server.token("enroll"),
      ...state,
    ]);
    const signer = await server.newHost("signer");
    mkdirSync(join(state[1], "spool"), { recursive: true });
    for (const name of ["1.run", "2.run", "3.run"]) {
      const body = JSON.stringify(simulatedRun());
      const headers = Object.entries(signer.seal(body)).map((pair) => `${pair.join(": ")}\n`);
      writeFileSync(join(state[1], "spool", name), `${headers.join("")}\n${body}`);
    }
    await succeed(AGENT, ["flush", ...state]);
    assert.deepEqual([posts, (await server.items("/api/v1/runs?host=signer")).length], [4, 3]);
  });

  it("slow down keys that were never enrolled, and not an enrolled one beside them", async () => {
    const host = await server.newHost();
    await host.report();
    const strangers = () =>
      Promise.all(
        Array.from({ length: 50 }, () => new Host(server, "x").post("{}", "/api/v1/runs", from("192.0.2.2"))),
      );
    await until(async () => (await strangers()).some(({ status }) => status === 429));
    assert.equal((await host.post(simulatedRun(), "/api/v1/runs", from("192.0.2.2"))).status, 201);
  });
});

describe("a document", () => {
  const withExtra = (json) => JSON.stringify(simulatedRun()).replace(/}$/, `,"extra":${json}}`);
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

  it("is taken up to each limit, and refused past it", async () => {
    const host = await server.newHost();
    const cases = [
      [nested(63), nested(64), /more than 64 levels/],
      [
        `[${Array(99_000).fill("{}")}]`,
        `[${Array(100_000).fill("{}")}]`,
        /more than 100000 objects and arrays/,
      ],
      [`[${Array(499_000).fill(0)}]`, `[${Array(500_000).fill(0)}]`, /more than 500000 values/],
    ];
    for (const [within, past, pattern] of cases) {
      assert.equal((await host.post(withExtra(within))).status, 201);
      assertError(await host.post(withExtra(past)), 400, "bad_json", pattern);
    }
    assert.equal((await host.post(withExtra(JSON.stringify('\\"' + "[,".repeat(600_000))))).status, 201);
  });

  it("may not give a host more than 2,000 metrics, 20,000 series or 1,000 devices; what it has goes on", async () => {
    const host = await server.newHost("greedy");
    await host.report();
    const ofHost = "FROM hosts h JOIN devices d ON d.host_id = h.id, generate_series";
    const addSeries = (from, to) =>
      server.sql(`INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status)
        SELECT h.id, d.id, 'm' || n, 1, 'x', 'higher', gen_random_uuid(), now(), now(), 'skipped' ${ofHost}(${from}, ${to}) n
        WHERE name = 'greedy' ON CONFLICT DO NOTHING`);
    const adding = (metric, uid) =>
      host.post(simulatedRun({ device: uid && { uid }, results: [simulatedResult({ metric })] }));
    await addSeries(3, 2000);
    assert.equal((await adding("last")).status, 201);
    assertError(await adding("one too many"), 422, "bad_document", /2000 different metrics/);
    for (let i = 1; i < 10; i++) assert.equal((await adding("last", `gpu${i}`)).status, 201);
    await addSeries(3, 2000);
    for (let i = 1; i < 10; i++) assert.equal((await adding("memory.read", `gpu${i}`)).status, 201);
    assertError(await adding("last", "gpu10"), 422, "bad_document", /20000 series/);
    await host.report({ started_at: "2025-01-01T00:00:00Z" });
    await server.sql(`DELETE FROM series WHERE status = 'skipped';
      INSERT INTO devices (host_id, uid, platform, model, driver, last_run_at, ranked_at)
      SELECT h.id, n, '', '', '', now(), now() ${ofHost}(12, 1000) n WHERE name = 'greedy' AND uid = 'gpu0'`);
    assert.equal((await adding("m", "last")).status, 201);
    assertError(await adding("m", "one too many"), 422, "bad_document", /1000 devices/);
  });
});

describe("a connection", () => {
  function open(at, text) {
    const socket = connect(new URL(at.url).port, "127.0.0.1").on("error", () => {});
    const state = { socket, reply: "", closed: new Promise((resolve) => socket.on("close", resolve)) };
    socket.on("data", (data) => (state.reply += data)).write(text);
    return state;
  }

  it("is cut if it is idle, or trickles its headers or its body", { timeout: 120_000 }, async (t) => {
    const impatient = await another(t, "--client-timeout", "1");
    const idle = open(impatient, "");
    const tricklers = [
      "GET / HTTP/1.1\r\nX: ",
      "POST /api/v1/runs HTTP/1.1\r\nContent-Length: 100000\r\n\r\n",
    ].map((text) => open(impatient, text));
    const drip = setInterval(() => tricklers.forEach(({ socket }) => socket.write("x")), 100);
    t.after(() => clearInterval(drip));
    await Promise.all([idle, ...tricklers].map(({ closed }) => closed));
    assert.deepEqual(
      [idle, ...tricklers].map(({ reply }) => reply),
      ["", "", ""],
    );
  });

  it("that holds memory and sends nothing gives way to a run that needs it", async () => {
    const host = await server.newHost();
    const hogs = Array.from({ length: 8 }, () =>
      open(
        server,
        `POST /api/v1/runs HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: ${4 << 20}\r\n\r\n`,
      ),
    );
    await until(() => hogs.every(({ reply }) => reply.includes("100 Continue")));
    await host.report({ padding: "x".repeat(100_000) });
    await Promise.any(hogs.map(({ closed }) => closed));
    for (const { socket } of hogs) socket.destroy();
  });

  it("that has begun a request is answered during a shutdown, while new ones are refused", async (t) => {
    const leaving = await another(t);
    const host = await leaving.newHost();
    const run = simulatedRun();
    const body = JSON.stringify(run);
    const headers = Object.entries({
      ...host.seal(body),
      Expect: "100-continue",
      "Content-Length": body.length,
    });
    const idle = open(leaving, "");
    const slow = open(
      leaving,
      `POST /api/v1/runs HTTP/1.1\r\n${headers.map((pair) => pair.join(": ") + "\r\n").join("")}\r\n`,
    );
    await once(slow.socket, "data");
    leaving.process.kill("SIGTERM");
    await idle.closed;
    await until(() =>
      leaving.request("GET", "/healthz").then(
        () => false,
        ({ code }) => code === "ECONNREFUSED",
      ),
    );
    slow.socket.write(body);
    await slow.closed;
    assert.match(slow.reply, /HTTP\/1.1 201 .*Connection: close/s);
    assert.equal((await leaving.process.ended).code, 0);
    assert.deepEqual((await server.read(`/api/v1/runs/${run.id}/signed`)).json, run);
  });
});
