// Files that could be read in a wrong way without a word. Each gives the clean file's result, or names the cause.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { DATA, records, saved } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { Server } from "../support/server.js";

const CASES = join(DATA, "../cases");
const HEADER = "time,host,device,model,metric,value,unit";

const server = new Server();
before(() => server.start());
after(() => server.stop());

/** The rows that a file gives, and what the import said. It is undone again. */
async function read(file, ...args) {
  const { code, stdout, stderr } = await server.command("import", file, "--json", ...args);
  assert.equal(code, 0, stderr);
  const rows = records((await server.read("/api/v1/measurements.csv")).text);
  const findings = await server.items("/api/v1/findings");
  await server.act(`imports/${JSON.parse(stdout).id}/undo`, {});
  return { rows, findings, stderr };
}
const sheet = (header, ...rows) => saved([header, ...rows, ""].join("\n"));
const refused = async (file, message, ...args) =>
  assertExit(await server.command("import", file, ...args), 1, message);

describe("the cases of import", { skip: !existsSync(CASES) && `there is no ${CASES}` }, () => {
  const path = (name) => join(CASES, `${name}.csv`);

  for (const name of ["time-per-step", "unit-spelling", "model-spelling", "disturbed-false"])
    it(`${name}: node03 is found at half speed`, async () => {
      const { rows, findings } = await read(path(name));
      assert.equal(rows.filter(({ disturbed }) => !disturbed).length, 32);
      assert.deepEqual(
        findings.map(({ state, kind, signals: [{ host, change }] }) => [
          state,
          kind,
          host,
          change.toFixed(1),
        ]),
        [["open", "outlier", "node03", "-0.5"]],
      );
    });

  it("unclosed-quote: an error at line 4", () =>
    refused(path("unclosed-quote"), /line 4: a quote is opened in column 8/));
  it("thousands-comma: an error at line 5", () =>
    refused(path("thousands-comma"), /line 5: '4,610' may be one number/));
  it("two-digit-year: it asks", () =>
    refused(path("two-digit-year"), /'26\/03\/04' is ambiguous.*--date-order/));
  it("dotted-dates: 4 March", async () =>
    assert.match((await read(path("dotted-dates"), "--date-order", "mdy")).rows[0].time, /^2026-03-04/));
});

describe("no silent misread", () => {
  it("a time or an energy for each step is better when lower, and a rate when higher", async () => {
    const lower = [
      "ms/step",
      "ns/op",
      "s/iter",
      "sec/epoch",
      "usecs per call",
      "µs/op",
      "ms_per_step",
      "time (s)",
      "cycles/op",
      "hour/ns",
      "J/token",
    ];
    const higher = [
      "it/s",
      "steps/sec",
      "ns/day",
      "GB/s",
      "GB s-1",
      "MS/s",
      "images per second",
      "GFLOPS",
      "GFLOPS/W",
      "score",
    ];
    const units = [...lower, ...higher];
    const { rows } = await read(
      sheet(HEADER, ...units.map((unit, i) => `2026-03-04,a,gpu0,M,m${i},1,${unit}`)),
    );
    assert.deepEqual(
      Object.fromEntries(rows.map(({ unit, better }) => [unit, better])),
      Object.fromEntries(units.map((unit) => [unit, lower.includes(unit) ? "lower" : "higher"])),
    );
  });

  it("the order of a date comes from the option or from the other dates, and is never guessed", async () => {
    const days = async (dates, ...args) =>
      (await read(sheet(HEADER, ...dates.map((date, i) => `${date},a,gpu0,M,m${i},1,s`)), ...args)).rows
        .map(({ time }) => time.slice(0, 10))
        .sort();
    assert.deepEqual(await days(["03.04.2026"]), ["2026-04-03"]);
    assert.deepEqual(await days(["03.04.2026", "03.25.2026"]), ["2026-03-04", "2026-03-25"]);
    assert.deepEqual(await days(["26/03/04", "26.03.05", "26-Mar-06"], "--date-order", "ymd"), [
      "2026-03-04",
      "2026-03-05",
      "2026-03-06",
    ]);
    assert.deepEqual(await days(["26/03/04", "25/03/2004"]), ["2004-03-25", "2004-03-26"]);
    for (const date of ["26/03/04", "26.03.04", "26-03-04", "01/02/03"])
      await refused(sheet(HEADER, `${date},a,gpu0,M,m,1,s`), /line 2: time: .* is ambiguous.*--date-order/);
  });

  it("a comma without quotes in a number is an error, and two numbers side by side are none", async () => {
    const header = "time,host,device,model,metric,unit,value,comment";
    const file = (...ends) => sheet(header, ...ends.map((end, i) => `2026-03-04,h${i},gpu0,M,m,GB/s,${end}`));
    for (const ends of [
      ["990", "4,610"],
      ["990,", "4,610,"],
      ["990,fine", "4,610"],
      ["990,1", "4,061"],
      ["990", "4610,5"],
    ])
      await refused(file(...ends), /line 3: '4\d*,\d+' may be one number or two cells/);
    await refused(
      sheet(`${HEADER},note`, "2026-03-04,a,gpu0,M,m,4,610,GB/s"),
      /line 2: unit: '610' is a number/,
    );
    assert.deepEqual(
      (await read(file("990,61", "991,250", "992,"))).rows.map(({ value }) => value),
      ["990", "991", "992"],
    );
    assert.match(
      (await read(file("4,610", "4,611"))).stderr,
      /each value and the 'comment' after it look like one number/,
    );
  });

  it("a quote that swallows rows is an error, and a note of several lines is none", async () => {
    const row = (host, note) => `2026-03-04,${host},gpu0,M,m,1,s,${note}`;
    await refused(
      sheet(`${HEADER},note`, row("a", '"new fan'), row("b", '19"')),
      /line 2: a quote is opened in column 8/,
    );
    const note = '"fans, cables, risers, rails, screws, labels, and\npaste, all new"';
    assert.equal((await read(sheet(`${HEADER},note`, row("a", note), row("b", "")))).rows.length, 2);
  });

  it("only a yes or a reason under 'disturbed' excludes a run", async () => {
    const cells = ["FALSE", "no", "0", "None", "NaN", "TRUE", "a backup ran"];
    const { rows } = await read(
      sheet(`${HEADER},disturbed`, ...cells.map((cell, i) => `2026-03-04,h${i},gpu0,M,m,1,s,${cell}`)),
    );
    assert.deepEqual(
      rows.map(({ disturbed }) => disturbed),
      ["", "", "", "", "", "TRUE", "a backup ran"],
    );
  });

  it("another spelling becomes the stored one, or the file's most common, and the import says so", async () => {
    const first = sheet(HEADER, "2026-03-01,node01,gpu0,Simulated GPU,memory.read,1,GB/s");
    const { id } = JSON.parse(await server.succeed("import", first, "--json"));
    const { rows, stderr } = await read(
      sheet(
        HEADER,
        "2026-03-02,NODE01,GPU0,SIMULATED-GPU,Memory Read,2,GBytes/sec",
        "2026-03-02,Rack,gpu0,Simulated GPU,memory_read,3,GBps",
        "2026-03-03,rack,gpu0,Simulated GPU,memory.read,4,GB/s",
        "2026-03-03,rack,gpu1,Simulated GPU,memory.read,5,GB / s",
      ),
    );
    assert.deepEqual(
      rows
        .map(({ host, device, model, metric, value, unit }) =>
          [host, device, model, metric, value, unit].join(),
        )
        .sort(),
      ["node01,gpu0,_1", "node01,gpu0,_2", "rack,gpu0,_3", "rack,gpu0,_4", "rack,gpu1,_5"].map(
        (row) => `${row.replace("_", "Simulated GPU,memory.read,")},GB/s`,
      ),
    );
    for (const said of [
      "host 'NODE01' is read as 'node01'",
      "metric 'Memory Read' is read as 'memory.read'",
      "unit 'GBps' is read as 'GB/s'",
    ])
      assert.ok(stderr.includes(said), stderr);

    for (const unit of ["Gb/s", "GiB/s", "MB/s"])
      await refused(
        sheet(HEADER, `2026-03-02,other,gpu0,Simulated GPU,memory.read,1,${unit}`),
        new RegExp(`line 2: .* stored in GB/s, .* here in ${unit}`),
      );
    const near = await read(
      sheet(
        HEADER,
        "2026-03-02,node-1.lab,gpu0,NVIDIA Simulated GPU,size.4m,1,s",
        "2026-03-02,node-1.lab,gpu0,NVIDIA Simulated GPU,size.4M,2,s",
      ),
    );
    assert.match(
      near.stderr,
      /'node-1\.lab' may be another spelling of 'node01'.*\n.*'NVIDIA Simulated GPU' may be another spelling of 'Simulated GPU'/,
    );
    assert.equal(new Set(near.rows.map(({ metric }) => metric)).size, 3);
    await server.act(`imports/${id}/undo`, {});
  });

  it("a sheet with our columns is ours, also with one of ReFrame's beside them", async () => {
    const { rows } = await read(
      sheet(`${HEADER},job_completion_time`, "2026-03-04,a,gpu0,M,m,5,s,2026-03-05"),
    );
    assert.deepEqual(
      rows.map(({ host, metric, value }) => [host, metric, value]),
      [["a", "m", "5"]],
    );
  });

  it("--column reads a lab's own headers", async () => {
    const file = sheet("Date,Node,GPU,Test,Value,Mean,Units,Noisy", "2026-03-04,a,H200,m,9,5,GB/s,yes");
    const columns = (...pairs) => pairs.flatMap((pair) => ["--column", pair]);
    const all = columns(
      "time=Date",
      "host=node",
      "device=GPU",
      "model=GPU",
      "metric=Test",
      "value=Mean",
      "unit=Units",
    );
    const [{ host, device, model, value, disturbed }] = (
      await read(file, ...all, ...columns("disturbed=Noisy"))
    ).rows;
    assert.deepEqual([host, device, model, value, disturbed], ["a", "H200", "H200", "5", "yes"]);
    await refused(file, /line 1: the header lacks the column 'os'/, ...all, ...columns("kernel=OS"));
    await refused(file, /did you mean 'driver'/, ...all, ...columns("drivr=Noisy"));
    await refused(file, /unknown kind.*--column/);
    assertExit(await server.command("import", file, "--column", "host"), 2, /OURS=THEIRS/);
  });
});
