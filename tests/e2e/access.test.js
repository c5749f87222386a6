import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { after, before, describe, it } from "node:test";
import { importRows, saved, simulateHistory } from "../support/history.js";
import { AGENT, assertExit, run, scratch, SERVER, succeed, until } from "../support/programs.js";
import { selfSigned } from "../support/relay.js";
import { assertError, bearer, Host, Server, simulatedRun, started } from "../support/server.js";

const DAY_MS = 86_400_000;
const server = new Server();
before(() => server.start(["--verbose"]));
after(() => server.stop());

const create = async (scope, ...args) =>
  (await server.succeed("token", "create", "--scope", scope, ...args)).trim();
const listed = async (...command) => JSON.parse(await server.succeed(...command, "--json")).items;
const readWith = (headers, from = server) => from.request("GET", "/api/v1/devices", headers);
const signIn = async (token, at = server) =>
  (await at.request("POST", "/api/v1/sign-in", bearer(token))).headers["set-cookie"][0];
const cookieOf = async (token) => ({ Cookie: (await signIn(token)).split(";")[0] });

describe("a token", () => {
  it("lasts 30 days to enrol with and else a year, unless told otherwise", async () => {
    for (const args of [
      ["enroll"],
      ["read"],
      ["admin", "--expires", "2 weeks"],
      ["read", "--expires", "Never"],
    ])
      await create(...args);
    const days = (await listed("token", "list")).map(
      ({ expires_at }) => expires_at && Math.round((Date.parse(expires_at) - Date.now()) / DAY_MS),
    );
    assert.deepEqual(days.slice(-4), [30, 365, 14, null]);
    for (const [flag, value] of [
      ["--expires", "30"],
      ["--expires", "0"],
      ["--uses", "0"],
    ])
      assertExit(
        await server.command("token", "create", "--scope", "read", flag, value),
        2,
        new RegExp(flag.slice(2)),
      );
  });

  it("ends when it expires or is revoked, and its sign-ins with it", async () => {
    const endings = {
      expired: () => server.sql("UPDATE tokens SET expires_at = now() WHERE name = 'expired'"),
      revoked: (token) => server.succeed("token", "revoke", token),
    };
    for (const [state, end] of Object.entries(endings)) {
      const token = await create("read", "--name", state);
      const cookie = await cookieOf(token);
      assert.equal((await readWith(cookie)).status, 200);
      await end(token);
      assertError(await readWith(bearer(token)), 401, "bad_token", new RegExp(state));
      assertError(await readWith(cookie), 401, "bad_token", /sign in again/);
      assert.equal((await listed("token", "list")).find(({ name }) => name === state).state, state);
    }
    assertExit(await server.command("token", "revoke", "999"), 1, /no such token/);
  });

  it("with a number of uses enrols just so many hosts, however many ask at once or again", async () => {
    await server.newHost("taken");
    const token = bearer(await create("enroll", "--uses", "3"));
    assert.equal((await new Host(server, "taken").enroll({}, token)).status, 409);
    const hosts = Array.from({ length: 8 }, (_, i) => new Host(server, `racing-${i}`));
    const replies = await Promise.all(hosts.map((host) => host.enroll({}, token)));
    assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 201, 201, 401, 401, 401, 401, 401]);
    assertError(
      replies.find(({ status }) => status === 401),
      401,
      "bad_token",
      /used up/,
    );
    assert.equal(
      (await hosts[replies.findIndex(({ status }) => status === 201)].enroll({}, token)).status,
      200,
    );
    assert.equal(await server.sql("SELECT count(*) FROM hosts WHERE name LIKE 'racing%'"), "3");
  });

  it("with one use is a link that signs in once", async () => {
    const token = await create("read", "--uses", "1");
    const cookie = await cookieOf(token);
    assertError(await readWith(bearer(token)), 401, "bad_token", /used up/);
    assert.equal((await readWith(cookie)).status, 200);
  });
});

describe("a revoked host", () => {
  it("can send nothing, keeps its history, and its name stays taken until it is released", async () => {
    const host = await server.newHost("stolen");
    const { id } = await host.report();
    await server.succeed("host", "revoke", "stolen");
    assertError(await host.post(simulatedRun()), 401, "unknown_key", /revoked/);
    assertError(
      await host.post({ kind: "check-in", format: 1 }, "/api/v1/check-ins"),
      401,
      "unknown_key",
      /revoked/,
    );
    assertError(await host.enroll(), 409, "conflict", /revoked/);
    const heir = new Host(server, "stolen");
    assertError(await heir.enroll(), 409, "conflict", /release/);
    assert.equal((await listed("host", "list", "--host", "stolen"))[0].state, "revoked");
    assert.equal((await server.read(`/api/v1/runs/${id}`)).json.signature, "valid");
    await server.succeed("release", "--host", "stolen");
    assert.equal((await heir.enroll()).status, 201);
    assert.match(await server.succeed("host", "list"), /^stolen +enrolled +\d+ +1 /m);
    assertExit(await server.command("host", "revoke", "nobody"), 1, /no enrolled host nobody/);
  });
});

it("no host can write to another's history", async () => {
  const [victim, other] = [await server.newHost("victim"), await server.newHost("other")];
  const original = await victim.report();
  assertError(await other.post(original), 409, "conflict", /already stored/);
  await other.report({ host: "victim", host_id: 1, context: { hostname: "victim" } });
  assert.deepEqual(
    (await server.items("/api/v1/runs?host=victim")).map(({ id }) => id),
    [original.id],
  );
});

it("a cookie changes nothing without the header that another site cannot send", async () => {
  await server.newHost("target");
  const cookie = await cookieOf(await server.token("admin"));
  const revoke = (headers) =>
    server.request("POST", "/api/v1/hosts/revoke", { ...cookie, ...headers }, '{"host": "target"}');
  assertError(await revoke({ Origin: "http://127.0.0.1:1" }), 401, "bad_token", /Bearer/);
  const preflight = await server.request("OPTIONS", "/api/v1/hosts/revoke", { Origin: "http://127.0.0.1:1" });
  assert.deepEqual([preflight.status, preflight.headers["access-control-allow-origin"]], [405, undefined]);
  assert.equal((await revoke({ "Clfleet-Intent": "1" })).status, 200);
});

it("the audit log has each admin action, with who did it, and no refused one", async (t) => {
  const own = await started(t, await server.newDatabase());
  await importRows(
    own,
    simulateHistory("M", {}, (host) => ({ "memory.read": host === 0 ? 0.5 : 1 })),
  );
  const { id: runId } = await (await own.newHost("h")).report();
  const [{ id }] = await own.items("/api/v1/findings");
  const orders = [
    [`findings/${id}/acknowledge`, { note: "known" }],
    [`runs/${runId}/exclude`],
    ["devices/1/retire"],
    ["requests", { all: true }],
    ["hosts/release", { host: "h" }],
    ["hosts/revoke", { host: "missing" }],
    ["hosts/revoke", { host: "h" }],
    ["tokens/1/revoke"],
  ];
  for (const [path, body] of orders) await own.admin(`/api/v1/${path}`, body);
  await own.succeed("exclude", runId, "--undo");
  const { items } = JSON.parse(await own.succeed("audit", "--json"));
  const user = userInfo().username;
  assert.deepEqual(
    items.map(({ actor, action }) => `${actor.user ?? `${actor.token} ${actor.address}`}: ${action}`),
    [
      ...[
        `${user}: import`,
        `${user}: create token`,
        "1 127.0.0.1: enroll",
        `${user}: create token`,
        `${user}: create token`,
      ],
      ...[
        "acknowledge",
        "exclude",
        "retire",
        "request runs",
        "release host",
        "revoke host",
        "revoke token",
      ].map((action) => `3 127.0.0.1: ${action}`),
      `${user}: include`,
    ],
  );
  assert.deepEqual(items[5].subject, { finding: id, note: "known" });
  assert.equal(await own.succeed("audit", "--from", "2099-01-01"), "time  actor  action  subject\n");
});

describe("secrets", () => {
  it("can come from files, as editors save them", async () => {
    const file = (text) => saved(`\ufeff# a comment\r\n\r\n  ${text} \r\n`, "secret");
    const enroll = ["enroll", "--server", server.url, "--state-dir", scratch(), "--host", "from-file"];
    await succeed(AGENT, [...enroll, "--token-file", file(await server.token("enroll"))]);
    assert.match(
      await succeed(SERVER, ["host", "list"], { CLFLEET_DATABASE_FILE: file(server.conninfo()) }),
      /from-file/,
    );
    assertExit(
      await run(AGENT, [...enroll, "--token-file", saved("one\ntwo\n")]),
      2,
      /token alone, on one line/,
    );
    assertExit(await run(AGENT, [...enroll, "--token-file", saved("\n")]), 2, /holds no token/);
  });

  it("stay out of errors, however the connection string is wrong", async () => {
    const folder = scratch();
    for (const conninfo of [
      `host=${folder} password=hunter2`,
      `host=${folder} password=my hunter2`,
      "postgresql://u:my@hunter2@127.0.0.1:1/d",
      "postgresql://127.0.0.1:hunter2/x@127.0.0.1:1/d",
      "postgresql://u:hunter2%@127.0.0.1:1/d",
      "postgres:/u:hunter2@127.0.0.1:1/d",
    ]) {
      const { code, stderr } = await run(SERVER, ["host", "list", "--verbose", "--database", conninfo]);
      assert.notEqual(code, 0);
      assert.doesNotMatch(stderr, /hunter2/);
    }
  });

  it("stay out of the log and the database", async () => {
    const token = await server.token("admin");
    const cookie = (await cookieOf(token)).Cookie.split("=")[1];
    await server.request("GET", `/api/v1/devices?token=${token}`);
    const stored = await succeed("pg_dump", [server.conninfo()]);
    assert.match(server.process.stderr, /POST \/api\/v1\/sign-in 200/);
    for (const secret of [token, cookie]) assert.ok(!(server.process.stderr + stored).includes(secret));
  });
});

describe("TLS", () => {
  it("serves agents and browsers, with a Secure cookie", async (t) => {
    const { file, cert, key } = await selfSigned();
    const secure = await started(t, await server.newDatabase(), [
      "--tls-cert",
      file,
      "--tls-key",
      saved(key),
    ]);
    secure.connection = { ca: cert };
    assert.match(secure.url, /^https:/);
    await succeed(AGENT, [
      "enroll",
      "--server",
      secure.url,
      "--ca-file",
      file,
      "--state-dir",
      scratch(),
      "--token",
      await secure.token("enroll"),
    ]);
    assert.match(await signIn(await secure.token("read"), secure), /HttpOnly; SameSite=Strict; Secure$/);
    secure.connection = {
      ca: cert,
      minVersion: "TLSv1",
      maxVersion: "TLSv1.1",
      ciphers: "DEFAULT@SECLEVEL=0",
    };
    await assert.rejects(readWith({}, secure));
  });

  it("takes up a renewed certificate without a restart, but not half of one", async (t) => {
    const [old, renewed] = [await selfSigned(), await selfSigned()];
    const [certificate, key] = [saved(old.cert), saved(old.key)];
    const secure = await started(t, await server.newDatabase(), [
      "--tls-cert",
      certificate,
      "--tls-key",
      key,
    ]);
    const isTrustedBy = ({ cert }) => {
      secure.connection = { ca: cert };
      return secure.request("GET", "/healthz").then(
        () => true,
        () => false,
      );
    };
    writeFileSync(certificate, renewed.cert);
    await until(() => /renewing the certificate is held up/.test(secure.process.stderr));
    assert.deepEqual([await isTrustedBy(old), await isTrustedBy(renewed)], [true, false]);
    writeFileSync(key, renewed.key);
    await until(() => isTrustedBy(renewed));
    assert.equal(await isTrustedBy(old), false);
  });

  it("says what is wrong with its files", async () => {
    const [mine, other] = [await selfSigned(), await selfSigned()];
    const serve = (...args) =>
      server.command("serve", "--listen", "127.0.0.1:0", "--tls-cert", mine.file, ...args);
    assertExit(await serve(), 2, /both 'tls-cert' and 'tls-key'/);
    assertExit(await serve("--tls-key", "/nowhere.pem"), 1, /cannot read \/nowhere.pem/);
    assertExit(await serve("--tls-key", saved(other.key)), 2, /that one's key/);
  });
});
