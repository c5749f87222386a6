import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { launchBrowser, tableOf, visit } from "../support/browser.js";
import { failedResult, Server, simulatedResult } from "../support/server.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const bandwidths = (read, write) => [
  simulatedResult({ value: read, low: read - 2, high: read + 1 }),
  write
    ? simulatedResult({ metric: "memory.write", value: write })
    : failedResult({ metric: "memory.write", reason: MARKUP }),
];
const barWidths = (page) => page.$$eval("svg rect", (bars) => bars.map((bar) => bar.getBBox().width));
const hostsOf = async (page) => (await tableOf(page)).map(([host]) => host.split("\n")[0]);

describe("the bandwidth page", () => {
  const server = new Server();
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
    await (await server.newHost("lab-1", { rack: "b4" })).report({ results: bandwidths(4000, 3000) });
    await (await server.newHost("lab-2")).report({ results: bandwidths(2000, 3500) });
    const marked = await server.newHost(MARKUP, { note: MARKUP });
    await marked.report({ device: { model: MARKUP, driver: MARKUP }, results: bandwidths(40) });
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  const signedIn = async (where = server, query = "", options = {}) =>
    visit(browser, `${where.url}/${query}#token=${await where.token("read")}`, options);

  async function ownServer(t, ...args) {
    const own = new Server();
    t.after(() => own.stop());
    return own.start(args);
  }

  it("a link signs the browser in, leaves no token behind, and shows the chart and the table", async () => {
    const { page, problems } = await signedIn();
    assert.deepEqual((await tableOf(page))[1], [
      "lab-1\nrack=b4",
      "Simulated GPU\ngpu0",
      "1.0\nSimulated",
      "4,000.0\n3,998.0 – 4,001.0",
      "3,000.0",
      "–",
      "–",
      "2025-12-01 03:00",
    ]);
    const [slow, fast, small] = await barWidths(page);
    assert.ok(Math.abs(fast / slow - 2) < 0.01 && Math.abs(fast / small - 100) < 1);
    assert.match(await page.locator("svg").textContent(), /GB\/s, higher is better/);
    assert.deepEqual([page.url(), await page.evaluate(() => document.cookie)], [`${server.url}/`, ""]);
    await page.reload();
    assert.deepEqual(await hostsOf(page), ["lab-2", "lab-1", MARKUP]);
    assert.deepEqual(problems, []);
  });

  it("a window with no room for the chart causes no error", async () => {
    const { page, problems } = await signedIn(server, "", { viewport: { width: 40, height: 400 } });
    await page.locator("svg rect").first().waitFor({ state: "attached" });
    assert.deepEqual(problems, []);
  });

  it("a failure has no bar and no number, and markup stays text", async () => {
    const { page, problems } = await signedIn(server, "?metric=memory.write");
    const row = (await tableOf(page))[2];
    assert.deepEqual([row[0], row[4]], [`${MARKUP}\nnote=${MARKUP}`, `failed\n${MARKUP}`]);
    assert.equal((await barWidths(page)).length, 2);
    assert.match(await page.locator("main").innerText(), /A measurement failed on 1 device/);
    assert.deepEqual([await page.locator("main img").count(), problems], [0, []]);
  });

  it("the metric and the search are in the address, and Back undoes a switch", async () => {
    const { page } = await signedIn();
    await page.getByRole("button", { name: "Write" }).click();
    await page.getByRole("button", { name: "Write", pressed: true }).waitFor();
    assert.deepEqual(await hostsOf(page), ["lab-1", "lab-2", MARKUP]);
    await page.goBack();
    await page.getByRole("button", { name: "Read", pressed: true }).waitFor();
    await page.getByLabel("Search").fill("RACK=b4");
    await page.waitForURL(/search=/);
    await page.reload();
    assert.deepEqual(await hostsOf(page), ["lab-1"]);
    await page.getByLabel("Search").fill("nothing");
    await page.getByText("No device matches").waitFor();
  });

  it("without a link it asks for a token, explains a refusal, and signs out", async () => {
    const { page } = await visit(browser, server.url);
    const submit = async (token) => {
      await page.getByLabel("Token").fill(token);
      await page.getByRole("button", { name: "Sign in" }).click();
    };
    await submit("made-up");
    await page.getByText("does not know that token").waitFor();
    await submit(await server.token("enroll"));
    await page.getByText("for enrolling hosts").waitFor();
    await submit(await server.token("admin"));
    assert.equal((await tableOf(page)).length, 3);
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Token").waitFor();
    assert.equal((await page.request.get(`${server.url}/api/v1/devices`)).status(), 401);
  });

  it("it fits a phone", async () => {
    const { page } = await signedIn(server, "", { viewport: { width: 375, height: 700 } });
    await tableOf(page);
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 375);
  });

  it("an empty public server shows how to enrol, and a full one has pages", async (t) => {
    const own = await ownServer(t, "--public-read");
    const { page, problems } = await visit(browser, own.url);
    await page.getByText(`clfleet-agent enroll --server ${own.url} --token`).waitFor();
    const host = await own.newHost("many");
    for (let i = 1; i <= 45; i++)
      await host.report({ device: { uid: `gpu${i}` }, results: bandwidths(100 + i, 1) });
    await page.reload();
    assert.equal((await tableOf(page)).length, 40);
    await page.getByRole("button", { name: "Next" }).click();
    await page.getByText("Page 2 of 2").waitFor();
    assert.deepEqual(
      (await tableOf(page)).map((row) => row[1].split("\n")[1]),
      ["gpu41", "gpu42", "gpu43", "gpu44", "gpu45"],
    );
    assert.deepEqual(problems, []);
  });

  it("when the database is away it says so, and shows no numbers", async (t) => {
    const owner = await ownServer(t);
    const front = new Server(["--database", owner.conninfo()]);
    t.after(() => front.stop());
    await front.start(["--public-read"]);
    await owner.stop();
    const { page } = await visit(browser, front.url);
    assert.match(await page.getByRole("alert").innerText(), /the database is not available/);
  });
});
