// Choices on the dashboard: nothing moves under the pointer, everything can be undone, and nothing is forgotten.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { button, card, launchBrowser, openAs, press, settled, tableOf } from "../support/browser.js";
import { findingsOf, importRows, simulateHistory, slowFrom } from "../support/history.js";
import { PLAIN_SERVER } from "../support/programs.js";
import { Server } from "../support/server.js";

const PHONE = { viewport: { width: 375, height: 700 } };

describe("choices on the dashboard", () => {
  const server = new Server(undefined, PLAIN_SERVER);
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  async function openFinding(model, options, rows = slowFrom(model, 20)) {
    await importRows(server, rows);
    const [finding] = await findingsOf(server, model);
    return {
      finding,
      ...(await openAs(browser, server, "operator", `?view=finding&id=${finding.id}`, options)),
    };
  }
  const stateOf = async (model) => (await findingsOf(server, model)).map(({ state }) => state).join();
  const boxes = (page) =>
    page
      .locator("main button")
      .evaluateAll((all) =>
        all.map((one) => [one.textContent.split(" (")[0], one.getBoundingClientRect().toJSON()]),
      );
  const focused = (page) => page.evaluate(() => document.activeElement.textContent);

  for (const [model, options] of [
    ["desktop", {}],
    ["phone", PHONE],
  ])
    it(`a double click acknowledges once, and no choice moves a control or the focus, on a ${model}`, async () => {
      const { page, finding, problems } = await openFinding(model, options);
      await button(page, "Acknowledge").scrollIntoViewIfNeeded();
      const places = await boxes(page);
      await button(page, "Acknowledge").dblclick({ delay: 120 });
      await page.locator(".badge", { hasText: "acknowledged" }).waitFor();
      await button(page, "Acknowledge").click({ force: true });
      await settled(page);
      assert.deepEqual(
        (await findingsOf(server, model))[0].history.map(({ action }) => action),
        ["acknowledge"],
      );
      assert.deepEqual([await boxes(page), await focused(page)], [places, "Acknowledge"]);

      const [{ device_id }] = finding.signals;
      for (const [query, names] of [
        [`finding&id=${finding.id}`, ["Accept as normal", "Reopen"]],
        [`device&id=${device_id}`, ["Retire", "Restore"]],
        [`run&id=${finding.run}`, ["Exclude", "Include"]],
      ]) {
        await page.goto(`${server.url}/?view=${query}`);
        for (const name of names) {
          await button(page, name).scrollIntoViewIfNeeded();
          await settled(page);
          const own = async () => (await boxes(page)).filter(([text]) => names.includes(text));
          const before = await own();
          await press(page, name);
          assert.deepEqual([await own(), await focused(page)], [before, name], name);
        }
      }
      assert.deepEqual(problems, []);
    });

  it("the rest of a double click does not land on the page that a choice leads to", async () => {
    const { page } = await openFinding("stray");
    const { x, y } = await button(page, "Exclude its first run").boundingBox();
    await page.evaluate(() => (performance.now = () => 0)); // so that a slow machine stays within the double click
    await page.mouse.click(x + 9, y + 9);
    await button(page, "Include").waitFor();
    await button(page, "Include").evaluate(
      (include, [left, top]) =>
        Object.assign(include.style, { position: "fixed", left: `${left}px`, top: `${top}px`, zIndex: 9 }),
      [x, y],
    );
    let posts = 0;
    page.on("request", (request) => (posts += request.method() === "POST"));
    await page.mouse.click(x + 9, y + 9);
    await settled(page);
    assert.equal(posts, 0);
    await press(page, "Include");
    assert.equal(posts, 1);
  });

  it("Undo brings back the state before, and not just an open one, and leads back from another page", async () => {
    const { page, finding } = await openFinding("undo");
    await press(page, "Acknowledge");
    assert.equal(await press(page, "Accept as normal"), "Accepted as normal.");
    assert.equal(await press(page, "Undo"), "That is undone.");
    assert.deepEqual(
      [await stateOf("undo"), await button(page, "Undo").isDisabled()],
      ["acknowledged", true],
    );
    await press(page, "Retire undo-0 gpu0");
    assert.equal(await stateOf("undo"), "");
    await press(page, "Undo");
    await page.getByRole("heading", { name: finding.title }).waitFor();
    assert.equal(await stateOf("undo"), "acknowledged");

    await press(page, "Accept as normal");
    await server.succeed("reopen", finding.id);
    assert.match(await press(page, "Undo"), /^Not undone: that is no longer the latest choice/);
    assert.equal(await stateOf("undo"), "open");
  });

  it("every note stays, with who wrote it, and none stands in place of the cause", async () => {
    const fading = (days) =>
      simulateHistory("notes", { days }, (host, device, day) => ({
        "memory.read": host + device ? 1 : 1 - 0.006 * day,
      }));
    const { page, finding } = await openFinding("notes", {}, fading(30));
    await page.getByLabel("Note").fill("ticket 1");
    await press(page, "Acknowledge");
    await server.succeed("acknowledge", finding.id, "--note", "riser ordered");
    await press(page, "Accept as normal");
    await importRows(server, fading(60));
    await page.reload();
    const past = await card(page, "Who did what").innerText();
    assert.match(
      past,
      /is worse, or covers more[^]*Accepted as normal by token \d+ on [^]*Acknowledged by \w+ on .*\s+riser ordered[^]*Acknowledged by token \d+ on .*\s+ticket 1/,
    );
    await page.goto(`${server.url}/?view=findings&model=notes`);
    assert.match(
      await page.locator(".findings li").innerText(),
      /^open[^]*slower bit by bit[^]*Note: riser ordered/,
    );
  });

  it("retired devices and excluded runs are listed, and a row stays in its place when it is taken back", async () => {
    await importRows(server, slowFrom("left", 20));
    await server.succeed("retire", "--host", "left-1");
    const [run] = await server.items("/api/v1/runs?host=left-2&limit=1");
    await server.succeed("exclude", run.id);
    const { page, problems } = await openAs(browser, server, "operator", "?view=left-out");
    const names = async () => (await tableOf(page, "Retired devices")).map(([name]) => name);
    const [places, listed] = [await boxes(page), await names()];
    assert.equal(await press(page, "Restore"), `${listed[0]} is restored.`);
    assert.deepEqual([await boxes(page), await names()], [places, listed]);
    assert.deepEqual(
      (await server.items("/api/v1/retired-devices?host=left-1")).map(({ uid }) => `left-1 ${uid}`),
      [listed[1]],
    );
    await press(page, "Undo");
    assert.equal((await server.items("/api/v1/retired-devices?host=left-1")).length, 2);
    await press(page, "Include", page.getByRole("row", { name: "left-2" }));
    assert.deepEqual([(await server.read(`/api/v1/runs/${run.id}`)).json.excluded_at, problems], [null, []]);
  });

  it("Back and a reload return to the scroll position and to the link that had the focus", async () => {
    await importRows(
      server,
      simulateHistory("long", { hosts: 15, days: 3 }, () => ({})),
    );
    const { page } = await openAs(browser, server, "read", "?view=model&model=long&sort=host", {
      viewport: { width: 1280, height: 400 },
    });
    const link = card(page, "Ranking").getByRole("link", { name: "long-11 gpu1" });
    await link.scrollIntoViewIfNeeded();
    const place = async () => (
      await settled(page),
      page.evaluate(() => [scrollY, document.activeElement.textContent])
    );
    const [top] = await place();
    assert.ok(top > 400);
    await link.click();
    assert.equal((await place())[0], 0);
    await page.goBack();
    await link.waitFor();
    assert.deepEqual(await place(), [top, "long-11 gpu1"]);
    await page.reload();
    await link.waitFor();
    assert.deepEqual(await place(), [top, "long-11 gpu1"]);
    await button(page, "Next").click();
    await page.getByText("26–30 of 30").waitFor();
    assert.equal((await place())[1], "Next");
  });
});
