import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { records, saved } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { Server, simulatedResult } from "../support/server.js";

const HEADER = "time,host,device,model,metric,value,unit";
const CLEAN = `${HEADER}
2025-03-04T15:30:00Z,HOST,gpu0,Modèle,memory.read,1234.5,GB/s
2025-03-04T15:30:00Z,HOST,gpu0,Modèle,launch.roundtrip,7.125,µs
2025-03-25T00:00:00Z,HOST,gpu0,Modèle,memory.read,1200,GB/s
`;
const STORED = [
  "2025-03-04T15:30:00Z,gpu0,Modèle,launch.roundtrip,7.125,µs,,,1,lower,",
  "2025-03-04T15:30:00Z,gpu0,Modèle,memory.read,1234.5,GB/s,,,1,higher,",
  "2025-03-25T00:00:00Z,gpu0,Modèle,memory.read,1200,GB/s,,,1,higher,",
];

const cells = (change, delimiter = ",") =>
  CLEAN.replace(/.+/g, (line) => change(line.split(",")).join(delimiter));
const dated = (first, second) =>
  CLEAN.replaceAll("2025-03-04T15:30:00Z", first).replace("2025-03-25T00:00:00Z", second);
const GERMAN = cells((row) => row, ";")
  .replace("1234.5", "1.234,5")
  .replace("7.125", "7,125")
  .replace("1200", "1.200");
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

/** Each is a text, or a text and what makes bytes of it. */
const SPELLINGS = {
  clean: CLEAN,
  gzip: [CLEAN, gzipSync],
  "no last line break": CLEAN.trim(),
  "BOM and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
  CR: CLEAN.replaceAll("\n", "\r"),
  "UTF-16 with tabs": [cells((row) => row, "\t"), utf16],
  "UTF-16BE": [CLEAN, (text) => utf16(text).swap16()],
  "semicolons and decimal commas": `sep=;\n${GERMAN}`,
  "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("7.125", '"7,125"'),
  "grouped thousands": CLEAN.replace("1234.5", '"1,234.5"')
    .replace("1200", "1\u00A0200")
    .replace("7.125", "7.125E+00"),
  "other order and case": cells((row) => row.reverse()).replace(/.+/, (header) =>
    header.toUpperCase().replace("HOST", "Host"),
  ),
  "quotes and spaces": cells((row) => row.map((cell) => ` " ${cell}\u00A0" `)),
  "title, blank rows and comments": `Our "best fleet,,\n\n${CLEAN.replaceAll("\n", "\n\n,,,,,,\n# checked\n")}`,
  "empty columns": cells((row) => ["", ...row, "", ""]),
  "two files joined": `${CLEAN}\uFEFF${CLEAN}`,
  "no zone": dated("2025-03-04 15:30", "2025-03-25"),
  zones: dated("2025-03-04 10:30:00.000-05", "2025-03-25T05:30:00+0530"),
  dots: dated("4.3.2025 15:30", "25.03.25"),
  American: dated("3/4/2025 3:30:00 PM", "3/25/25 12:00 am"),
  British: dated("04/03/2025 15:30", "25/03/2025"),
  "month names": dated('"March 4, 2025 15:30"', "25-Mar-25"),
  "date's output": dated("Tue Mar  4 15:30:00 UTC 2025", "2025/03/25"),
  compact: dated("20250304T153000Z", "20250325"),
  counts: dated("45720.6458333333", "1742860800"),
};

describe("import of CSV", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const exported = async (host) =>
    (await server.read(`/api/v1/measurements.csv?host=${encodeURIComponent(host)}`)).text;
  const stored = async (host) =>
    (await exported(host)).replaceAll(`${host},`, "").split("\n").slice(1, -1).sort();
  const fileOf = (host, text, encode = String) => saved(encode(text.replaceAll("HOST", host)));

  it("every spelling gives what the clean file does", async () => {
    const files = Object.entries(SPELLINGS).map(([name, spelling], i) => [
      name,
      `lab${i}`,
      fileOf(`lab${i}`, ...[spelling].flat()),
    ]);
    await server.succeed("import", ...files.map(([, , file]) => file));
    for (const [name, host] of files) assert.deepEqual(await stored(host), STORED, name);
  });

  it("what is ambiguous is refused, and the option that the message names settles it", async () => {
    const latin = (text) => Buffer.from(text, "latin1");
    const cases = [
      [
        /line 2: time: '03\/04\/2025 15:30' is ambiguous.*--date-order/,
        ["--date-order", "mdy"],
        dated("03/04/2025 15:30", "2025-03-25"),
      ],
      [
        /line 2: value: '1\.235' is ambiguous.*--decimal/,
        ["--decimal", "comma"],
        GERMAN.replace("1.234,5", "1.235"),
      ],
      [/line 2: is not UTF-8.*--encoding/, ["--encoding", "windows-1252"], CLEAN, latin],
    ];
    for (const [i, [message, option, ...spelling]] of cases.entries()) {
      const file = fileOf(`unclear${i}`, ...spelling);
      assertExit(await server.command("import", file), 1, message);
      await server.succeed("import", file, ...option);
      assert.deepEqual(
        await stored(`unclear${i}`),
        STORED.map((row) => (i === 1 ? row.replace("1234.5", "1235") : row)),
      );
    }
  });

  it("an error names the line, nothing of that file is stored, and other files go in", async () => {
    const row = "2025-03-26,HOST,gpu0,Modèle,memory.read,1,GB/s\n";
    const cases = [
      [CLEAN + row.replace(",1,", ",fast,"), /line 5: value: 'fast' is not a number/],
      [CLEAN + row.replace(",1,", ",nan,"), /line 5: value: 'nan' is not/],
      [CLEAN + row.replace(",1,", ",,"), /line 5: value: '' is not/],
      [CLEAN + row.replace(",1,", ",-1,"), /line 5: value: '-1' is negative/],
      [CLEAN + row.replace(",1,", ",1,5,"), /line 5: has 8 cells, and the header 7/],
      [`${CLEAN}\r\n\r\n${row.replace("03-26", "02-30")}`, /line 7: time: '2025-02-30'/],
      [CLEAN + row.replace("03-26", "03-26 10:00 CET"), /line 5: time: .* zone/],
      [CLEAN + row.replace("gpu0", ""), /line 5: device: is empty/],
      [CLEAN + row.replace("gpu0", "g".repeat(300)), /line 5: device: is longer/],
      [CLEAN + row.replace("GB/s", "MB/s"), /line 5: unit: is 'MB\/s', but 'GB\/s' in line 2/],
      [CLEAN + row.replace("26", "25"), /line 5: memory.read is 1, but 1200 in line 4/],
      [CLEAN + row.replace("26", "25").replace("Modèle", "Other"), /line 5: model: is 'Other'/],
      [CLEAN + row.replace("gpu0", '"gpu0') + row, /line 5: a quote is opened and never closed/],
      [CLEAN + row.slice(0, 20), /line 5: .*cut short/],
      [`${CLEAN}\0`, /line 5: holds a NUL/],
      [row + CLEAN, /line 1: looks like data/],
      [CLEAN.replace("unit", "units"), /line 1: the header lacks the column 'unit'/],
      [CLEAN.replace("unit", "unit,Value"), /line 1: the header has the column 'value' twice/],
      [`${HEADER},better\n${row.trim()},more\n`, /line 2: better: must be higher or lower/],
      [`${HEADER},method\n${row.trim()},1.5\n`, /line 2: method/],
      [HEADER, /holds no measurement/],
      ["", /is empty/],
      ["a,b\n1,2\n", /neither clpeak's nor CSV with the header time,host/],
      ["PK\x03\x04", /save the sheet as CSV/],
    ];
    const files = cases.map(([text]) => fileOf("refused", text));
    const cut = fileOf("refused", CLEAN, (text) => gzipSync(text).subarray(0, -9));
    const { code, stderr } = await server.command(
      "import",
      ...files,
      cut,
      "/nowhere.csv",
      fileOf("beside", CLEAN),
    );
    const lines = stderr.split("\n");
    for (const [i, [, message]] of cases.entries())
      assert.match(lines.find((line) => line.includes(files[i])) ?? files[i], message);
    assertExit({ code, stderr }, 1, /cut short\n.*nowhere.csv: No such file.*\n.*26 of 27 files refused/);
    assert.deepEqual(await server.items("/api/v1/devices?host=refused"), []);
    assert.deepEqual(await stored("beside"), STORED);
  });

  it("importing twice changes nothing, and a file that contradicts what is stored goes in not at all", async () => {
    const dump = () =>
      server.sql(
        ["hosts", "devices", "runs", "run_ids", "series", "measurements"]
          .map((table) => `SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM ${table} t`)
          .join(" UNION ALL "),
      );
    const file = fileOf("twice", CLEAN);
    assert.match(
      await server.succeed("import", file),
      /3 measurements, 3 of them new, in 2 runs of 1 device/,
    );
    const first = await dump();
    assert.match(await server.succeed("import", file), /0 of them new/);
    const more = `${CLEAN}2025-04-01,newcomer,gpu0,Modèle,memory.read,1,GB/s\n`;
    for (const [from, to, message] of [
      ["1200", "1201", /line 4: memory.read is 1201, but is already stored as 1200/],
      ["µs", "ms", /line 3: .* stored in µs/],
      ["Modèle", "Other", /line 2: .* stored with the model/],
    ])
      assertExit(await server.command("import", fileOf("twice", more.replaceAll(from, to))), 1, message);
    assert.equal(await dump(), first);
  });

  it("a run may come in two files, and older history leaves the latest alone", async () => {
    const [, ...rows] = CLEAN.trim().split("\n");
    for (const row of rows.reverse()) await server.succeed("import", fileOf("parts", `${HEADER}\n${row}`));
    assert.deepEqual(await stored("parts"), STORED);
    assert.equal((await server.items("/api/v1/runs?host=parts")).length, 2);
    assert.deepEqual(
      (await server.items("/api/v1/latest?host=parts")).map(({ value }) => value),
      [1200, 7.125],
    );
    assert.equal((await server.items("/api/v1/devices?host=parts"))[0].last_run_at, "2025-03-25T00:00:00Z");
  });

  it("measurements.csv imports back to the same values, and adds nothing where it came from", async (t) => {
    const host = await server.newHost("=round, trip");
    const values = [0.1 + 0.2, 1e-300, 1.7976931348623157e308, 0, 4610.125];
    await host.report({
      started_at: "2025-06-01T01:02:03.456789Z",
      device: { uid: "'+1", model: 'Two\nlines; "quoted" \\N', driver: "-5" },
      results: values.map((value, i) =>
        simulatedResult({ metric: `@m${i}`, value, method: 3, better: "lower" }),
      ),
    });
    const text = await exported(host.name);
    assert.match(await server.succeed("import", saved(text)), /5 measurements, 0 of them new/);
    const other = await new Server().start();
    t.after(() => other.stop());
    await other.succeed("import", saved(text));
    assert.equal((await other.read("/api/v1/measurements.csv")).text, text);
    assert.equal((await other.items("/api/v1/devices"))[0].uid, "'+1");
  });

  it("an agent can enrol under an imported host's name, and go on with its history", async () => {
    await server.succeed(
      "import",
      saved(`${HEADER},platform\n2025-01-01,heir,gpu0,Simulated GPU,memory.read,5,GB/s,Simulated`),
    );
    await (await server.newHost("heir")).report();
    assert.equal((await server.items("/api/v1/devices?host=heir")).length, 1);
    assert.deepEqual(
      records(await exported("heir")).map(({ value }) => value),
      ["5", "4610.4"],
    );
  });

  it("needs no running server, and says what its options take", async () => {
    const idle = new Server();
    await idle.succeed("import", fileOf("idle", CLEAN));
    assert.match(await idle.succeed("variance"), /memory\.read +12/);
    assertExit(await idle.command("import"), 2, /needs FILE/);
    assertExit(await idle.command("import", "x", "--decimal", "dot"), 2, /point or comma/);
    assertExit(await idle.command("import", fileOf("idle", CLEAN), "--host", "h"), 1, /for clpeak's files/);
  });
});
