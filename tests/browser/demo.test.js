// An admin's morning, on the simulated fleet of `make demo`; demo/fleet.js has what is planted in it.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, afterEach, before, describe, it } from "node:test";
import { card, download, everyPage, launchBrowser, settled, tableOf, visit } from "../support/browser.js";
import { records } from "../support/history.js";
import { built, printed, ROOT, scratch, start } from "../support/programs.js";

describe("the dashboard on the demo fleet", () => {
  const folder = scratch();
  let browser, demo, url, page, problems;
  before(async () => {
    browser = await launchBrowser();
    const args = ["-C", ROOT, "demo", "SUBMAKE=true", `BUILD=${built("")}`, `RUN_DIR=${folder}`];
    demo = start("make", args, { CLFLEET_LISTEN: "127.0.0.1:0" }, { detached: true });
    const link = await printed(demo, /(http:\S+#token=\S+)\n/);
    url = new URL(link).origin;
    ({ page, problems } = await visit(browser, link));
    await settled(page);
  });
  afterEach(() => assert.deepEqual(problems.splice(0), []));
  after(async () => {
    await browser?.close();
    if (!demo.over) process.kill(-demo.pid, "SIGINT");
    await demo.ended;
  });

  const open = (query = "") => page.goto(`${url}/${query}`).then(() => settled(page));
  const follow = (name, within = page) =>
    within
      .getByRole("link", { name })
      .first()
      .click()
      .then(() => settled(page));
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const pick = (label, value) =>
    page
      .getByLabel(label, { exact: true })
      .selectOption(value)
      .then(() => settled(page));
  const textOf = (title) => card(page, title).innerText();
  const get = async (path) => (await (await page.request.get(`${url}/api/v1/${path}`)).json()).items;
  const rowOf = (rows, start) => rows.find(([first]) => first.startsWith(start));
  const saved = (name) => download(page, page.getByLabel(name).or(page.getByText(name)));

  it("one click from the first page gives the slow device's cause, its chart and the next step", async () => {
    assert.equal(page.url(), `${url}/`);
    assert.match(await page.locator("h1").innerText(), /^\d+ findings need you$/);
    assert.match(await page.locator(".tiles").innerText(), /1\s+silent agent\s+24\s+hosts\s+96\s+devices/);
    await follow(/node07 gpu2: became .* slower/);
    assert.match(await textOf("Likely cause"), /PCIe link[^]*16 → 8/);
    assert.match(await textOf("Next step"), /Reseat/);
    assert.match(await card(page, "Evidence").getByRole("img").textContent(), /step −(49|50)\.\d%/);
    assert.match(await textOf("Evidence"), /GB\/s, higher is better[^]*its cohort of 64/);
    await page.goBack();
    await page.getByText("findings need you").waitFor();
  });

  it("every device is a mark, the outlier is named, and its cell in the heat map leads to it", async () => {
    await open();
    const bandwidth = card(page, "Bandwidth by model");
    const crowd = await bandwidth
      .locator(".crowd")
      .evaluateAll((paths) => paths.map((path) => path.getAttribute("d")).join(""));
    assert.equal(crowd.match(/M/g).length + (await bandwidth.locator("[aria-label=dot] path").count()), 96);
    await bandwidth.getByRole("link", { name: /^node12 gpu1 −9\.\d%/ }).waitFor();
    await follow(/node03 gpu3, compute.fp32: −1\d/, card(page, "Hosts against their cohorts"));
    assert.equal(rowOf(await tableOf(page, "Every metric"), "compute.fp32")[5], "slow");
    assert.match(await textOf("Health"), /temperature\s+83 °C/);
  });

  it("filters narrow the page, stay in the address, and Back undoes them", async () => {
    await open();
    await pick("Label", "pool=graphics");
    await pick("Time", "1");
    await page.reload();
    await settled(page);
    assert.match(await page.locator(".tiles").innerText(), /1\s+silent agent\s+7\s+hosts\s+14\s+devices/);
    assert.doesNotMatch(await page.locator("main .card").allInnerTexts().then(String), /node\d|X100/);
    await page.goBack();
    await page.getByRole("link", { name: "16 devices" }).waitFor();
  });

  it("two hosts are compared, from the keyboard", async () => {
    await open();
    await page.keyboard.press("/");
    await page.keyboard.type("NODE02");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "node02" }).waitFor();
    await follow(/^Compare$/, page.locator("main"));
    await page.getByLabel("Add a host").fill("node07");
    await page.getByRole("link", { name: "host node07" }).waitFor();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    const rows = await tableOf(page, "Every metric");
    // One of four links is halved: the fourth root of a half is 0.841.
    assert.match(rowOf(rows, "transfer.to_device")[3], /×0\.8[345]\d\s+0\.8\d+ – 0\.8\d+\s+slower/);
    assert.match(rowOf(rows, "launch.roundtrip us, lower")[3], /×0\.9\d+[^]*slower/);
    assert.doesNotMatch(rowOf(rows, "memory.read")[3], /slower|faster/);
    assert.deepEqual(rowOf(await tableOf(page, "What differs"), "driver"), ["driver", "2.4.0", "2.3.1"]);
    assert.match(await textOf("Roofline"), /node02 gpu0\s+node07 gpu0/);
    await pick("Devices", { label: "Simulated CPU 64, Simulated" });
    assert.equal(rowOf(await tableOf(page, "Every metric"), "transfer"), undefined);
  });

  it("the drivers page stops the harmful rollout and lets the harmless one go on", async () => {
    await open();
    await follow("Drivers");
    assert.match(
      await textOf("Simulated X100: 2.3.1 → 2.4.0"),
      /Hold the rollout[^]*32 devices on 8 hosts moved/,
    );
    const [{ advice, reasons }] = await get("drivers");
    assert.ok(
      (await textOf("Simulated X100: 2.3.1 → 2.4.0")).includes(`hold ${advice}\n\n${reasons[0].message}`),
    );
    const [worst] = await tableOf(page, "Simulated X100: 2.3.1 → 2.4.0");
    assert.match(worst.join("|"), /^compute.fp16.*\|slower\|\|−4\.[456]%\|−4\.\d% to −4\.\d%/);
    assert.match(await textOf("Simulated G40: 2.3.1 → 2.4.0"), /The rollout can go on/);
    assert.deepEqual((await tableOf(page, "Who runs what")).at(-1).slice(2), ["2.4.0", "50%", "8", "32"]);
  });

  it("a ranking sorts and turns its pages on the server, and downloads whole", async () => {
    await open("?view=model");
    assert.equal((await tableOf(page, "Ranking"))[0][0], "node12 gpu1");
    await press("Device");
    await page.locator("th[aria-sort=ascending]", { hasText: "Device" }).waitFor();
    await press("Next");
    await page.getByText("26–50 of 64").waitFor();
    assert.equal((await tableOf(page, "Ranking"))[0][0], "node07 gpu1");
    const rows = records(await saved("Download standings as CSV"));
    assert.deepEqual([rows.length, rows[0].host, rows[0].unit], [64, "node01", "GB/s"]);
    await pick("Split", "label:rack");
    assert.match(await textOf("Distribution"), /a1[^]*median of 16[^]*a4/);
    const split = records(await saved("Download standings as CSV"));
    assert.deepEqual([split[0]["label:rack"], split.at(-1)["label:rack"]], ["a1", "a4"]);
  });

  it("a run shows its samples, its studies and its signature, and gives the signed original", async () => {
    const [run] = await get("runs?host=node01&device=gpu0&limit=1");
    await open(`?view=run&id=${run.id}`);
    assert.match(await textOf("Samples"), /Cold: the first launch[^]*Warm: 16 samples/);
    for (const title of [
      "Latency by size",
      "Bandwidth by chunk",
      "Timeline",
      "Device against host loop",
      "Kernel time",
      "Throughput by",
      "Roofline",
    ])
      assert.ok((await card(page, title).getByRole("img").locator("circle, rect").count()) > 5, title);
    assert.match(await textOf("Timeline"), /idle[^]*leaves the device idle/);
    assert.match(await textOf("Signature"), /valid/);
    assert.equal(JSON.parse(await saved("Download the signed original")).id, run.id);
  });

  it("every name of a host, a device or a driver is a link", async () => {
    for (const [name, query] of Object.entries(await everyPage(get))) {
      await open(query);
      const bare = await page.evaluate(() => {
        const main = document.querySelector("main").cloneNode(true);
        for (const linked of main.querySelectorAll("a, button, select, textarea, [aria-label=tip]"))
          linked.replaceWith(" ");
        return [...main.querySelectorAll("*")].flatMap((element) =>
          [...element.childNodes]
            .filter((node) => node.nodeType === Node.TEXT_NODE)
            .flatMap((node) => node.data.match(/\b(node\d\d|gpu\d|2\.[34]\.\d)\b/g) ?? []),
        );
      });
      // A page's own subject needs no link.
      assert.deepEqual(
        bare,
        {
          host: [new URLSearchParams(query).get("name")],
          device: [(await page.locator("h1").innerText()).split(" ")[1]],
        }[name] ?? [],
        name,
      );
    }
    await open("?view=model");
    await follow("2.4.0", card(page, "Ranking"));
    await card(page, "Simulated X100: 2.3.1 → 2.4.0").waitFor();
  });

  it("a host's GPUs are compared with each other, and only what healthy siblings lack is badged", async () => {
    await open("?view=host&name=node03");
    await follow("Compare them");
    assert.deepEqual(await page.locator(".sides p").allInnerTexts(), Array(4).fill("Simulated X100"));
    const rows = await tableOf(page, "Every metric");
    const badged = rows.flatMap((row) =>
      [3, 5, 7].flatMap((column, i) =>
        /slower|faster/.test(row[column]) ? `gpu${i + 1} ${row[0].split(/[. ]/)[0]}` : [],
      ),
    );
    assert.deepEqual([...new Set(badged)], ["gpu3 compute"]);
    assert.match(rows.join(), /as among healthy siblings/);
  });

  it("every page says that it is simulated, and holds on a phone in the dark", async () => {
    await page.setViewportSize({ width: 375, height: 700 });
    await press("Switch theme");
    for (const [name, query] of Object.entries(await everyPage(get))) {
      await open(query);
      assert.match(await page.getByRole("note").innerText(), /Simulated data/, name);
      assert.equal(await page.getByRole("alert").count(), 0, name);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 375, name);
    }
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  it("an admin acknowledges a finding with a note, accepts it, and reopens it", async () => {
    await open("?view=findings&kind=outlier");
    await follow(/^node12 gpu1/);
    await page.getByLabel("Note").fill("ticket 4711");
    await press("Acknowledge");
    await page.locator("blockquote", { hasText: "ticket 4711" }).waitFor();
    assert.deepEqual(
      (await get("findings?state=acknowledged")).map(({ note }) => note),
      ["ticket 4711"],
    );
    await press("Accept as normal");
    await page.locator(".badge", { hasText: "accepted" }).waitFor();
    await press("Reopen");
    await page.locator(".badge", { hasText: "open" }).waitFor();
  });

  it("excluding a run and retiring a device each end a finding, and can be taken back", async () => {
    for (const [host, choice, undo] of [
      ["node05", "Exclude its first run", "Include"],
      ["node12", "Retire node12 gpu1", "Restore"],
    ]) {
      const own = () => get(`findings?host=${host}&kind=outlier,regression`);
      await open(`?view=finding&id=${(await own())[0].id}`);
      await press(choice);
      await page.getByRole("button", { name: undo, disabled: false }).waitFor();
      assert.deepEqual(await own(), []);
      await press(undo);
      await page.getByRole("button", { name: undo, disabled: true }).waitFor();
      await settled(page);
      assert.equal((await own()).length, 1);
    }
  });

  it("the demo takes its data along when it ends", async () => {
    assert.equal(readdirSync(folder).length, 1);
    await page.close();
    process.kill(-demo.pid, "SIGINT");
    await demo.ended;
    assert.deepEqual(readdirSync(folder), []);
  });
});
