import assert from "node:assert/strict";
import { readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { DATA, NEEDS_DATA, saved } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { Server } from "../support/server.js";

// Simulated results, laid out as clpeak does.
const textOf = (float) => `  Device: Simulated GPU
    Driver version  : 5.1 (LC) (Linux x64)
    Compute units   : 8

    Global memory bandwidth (GBPS)
      float   : ${float}
      float2  : inf
'-x' is not a recognized feature for this target (ignoring feature)
    Integer compute Fast 24bit (GIOPS)
      int   : 20.5
      int2  : clEnqueueNDRangeKernel(-5)

    Transfer bandwidth (GBPS)
      enqueueReadBuffer non-blocking  : 11.25
      enqueueMapBuffer(for read)      : 90000.00

    Kernel launch latency : 7.05 us
`;
const TEXT = `\nPlatform: Simulated\n${textOf(100.5)}`;
const XML = `<?xml version="1.0"?>
<clpeak os="Linux x64"><platform name="Simulated">
<device name="Simulated GPU" driver_version="5.1 (LC)" compute_units="8">
<global_memory_bandwidth unit="gbps"><float>100.5</float><float2>inf</float2></global_memory_bandwidth>
<integer_compute_fast unit="gflops"><int>20.5</int></integer_compute_fast>
<transfer_bandwidth unit="gbps"><enqueuereadbuffer_nonblocking>11.25</enqueuereadbuffer_nonblocking></transfer_bandwidth>
<kernel_launch_latency unit="us">7.05</kernel_launch_latency>
</device></platform></clpeak>`;
const FIGURES = [
  "clpeak.global_memory_bandwidth.float 100.5 GB/s higher 1",
  "clpeak.integer_compute_fast.int 20.5 GOP/s higher 1",
  "clpeak.transfer_bandwidth.enqueuereadbuffer_nonblocking 11.25 GB/s higher 1",
  "clpeak.kernel_launch_latency 7.05 us lower 1",
];
const entry = (value) =>
  `{"backend":"OpenCL","platform":"Simulated","device":"Simulated GPU","driver":"5.1","test":"gemm-fp","metric":"fp16 MT","unit":"tflops","value":${value}}`;

describe("import of clpeak's results", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const latest = (host) => server.items(`/api/v1/latest?host=${host}`);
  const figures = async (host) =>
    (await latest(host)).map((item) =>
      [item.metric, item.value, item.unit, item.better, item.method].join(" "),
    );

  it("text and XML give the same figures, and what is unusable is reported", async () => {
    const { code, stderr } = await server.command(
      "import",
      saved(TEXT.replaceAll("\n", "\r\n")),
      "--host",
      "text",
      "--time",
      "2025-02-03 04:05",
    );
    assertExit(
      { code, stderr },
      0,
      /line 9: skipped \S+float2: 'inf'.*\n.*line 13: .*Kernel\(-5\).*\n.*line 17: .*nothing was copied\n$/,
    );
    await server.succeed("import", saved(XML), "--host", "xml");
    for (const host of ["text", "xml"]) {
      assert.deepEqual(await figures(host), FIGURES);
      const [{ uid, platform, driver, compute_units }] = await server.items(`/api/v1/devices?host=${host}`);
      assert.deepEqual(
        [uid, platform, driver, compute_units],
        ["simulated-gpu-0", "Simulated", "5.1 (LC)", 8],
      );
    }
    assert.equal((await latest("text"))[0].time, "2025-02-03T04:05:00Z");
  });

  it("the host and the time come from the file, and a copy is not a new run", async () => {
    const file = saved(TEXT, "node1.lab.log");
    utimesSync(file, new Date("2025-05-06T07:08:09Z"), new Date("2025-05-06T07:08:09Z"));
    await server.succeed("import", file);
    assert.match(await server.succeed("import", saved(TEXT, "node1.lab.txt")), / 0 of them new/);
    assert.deepEqual(
      (await server.items("/api/v1/runs?host=node1.lab")).map((run) => run.started_at),
      ["2025-05-06T07:08:09Z"],
    );
  });

  it("twins are two devices, and other figures at one time are another run", async () => {
    const files = [TEXT + textOf(50), TEXT.replace("100.5", "99")].map((text) => saved(text));
    for (let i = 0; i < 2; i++)
      await server.succeed("import", ...files, "--host", "twins", "--time", "2025-01-01");
    const values = await server.items("/api/v1/latest?host=twins&metric=*.float");
    assert.deepEqual(
      values.map(({ uid, value }) => `${uid} ${value}`),
      ["simulated-gpu-0 99", "simulated-gpu-1 50"],
    );
    assert.equal((await server.items("/api/v1/runs?host=twins")).length, 3);
  });

  it("JSON's units are converted, and a bare inf is skipped", async () => {
    const file = saved(`{"format_version":2,"entries":[${entry(1.5)},${entry("inf")}]}`, "json.json");
    assert.match(await server.succeed("import", file), /1 skipped/);
    assert.deepEqual(await figures("json"), ["clpeak.gemm_fp.fp16_mt 1500 GFLOP/s higher 2"]);
  });

  it("a broken file is refused by its line", async () => {
    const files = [
      XML.slice(0, -30),
      `{"entries":[\n${entry(1)}`,
      "<html/>",
      '<clpeak format_version="3"/>',
    ].map((text) => saved(text, "broken"));
    assertExit(
      await server.command("import", ...files),
      1,
      /line 7: is not whole XML.*\n.*line 2: is not JSON.*\n.*not clpeak's\n.*format 3 is not known/,
    );
    assert.deepEqual(await latest("broken"), []);
  });

  it("every file from real devices imports, and one run's three formats agree", NEEDS_DATA, async () => {
    const folder = join(DATA, "clpeak");
    const files = readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile());
    assert.equal(
      (await server.succeed("import", ...files)).match(/: [1-9]\d+ measurements/g).length,
      files.length,
    );
    const seen = [];
    for (const format of ["json", "csv", "xml"]) {
      await server.succeed("import", join(folder, `h200/clpeak2.${format}`), "--host", `as-${format}`);
      seen.push(await figures(`as-${format}`));
    }
    assert.ok(seen[0].includes("clpeak.single_precision_compute.float 64384.4961 GFLOP/s higher 2"));
    assert.deepEqual(seen, [seen[0], seen[0], seen[0]]);
  });
});
