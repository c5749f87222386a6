// Small simulated inputs from outside the project, each with its right answer.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { assertNear, DATA } from "../support/history.js";
import { Server, started } from "../support/server.js";

const CASES = join(DATA, "../cases");

describe("the cases of verdicts", { skip: !existsSync(CASES) && `there is no ${CASES}` }, () => {
  const owner = new Server();
  before(() => owner.start());
  after(() => owner.stop());

  async function imported(name, command) {
    const server = await owner.newDatabase();
    await server.succeed("import", join(CASES, `${name}.csv`));
    return JSON.parse(await server.succeed(command, "--json")).items;
  }

  for (const [name, decision] of [
    ["rollout-harmless", "go"],
    ["rollout-minority", "hold"],
    ["rollout-two-devices", "hold"],
  ])
    it(`${name}: ${decision}`, async () =>
      assert.equal((await imported(name, "drivers"))[0].decision, decision));

  it("rollout-wrong-results: hold", async (t) => {
    const server = await started(t, await owner.newDatabase());
    const lines = readFileSync(join(CASES, "rollout-wrong-results.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const shift = Date.now() - Math.max(...lines.map(({ run }) => Date.parse(run.started_at)));
    const hosts = {};
    for (const { host, run } of lines) {
      hosts[host] ??= await server.newHost(host);
      await hosts[host].report({
        ...run,
        started_at: new Date(Date.parse(run.started_at) + shift).toISOString(),
      });
    }
    assert.equal((await server.command("drivers", "--gate", "560.28")).code, 2);
  });

  const brief = ({ state, kind, cause, hosts, devices, signals: [{ host, uid }] }) =>
    state === "notice"
      ? state
      : `${state} ${kind} ${cause} ${hosts > 1 ? `x${hosts}` : host} ${devices > 1 ? `x${devices}` : uid}`;

  for (const [name, ...answer] of [
    ["slow-batch", "open outlier batch x16 x16"],
    ["outvoted", "open outlier host node00 x9"],
    ["two-modes", "open outlier memory node07 gpu1", "notice"],
    ["slots-by-design", "open outlier link node11 gpu0", "notice"],
    ["missing-from-the-start", "open health device node05 gpu0"],
    ["power-limit", "open regression power node03 gpu0"],
    ["narrowed-link", "open regression link node03 gpu0"],
    ["corrected-ecc", "open health memory node03 gpu0"],
  ])
    it(`${name}: ${answer.join(", ")}`, async () =>
      assert.deepEqual((await imported(name, "findings")).map(brief), answer));

  it("fall-after-rise: an open regression of 10%", async () => {
    const findings = await imported("fall-after-rise", "findings");
    assert.deepEqual(findings.map(brief), ["open regression memory node00 gpu0"]);
    assertNear(findings[0].signals[0].change, -0.1, 0.01);
  });
});
