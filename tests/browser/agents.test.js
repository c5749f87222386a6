import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { card, launchBrowser, openAs, press, settled, tableOf, visit } from "../support/browser.js";
import { Server, started } from "../support/server.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const DAEMON = { check_in_s: 60, next_run_at: "2030-01-01T03:00:00Z" };

describe("agents on the dashboard", () => {
  const server = new Server();
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  const open = async (query, scope = "admin") =>
    visit(browser, `${server.url}/${query}#token=${await server.token(scope)}`);

  it("a host whose only driver is broken shows its cause before it has any run", async () => {
    const host = await server.newHost("broken");
    await host.checkIn({ notices: [{ kind: "driver", message: `the driver ${MARKUP} failed` }] });
    const { page, problems } = await open("");
    assert.deepEqual((await tableOf(page, "Agents in trouble"))[0].slice(0, 2), [
      "broken",
      `driver the driver ${MARKUP} failed`,
    ]);
    await page.getByRole("link", { name: "broken" }).click();
    assert.match((await tableOf(page, "Agent"))[0].join(), /no daemon.*failed/);
    await server.succeed("host", "revoke", "broken");
    await page.reload();
    assert.match((await tableOf(page, "Agent"))[0].join(), /its key is revoked(?!.*failed)/);
    assert.deepEqual(problems, []);
  });

  it("an admin asks a host, a label, a model and a device for a run; a reader cannot", async () => {
    const host = await server.newHost("lab-1", { rack: "b4" });
    await host.report();
    await server.analysed();
    const [{ id }] = await server.items("/api/v1/devices?host=lab-1");
    await host.checkIn({ daemon: DAEMON });
    for (const [query, uid] of [
      ["?view=host&name=lab-1", undefined],
      ["?label=rack%3Db4", undefined],
      ["?view=model", "gpu0"],
      [`?view=device&id=${id}`, "gpu0"],
    ]) {
      const { page, problems } = await open(query);
      await page.getByRole("button", { name: "Measure now" }).click();
      await page.getByText("Asked 1 host.", { exact: true }).waitFor();
      const done = (await host.checkIn({ daemon: DAEMON })).requests;
      assert.deepEqual([done.map(({ device }) => device?.uid), problems], [[uid], []], query);
      await host.checkIn({ daemon: DAEMON, done });
    }
    const { page } = await open("?view=agents&label=rack%3Db4", "read");
    assert.deepEqual(
      (await tableOf(page, "Requested runs")).map((row) => row.at(-1)),
      ["done", "done", "done", "done"],
    );
    assert.match((await tableOf(page, "Enrolled hosts")).join(), /^lab-1,.*2030-01-01 03:00/);
    assert.equal(await page.getByRole("button", { name: "Measure now" }).count(), 0);
  });

  it("a silent agent is in trouble, and only those in trouble are asked, counted and cancelled", async (t) => {
    const own = await started(t, await server.newDatabase());
    const hosts = {};
    for (const name of ["well", "broken", "silent", "stopped"]) {
      hosts[name] = await own.newHost(name, { rack: "b4" });
      for (let day = name === "silent" ? 19 : 9; day >= (name === "silent" ? 10 : 0); day--)
        await hosts[name].report({ started_at: new Date(Date.now() - day * 86_400_000).toISOString() });
      if (name !== "silent")
        await hosts[name].checkIn({
          daemon: DAEMON,
          notices: name === "broken" ? [{ kind: "driver", message: "m" }] : [],
        });
    }
    await own.sql(`UPDATE agents SET checked_in_at = now() - interval '2 hours', daemon_seen_at = now() - interval '2 hours'
                   WHERE host_id = (SELECT id FROM hosts WHERE name = 'stopped')`);
    await own.succeed("analyse");
    const { page, problems } = await openAs(
      browser,
      own,
      "operator",
      "?view=agents&label=rack%3Db4&with=trouble",
    );
    const names = async () =>
      (await tableOf(page, "Enrolled hosts")).map((row) => `${row[0]} ${row.at(-1).split(" ")[0]}`);
    assert.deepEqual(await names(), ["broken driver", "silent silent", "stopped silent"]);
    assert.match(await press(page, "Measure now (3 hosts)"), /^Asked 3 hosts/);
    const open = async () =>
      (await own.items("/api/v1/requests"))
        .filter(({ state }) => state !== "cancelled")
        .map(({ host }) => host)
        .sort();
    assert.deepEqual(await open(), ["broken", "silent", "stopped"]);
    assert.equal(
      (await hosts.broken.checkIn({ daemon: DAEMON, notices: [{ kind: "driver", message: "m" }] })).requests
        .length,
      1,
    );
    await press(page, "Cancel", card(page, "Requested runs").getByRole("row", { name: "broken" }));
    assert.deepEqual(
      (await hosts.broken.checkIn({ daemon: DAEMON, notices: [{ kind: "driver", message: "m" }] })).requests,
      [],
    );
    await press(page, "Undo");
    assert.match(await press(page, "Cancel all open"), /^Cancelled 3 requests/);
    assert.deepEqual([await open(), problems], [[], []]);

    await hosts.well.checkIn({ notices: [{ kind: "driver", message: "m" }] });
    assert.match(await press(page, "Measure now (3 hosts)"), /^Not done: that would now ask 4 hosts/);
    assert.deepEqual(await open(), []);

    await page.getByRole("link", { name: "Fleet", exact: true }).click();
    await page.locator(".tiles .bad", { hasText: /^2 silent agents/ }).click();
    await card(page, "Enrolled hosts").getByRole("link", { name: "silent" }).click();
    await card(page, "Findings")
      .getByRole("link", { name: /^silent/ })
      .click();
    await press(page, "Accept as normal");
    await page.getByRole("link", { name: "Fleet", exact: true }).click();
    assert.deepEqual(
      (await tableOf(page, "Agents in trouble")).map(([host]) => host),
      ["broken", "stopped", "well"],
    );
    await hosts.stopped.checkIn({ daemon: DAEMON });
    await page.reload();
    await settled(page);
    assert.equal(await page.locator(".tiles .bad").count(), 0);
  });

  it("a disturbed run says why", async () => {
    const run = await (await server.newHost()).report({ disturbed: MARKUP });
    const { page, problems } = await open(`?view=run&id=${run.id}`);
    await page.getByText(`The agent says: ${MARKUP}. Analysis leaves this run out.`).waitFor();
    await settled(page);
    assert.deepEqual(problems, []);
  });
});
