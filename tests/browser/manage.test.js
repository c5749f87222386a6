// Looking after a fleet from the dashboard: maintenance, hosts, cards, references, tokens, alerts and the audit log.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { button, card, launchBrowser, openAs, press, settled, tableOf } from "../support/browser.js";
import { findingsOf, importRows, slowFrom } from "../support/history.js";
import { mailReceiver } from "../support/mail.js";
import { cardUid, importSwap } from "../support/moves.js";
import { PLAIN_SERVER } from "../support/programs.js";
import { bearer, Server, started } from "../support/server.js";

describe("managing a fleet from the dashboard", () => {
  const server = new Server(undefined, PLAIN_SERVER);
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
    await importRows(server, slowFrom("M", 20));
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  async function fill(page, form, fields) {
    for (const [label, text] of Object.entries(fields))
      await page.getByRole("form", { name: form }).getByLabel(label).fill(text);
    return press(page, form);
  }
  const go = (page, query) => page.goto(`${server.url}/${query}`).then(() => settled(page));

  it("labels are edited, a label is silenced until a date, and the fleet is then not called well", async () => {
    const { page, problems } = await openAs(browser, server, "admin", "?view=host&name=M-0", {
      timezoneId: "Europe/Berlin",
    });
    await page.getByRole("link", { name: "Settings" }).click();
    await page.getByLabel("KEY=VALUE").fill("rack=b4, row=2");
    await button(page, "Save the labels").click();
    await page.getByText(/^Not done: .*a line of its own/).waitFor();
    await fill(page, "Save the labels", { "KEY=VALUE": " rack = b4 \n\nrow=2" });
    await fill(page, "Save the labels", { "KEY=VALUE": "rack=b5" });
    await press(page, "Undo");
    assert.equal(await page.getByLabel("KEY=VALUE").inputValue(), "row=2\nrack=b4");

    await page.getByRole("link", { name: "Manage" }).click();
    const day = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10);
    assert.equal(
      await fill(page, "Silence", { "Host or label": "rack=b4", Until: `${day}T18:00`, Reason: "new PDUs" }),
      "Silenced 1 host.",
    );
    assert.deepEqual((await tableOf(page, "Silences"))[0].slice(0, 6), [
      "rack=b4",
      "1",
      `${day} 18:00`,
      "End",
      "active",
      "new PDUs",
    ]);
    assert.match((await server.items("/api/v1/silences"))[0].until, /T1[67]:00:00Z/);
    await page.getByRole("link", { name: "Fleet", exact: true }).click();
    await page.getByRole("heading", { name: "1 open finding silenced" }).waitFor();
    await page.getByText(`Silenced until ${day} 18:00`).waitFor();
    await page.getByRole("link", { name: "1 host silenced" }).click();
    await press(page, "End");
    await page.getByRole("link", { name: "Fleet", exact: true }).click();
    await page.getByRole("heading", { name: "1 finding needs you" }).waitFor();
    assert.deepEqual(problems, []);
  });

  it("an event shows on its hosts' charts, and in the cause of what began with it", async () => {
    const { page, problems } = await openAs(browser, server, "operator", "?view=host-settings&name=M-0");
    assert.equal(await button(page, "Rename").count(), 0);
    await fill(page, "Add the event", { When: "2025-01-20T12:00", "What was done": "BIOS updated" });
    await go(page, `?view=finding&id=${(await findingsOf(server, "M"))[0].id}`);
    assert.match(await card(page, "Likely cause").innerText(), /right after “BIOS updated”/);
    assert.match(await card(page, "Evidence").getByRole("img").textContent(), /BIOS updated/);
    assert.match(
      await card(page, "Evidence").locator(".legend").innerText(),
      /2025-01-20 12:00: BIOS updated/,
    );
    for (const query of ["name=M-1", "name=M-0&from=2025-01-22"]) {
      await go(page, `?view=host&${query}`);
      assert.doesNotMatch(await card(page, "History").textContent(), /BIOS/);
    }
    await go(page, "?view=maintenance");
    await press(page, "Remove");
    assert.deepEqual([await server.items("/api/v1/events"), problems], [[], []]);
  });

  it("a host is renamed and merged, an old link still leads to it, and both are undone", async () => {
    const { page, problems } = await openAs(browser, server, "admin", "?view=host-settings&name=M-4");
    const hosts = async () =>
      (await server.items("/api/v1/hosts"))
        .map(({ host }) => host)
        .filter((name) => /^(M-[45]|spare)$/.test(name));
    await fill(page, "Rename", { "A new name": "spare" });
    assert.deepEqual(await hosts(), ["M-5", "spare"]);
    await press(page, "Undo");
    await page.getByRole("heading", { name: "Settings of M-4" }).waitFor();
    assert.match(
      await fill(page, "Merge", { "merge this one into": "M-5" }),
      /^M-4 and its 60 runs are now part of M-5/,
    );
    await go(page, "?view=host&name=M-4");
    await page.getByText("formerly M-4").waitFor();
    assert.deepEqual([await page.locator("h1").innerText(), await hosts()], ["M-5", ["M-5"]]);
    await page.getByRole("link", { name: "Settings" }).click();
    await press(page, "Undo the merge of M-4");
    assert.deepEqual([await hosts(), problems], [["M-4", "M-5"], []]);
  });

  it("a moved card's page has its earlier history, and says whether the fault came along", async () => {
    await importSwap(server, "C", {}, (number) => (number ? 1 : 0.8));
    await importSwap(server, "S", {}, (_, host) => (host ? 1 : 0.8));
    const { page, problems } = await openAs(browser, server, "read");
    for (const [model, verdict, traces] of [
      ["C", /so the card is at fault/, ["present", "gone"]],
      ["S", /So the slot or the host is at fault/, ["gone", "present"]],
    ]) {
      const [{ id }] = await server.items(`/api/v1/devices?host=${model}-1&device=${cardUid(model, 0)}`);
      await go(page, `?view=device&id=${id}`);
      assert.match(await card(page, "Moves").innerText(), verdict);
      assert.deepEqual((await tableOf(page, "Moves"))[0].slice(1), traces);
      assert.match(
        (await card(page, "History").locator(".legend a").allInnerTexts()).join(),
        new RegExp(`^${model}-1 GPU-\\w+,${model}-0 GPU-\\w+$`),
      );
      assert.equal(await card(page, "History").locator("[aria-label=dot] circle").count(), 22);
    }
    assert.deepEqual(problems, []);
  });

  it("a reference is pinned, removed and put back as it was", async () => {
    await server.act("references", {
      model: "M",
      file: "vendor.csv",
      values: [{ metric: "memory.read", method: 0, unit: "GB/s", value: 990.25 }],
    });
    const pinned = async () =>
      (await server.items("/api/v1/references")).map(({ host, values, tolerance }) => [
        host,
        values?.[0].value,
        tolerance,
      ]);
    const { page, problems } = await openAs(browser, server, "admin", "?view=references");
    await page.getByRole("combobox", { name: "Model" }).selectOption("M");
    await fill(page, "Pin", { "Host or label": "M-2", Tolerance: "7" });
    assert.deepEqual(
      [await pinned(), (await tableOf(page, "Pinned"))[0].slice(0, 4)],
      [[["M-2", undefined, 0.07]], ["M", "M-2", "7.0%", "1"]],
    );
    await press(page, "Undo");
    await press(page, "Remove");
    assert.deepEqual(await pinned(), []);
    await press(page, "Undo");
    assert.deepEqual([await pinned(), problems], [[[null, 990.25, null]], []]);
  });

  it("a token is made, and revoked only after a question; the audit log has both, the newest first", async () => {
    for (let i = 0; i < 25; i++) await server.act("tokens", { name: `older ${i}`, scope: "read" });
    const { page } = await openAs(browser, server, "admin", "?view=tokens");
    await fill(page, "Create", { "whom it is for": "night shift" });
    const token = await page.locator("pre").innerText();
    const status = async () => (await server.request("GET", "/api/v1/summary", bearer(token))).status;
    const row = page.getByRole("row", { name: "night shift" });
    await button(row, "Revoke").click(); // visit() answers no
    await settled(page);
    assert.equal(await status(), 200);
    page.removeAllListeners("dialog").on("dialog", (dialog) => dialog.accept());
    await press(page, "Revoke", row);
    assert.equal(await status(), 401);
    await page.getByRole("link", { name: "Audit log" }).click();
    const rows = await tableOf(page, "The newest first");
    assert.deepEqual(
      rows.slice(0, 2).map((cells) => [cells[2], /night shift/.test(cells[3])]),
      [
        ["revoke token", true],
        ["create token", true],
      ],
    );
    await button(page, "Next").click();
    await page.getByText(/^26–/).waitFor();
    assert.notDeepEqual((await tableOf(page, "The newest first"))[0], rows[0]);
  });

  it("a test alert is sent to one destination, and a refusal is shown as one", async (t) => {
    const mail = await mailReceiver(t, { refuses: (address) => address.startsWith("gone") });
    const own = await started(t, await server.newDatabase(), [
      ...mail.settings,
      "--smtp-plain",
      "--email",
      "ops@example.org severity=critical",
      "--email",
      "gone@example.org",
    ]);
    const { page } = await openAs(browser, own, "admin", "?view=alerts");
    assert.equal(
      await press(page, "Send a test", page.getByRole("row", { name: "severity=critical" })),
      "The e-mail to ops@example.org took a test message.",
    );
    assert.match(
      await press(page, "Send a test", page.getByRole("row", { name: "gone@" })),
      /^Not done: cannot send the e-mail to gone/,
    );
    assert.deepEqual(
      mail.mails.map(({ address }) => address),
      ["ops@example.org"],
    );
  });
});
