// The server's side of check-ins, requests, baselines and keys, with hosts that sign without the agent's code.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { assertNear, records, saved } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { assertError, bearer, Host, Server, simulatedResult, simulatedRun } from "../support/server.js";

const DAEMON = { daemon: { check_in_s: 60 } };
const PATH = "/api/v1/check-ins";

describe("check-ins and requests", () => {
  const server = new Server();
  before(() => server.start(["--reruns", "4"]));
  after(() => server.stop());

  const ask = (order) => server.admin("/api/v1/requests", order);
  const agentOf = async (host) => (await server.items(`/api/v1/agents?host=${host.name}`))[0];
  const requestsOf = async (host, changes) => (await host.checkIn({ ...DAEMON, ...changes })).requests;
  async function findings(host) {
    await server.analysed();
    return (await server.items(`/api/v1/findings?host=${host.name}`)).filter(({ kind }) => kind !== "silent");
  }

  /** One run a day, with a little noise. */
  async function report(host, model, from, values, changes = {}) {
    for (const [i, value] of values.entries())
      await host.report({
        started_at: dayTime(from + i),
        device: { model },
        results: [simulatedResult({ value: value * (1 + 0.002 * Math.sin(7 * (from + i))) })],
        ...changes,
      });
  }
  const steady = (value, days = 12) => Array(days).fill(value);

  it("a check-in is taken once: its replay changes nothing and learns no request", async () => {
    const host = await server.newHost();
    await ask({ host: host.name });
    const first = await host.post({ kind: "check-in", format: 1 }, PATH);
    assertError(first, 409, "stale_challenge", /sign again/);
    const notices = [{ kind: "driver", message: "broken" }];
    const body = JSON.stringify({
      kind: "check-in",
      format: 1,
      challenge: first.json.challenge,
      notices,
      ...DAEMON,
    });
    const answers = await Promise.all([1, 2, 3, 4].map(() => host.post(body, PATH)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409, 409, 409]);
    assert.deepEqual((await agentOf(host)).notices, notices);
    await host.checkIn();
    const replay = await host.post(body, PATH);
    assert.deepEqual(
      [replay.status, replay.json.requests, (await agentOf(host)).notices],
      [409, undefined, []],
    );
  });

  it("an unknown key, another host's challenge and a bad document are refused", async () => {
    const [host, other] = [await server.newHost(), await server.newHost()];
    const document = { kind: "check-in", format: 1, challenge: (await other.checkIn()).challenge };
    assertError(await new Host(server, "stranger").post(document, PATH), 401, "unknown_key", /not enrolled/);
    assertError(await host.post(document, PATH), 409, "stale_challenge", /challenge/);
    for (const [changes, message] of [
      [{ kind: "run" }, /^kind/],
      [{ notices: [{ kind: "x" }] }, /^notices\[0\]\.message: is missing/],
      [{ notices: [{ kind: "x", message: "a\0b" }] }, /^notices\[0\]\.message/],
      [{ done: [{ id: 1.5 }] }, /^done\[0\]\.id/],
      [{ daemon: { check_in_s: 1, next_run_at: "soon" } }, /^daemon\.next_run_at/],
    ])
      assertError(await host.post({ ...document, ...changes }, PATH), 422, "bad_document", message);
    await host.checkIn({
      daemon: { check_in_s: 2 ** 31 - 1, next_run_at: "2030-01-01T23:00:00+23:00" },
      later: "\0",
    });
    assert.equal((await agentOf(host)).next_run_at, "2030-01-01T00:00:00Z");
  });

  it("a request goes to a host, a label or a model, once, and stays until its own host has done it", async () => {
    const [a, b] = [
      await server.newHost("asked-a", { rack: "r7" }),
      await server.newHost("asked-b", { rack: "r8" }),
    ];
    await b.report({ device: { model: "Asked GPU", uid: "gpu3" } });
    await b.report({ device: { model: "Other GPU" } });
    assert.match(
      await server.succeed("request", "--label", "rack=r7", "--only", "memory.*, compute.fp32"),
      /Asked 1 host/,
    );
    const order = { model: "Asked GPU", profile: "quick" };
    assert.deepEqual([(await ask(order)).json.new, (await ask(order)).json.new], [1, 0]);
    assert.deepEqual((await a.checkIn()).requests, [], "only a daemon is asked");

    const [[ofA], [ofB, ...more]] = [await requestsOf(a), await requestsOf(b)];
    assert.deepEqual(ofA, { id: ofA.id, metrics: ["memory.*", "compute.fp32"], profile: null, device: null });
    assert.deepEqual([ofB.device, ofB.profile, more], [{ uid: "gpu3", platform: "Simulated" }, "quick", []]);
    assert.deepEqual(
      await requestsOf(a, { done: [{ id: ofB.id }, { id: ofA.id, refusal: "no such metric" }] }),
      [],
    );
    assert.deepEqual(await requestsOf(b), [ofB]);
    const states = async (query) =>
      (await server.items(`/api/v1/requests?${query}`)).map(({ state }) => state);
    assert.deepEqual(
      [await states("label=rack=r7"), await states("model=Asked+GPU"), await states("model=Other+GPU")],
      [["refused"], ["sent"], []],
    );
    await server.sql(`UPDATE run_requests SET expires_at = now() WHERE id = ${ofB.id}`);
    assert.deepEqual([await requestsOf(b), await states("host=asked-b")], [[], ["expired"]]);
  });

  it("a request that is empty, misspelt or for nobody is refused, and only an admin may make one", async () => {
    assertError(await ask({}), 422, "bad_document", /needs a host/);
    assertError(await ask({ host: "asked-a", modle: "x" }), 422, "bad_document", /modle: is no field/);
    assertError(await ask({ all: true, profile: "smoke" }), 422, "bad_document", /^profile/);
    assertError(await ask({ all: true, metrics: [3] }), 422, "bad_document", /^metrics\[0\]/);
    assertError(await ask({ host: "nobody" }), 404, "not_found", /no host/);
    assertError(
      await server.request("POST", "/api/v1/requests", bearer(await server.token("read")), "{}"),
      403,
      "wrong_scope",
      /admin/,
    );
    assertExit(await server.command("request"), 2, /needs a host/);
    assertExit(
      await server.command("request", "--host", (await server.newHost()).name),
      0,
      /no daemon has checked in/,
    );
  });

  it("a suspected finding is asked for again, not while runs are spooled, and within the limits", async () => {
    const host = await server.newHost();
    await report(host, "Suspect GPU", 0, [...steady(1000), 700]);
    assert.deepEqual(
      (await findings(host)).map(({ state }) => state),
      ["suspected"],
    );
    assert.deepEqual(await requestsOf(host, { spooled: 1 }), []);
    async function countAsked() {
      let asked = 0;
      for (let [request] = await requestsOf(host); request && asked < 10; asked++) {
        assert.deepEqual([request.metrics, request.device.uid], [["memory.read"], "gpu0"]);
        [request] = await requestsOf(host, { done: [{ id: request.id }] });
      }
      return asked;
    }
    assert.equal(await countAsked(), 3, "for one finding");
    await server.sql("UPDATE run_requests SET finding_id = 'earlier' WHERE finding_id IS NOT NULL");
    assert.equal(await countAsked(), 1, "for one device in a day");
  });

  it("a disturbed run is marked wherever it shows, and is not analysed, also after an export and an import", async () => {
    const host = await server.newHost();
    await report(host, "Shared GPU", 0, steady(1000));
    await report(host, "Shared GPU", 12, [500, 500, 500], { disturbed: "1 other process uses the device" });
    assert.deepEqual(await findings(host), []);
    const [latest] = await server.items(`/api/v1/latest?host=${host.name}`);
    const [run] = await server.items(`/api/v1/runs?host=${host.name}`);
    assert.deepEqual(
      [latest.value > 990, latest.disturbed, run.disturbed],
      [true, null, "1 other process uses the device"],
    );
    const { text } = await server.read(`/api/v1/measurements.csv?host=${host.name}`);
    assert.deepEqual(
      records(text).map(({ value, disturbed }) => value < 600 === Boolean(disturbed)),
      steady(true, 15),
    );
    await server.succeed("import", saved(text.replaceAll(host.name, "copied")));
    assert.deepEqual(await findings({ name: "copied" }), []);
    await server.admin(`/api/v1/runs/${run.id}/include`);
    assert.equal((await findings(host)).length, 1);
  });

  it("a host gets its own baselines alone, and a regression is no excuse until it is accepted", async () => {
    const hosts = [];
    for (let i = 0; i < 6; i++) hosts.push(await server.newHost(`sibling-${i}`));
    for (const [i, host] of hosts.entries())
      await report(host, "Sibling GPU", 0, [...steady(1000 + i), ...steady(i ? 1000 + i : 700, 6)]);
    const [finding] = await findings(hosts[0]);
    const reply = await hosts[0].checkIn({ wants: ["baselines"] });
    assert.doesNotMatch(JSON.stringify(reply), /sibling-/);
    const [{ past, cohort, metric }, ...more] = reply.baselines;
    assert.deepEqual([metric, more], ["memory.read", []]);
    assertNear(past.value, 1000, 3);
    assertNear(cohort.value, 1003, 3);
    assert.ok(past.tolerance > 0.005 && cohort.tolerance > past.tolerance && cohort.tolerance < 0.1);
    await server.succeed("accept", finding.id);
    const [accepted] = (await hosts[0].checkIn({ wants: ["baselines"] })).baselines;
    assertNear(accepted.past.value, 700, 3);
    assert.deepEqual([accepted.cohort, (await hosts[0].checkIn()).baselines], [undefined, undefined]);
  });

  it("health readings name the cause of an outlier, and judge a device without siblings", async () => {
    const health = (memory_clock_mhz) => ({ health: { memory_clock_mhz, max_memory_clock_mhz: 2619 } });
    const hosts = [];
    for (let i = 0; i < 8; i++) hosts.push(await server.newHost());
    for (const [i, host] of hosts.entries())
      await report(host, "Clocked GPU", 0, steady(i ? 3000 + i : 1800, 3), health(i ? 2619 : 1593));
    const [outlier] = await findings(hosts[0]);
    assert.match(outlier.evidence, /Under load, its memory ran at 1593 of 2619 MHz\./);
    assert.match(JSON.stringify(outlier), /Its memory runs below its full clock/);

    const alone = await server.newHost();
    const share = (day, percent) =>
      report(alone, "Lone GPU", day, [1000], { health: { memory_share_percent: percent } });
    await share(0, 41.5);
    await share(1, 42);
    const [low] = await findings(alone);
    assert.deepEqual([low.kind, low.state], ["health", "open"]);
    assert.match(low.evidence, /reaches 42% of what the memory's clock and bus allow/);
    await share(2, 91);
    assert.deepEqual(await findings(alone), []);
  });

  it("a rotation needs both keys, may be sent twice, and ends the old key", async () => {
    const [old, taken] = [await server.newHost(), await server.newHost()];
    const next = new Host(server, old.name);
    const proof = (by, after) => by.seal(`clfleet key succeeds ${after.key}`)["Clfleet-Signature"];
    const rotate = (from, to, signature = proof(to, from)) =>
      from.post({ kind: "rotate", format: 1, key: to.key, proof: signature }, "/api/v1/keys");
    assertError(await rotate(old, next, proof(next, taken)), 422, "bad_document", /^proof/);
    assertError(await rotate(old, taken), 409, "conflict", /used before/);
    await old.report();
    assert.deepEqual([(await rotate(old, next)).status, (await rotate(old, next)).status], [201, 200]);
    assertError(await old.post(simulatedRun()), 401, "unknown_key", /revoked/);
    assertError(await rotate(old, new Host(server, old.name)), 401, "unknown_key", /revoked/);
    await next.report();
    assert.equal((await server.items(`/api/v1/runs?host=${old.name}`)).length, 2);
  });

  it("a released name goes to one new key, with its history, and not after a day or an undo", async () => {
    const old = await server.newHost("re/imaged");
    await old.report();
    const fresh = new Host(server, old.name);
    const assertHeld = async (host) =>
      assertError(await host.enroll(), 409, "conflict", /clfleet-server release/);
    await assertHeld(fresh);
    await server.succeed("release", "--host", old.name);
    await server.admin("/api/v1/hosts/release", { host: old.name, undo: true });
    await assertHeld(fresh);
    await server.succeed("release", "--host", old.name);
    await server.sql("UPDATE hosts SET released_until = released_until - interval '1 day'");
    await assertHeld(fresh);
    await server.admin("/api/v1/hosts/release", { host: old.name });
    assert.deepEqual([(await old.enroll()).status, (await fresh.enroll()).status], [200, 201]);
    await assertHeld(new Host(server, old.name));
    assertError(await old.post(simulatedRun()), 401, "unknown_key", /revoked/);
    await fresh.report();
    assert.equal((await server.items("/api/v1/runs?host=re%2Fimaged")).length, 2);
    assertExit(await server.command("release", "--host", "nobody"), 1, /no host nobody/);
  });
});
