// The admin's commands from another machine, and who may do what.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { importRows, saved, simulateHistory, slowFrom } from "../support/history.js";
import { assertExit, run, SERVER, succeed } from "../support/programs.js";
import { impostor, selfSigned, webhookReceiver } from "../support/relay.js";
import { assertError, bearer, Host, Server, simulatedRun, started } from "../support/server.js";

const server = new Server();
const HEADER = "time,host,device,model,metric,value,unit,driver,kernel";
const rollout = (model, harm, days = 30) =>
  simulateHistory(model, { hosts: 8, days }, (host, device, day) =>
    day > 10 && host < 4 ? { driver: `${model}.2`, "memory.read": day > 28 ? harm : 1 } : {},
  );

before(async () => {
  await server.start();
  await importRows(server, [...slowFrom("M", 20), ...rollout("G", 1)]);
  await (await server.newHost("lab", { rack: "b 4&" })).report();
});
after(() => server.stop());

const there = async (scope) => ["--server", `${server.url}/`, "--token", await server.token(scope)];
const remote = async (scope, ...args) => run(SERVER, [...args, ...(await there(scope))]);
const json = async (scope, ...args) =>
  JSON.parse(await succeed(SERVER, [...args, "--json", ...(await there(scope))]));

describe("commands with --server", () => {
  it("print what they print with the database, and exit alike", async () => {
    await server.analysed();
    const [{ id }] = await server.items("/api/v1/findings");
    for (const args of [
      ["findings"],
      ["findings", "--json"],
      ["findings", "--csv", "--state", "all"],
      ["findings", id],
      ["findings", "f0"],
      ["drivers", "--gate", "G.2"],
      ["drivers", "--gate", "none"],
      ["rollouts", "--json"],
      ["variance", "--model", "M"],
      ["host", "list", "--label", "rack=b 4&"],
      ["moves", "--host", "lab", "--json"],
      ["accept", "a/../b"],
      ["exclude", "x"],
      ["request", "--host", "nobody"],
      ["report", "--host", "nobody"],
    ]) {
      const [here, away] = await Promise.all([server.command(...args), remote("operator", ...args)]);
      assert.deepEqual(away, here, args.join(" "));
    }
    const failed = await remote("read", "report", "--host", "M-0", "--json");
    assert.deepEqual([failed.code, JSON.parse(failed.stdout).verdict], [2, "fail"]);
  });

  it("change what they change with the database, and give the API's reply with --json", async () => {
    const [{ id, run: first }] = await server.items("/api/v1/findings");
    assert.equal(
      (await json("operator", "acknowledge", id, "--note", "riser\nordered")).note,
      "riser\nordered",
    );
    assert.equal((await json("operator", "accept", id)).state, "accepted");
    assert.equal((await json("operator", "undo", id)).state, "acknowledged");
    assert.deepEqual(await json("operator", "exclude", first), { excluded: true });
    assert.equal((await json("operator", "retire", "--host", "M-5", "--device", "gpu1")).retired, true);
    const { ids } = await json("operator", "request", "--label", "rack=b 4&");
    assert.deepEqual(await json("operator", "request", "--all", "--cancel"), { hosts: 1, ids });
    assert.equal(
      (await json("operator", "silence", "add", "--label", "rack=b 4&", "--for", "1h", "--reason", "r"))
        .hosts,
      1,
    );
    assert.equal((await json("admin", "host", "rename", "M-4", "--to", "a/b")).host, "a/b");
    const figures = saved("metric;value;unit\nmemory.read;1000,5;GB/s\n");
    await json("admin", "reference", "set", "--model", "M", "--file", figures, "--tolerance", "7");
    assert.deepEqual(
      (await json("read", "reference", "list")).items.map(({ values, tolerance }) => [
        values[0].value,
        tolerance,
      ]),
      [[1000.5, 0.07]],
    );
    const { token, id: number } = await json(
      "admin",
      "token",
      "create",
      "--scope",
      "operator",
      "--expires",
      "never",
    );
    assert.deepEqual(await json("admin", "token", "revoke", token), { revoked: true, id: number });
    assert.doesNotMatch(server.process.stderr, /clfleet_/);
    assert.deepEqual(await json("admin", "analyse"), { started: true });
    assert.equal((await json("admin", "audit")).items.at(-1).actor.address, "127.0.0.1");
    assertExit(
      await remote("operator", "token", "list"),
      1,
      /needs the scope admin, and the token has operator/,
    );
  });

  it("import files and spooled runs, and a gate sees what has just come", async () => {
    const csv = (rows) => saved([HEADER, ...rows].join("\n"));
    assert.equal((await json("admin", "import", csv(rollout("N", 1, 28)))).new, 448);
    assert.equal((await remote("read", "drivers", "--gate", "N.2")).code, 0);
    await server.act("imports", { file: "later.csv", text: [HEADER, ...rollout("N", 0.8, 36)].join("\n") });
    assert.equal((await remote("read", "drivers", "--gate", "N.2")).code, 2);

    const host = new Host(server, "offline");
    const sealed = (document, body = JSON.stringify(document)) =>
      saved(
        `${Object.entries(host.seal(body))
          .map((header) => `${header.join(": ")}\n`)
          .join("")}\n${body}`,
      );
    const files = [
      sealed({ kind: "enroll", format: 1, host: "offline" }),
      csv(["x,y"]),
      sealed(simulatedRun()),
    ];
    assertExit(await remote("admin", "import", ...files), 1, /line 2: [^]*1 of 3 files refused/);
    assert.equal((await server.items("/api/v1/runs?host=offline"))[0].signed, true);
    assertExit(
      await remote("admin", "import", saved("x".repeat(5 << 20))),
      1,
      /more than the 4 MiB .* split it/,
    );
  });

  it("check the certificate, try the server's own destinations, and take no other answer for a pass", async (t) => {
    const [certificate, hook] = [await selfSigned(), await webhookReceiver(t)];
    const tls = ["--tls-cert", certificate.file, "--tls-key", saved(certificate.key), "--webhook", hook.url];
    const front = await started(t, await server.newDatabase(), tls);
    const args = ["alert", "test", "--server", front.url, "--token-file", saved(await front.token("admin"))];
    assertExit(await run(SERVER, args), 1, /--ca-file/);
    assert.match(await succeed(SERVER, [...args, "--ca-file", certificate.file]), /took a test message/);
    assert.equal(hook.taken()[0].kind, "test");
    for (const [status, body] of [
      [200, "<html>Sign in</html>"],
      [302, ""],
      [200, "{}"],
    ])
      for (const command of [
        ["drivers", "--gate", "G.2"],
        ["report", "--host", "lab"],
        ["acknowledge", "f0"],
      ])
        assertExit(
          await run(SERVER, [...command, "--server", await impostor(t, status, body)]),
          1,
          /as a clfleet server does/,
        );
    assertExit(await server.command("findings", "--server", server.url), 2, /either --server or a database/);
    const agents = { CLFLEET_SERVER: await impostor(t, 500, ""), CLFLEET_TOKEN: "x" };
    await succeed(SERVER, ["host", "list", ...server.where], agents);
  });
});

describe("on every route of the server's table", () => {
  /** Of every table. A sign-in and the last use of a token are its holder's own business. */
  async function contents(own, wanted = ".") {
    const tables = (
      await own.sql(
        `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename ~ '${wanted}' AND tablename <> 'sign_ins'`,
      )
    ).split("\n");
    const row = (name) => (name === "tokens" ? "to_jsonb(t) - 'last_used_at'" : "to_jsonb(t)");
    const where = (name) => (name === "audit_log" ? "WHERE action <> 'sign in'" : "");
    return own.sql(
      tables.map((name) => `SELECT ${row(name)} FROM ${name} t ${where(name)} ORDER BY 1`).join(";"),
    );
  }

  it("a read token changes nothing, and an operator no token", async (t) => {
    const own = await started(t, await server.newDatabase(), ["--webhook", (await webhookReceiver(t)).url]);
    await importRows(own, slowFrom("M", 20));
    const host = await own.newHost("lab");
    const [{ id: finding, run: first }] = await own.items("/api/v1/findings");
    const until = new Date(Date.now() + 3_600_000);
    const [read, operator, spare] = [
      await own.token("read"),
      await own.token("operator"),
      await own.act("tokens", { scope: "read" }),
    ];
    // Each is one that an admin's call would act on. They come in the table's order, which has each change before its opposite.
    const IDS = { findings: finding, runs: first, tokens: spare.id };
    const BODIES = {
      hosts: { kind: "enroll", format: 1, host: "other" },
      requests: { all: true },
      "requests/cancel": { all: true },
      "requests/resume": { all: true },
      silences: { host: "lab", until, reason: "r" },
      events: { text: "t" },
      "hosts/release": { host: "lab" },
      "hosts/revoke": { host: "lab" },
      "hosts/rename": { host: "M-1", to: "x" },
      "hosts/label": { host: "lab", labels: { a: "b" } },
      "hosts/merge": { host: "M-2", into: "M-3" },
      "hosts/unmerge": { host: "M-2" },
      references: { model: "M", host: "M-4" },
      "references/remove": { model: "M" },
      imports: { file: "f", text: `${HEADER}\n2025-01-01,x,gpu0,M,m,1,GB/s,1,1` },
      tokens: { scope: "admin" },
      "tokens/revoke": { token: spare.token },
    };
    const table = [
      ...(await own.read("/metrics")).text.matchAll(/seconds_count\{method="([A-Z]+)",route="(.*)"/g),
    ];
    /** Gives the routes that took a POST. */
    async function walk(headers) {
      const taken = [];
      for (const [, method, route] of table) {
        const name = route.replace("/api/v1/", "");
        const body = method === "POST" ? JSON.stringify(BODIES[name] ?? {}) : undefined;
        const path = route.replace("*", IDS[name.split("/")[0]] ?? 1);
        const { status } = await own.request(
          method,
          path,
          { ...headers, ...(name === "hosts" && body && new Host(own, "other").seal(body)) },
          body,
        );
        assert.ok(status < 500, `${method} ${route}`);
        if (method === "POST" && status < 300 && name !== "sign-in") taken.push(name);
        if (method === "GET" && status < 300 && /^(tokens|audit|destinations)$/.test(name))
          taken.push(`GET ${name}`);
      }
      return taken;
    }
    async function walkBothWays(token) {
      const cookie = (await own.request("POST", "/api/v1/sign-in", bearer(token))).headers[
        "set-cookie"
      ][0].split(";")[0];
      return [await walk(bearer(token)), await walk({ Cookie: cookie, "Clfleet-Intent": "1" })];
    }

    await host.checkIn();
    await own.analysed();
    await own.alerted();
    const whole = await contents(own);
    assert.deepEqual(await walkBothWays(read), [[], []]);
    assert.equal(await contents(own), whole);

    const keys = await contents(own, "^(tokens|host_keys|hosts|pinned_references)$");
    const [byToken, byCookie] = await walkBothWays(operator);
    assert.deepEqual(
      [...new Set(byToken.map((name) => name.split("/")[0]))],
      ["requests", "findings", "runs", "devices", "silences", "events"],
    );
    assert.deepEqual(byCookie, byToken);
    assert.equal(await contents(own, "^(tokens|host_keys|hosts|pinned_references)$"), keys);

    // So the calls above were refused for their scope, and not for their bodies.
    const signed = ["runs", "check-ins", "keys", "sign-in"];
    const posts = table
      .filter(([, method]) => method === "POST")
      .map(([, , route]) => route.replace("/api/v1/", ""));
    assert.deepEqual(
      (await walk(bearer(await own.token("admin")))).filter((name) => !name.startsWith("GET")),
      posts.filter((name) => !signed.includes(name)),
    );
  });
});

describe("single sign-on", () => {
  const SETTINGS = [
    "--user-header",
    "X-Forwarded-User",
    "--operator-user",
    "op@example.org, other",
    "--admin-user",
    "root@example.org",
  ];
  const as = (user, more) => ({ "X-Forwarded-User": user, "Clfleet-Intent": "1", ...more });
  const note = (own, headers) => own.request("POST", "/api/v1/events", headers, '{"text": "t"}');

  it("a trusted proxy names the user, who goes into the audit log; from elsewhere the header is ignored", async (t) => {
    const own = await started(t, await server.newDatabase(), [...SETTINGS, "--trusted-proxy", "127.0.0.2"]);
    const last = async () => JSON.parse(await own.succeed("audit", "--json")).items.at(-1).actor;
    const operator = bearer(await own.token("operator"));
    const claim = { "X-Forwarded-For": "127.0.0.2" };
    assertError(
      await own.request("GET", "/api/v1/devices", as("root@example.org", claim)),
      401,
      "bad_token",
      /Bearer/,
    );
    assert.equal(
      (await own.request("GET", "/api/v1/sign-in", as("root@example.org", claim))).json.user,
      undefined,
    );
    await note(own, as("root@example.org", operator));
    assert.deepEqual(await last(), { token: 1, address: "127.0.0.1" });

    own.connection = { localAddress: "127.0.0.2" };
    assert.equal((await note(own, as("op@example.org", { "X-Forwarded-For": "192.0.2.7" }))).status, 200);
    assert.deepEqual(await last(), { user: "op@example.org", address: "192.0.2.7" });
    await note(own, as("reader", operator));
    assert.deepEqual(await last(), { token: 1, user: "reader", address: "127.0.0.2" });
    assert.equal((await own.request("GET", "/api/v1/devices", as("reader"))).status, 200);
    assertError(await note(own, as("reader")), 403, "wrong_scope", /reader has read/);
    assertError(
      await own.request("GET", "/api/v1/tokens", as("op@example.org")),
      403,
      "wrong_scope",
      /has operator/,
    );
    assert.equal((await own.request("GET", "/api/v1/tokens", as("root@example.org"))).status, 200);
    assertError(
      await note(own, as("root@example.org", bearer(await own.token("read")))),
      403,
      "wrong_scope",
      /the token has read/,
    );
    assert.equal((await note(own, { "X-Forwarded-User": "root@example.org" })).status, 401); // as another site could make a browser send
    assertError(await note(own, as(["root@example.org", "reader"])), 400, "bad_parameter", /twice/);
    assert.equal((await own.request("GET", "/api/v1/devices")).status, 401);
  });

  it("settings that would do nothing, or trust everyone, are refused", async () => {
    for (const [args, cause] of [
      [SETTINGS, /needs 'trusted-proxy'/],
      [["--admin-user", "a", "--trusted-proxy", "127.0.0.1"], /need 'user-header'/],
      [
        [...SETTINGS, "--trusted-proxy", "127.0.0.1", "--user-scope", "enroll"],
        /none, read, operator or admin/,
      ],
    ])
      assertExit(await server.command("serve", "--listen", "127.0.0.1:0", ...args), 2, cause);
  });
});
