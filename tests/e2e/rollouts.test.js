// Decisions on rollouts, as the API, the command line, /metrics and alerts give them. tests/unit has the methods.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { importRows, saved, simulateHistory } from "../support/history.js";
import { assertFits } from "../support/openapi.js";
import { assertExit, until } from "../support/programs.js";
import { webhookReceiver } from "../support/relay.js";
import { assertError, failedResult, Server, simulatedResult, started } from "../support/server.js";

const READ = "memory.read";

describe("rollouts", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** The first `moved` hosts of 20 move on day 10, and then have the speed that `speed` gives for their number. */
  const history = (model, to, moved, speed = () => 1, days = 16) =>
    simulateHistory(model, { hosts: 20, devices: 1, days }, (host, device, day) =>
      host < moved && day >= 10 ? { driver: to, [READ]: speed(host) } : {},
    );
  const codes = ({ decision, reasons }) => [decision, ...reasons.map(({ code }) => code)].join(" ");
  const gate = async (...args) => (await server.command("drivers", "--gate", ...args)).code;

  it("the API, the command and its exit code give one decision, with holds first", async () => {
    await importRows(server, [
      ...history("harmless", "2.0", 10),
      ...history("early", "2.1", 2),
      ...history("gross", "2.2", 2, () => 0.5),
      ...history("minority", "2.0", 20, (host) => (host < 4 ? 0.6 : 1)),
    ]);
    const items = await server.items("/api/v1/drivers");
    assert.deepEqual(
      items.map((item) => `${item.model}: ${codes(item)}`),
      [
        "gross: hold gross_loss",
        "minority: hold some_slower",
        "early: wait few_devices",
        "harmless: go no_harm",
      ],
    );
    assert.deepEqual(
      [items[1].verdict, items[1].reasons[0].devices, items[2].needs],
      ["no_change", 4, { devices: 1, runs: 0 }],
    );
    assert.deepEqual(JSON.parse(await server.succeed("drivers", "--json")).items, items);
    const printed = await server.succeed("drivers");
    for (const { decision, advice, reasons } of items)
      assert.ok(printed.includes(`Decision: ${decision}. ${advice}\n  - ${reasons[0].message}\n`), printed);
    assert.deepEqual(
      [
        await gate("2.0"),
        await gate("2.0", "--model", "harmless"),
        await gate("2.1"),
        await gate("2.2"),
        await gate("2"),
        await gate("1.0"),
      ],
      [2, 0, 3, 2, 3, 3],
    );
    assertExit(await server.command("drivers", "--gate", "2.0", "--metric", "x"), 2, /every metric/);
    assert.match(
      (await server.read("/metrics")).text,
      /^clfleet_rollout_devices{model="gross".*version_to="2.2",decision="hold"} 2$/m,
    );
    assert.equal((await server.read("/api/v1/summary")).json.held_rollouts, 2);
  });

  it("a likely loss in one metric is not called no change for the others' sake", async () => {
    const shape = { hosts: 20, devices: 1, days: 16, metrics: [READ, "compute.fp32"] };
    await importRows(
      server,
      simulateHistory("unclear", shape, (host, device, day) =>
        host < 4 && day >= 10 ? { driver: "2.3", [READ]: 0.994 - 0.0045 * host } : {},
      ),
    );
    const [item] = await server.items("/api/v1/drivers?model=unclear");
    assert.deepEqual(
      [codes(item), item.verdict, ...item.metrics.map(({ verdict }) => verdict)],
      ["hold some_slower", "not_enough_data", "no_change", "not_enough_data"],
    );
  });

  it("wrong results hold it, from old agents too, also when no metric is left to compare", async () => {
    for (const [model, failure] of [
      ["coded", { reason: "no", reason_code: "wrong_result" }],
      ["uncoded", { reason: "the result is wrong" }],
    ]) {
      const host = await server.newHost();
      for (let day = 0; day < 4; day++)
        await host.report({
          started_at: dayTime(day),
          device: { model, driver: day < 3 ? "1.0" : "3.0" },
          results: [day < 3 ? simulatedResult() : failedResult(failure)],
        });
      assert.equal(await gate("3.0", "--model", model), 2);
      const [item] = await server.items(`/api/v1/drivers?model=${model}`);
      assert.deepEqual(
        [codes(item), item.verdict, item.metrics],
        ["hold wrong_result", "not_enough_data", []],
      );
    }
  });

  it("hosts that all fall silent after a move turn a go into a hold, with no news from them", async (t) => {
    const own = await started(t, await server.newDatabase());
    const hosts = [await own.newHost(), await own.newHost(), await own.newHost()];
    for (const host of hosts)
      for (let days = 16; days > 5; days--)
        await host.report({
          started_at: new Date(Date.now() - days * 86_400_000).toISOString(),
          device: { driver: days > 9 ? "1.0" : "2.0" },
        });
    assert.equal((await own.command("drivers", "--gate", "2.0")).code, 0);
    await (
      await own.newHost()
    ).report({ started_at: new Date().toISOString(), device: { model: "another" } });
    assert.equal((await own.command("drivers", "--gate", "2.0")).code, 2);
    assert.equal(codes((await own.items("/api/v1/drivers"))[0]), "hold vanished");
  });

  it("a rollback is called one, and passes no gate", async () => {
    await importRows(server, history("back", "0.9", 10));
    const [item] = await server.items("/api/v1/drivers?model=back");
    assert.deepEqual([codes(item), item.rollback, await gate("0.9")], ["wait rollback", true, 3]);
  });

  it("kernels and firmware have a list of their own", async () => {
    const rows = simulateHistory("other", { hosts: 12, devices: 1, days: 16 }, (host, device, day) =>
      host < 4 && day >= 10 ? { kernel: "6.8", [READ]: 0.95 } : {},
    ).map((row) => `${row},${/other-[4-7],/.test(row) && row >= dayTime(9) ? "96.00.9F" : "96.00.89"}`);
    await server.succeed(
      "import",
      saved(["time,host,device,model,metric,value,unit,driver,kernel,firmware", ...rows].join("\n")),
    );
    assert.deepEqual(await server.items("/api/v1/drivers?model=other"), []);
    assert.deepEqual(
      (await server.items("/api/v1/rollouts?model=other")).map(
        (item) => `${item.subject} ${item.version_to} ${codes(item)}`,
      ),
      ["kernel 6.8 hold slower", "firmware 96.00.9F go no_harm"],
    );
    assert.equal((await server.items("/api/v1/rollouts?subject=firmware")).length, 1);
    assertError(
      await server.read("/api/v1/rollouts?subject=bios"),
      400,
      "bad_parameter",
      /kernel or firmware/,
    );
    const kernel = await server.command("rollouts", "--gate", "6.8");
    assertExit(kernel, 2, /6.8: hold/);
    assert.match(kernel.stdout, /6.8: .*\n +Decision: hold/);
    const firmware = await server.command("rollouts", "--subject", "firmware", "--gate", "96.00.9F");
    assertExit(firmware, 0, /96.00.9F: go/);
    assert.match(firmware.stdout, /Decision: go/);
  });

  it("an alert tells of a go once, of a hold when it begins, and of its end", async (t) => {
    const [plain, chat] = [await webhookReceiver(t), await webhookReceiver(t)];
    const own = await started(t, await server.newDatabase(), [
      "--webhook",
      plain.url,
      "--slack-webhook",
      chat.url,
    ]);
    const told = () => plain.taken().flatMap(({ alerts }) => alerts.filter(({ finding }) => finding.rollout));
    await importRows(own, history("M", "2.0", 10, undefined, 11));
    await importRows(own, history("M", "2.0", 10, undefined, 14));
    await importRows(own, history("M", "2.0", 10, undefined, 15));
    await until(() => chat.taken().length > 0);
    assert.equal(chat.taken().length, 1, JSON.stringify(chat.taken()));
    assert.match(
      chat.taken()[0].text,
      /^Rollout of driver 1.0 to 2.0 on M: go\n10 devices moved.*\nThe rollout can go on.$/,
    );

    const host = await own.newHost("M-0");
    const device = { model: "M", driver: "2.0", uid: "gpu9" };
    await host.report({ started_at: dayTime(13), device: { ...device, driver: "1.0" } });
    const bad = await host.report({ started_at: dayTime(14), device, results: [failedResult()] });
    await until(() => told().length === 2);
    const { decision, advice, reasons } = (await own.items("/api/v1/drivers"))[0];
    const { rollout } = told()[1].finding;
    assert.deepEqual([rollout.decision, rollout.advice, rollout.reasons], [decision, advice, reasons]);
    await own.sql("UPDATE webhooks SET minute_began = '-infinity'");
    await own.succeed("exclude", bad.id);
    await until(() => told().length === 3);
    assert.deepEqual(
      told().map(({ event, finding }) => `${event} ${finding.state}`),
      ["cleared resolved", "opened open", "resolved withdrawn"],
    );
    for (const message of plain.taken()) assertFits(message, "components", "schemas", "AlertMessage");
  });
});
