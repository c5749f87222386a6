// Other tools' files.
import assert from "node:assert/strict";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { OUTPUTS, SPEED } from "../support/commands.js";
import { DATA, NEEDS_DATA, records, saved } from "../support/history.js";
import { assertExit, SERVER, succeed } from "../support/programs.js";
import { Server } from "../support/server.js";

const server = new Server();
before(() => server.start());
after(() => server.stop());

/** Such as "gpu0 5 GB/s", for each device. */
const latest = async (host, metric) =>
  (await server.items(`/api/v1/latest?${new URLSearchParams({ host, metric })}`))
    .map(({ uid, value, unit, reason_code }) => `${uid} ${value === null ? reason_code : `${value} ${unit}`}`)
    .sort();
const imported = async (...args) => JSON.parse(await server.succeed("import", "--json", ...args));

describe("the public samples of other tools", NEEDS_DATA, () => {
  const sample = (name) => join(DATA, "other-tools", name);

  it("nccl-tests", async () => {
    assert.deepEqual((await imported(sample("nccl-allreduce.log"), "--host", "n")).new_models, [
      "host of 8 × A100-SXM4-40GB",
    ]);
    assert.deepEqual(await latest("n", "command.nccl.float.sum.busbw.8589934592"), ["host 235.26 GB/s"]);
    assert.deepEqual(await latest("n", "command.nccl.passed"), ["host 1 run"]);
  });

  it("nvbandwidth", async () => {
    assert.equal((await imported(sample("nvbandwidth.log"))).format, "nvbandwidth");
    assert.deepEqual(await latest("nvbandwidth", "*.device_to_host_memcpy_ce.*"), [
      "gpu0 295.15 GB/s",
      "gpu1 312.11 GB/s",
    ]);
  });

  it("gpu-burn", async () => {
    await imported(sample("gpu-burn.log"));
    assert.deepEqual(
      await latest("gpu-burn", "*.passed"),
      [...Array(8).keys()].map((i) => `gpu${i} 1 run`),
    );
    assert.equal((await latest("gpu-burn", "*.speed.doubles.tensor"))[0], "gpu0 16942 GFLOP/s");
  });

  it("SuperBench", async () => {
    const { new_hosts, skipped } = await imported(sample("superbench.jsonl"), "--model", "A100");
    assert.deepEqual([new_hosts.length, skipped.filter((line) => /not known/.test(line))], [3, []]);
    assert.equal((await latest("sb-validation-01", "superbench.gemm-flops/FP32"))[0], "gpu0 18362.1 GFLOP/s");
    assert.equal((await server.items("/api/v1/devices?host=sb-validation-01")).length, 9);
    assert.deepEqual(await latest("sb-validation-03", "superbench.mem-bw.passed"), ["host error"]);
  });

  it("ReFrame", async () => {
    await imported(sample("reframe3.log"));
    const rows = records((await server.read("/api/v1/measurements.csv?metric=*.max_bandwidth")).text);
    assert.deepEqual(
      rows.map(({ time, value, unit }) => [time, value, unit]),
      [
        ["2020-08-19T15:35:11Z", "6117.19", "MB/s"],
        ["2020-09-11T14:56:08Z", "6124.25", "MB/s"],
      ],
    );
  });

  it("a log that is cut short is refused with its last lines", async () => {
    const cut = saved(readFileSync(sample("nccl-allreduce.log"), "utf8").split("# Out of")[0], "cut.log");
    assertExit(
      await server.command("import", cut),
      1,
      /output of nccl: no line matches the \[pass\].*235\.03 N\/A\n/,
    );
  });
});

describe("import of other tools' files", () => {
  it("a failure that a tool tells of goes in as one, and a later pass ends it", async () => {
    await imported(saved(OUTPUTS["gpu-burn"](undefined, "FAULTY"), "burnt.log"), "--time", "2026-03-04");
    assert.deepEqual(await latest("burnt", "*"), ["gpu0 1 run", "gpu0 51358 GFLOP/s", "gpu1 wrong_result"]);
    const [finding] = await server.items("/api/v1/findings?host=burnt");
    assert.match(finding.evidence, /gpu-burn says: GPU 1: FAULTY/);
    await imported(saved(OUTPUTS["gpu-burn"](), "burnt.log"), "--time", "2026-03-05");
    assert.deepEqual(await latest("burnt", "*.passed"), ["gpu0 1 run", "gpu1 1 run"]);
  });

  it("a copy of a file is the same run, and the output of one device can name that", async () => {
    const [file, copy] = [0, 1].map(() =>
      saved(OUTPUTS.babelstream().replace("Array size", "Array\u00a0size"), "stream.txt"),
    );
    utimesSync(copy, 1e9, 1e9);
    assert.deepEqual([(await imported(file)).new, (await imported(copy)).new], [3, 0]);
    await imported(file, "--device", "second");
    assert.deepEqual(await latest("stream", "*.triad.*.268.4_mb"), [
      "second 2973706 MB/s",
      "simulated-gpu-0 2973706 MB/s",
    ]);
  });

  it("any other tool goes in by a manifest, also through a running server", async () => {
    const manifest = saved(`[command]\nfor = host\n${SPEED}`, "own.ini"),
      file = saved("Device 0: X\nspeed: 7\n", "mine.out");
    assertExit(await server.command("import", file), 1, /is of an unknown kind.*--manifest/);
    const remote = ["--server", server.url, "--token", await server.token("admin")];
    const { warnings } = JSON.parse(
      await succeed(SERVER, ["import", file, "--json", "--manifest", manifest, ...remote]),
    );
    assert.match(warnings.join(), /names no model.*--model/);
    assert.deepEqual(await latest("mine", "command.own.speed"), ["host 7 GB/s"]);
    assertExit(
      await server.command("import", saved("nothing\n"), "--manifest", manifest),
      1,
      /no line matches.*its output is: nothing/,
    );
    assertExit(
      await server.command("import", saved(OUTPUTS.nccl() + OUTPUTS.nccl("200.00"))),
      1,
      /two runs need two files/,
    );
    assertExit(
      await server.command("import", saved(OUTPUTS.nccl() + OUTPUTS.babelstream())),
      1,
      /both babelstream and nccl/,
    );
  });

  it("SuperBench's long names, ranks, failures and unknown figures", async () => {
    const long = (end) => `cudnn-function/name_${"é_".repeat(150)}${end}_time:1`;
    const node = (name, flops) =>
      JSON.stringify({
        node: name,
        [long("a")]: 5,
        [long("b")]: 6,
        "gemm-flops/fp32_flops:0": flops,
        "ib-loopback/ib_write_bw_8388608:3": 24,
        "gpu-burn/gpu_2_pass": flops > 0 ? 1 : 0,
        "new-test/figure": 1,
        "disk-benchmark/d_write_iops": 0,
        "mem-bw/h2d_bw:0": "NaN",
      }).replace('"NaN"', "NaN");
    const { skipped } = await imported(
      saved(`${node("sb1", 100)}\n\n${node("sb2", -1)}\n`, "results.jsonl"),
      "--model",
      "M",
    );
    assert.deepEqual(await latest("sb1", "superbench.cudnn*"), ["gpu1 5 us", "gpu1 6 us"]);
    assert.deepEqual(await latest("sb1", "superbench.ib-loopback/ib_write_bw_8388608:3"), ["host 24 GB/s"]);
    assert.deepEqual(await latest("sb2", "superbench.g*"), ["gpu0 error", "host error"]);
    assert.match(
      skipped.join("\n"),
      /2 figures of new-test whose unit is not known\n.*disk-benchmark that no node has measured/,
    );
    const whole = await server.sql(
      "SELECT count(*) FROM series WHERE octet_length(metric) <= 255 AND description LIKE '%a\\_time'",
    );
    assert.equal(whole, "2");
    assertExit(
      await server.command("import", saved(`${node("sb1", 1)}\n${node("sb2", 1).slice(0, -9)}`)),
      1,
      /line 2: is not JSON/,
    );
  });

  it("ReFrame's tables, where a job on one node is that host's", async () => {
    const wide = `result|job_completion_time|name|system|partition|environ|job_nodelist|jobid|Copy_value|Copy_unit|Copy_ref|wait_value|wait_unit
pass|2026-03-04T10:00:00|stream %n=2 %.nid=rf1|lab|gpu|gnu|rf1|1|20301.5|MB/s|0|3.5|ms/step
fail|2026-03-04T10:00:00|stream %n=2 %.nid=rf2|lab|gpu|gnu|null|2|None|MB/s|0|7|ms/step
pass|2026-03-04T10:00:00|osu|lab|gpu|gnu|rf1,rf2|3|99|MB/s|0|1|us
`;
    assert.equal((await imported(saved(wide))).skipped.length, 1);
    assert.deepEqual(await latest("rf1", "reframe.stream %n=2.gnu.*"), [
      "host 1 run",
      "host 20301.5 MB/s",
      "host 3.5 ms/step",
    ]);
    assert.deepEqual(await latest("rf2", "reframe.stream %n=2.gnu.*"), ["host 7 ms/step", "host error"]);
    assert.deepEqual(await latest("lab:gpu", "*.copy"), ["host 99 MB/s"]);
    await imported(
      saved(
        "job_completion_time,info,perf_var,perf_value,perf_unit\n2026-03-04T10:00:00+01:00,hpl /0123abcd @lab:cpu+gnu,rate,5e2,Gflop/s\n",
      ),
    );
    await imported(
      saved(
        "2026-03-05T10:00:00|reframe 3.12.0|hpl @lab:cpu+gnu|jobid=7|rate=400|ref=0 (l=null, u=null)|Gflop/s\n",
      ),
    );
    assert.deepEqual(await latest("lab:cpu", "reframe.hpl.gnu.rate"), ["host 400 Gflop/s"]);
    assert.equal((await server.items("/api/v1/runs?host=lab:cpu")).length, 2);
  });
});
