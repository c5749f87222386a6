// What the server makes of deep health and of burns, and the reports on a batch and a device. The runs are simulated.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { burnResults } from "../support/burn.js";
import { findingsOf, saved } from "../support/history.js";
import { run, scratch } from "../support/programs.js";
import { assertError, Server, simulatedResult } from "../support/server.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();

describe("accepting devices", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** Hosts of one model and label, each with one device. `add` reports a run of one of them. */
  async function delivery(model, count) {
    const hosts = [];
    for (let i = 0; i < count; i++) hosts.push(await server.newHost(`${model}-${i}`, { batch: model }));
    const add = (i, hours, changes, value = 1000 + (i % 3)) =>
      hosts[i].report({
        started_at: hoursAgo(hours),
        device: { model },
        results: [simulatedResult({ value })],
        ...changes,
      });
    const told = async () => {
      await server.succeed("findings");
      return (await findingsOf(server, model)).map(({ state, title }) => `${state} ${title}`).join("\n");
    };
    return { hosts, add, told };
  }

  /** The exit code, and each host's verdict. */
  async function report(...args) {
    const { code, stdout, stderr } = await server.command("report", ...args);
    const rows = [...stdout.matchAll(/<tbody data-verdict=(\w+)>.*?<td>[^<]*-(\d+)</g)];
    const verdicts = rows.sort((a, b) => a[2] - b[2]).map((row) => row[1]);
    return { outcome: [code, ...verdicts].join(" "), page: stdout, stderr };
  }

  it("each deep reading has its finding, and a counter's past is none", async () => {
    const SOUND = { temperature_c: 60, nvlinks_up: 18, pcie_replays: 90_000, remapped_rows_corrected: 3 };
    const cases = [
      [{}, /^$/],
      [{ pcie_replays: 90_020 }, /^$/],
      [{ lost: 1 }, /fell off the bus/],
      [{ remap_pending: 1 }, /needs a reset to remap/],
      [{ remap_failed: 1 }, /could not remap/],
      [{ retirement_pending: 1 }, /needs a reset to retire/],
      [{ retirement_failed: 1 }, /could not retire/],
      [{ xid_errors: 1, xids: [79] }, /raised an Xid error/],
      [{ remapped_rows_corrected: 4 }, /new rows remapped for corrected errors/],
      [{ retired_pages: 2, retired_pages_rise: 2 }, /new retired pages/],
      [{ pcie_replays: 95_000 }, /new PCIe replays/],
      [{ pcie_uncorrected: 1, pcie_uncorrected_rise: 1 }, /new uncorrected PCIe errors/],
      [{ nvlink_errors: 9000, nvlink_errors_rise: 9000 }, /new NVLink CRC errors/],
      [{ nvlinks_up: 16 }, /NVLinks are down/],
      [{ memory_temperature_c: 96, memory_temperature_margin_c: -1 }, /at its temperature limit/],
    ];
    const { add, told } = await delivery("deep", cases.length);
    for (const [i, [readings]] of cases.entries()) {
      await add(i, 30, { health: SOUND });
      await add(i, 2, { health: { ...SOUND, ...readings } });
    }
    await told();
    for (const [i, [, pattern]] of cases.entries()) {
      const found = await server.items(`/api/v1/findings?host=deep-${i}`);
      assert.match(found.map(({ title }) => title).join(), pattern);
      assert.ok(found.length <= 1 && found.every(({ state }) => state === "open"), String(pattern));
    }
  });

  it("a failed burn is a finding that only a burn of ten minutes clears, and burns are compared between siblings", async () => {
    const { add, told } = await delivery("burnt", 8);
    for (let i = 0; i < 8; i++) {
      await add(i, 9);
      const changes = [{ failure: "wrong_result" }, { speed: 500_000 }][i] ?? { speed: 800_000 + 2000 * i };
      await add(i, 8, { results: burnResults(changes) });
    }
    for (const hours of [7, 6, 5, 4]) await add(0, hours);
    assert.match(await told(), /^open burnt-0 .*wrong results in a burn\n\w+ burnt-1 .*$/);
    assert.equal((await report("--label", "batch=burnt")).outcome, `2 fail fail${" pass".repeat(6)}`);
    await add(0, 3.5, { results: burnResults({ seconds: 599 }) });
    assert.match(await told(), /open burnt-0/);
    await add(0, 3, { results: burnResults() });
    assert.match(await told(), /resolved burnt-0/);
    assert.deepEqual(
      (await server.items("/api/v1/burns?host=burnt-0")).map(({ status, seconds }) => [status, seconds]),
      [
        ["ok", 600],
        ["ok", 599],
        ["failed", null],
      ],
    );
  });

  it("a batch passes only when every device is shown to be good", async () => {
    const { add, told } = await delivery("batch", 7);
    const verdict = async (...args) => (await report("--label", "batch=batch", ...args)).outcome;
    assert.equal(await verdict(), `3${" untested".repeat(7)}`);
    for (let i = 0; i < 6; i++) await add(i, 50);
    assert.equal(await verdict(), `3${" pass".repeat(6)} untested`);
    await add(6, 5);
    assert.equal(await verdict(), `0${" pass".repeat(7)}`);
    assert.equal(await verdict("--from", hoursAgo(24)), `3${" untested".repeat(6)} pass`);
    await add(0, 4, { results: burnResults() });
    await add(1, 4, { results: burnResults({ seconds: 60 }) });
    assert.equal(await verdict("--burn", "10m"), `3 pass${" untested".repeat(6)}`);

    const reference = saved("metric,value,unit\nmemory.read,1300,GB/s\n");
    await server.succeed("reference", "set", "--model", "batch", "--file", reference);
    await told();
    assert.equal(await verdict(), `2${" fail".repeat(7)}`);
    const { status, headers } = await server.read("/api/v1/report?label=batch%3Dbatch");
    assert.deepEqual([status, headers["clfleet-verdict"]], [200, "fail"]);
  });

  it("one run of a slow card fails it, and a lone card passes only against its limit", async () => {
    const { add } = await delivery("first", 6);
    for (let i = 0; i < 6; i++) await add(i, 1, {}, i === 2 ? 700 : undefined);
    assert.equal((await report("--label", "batch=first")).outcome, "2 pass pass fail pass pass pass");
    for (const [model, health, outcome] of [
      ["unknown", undefined, "3 untested"],
      ["known", { memory_share_percent: 93 }, "0 pass"],
      ["starved", { memory_share_percent: 40 }, "2 fail"],
    ]) {
      await (await delivery(model, 1)).add(0, 1, { health });
      assert.equal((await report("--host", `${model}-0`)).outcome, outcome);
    }
  });

  it("a report on nothing is no pass", async () => {
    const { outcome, page, stderr } = await report("--label", "batch=mistyped");
    assert.deepEqual([outcome, page], ["3", ""]);
    assert.match(stderr, /no host or device matches/);
    for (const args of [[], ["--device", "gpu0"], ["--host", "x", "--burn", "long"]])
      assert.equal((await report(...args)).outcome, "1");
    assertError(await server.read("/api/v1/report?label=batch%3Dmistyped"), 404, "not_found", /no host/);
  });

  it("a device's report stands alone, keeps text as text, and has runs that a vendor can verify as it says", async () => {
    const { add } = await delivery("returned", 4);
    for (let i = 0; i < 4; i++) await add(i, 9);
    const health = { serial: "SIM0042", part_number: MARKUP, remap_failed: 1 };
    const { id } = await add(0, 2, { health, results: burnResults({ failure: "wrong_result" }) });
    const { outcome, page } = await report("--host", "returned-0", "--device", "gpu0");
    assert.equal(outcome, "2 fail");
    for (const text of ["SIM0042", "could not remap", "simulated wrong_result", "memory.read", "<svg"])
      assert.ok(page.includes(text), text);
    assert.doesNotMatch(page, /<img|<script|<link|(src|href)=['"]?(http|\/)/);

    const folder = scratch();
    const [, body, KEY, SIGNATURE] = new RegExp(
      `download=.${id}.json. href=.data:[^,]*,([\\w+/=]+)[^]*?([\\w+/]{43}=)[^]*?([\\w+/]{86}==)`,
    ).exec(page);
    const [, recipe] = /<pre>([^]*?)<\/pre>/.exec(page);
    for (const [suffix, code] of [
      ["", 0],
      [" ", 1],
    ]) {
      writeFileSync(join(folder, "run.json"), Buffer.from(body, "base64") + suffix);
      assert.equal(
        (await run("sh", ["-ec", recipe], { KEY, SIGNATURE, FILE: "run.json" }, { cwd: folder })).code,
        code,
      );
    }
  });
});
