import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { assertExit, run, SERVER, succeed } from "../support/programs.js";
import { assertError, bearer, Host, Server, simulatedRun } from "../support/server.js";

describe("tokens, enrolment and signing in", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const signIn = async (headers) => {
    const response = await server.request("POST", "/api/v1/sign-in", {
      ...bearer(await server.token("admin")),
      ...headers,
    });
    const [cookie] = response.headers["set-cookie"];
    return { cookie, headers: { Cookie: cookie.split(";")[0] } };
  };
  const statusOfDevices = async (headers) => (await server.request("GET", "/api/v1/devices", headers)).status;

  it("token create prints the token alone, and only its hash is stored", async () => {
    const output = await succeed(SERVER, ["token", "create", "--scope", "read", ...server.where]);
    assert.match(output, /^clfleet_[\w-]{43}\n$/);
    const dump = await succeed("pg_dump", ["-d", server.conninfo()]);
    assert.ok(dump.includes(createHash("sha256").update(output.trim()).digest("hex")));
    for (const text of [
      dump,
      readFileSync(join(server.cluster, "postgres.log"), "utf8"),
      server.process.stderr,
    ])
      assert.ok(!text.includes(output.trim()));
  });

  it("token create refuses an unknown scope", async () => {
    assertExit(
      await run(SERVER, ["token", "create", "--scope", "root", ...server.where]),
      2,
      /enroll, read or admin/,
    );
  });

  it("a new key gets 201, the same again 200, and another key for that name 409", async () => {
    const host = new Host(server, "lab-01");
    const first = await host.enroll();
    assert.deepEqual([first.status, first.json.host, first.json.key], [201, "lab-01", host.key]);
    assert.equal((await host.enroll()).status, 200);
    assertError(await new Host(server, "lab-01").enroll(), 409, "conflict", /^host: another key/);
  });

  it("a key cannot take a second name, and the attempt leaves no host behind", async () => {
    const host = await server.newHost("first-name");
    assertError(await host.enroll({ host: "second-name" }), 409, "conflict", /"first-name"/);
    assert.equal(await server.sql("SELECT count(*) FROM hosts WHERE name = 'second-name'"), "0");
  });

  it("of keys that race for one name, exactly one wins", async () => {
    const responses = await Promise.all(Array.from({ length: 8 }, () => new Host(server, "raced").enroll()));
    assert.deepEqual(responses.map((response) => response.status).sort(), [201, ...Array(7).fill(409)]);
  });

  it("labels are replaced when given and kept when not, and a refused key changes none", async () => {
    const host = await server.newHost("labelled", { rack: "a", room: "1" });
    await host.enroll({ labels: { rack: "b" } });
    await host.enroll();
    await new Host(server, "labelled").enroll({ labels: { rack: "stolen" } });
    assert.equal(await server.sql("SELECT labels FROM hosts WHERE name = 'labelled'"), '{"rack": "b"}');
  });

  it("enrolling needs an enroll or admin token, and a signature", async () => {
    const host = new Host(server, "guarded");
    const admin = bearer(await server.token("admin"));
    assertError(await host.enroll({}, {}), 401, "bad_token", /Authorization/);
    assertError(await host.enroll({}, bearer("made-up")), 401, "bad_token", /does not know/);
    assertError(await host.enroll({}, bearer(await server.token("read"))), 403, "wrong_scope", /enroll/);
    assertError(await host.enroll({}, (await signIn()).headers), 401, "bad_token", /Authorization/);
    assertError(
      await host.enroll({}, { ...admin, ...host.seal("other") }),
      401,
      "bad_signature",
      /Signature/,
    );
    assert.equal((await host.enroll({}, admin)).status, 201);
  });

  it("a bad enrolment is refused by the name of its field", async () => {
    const host = new Host(server, "never");
    for (const [changes, field] of [
      [{ kind: "run" }, /^kind:/],
      [{ host: undefined }, /^host: is missing/],
      [{ host: "a\nb" }, /^host:/],
      [{ host: "never " }, /^host:/],
      [{ host: "x".repeat(256) }, /^host:/],
      [{ labels: ["a"] }, /^labels:/],
      [{ labels: { rack: 4 } }, /^labels\.rack:/],
      [{ labels: { "a=b": "c" } }, /^labels:/],
    ])
      assertError(await host.enroll(changes), 422, "bad_document", field);
    assertError(await host.post(simulatedRun()), 401, "unknown_key", /Clfleet-Key/);
  });

  it("reading needs a read or admin token, but /healthz needs none", async () => {
    for (const path of ["devices", "latest", "measurements.csv", `runs/${simulatedRun().id}/signed`]) {
      assertError(await server.request("GET", `/api/v1/${path}`), 401, "bad_token", /Authorization/);
      const enrollOnly = bearer(await server.token("enroll"));
      assertError(await server.request("GET", `/api/v1/${path}`, enrollOnly), 403, "wrong_scope", /read/);
    }
    assert.equal(await statusOfDevices(bearer(await server.token("admin"))), 200);
    assert.equal((await server.request("GET", "/healthz")).status, 200);
  });

  it("--public-read opens reading, and not enrolment", async (t) => {
    const open = await new Server(server.where).start(["--public-read"]);
    t.after(() => open.stop());
    assert.equal((await open.request("GET", "/api/v1/devices")).status, 200);
    assert.equal((await new Host(open, "stranger").enroll({}, {})).status, 401);
  });

  it("a sign-in cookie reads until it is signed out", async () => {
    const { cookie, headers } = await signIn();
    assert.match(cookie, /; HttpOnly; SameSite=Strict$/);
    assert.ok(!cookie.includes(await server.token("admin")));
    assert.equal(await statusOfDevices(headers), 200);
    await server.request("DELETE", "/api/v1/sign-in", headers);
    assert.equal(await statusOfDevices(headers), 401);
  });

  it("a sign-in cookie expires, and is Secure behind TLS", async () => {
    const { cookie, headers } = await signIn({ "X-Forwarded-Proto": "https" });
    assert.match(cookie, /; Secure$/);
    await server.sql("UPDATE sign_ins SET expires_at = now()");
    assert.equal(await statusOfDevices(headers), 401);
  });
});
