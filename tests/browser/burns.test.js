import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { card, launchBrowser, settled, tableOf, visit } from "../support/browser.js";
import { burnResults } from "../support/burn.js";
import { Server } from "../support/server.js";

describe("burns and reports on the dashboard", () => {
  const server = new Server();
  let browser, host;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
    host = await server.newHost("lab-1", { rack: "b4" });
    await host.report({ results: burnResults() });
    await host.report({ device: { uid: "gpu1" }, results: burnResults({ failure: "wrong_result" }) });
    await server.analysed();
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  const open = async (query) => visit(browser, `${server.url}/${query}#token=${await server.token("admin")}`);

  it("a host lists its burns, draws their curves together, and places a wrong result", async () => {
    const { page, problems } = await open("?view=host&name=lab-1");
    assert.deepEqual((await tableOf(page, "Burns")).map((row) => row.slice(1, 4).join()).sort(), [
      "gpu0,passed 10 min,800,000",
      "gpu1,failed simulated wrong_result,–",
    ]);
    await card(page, "Burns").getByRole("row", { name: /gpu1/ }).getByRole("link").first().click();
    assert.deepEqual(await tableOf(page, "Wrong results"), [
      ["12.5 s", "burn.matrix", "3", "work-item 77 on compute unit 5", "0x00000001", "0x00000003"],
    ]);
    assert.equal(await card(page, "Speed").locator("[aria-label=line]").count(), 2);
    await page.goBack();
    await page.getByRole("link", { name: "Compare the curves of 2" }).click();
    await settled(page);
    assert.equal(await card(page, "Speed").locator("[aria-label=line]").count(), 4);
    assert.deepEqual(problems, []);
  });

  it("a burn can be asked for only once the host allows it, and for no longer", async () => {
    const { page } = await open("?view=host&name=lab-1");
    await tableOf(page, "Agent");
    assert.equal(await page.getByRole("button", { name: /Burn/ }).count(), 0);
    const daemon = { check_in_s: 60, allowed_burn_s: 300 };
    await host.checkIn({ daemon });
    await page.reload();
    await page.getByRole("button", { name: "Burn for 5 min" }).click();
    await page.getByText("a burn of 5 min").waitFor();
    assert.ok((await host.checkIn({ daemon })).requests.some(({ burn_s }) => burn_s === 300));
  });

  it("a label, a host and a device each lead to their report", async () => {
    const [{ id }] = await server.items("/api/v1/devices?device=gpu1");
    for (const [query, title, rows] of [
      ["?label=rack%3Db4", "Acceptance report: rack=b4", 2],
      ["?view=host&name=lab-1", "Acceptance report: lab-1", 2],
      [`?view=device&id=${id}`, "Device report: lab-1 gpu1", 1],
    ]) {
      const { page, problems } = await open(query);
      await page.goto(
        new URL(await page.getByRole("link", { name: "Report" }).getAttribute("href"), page.url()).href,
      );
      assert.deepEqual([await page.title(), await page.locator("[data-verdict]").count()], [title, rows]);
      assert.match(await page.locator(".verdict").innerText(), /^Failed\./);
      assert.deepEqual(problems, []);
    }
  });
});
