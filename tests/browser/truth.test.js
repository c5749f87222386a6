// Pages that could mislead: with nothing measured, with many devices, with counts, and with a past that is only summaries.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { button, card, download, launchBrowser, openAs, settled, tableOf } from "../support/browser.js";
import { dayTime } from "../support/fleet.js";
import { importRows, records, simulateHistory } from "../support/history.js";
import { PLAIN_SERVER } from "../support/programs.js";
import { failedResult, Server, simulatedResult, started } from "../support/server.js";

describe("the dashboard tells the truth", () => {
  const server = new Server(undefined, PLAIN_SERVER);
  let browser;
  before(async () => {
    browser = await launchBrowser();
    await server.start();
  });
  after(() => Promise.all([browser?.close(), server.stop()]));

  it("nothing needs you only once every host has been measured", async (t) => {
    const own = await started(t, await server.newDatabase());
    const [a, b] = [await own.newHost("a", { pool: "x" }), await own.newHost("b")];
    const { page } = await openAs(browser, own, "read");
    async function headline(query = "") {
      await own.analysed();
      await page.goto(`${own.url}/${query}`);
      await settled(page);
      return page.locator("h1").innerText();
    }
    const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
    await a.report({ started_at: daysAgo(12), results: [failedResult({ status: "unsupported" })] });
    await a.report({ started_at: daysAgo(11), results: [failedResult({ status: "skipped" })] });
    await a.report({ started_at: daysAgo(0), device: { uid: "gpu1" }, disturbed: "busy" });
    assert.equal(await headline(), "Nothing has been measured");
    await a.report({ started_at: daysAgo(10) });
    await a.report({ started_at: daysAgo(0), disturbed: "busy" });
    await a.report({ device: { uid: "gpu1" }, started_at: daysAgo(0) });
    assert.equal(await headline(), "1 device not measured"); // gpu0 has been busy for over a week
    await a.report({ started_at: daysAgo(0) });
    assert.equal(await headline(), "1 host not measured yet");
    await page.locator(".heading").getByRole("link", { name: "b", exact: true }).waitFor();
    assert.equal(await headline("?label=pool%3Dx"), "Nothing needs you");
    await b.report({ started_at: daysAgo(0) });
    assert.equal(await headline(), "Nothing needs you");
  });

  it("Health has every device's latest readings, whichever page of the runs is shown", async () => {
    const host = await server.newHost("large");
    for (const day of [0, 1])
      for (let device = 0; device < 16; device++)
        await host.report({
          started_at: dayTime(day + device / 100),
          device: { uid: `gpu${device}` },
          health: { temperature_c: 40 + 20 * day + device },
        });
    const { page, problems } = await openAs(browser, server, "read", "?view=host&name=large");
    const temperatures = async () =>
      (await card(page, "Health").innerText()).match(/\d+(?= °C)/g).map(Number);
    const latest = Array.from({ length: 16 }, (_, device) => 60 + device);
    assert.deepEqual(await temperatures(), latest);
    await button(card(page, "Runs"), "Next").click();
    await page.getByText("16–30").waitFor();
    assert.deepEqual([await temperatures(), problems], [latest, []]);
  });

  it("studies have titles of their own and one order, and a count has no decimals", async () => {
    const curve = (title) => [
      {
        kind: "line",
        title,
        series: [
          {
            name: "s",
            points: [
              [1, 1],
              [2, 2],
            ],
          },
        ],
      },
    ];
    const results = [
      ["custom.mine", undefined],
      ["pipeline.two_queues", "Timeline"],
      ["roofline.ridge", "Roofline"],
      ["pipeline.one_queue", "Timeline"],
      ["memory.latency", "Latency"],
    ].map(([metric, title]) => simulatedResult({ metric, curves: curve(title), value: 2.5 }));
    const run = await (
      await server.newHost()
    ).report({
      results: [...results, simulatedResult({ metric: "occupancy.saturation", unit: "items", value: 8 })],
    });
    const { page } = await openAs(browser, server, "read", `?view=run&id=${run.id}`);
    assert.deepEqual((await page.locator("h2").allInnerTexts()).slice(1, -3), [
      "Memory",
      "Latency",
      "Pipelines",
      "Timeline: pipeline.one_queue",
      "Timeline: pipeline.two_queues",
      "Memory against arithmetic",
      "Roofline",
      "custom",
      "custom.mine",
    ]);
    assert.deepEqual(
      (await tableOf(page, "Results")).slice(1, 3).map((row) => row[1]),
      ["2.500", "8"],
    );
  });

  it("any range of dates can be chosen, in the reader's zone, and what retention has dropped is drawn by day", async (t) => {
    const own = await started(t, await server.newDatabase());
    await importRows(
      own,
      simulateHistory("M", { hosts: 1, devices: 1, days: 45 }, (host, device, day) => ({
        "memory.read": day === 10 ? 0.5 : 1,
      })),
    );
    await own.sql("SELECT drop_oldest_month('2025-02-01Z', '{}')");
    const { page, problems } = await openAs(browser, own, "read", "?view=host&name=M-0", {
      timezoneId: "America/New_York",
    });
    const history = card(page, "History");
    const marks = async () => (
      await settled(page),
      Promise.all(
        ["[aria-label=rule][stroke-width='3'] line", "[aria-label=dot] circle"].map((mark) =>
          history.locator(mark).count(),
        ),
      )
    );
    assert.deepEqual(await marks(), [31, 14]);
    assert.match(await history.innerText(), /up to 2025-01-31, each day's mean and range/);
    assert.ok(records(await download(page, page.getByLabel("Download days")))[10].mean < 510);

    await page.getByLabel("Time", { exact: true }).selectOption("dates");
    await page.getByLabel("First day").fill("2025-01-25");
    await page.getByLabel("Last day").fill("2025-02-03");
    await page.reload();
    // The runs are at midnight in UTC, which is the evening before in New York.
    assert.deepEqual(
      (await tableOf(page, "Runs")).map(([time]) => time),
      ["02-03", "02-02", "02-01", "01-31"].map((day) => `2025-${day} 19:00`),
    );
    assert.deepEqual(await marks(), [7, 4]);
    await page.getByLabel("Last day").fill("2025-01-01");
    await page.getByText("The last day is before the first").waitFor();
    assert.deepEqual(problems, []);
  });
});
