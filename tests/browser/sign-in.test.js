// Signing in to the dashboard: by a link, by the form, by single sign-on, and again when it has ended.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { button, card, launchBrowser, press, settled, visit } from "../support/browser.js";
import { importRows, slowFrom } from "../support/history.js";
import { Server, started } from "../support/server.js";

describe("signing in", () => {
  const server = new Server();
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
    await importRows(server, slowFrom("M", 20));
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  async function submit(page, token) {
    await page.getByLabel("Token").fill(token);
    await button(page, "Sign in").click();
  }

  it("a spent link locks out nobody who is signed in, and tells anyone else why", async () => {
    const link = `${server.url}/?view=findings#token=${(await server.act("tokens", { scope: "read", uses: 1 })).token}`;
    const { page } = await visit(browser, link);
    await page.getByRole("link", { name: /^M-0 gpu0/ }).waitFor();
    await page.goto("about:blank");
    await page.goto(link);
    await page.getByRole("link", { name: /^M-0 gpu0/ }).waitFor();
    assert.match(await page.getByRole("alert").innerText(), /still signed in/);
    const other = await visit(browser, link);
    assert.match(await other.page.locator("form").getByRole("alert").innerText(), /the token is used up/);
  });

  it("the form leads back to the page that was asked for", async (t) => {
    const open = await started(t, new Server(["--database", server.conninfo()]), ["--public-read"]);
    const [{ id }] = await server.items("/api/v1/findings");
    const url = `${open.url}/?view=finding&id=${id}`;
    for (const name of ["Sign in", "sign in with an admin token"]) {
      const { page } = await visit(browser, url);
      await page.getByRole("link", { name, exact: true }).click();
      await submit(page, await server.token("operator"));
      await button(page, "Acknowledge").waitFor();
      assert.equal(page.url(), url);
    }
  });

  it("an ended sign-in shows the form, stops polling, and leaves the rate limit alone", async () => {
    for (const meetsIt of ["by polling", "by a click"]) {
      const { token, id } = await server.act("tokens", { scope: "read" });
      const page = await browser.newPage();
      await page.clock.install();
      await page.goto(`${server.url}/?view=host&name=M-0#token=${token}`);
      await card(page, "Runs").getByRole("table").waitFor();
      await settled(page);
      await server.act(`tokens/${id}/revoke`);
      if (meetsIt === "by polling") await page.clock.fastForward(61_000);
      else await page.getByRole("link", { name: "gpu1" }).first().click();
      await page.getByText("Your sign-in has ended").waitFor();
      await settled(page);
      const [url, asked] = [page.url(), []];
      page.on("request", (request) => asked.push(request.url()));
      for (let minute = 0; minute < 5; minute++) await page.clock.fastForward(61_000);
      assert.deepEqual([asked, await page.context().cookies()], [[], []], meetsIt);
      await submit(page, await server.token("read"));
      await card(page, "Runs").getByRole("table").waitFor();
      assert.equal(page.url(), url);
    }
    for (let i = 0; i < 60; i++)
      await server.request("GET", "/api/v1/summary", { Cookie: `clfleet_sign_in=ended${i}` });
    const { page } = await visit(
      browser,
      `${server.url}/#token=${(await server.act("tokens", { scope: "read" })).token}`,
    );
    await page.getByRole("heading", { name: "1 finding needs you" }).waitFor();
  });

  it("a user of single sign-on needs no token, and a finding remembers the name", async (t) => {
    const settings = [
      "--trusted-proxy",
      "127.0.0.1",
      "--user-header",
      "X-Forwarded-User",
      "--user-scope",
      "operator",
    ];
    const behind = await started(t, new Server(["--database", server.conninfo()]), settings);
    const [{ id }] = await server.items("/api/v1/findings");
    const { page, problems } = await visit(browser, `${behind.url}/?view=finding&id=${id}`, {
      extraHTTPHeaders: { "X-Forwarded-User": "ops@example.org" },
    });
    await press(page, "Acknowledge");
    assert.match(await card(page, "Who did what").innerText(), /Acknowledged by ops@example.org/);
    await page.goto(`${behind.url}/?view=tokens`);
    await page.getByText("are for admins").waitFor();
    assert.deepEqual(problems, []);
    await page.route("**/api/**", (route) => route.fulfill({ status: 403, body: "the proxy's own form" }));
    await page.getByRole("link", { name: "Findings" }).click();
    await page.getByText("reload the page to sign in").first().waitFor();
  });
});
