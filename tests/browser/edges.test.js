// The dashboard with odd texts, odd documents, no data, no access and no database.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  card,
  download,
  everyPage,
  launchBrowser,
  openAs,
  settled,
  tableOf,
  visit,
} from "../support/browser.js";
import { dayTime } from "../support/fleet.js";
import { failedResult, Server, simulatedResult, started } from "../support/server.js";

const MARKUP = "<img src=x onerror=alert(1)>";
/** Its one destination has a label that no host has, so nothing is sent. */
const NO_MAIL = ["--smtp-server", "smtp://127.0.0.1:1", "--email-from", "clfleet@example.org"];

describe("the dashboard at its edges", () => {
  const server = new Server();
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start(["--email", `ops@example.org label=a="${MARKUP}"`, ...NO_MAIL]);
    const axis = { label: MARKUP, unit: MARKUP };
    const curves = ["line", "bars", "spans"].map((kind) => ({
      ...{ kind, title: MARKUP, x: axis, y: axis },
      series: [{ name: MARKUP, points: [[kind === "bars" ? MARKUP : 1, 2, MARKUP]] }],
    }));
    for (const [name, value] of [
      ["lab-1", 4000],
      ["=lab,2", 4001],
      [MARKUP, 2000],
    ]) {
      const host = await server.newHost(name, { [MARKUP.replaceAll("=", "")]: MARKUP });
      for (let day = 0; day < 4; day++)
        await host.report({
          started_at: dayTime(day),
          device: { model: MARKUP, uid: MARKUP, platform: MARKUP, driver: `${MARKUP}${day >> 1}` },
          context: { kernel: MARKUP + name },
          health: { [MARKUP]: MARKUP },
          results: [
            simulatedResult({
              metric: MARKUP,
              unit: MARKUP,
              description: MARKUP,
              value,
              notes: [MARKUP],
              samples: [value],
              curves,
            }),
            name === "lab-1"
              ? failedResult({ metric: "custom.sum", reason: MARKUP })
              : simulatedResult({ metric: "custom.sum" }),
          ],
        });
    }
    await server.act("events", { text: MARKUP, time: dayTime(1.5) });
    await server.act("tokens", { scope: "read", name: MARKUP });
    await server.act("references", { model: MARKUP, host: "=lab,2" });
    await (await server.newHost("gone")).report({ device: { uid: MARKUP } });
    await server.succeed("retire", "--host", "gone");
    await server.succeed("analyse");
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  const signedIn = (query = "", scope = "read", options = {}) =>
    openAs(browser, server, scope, query, options);

  it("markup in names, labels, notes and curves stays text on every page", async () => {
    const pages = await everyPage((path) => server.items(`/api/v1/${path}`));
    const { page, problems } = await signedIn(pages.finding, "admin");
    await page.getByLabel("Note").fill(MARKUP);
    await page.getByRole("button", { name: "Acknowledge" }).click();
    await page.locator("blockquote", { hasText: MARKUP }).waitFor();
    for (const [name, query] of Object.entries(pages)) {
      await page.goto(`${server.url}/${query}`);
      await settled(page);
      assert.ok((await page.locator("main").innerText()).includes(MARKUP), name);
      assert.deepEqual([await page.locator("main img, [role=alert]").count(), problems], [0, []], name);
    }
    await page.getByLabel("Search").fill("<img");
    await page.getByRole("link", { name: `host ${MARKUP}` }).waitFor();
    assert.deepEqual([await page.locator("[role=search] img").count(), problems], [0, []]);
  });

  it("a failure has no mark and no number, and a download runs no formula", async () => {
    const { page } = await signedIn("?view=model&metric=custom.sum");
    assert.match(await card(page, "Distribution").innerText(), /1 failed, with no mark/);
    assert.deepEqual((await tableOf(page, "Ranking"))[0].slice(2, 7), ["–", "–", "–", "–", "failed"]);
    assert.match(await download(page, page.getByLabel("Download standings")), /^"'=lab,2",/m);
  });

  it("curves and samples of the wrong form are left out, and the rest is drawn", async () => {
    const series = [null, { name: 7, points: [[0, 1], [1, "x"], 3, [2, 5], [4, 9]] }];
    const curves = [1, { kind: "line" }, { kind: "line", title: "Kept", x: { scale: "log" }, series }];
    const results = [simulatedResult({ curves, notes: { a: 1 }, cold: "yes", tuning: null })];
    const run = await (await server.newHost()).report({ results });
    const { page, problems } = await signedIn(`?view=run&id=${run.id}`, "read", {
      viewport: { width: 40, height: 400 },
    });
    assert.deepEqual([await card(page, "Kept").locator("circle").count(), problems], [2, []]);
  });

  it("a run whose stored bytes have changed is not shown as valid", async () => {
    const run = await (await server.newHost()).report();
    await server.sql(`UPDATE runs SET body = body || ' ' WHERE id = '${run.id}'`);
    const { page } = await signedIn(`?view=run&id=${run.id}`);
    assert.match(await page.getByRole("alert").innerText(), /no longer match/);
  });

  it("an address that names nothing says so", async () => {
    const { page } = await signedIn();
    for (const [query, cause] of [
      ["nowhere", /no page “nowhere”/],
      ["device&id=999", /no device 999/],
      ["device&id=x", /device_id: must be/],
      ["host&name=x", /host “x”/],
      ["run&id=1", /UUID/],
      ["finding&id=f0", /no finding f0/],
      ["compare&of=host:x", /no results of host:x/],
    ]) {
      await page.goto(`${server.url}/?view=${query}`);
      assert.match(await page.getByRole("alert").first().innerText(), cause);
    }
  });

  it("it asks for a token, explains a refusal, gives a reader no buttons, and signs out", async () => {
    const { finding } = await everyPage((path) => server.items(`/api/v1/${path}`));
    const { page } = await visit(browser, `${server.url}/${finding}`);
    const submit = async (token) => {
      await page.getByLabel("Token").fill(token);
      await page.getByRole("button", { name: "Sign in" }).click();
    };
    await submit("made-up");
    await page.getByText("does not know the token").waitFor();
    await submit(await server.token("enroll"));
    await page.getByText("for enrolling hosts").waitFor();
    await submit(await server.token("read"));
    await page.getByText("sign in with an admin token").waitFor();
    assert.deepEqual(
      [
        await page.getByRole("button", { name: /Accept|Retire/ }).count(),
        await page.getByRole("note").count(),
      ],
      [0, 0],
    );
    assert.equal(await page.evaluate(() => document.cookie), "");
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Token").waitFor();
    assert.equal((await page.request.get(`${server.url}/api/v1/devices`)).status(), 401);
  });

  it("stale analysis shows on every page, and the fleet is not called well", async (t) => {
    const own = await started(t, await server.newDatabase(), ["--public-read"]);
    await (await own.newHost()).report();
    await own.analysed();
    const { page, problems } = await visit(browser, own.url);
    await page.getByRole("heading", { name: "Nothing needs you" }).waitFor();
    await own.sql(`INSERT INTO set_aside (model, reason) VALUES ('${MARKUP}', 'simulated')`);
    await page.reload();
    await page.getByRole("heading", { name: "The findings may be out of date" }).waitFor();
    for (const tab of ["Findings", "Models", "Drivers", "Fleet"]) {
      await page.getByRole("link", { name: tab, exact: true }).click();
      await settled(page);
      assert.ok(
        (await page.getByRole("alert").innerText()).includes(`The analysis of ${MARKUP} has failed`),
        tab,
      );
    }
    assert.deepEqual(problems, []);
  });

  it("an empty server shows how to enrol; without its database it says so, and shows no numbers", async (t) => {
    const owner = new Server();
    const front = new Server(["--database", owner.conninfo()]);
    t.after(() => Promise.all([front.stop(), owner.stop()]));
    await owner.start();
    await front.start(["--public-read"]);
    const { page, problems } = await visit(browser, front.url);
    await page.getByText(`clfleet-agent enroll --server ${front.url} --token`).waitFor();
    for (const tab of ["Findings", "Models", "Drivers", "Variance", "Compare"]) {
      await page.getByRole("link", { name: tab }).click();
      await settled(page);
      assert.match(await page.locator(".empty").first().innerText(), /\bno\b|Add the baseline/i, tab);
    }
    assert.deepEqual(problems, []);
    await owner.stop();
    await page.getByRole("link", { name: "Fleet", exact: true }).click();
    await page.locator("main > [role=alert]", { hasText: "the database is not available" }).waitFor();
    assert.equal(await page.locator(".tiles").count(), 0);
  });
});
