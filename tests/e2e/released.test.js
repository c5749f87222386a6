// The two promises, against what the released commit's own programs wrote and sent; see tests/released/record.js.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { COMMIT, GPU, ONE_METRIC, recorded, STORED } from "../released/common.js";
import { Agent } from "../support/agent.js";
import { built, ROOT, scratch, succeed } from "../support/programs.js";
import { Server, simulatedResult } from "../support/server.js";

const load = (name) => JSON.parse(readFileSync(recorded(name), "utf8"));
const expected = load("expected.json");

/** `value` without the fields that `old` lacks, since a later release may add some. */
function fieldsOf(old, value) {
  if (!old || !value || typeof old !== "object") return value;
  if (Array.isArray(old)) return value.map((item, i) => fieldsOf(old[i], item));
  return Object.fromEntries(Object.keys(old).map((name) => [name, fieldsOf(old[name], value[name])]));
}

const owner = new Server();
before(() => owner.start());
after(() => owner.stop());

/** Restored without this release's help, so that the server's start finds it as the release left it. */
async function releasedDatabase() {
  const server = await owner.newDatabase();
  await succeed("pg_restore", ["--exit-on-error", "-d", server.where[1], recorded("database.dump")]);
  server.token = () => expected.token;
  return server;
}

describe("what the released commit left", () => {
  let server;
  before(async () => (server = await (await releasedDatabase()).start()));
  after(() => server.stop());

  it("its database gives the same hosts, tokens, audit log, devices, runs and values", async () => {
    for (const path of STORED) {
      const { json, text } = await server.read(path);
      const old = structuredClone(expected.answers[path]);
      if (path.endsWith("tokens")) delete old.items[0].last_used_at;
      assert.deepEqual(fieldsOf(old, json || text), old, path);
    }
    assert.match(await server.succeed("verify"), /^Checked 85 signed runs: 0 problems/);
  });

  it("a finding keeps its id, its state and its note through a new analysis", async () => {
    await server.analysed();
    const { json } = await server.read(`/api/v1/findings/${expected.finding}`);
    assert.deepEqual([json.kind, json.state, json.note], ["regression", "acknowledged", "riser ordered"]);
  });

  it("its state folder keeps its key, its status and its tuning, and its spool is delivered", async () => {
    const agent = new Agent();
    await succeed("tar", ["-xzf", recorded("state.tar.gz"), "--no-same-owner", "-C", agent.folder]);
    const status = { ...expected.status, state_dir: agent.folder };
    assert.deepEqual(fieldsOf(status, await agent.status()), status);

    const spooled = agent.files("spool").map((path) => readFileSync(path, "utf8").split("\n\n")[1]);
    assert.equal(spooled.length, 2);
    const { code, stderr } = await agent.command(["flush", "--server", server.url]);
    assert.deepEqual([code, agent.files("spool")], [0, []], stderr);
    for (const body of spooled)
      assert.equal((await server.read(`/api/v1/runs/${JSON.parse(body).id}/signed`)).text, body);

    // Another version of PoCL is another driver, and is rightly tuned anew.
    const [run] = (await agent.measure([...ONE_METRIC, "--no-upload"], GPU)).runs;
    assert.equal(
      agent.files("tuning").length,
      run.device.driver === JSON.parse(spooled[0]).device.driver ? 1 : 2,
    );
  });

  it("its agent's recorded requests get the answers that they got then", async () => {
    const requests = load("requests.json");
    assert.equal(new Set(requests.map(({ path }) => path)).size, 4);
    for (const { path, headers, body, refusal } of requests) {
      // A check-in quotes a random value from the server's last reply, which a recording cannot follow.
      const { challenge } = JSON.parse(body);
      if (challenge && !refusal) await server.sql(`UPDATE agents SET challenge = '${challenge}'`);
      const { status, json, text } = await server.request("POST", path, headers, body);
      assert.deepEqual([status < 300, json.error?.code], [!refusal, refusal], `${path}: ${text}`);
    }
    const runs = requests.filter(({ path }) => path.endsWith("runs"));
    assert.equal((await server.items("/api/v1/runs?host=node02")).length, runs.length);
  });
});

const HAS_COMMIT = spawnSync("git", ["-C", ROOT, "cat-file", "-e", COMMIT]).status === 0;

async function buildReleasedServer() {
  const folder = scratch();
  await succeed("sh", ["-c", 'git -C "$0" archive "$1" | tar -x -C "$2"', ROOT, COMMIT, folder]);
  cpSync(built("web"), join(folder, "web/bundle"), { recursive: true });
  await succeed("make", ["-C", folder, "CFLAGS=-O0", "server"]);
  return join(folder, "build/clfleet-server");
}

it(
  "the released server, left running, goes on storing and serving beside this one",
  { skip: !HAS_COMMIT && `git does not have the commit ${COMMIT} here` },
  async () => {
    const newer = await releasedDatabase();
    const older = Object.assign(new Server(newer.where, await buildReleasedServer()), { token: newer.token });
    await older.start();
    try {
      const host = await older.newHost("during");
      let [isUpgraded, sent] = [false, 0];
      const upgrade = newer.start().finally(() => (isUpgraded = true));
      for (let left = 3; left > 0; left -= isUpgraded, sent++)
        await host.report({
          started_at: new Date(Date.UTC(2025, 11, 7, 0, sent)).toISOString(),
          results: [simulatedResult({ value: 4000 + (sent % 5) })],
        });
      await upgrade;
      await host.checkIn({ notices: [{ kind: "driver", message: "simulated" }] });
      await newer.analysed();
      assert.equal((await newer.items("/api/v1/runs?host=during")).length, sent);

      const described = JSON.parse((await older.read("/api/v1/openapi.json")).text).paths;
      const needs = { history: "host=sim0&metric=memory.read", days: "host=sim0", search: "q=sim" };
      needs.distribution = "metric=memory.read";
      needs.comparison = "of=host:sim0&of=host:sim2";
      for (const [path, { get }] of Object.entries(described)) {
        if (!get || path.includes("{")) continue;
        const { status, text } = await older.read(`${path}?${needs[path.split("/").at(-1)] ?? ""}`);
        assert.equal(status, 200, `${path}: ${text}`);
      }
      const places = async (server) =>
        (await server.items("/api/v1/standings?sort=host")).map(({ host, value, standing }) => [
          host,
          value,
          standing,
        ]);
      assert.deepEqual(await places(older), await places(newer));
      assert.ok((await places(older)).some(([name, , standing]) => name === "sim0" && standing === "slow"));

      // Its analysis would undo the newer one's, so a choice on a finding is refused whole.
      const finding = `/api/v1/findings/${expected.finding}`;
      const refused = await older.admin(`${finding}/accept`, {});
      assert.equal(refused.status, 500);
      assert.equal((await newer.read(finding)).json.state, "acknowledged");

      // An exclusion and a retirement are stored before the analysis that is refused.
      const [run] = await newer.items("/api/v1/runs?host=during&limit=1");
      assert.equal((await older.admin(`/api/v1/runs/${run.id}/exclude`, {})).status, 409);
      assert.ok((await newer.items("/api/v1/runs?host=during&limit=1"))[0].excluded_at);
      const standings = () => newer.items("/api/v1/standings?host=sim0");
      const [{ device_id: device }] = await standings();
      assert.equal((await older.admin(`/api/v1/devices/${device}/retire`, {})).status, 409);
      await newer.analysed();
      assert.deepEqual(await standings(), []);
    } finally {
      await older.stop();
      await newer.stop();
    }
  },
);
