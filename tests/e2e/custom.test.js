import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { Agent, faulty, SMOKE } from "../support/agent.js";
import { assertExit, PLAIN_AGENT, ROOT, scratch } from "../support/programs.js";

const MANIFEST = `[benchmark]
kernel = scale
global = 4K / ITEMS
local = 16
bytes = 2 * 4 * 4K
reference = plain
reference-global = 4K
[arguments]
y = out float 4K
x = in float 4K
a = float 2.5
[tune]
ITEMS = 1, 4
`;

const KERNEL = `kernel void scale(global float *y, global const float *x, float a) {
    for (int k = 0; k < ITEMS; k++)
        y[get_global_id(0) * ITEMS + k] = a * x[get_global_id(0) * ITEMS + k];
}
kernel void plain(global float *y, global const float *x, float a) {
    y[get_global_id(0)] = x[get_global_id(0)] * a;
}
`;

function saved(manifest = MANIFEST, kernel = KERNEL, folder = scratch(), name = "scale") {
  writeFileSync(join(folder, `${name}.ini`), manifest);
  writeFileSync(join(folder, `${name}.cl`), kernel);
  return join(folder, `${name}.ini`);
}

describe("custom benchmarks", () => {
  const agent = new Agent();
  const measure = (path, ...args) => agent.measure(["--profile", "quick", "--benchmark", path, ...args]);
  const smoke = (path) => agent.measure([...SMOKE, "--benchmark", path]);
  /** Loads and plans, and compiles nothing. */
  const plan = (...args) => agent.measure(args, faulty("no-compiler"));
  const metrics = async (...args) => (await plan(...args)).results.map(({ metric }) => metric);

  it("a kernel is warmed up, tuned, sampled and checked like any other, and its tuning is cached", async () => {
    const path = saved();
    const { results, code } = await measure(path);
    const [{ metric, unit, low, value, high, samples, cold, tuning }] = results;
    assert.deepEqual(
      [code, results.length, metric, unit, tuning.cached],
      [0, 1, "custom.scale", "GB/s", false],
    );
    assert.ok(
      low <= value &&
        value <= high &&
        samples.length >= 9 &&
        cold.by_host > 0 &&
        [1, 4].includes(tuning.items),
    );
    assert.deepEqual((await measure(path)).results[0].tuning, { ...tuning, cached: true });
  });

  it("the shipped examples pass against their references", async () => {
    const { results } = await new Agent(PLAIN_AGENT).measure([
      ...SMOKE,
      "--benchmark-dir",
      join(ROOT, "examples"),
      "--only",
      "custom.*",
    ]);
    assert.deepEqual(
      results.map(({ metric, status, unit }) => [metric, status, unit]),
      [
        ["custom.blur", "ok", "GB/s"],
        ["custom.matmul", "ok", "GOP/s"],
        ["custom.saxpy", "ok", "GB/s"],
      ],
    );
  });

  it("a changed kernel or size starts a new series, and a changed layout, place or description does not", async () => {
    const method = async (...args) => (await plan("--benchmark", saved(...args))).results[0].method;
    const first = await method();
    assert.equal(first, 229828364); // stored series depend on this number
    assert.notEqual(await method(MANIFEST, KERNEL.replace("a * x", "x")), first);
    assert.notEqual(await method(MANIFEST.replace("2.5", "3.5")), first);
    assert.notEqual(await method(MANIFEST.replace("1, 4", "1, 2")), first);
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const restyled = MANIFEST.replace(
      "[benchmark]",
      "[Benchmark]\n  Description: mine # a remark",
    ).replaceAll(" * ", "*");
    assert.equal(await method(windows(restyled), windows(KERNEL)), first);
  });

  it("a kernel that disagrees with its reference has no value", async () => {
    const { results, code } = await smoke(saved(MANIFEST, KERNEL.replace("= a * x", "= 1.001f * a * x")));
    assert.deepEqual([code, results[0].value], [1, undefined]);
    assert.deepEqual([results[0].area, results[0].reason_code], ["other", "wrong_result"]);
    assert.match(results[0].reason, /wrong result in 'y': element \d+ is/);
  });

  it("a shape that is fast because it is wrong is passed over, and the result says so", async () => {
    const [{ tuning, notes }] = (await measure(saved(MANIFEST, KERNEL.replace("k < ITEMS", "k < 1"))))
      .results;
    assert.equal(tuning.items, 1);
    assert.match(notes.join(), /Some shapes gave another output/);
  });

  it("without a reference it says so, tunes the local size, and sizes local memory by it", async () => {
    const manifest =
      "kernel = pick\nglobal = 48\noperations = 48\n[arguments]\ny = out uint 48\nat = in uint 48 below 48\nroom = local uint LOCAL\n";
    const kernel = `kernel void pick(global uint *y, global uint *at, local uint *room) {
      room[get_local_id(0)] = at[at[get_global_id(0)]]; y[get_global_id(0)] = room[get_local_id(0)]; }`;
    const [{ tuning, notes, reason }] = (await measure(saved(manifest, kernel))).results;
    assert.equal(tuning?.local, 16, reason);
    assert.match(notes.join(), /no reference kernel/);
  });

  it("named sizes, subtraction and padding give the kernel the numbers and the range that they should", async () => {
    const manifest = `kernel = told
reference = known
reference-global = 1
global = N / 3
local = 16
pad = yes
operations = N
[arguments]
y = out int (N + 15) / 16 * 16 - 108
a = int 7 - 2 * (N - 1)
b = int (N + 15) / 16 * 16
[sizes]
side = 10
N = SIDE * side
`;
    const kernel = `kernel void told(global int *y, int a, int b) {
      if (!get_global_id(0)) y[0] = a, y[1] = b, y[2] = get_global_size(0), y[3] = get_local_size(0); }
      kernel void known(global int *y, int a, int b) { y[0] = -191, y[1] = 112, y[2] = 48, y[3] = 16; }`;
    const [first] = (await smoke(saved(manifest, kernel))).results;
    assert.equal(first.status, "ok", first.reason);
    const [second] = (await smoke(saved(manifest.replace("side = 10", "side = 11"), kernel))).results;
    assert.equal(second.reason_code, "wrong_result");
    assert.notEqual(second.method, first.method);
  });

  it("halves and images go in and come out, and a wrong half is seen", async () => {
    const manifest = `kernel = k
reference = plain
global = 8, 4
bytes = 1K
[arguments]
picture = out image2d half4 8, 4
bytes = in image2d uchar4 8, 4 normalised
x = in half 32
`;
    const body = (
      name,
      factor,
    ) => `kernel void ${name}(write_only image2d_t picture, read_only image2d_t bytes, global half *x) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      float h = vload_half(at.y * 8 + at.x, x);
      if (h >= 0 && h <= 1) write_imagef(picture, at, ${factor} * h * read_imagef(bytes, at)); }\n`;
    const outcome = async (factor) =>
      (await smoke(saved(manifest, body("k", factor) + body("plain", "-1.0f")))).results[0];
    assert.equal((await outcome("-1.002f")).status, "ok");
    const [, found, right] = /in 'picture': element \d+ is (\S+), not (\S+)/.exec(
      (await outcome("-1.25f")).reason,
    );
    assert.ok(right < 0 && right >= -1 && Math.abs(found / right - 1.25) < 0.003, `${found} and ${right}`);
  });

  it("groups are tuned in two dimensions", async () => {
    const manifest =
      "kernel = k\nreference = plain\nglobal = 64,64\nlocal = auto, auto\noperations = 4K\n[arguments]\ny = out uint 4K\n";
    const kernel = `kernel void plain(global uint *y) { y[get_global_id(1) * 64 + get_global_id(0)] = 1; }
      kernel void k(global uint *y) {
        uint x = get_global_id(0);
        for (int i = get_local_size(0) == 8 && get_local_size(1) == 4 ? 0 : 1000; i > 0; i--) x = x * x + i;
        y[get_global_id(1) * 64 + get_global_id(0)] = 1 + (x == 0x12345679); }`;
    const [{ tuning, reason }] = (await measure(saved(manifest, kernel))).results;
    assert.deepEqual(tuning, { local: 8, local_y: 4, cached: false }, reason);
  });

  it("a mistake that needs the compiler to find has the file, the line and the log", async () => {
    for (const [manifest, kernel, reason] of [
      [MANIFEST, KERNEL.replace("= a * x", "= b * x"), /scale\.cl:3:\d+.*undeclared identifier 'b'/],
      [MANIFEST.replace("= scale", "= scael"), KERNEL, /scale\.cl has no kernel 'scael'/],
      [
        MANIFEST.replace("a = float 2.5\n", ""),
        KERNEL,
        /scale\.ini, line 6: .*takes 3 arguments, but \[arguments\] has 2/,
      ],
      [MANIFEST.replace("float 2.5", "int 2"), KERNEL, /line 11: a: .*type float, not int/],
      [MANIFEST.replace("in float 4K", "long 4"), KERNEL, /line 10: x: .*a buffer, not a scalar/],
      [
        MANIFEST.replace("in float 4K", "in image2d float 64, 64"),
        KERNEL,
        /line 10: x: .*type float\*, not image2d_t/,
      ],
      [MANIFEST.replace("2.5", "0"), KERNEL, /changed none of its outputs/],
    ])
      assert.match((await smoke(saved(manifest, kernel))).results[0].reason, reason);
  });

  it("any other mistake stops the run before it starts, with the file and the line", async () => {
    for (const [from, to, message] of [
      ["kernel =", "kernal =", /scale\.ini, line 2: .*did you mean 'kernel'/],
      ["kernel = scale\n", "", /scale\.ini: \[benchmark\] needs 'kernel'/],
      ["4K / ITEMS", "4K / ITEM", /line 3: global: 'ITEM' is neither/],
      ["4K / ITEMS", "4.5K", /line 3: global: '4\.5K' is not a whole number/],
      ["4K / ITEMS", "4K / 3", /line 3: global: 4096 does not divide by 3/],
      ["4K / ITEMS", "1,000,000", /line 3: global: .*write large numbers as 1000000/],
      [
        "4K / ITEMS\nlocal = 16",
        "16,777,216",
        /line 3: global: '16,777,216' may be one number or several dimensions/,
      ],
      ["4K / ITEMS\nlocal = 16", "65,536", /line 3: global: '65,536' may be one number/],
      ["4K / ITEMS\nlocal = 16", "100,100", /line 3: global: '100,100' may be one number/],
      ["4K / ITEMS", "4K - 4096", /line 3: global: '4K - 4096' makes the size zero/],
      ["4K / ITEMS", "(4K / ITEMS", /line 3: global: a '\(' is not closed/],
      ["4K / ITEMS", "4K / (ITEMS - 1)", /line 3: global: it divides by 0/],
      ["local = 16", "local = auto, auto", /line 4: local: 'global' has only one dimension/],
      ["local = 16", "pad = 16", /line 4: pad: it must be yes or no/],
      ["[tune]", "[sizes]\nitems = 2\n[tune]", /line 15: 'items' is given twice/],
      ["in float 4K", "in image2d float 4K", /line 10: x: this image needs 2 sizes/],
      ["in float 4K", "in image2d double 64, 64", /line 10: an image .* up to 32 bits/],
      ["float 2.5", "half 70000", /line 11: '70000' is not a half/],
      ["1, 4", "1,024", /line 13: expected up to 8 whole numbers/],
      ["4K / ITEMS", "64K, 64K", /line 3: global: .*fewer than 2\^32/],
      ["local = 16", "local = 24", /line 4: local: .*divides it/],
      ["local = 16", "local = 16\nlocal = 8", /line 5: 'local' is already given on line 4/],
      ["local = 16", "operations = 1", /either 'bytes' or 'operations'/],
      ["local = 16", "name = a b", /line 4: name: 'a b' cannot name a metric/],
      ["local = 16", "tolerance = 1%", /line 4: tolerance: /],
      ["2 * 4 * 4K", "99999999999999999999", /line 5: bytes: .*too large/],
      ["[arguments]", "[args]", /line 9: unknown section \[args\]/],
      ["out float", "output float", /line 9: expected a buffer/],
      ["out float", "in float", /needs an 'out' or 'inout' buffer/],
      ["float 2.5", "float 2,5", /line 11: '2,5' is not a float/],
      ["float 2.5", "uchar 256", /line 11: 256 does not fit/],
      ["1, 4", "1, four", /line 13: expected up to 8 whole numbers/],
    ])
      assertExit(await plan("--benchmark", saved(MANIFEST.replace(from, to))), 2, message);
    assertExit(
      await plan("--benchmark", saved(MANIFEST, `\n#include "x.h"\n${KERNEL}`)),
      2,
      /scale\.cl, line 2: #include/,
    );
    assertExit(
      await plan("--benchmark", saved(MANIFEST.replace("local = 16", "source = gone.cl"))),
      1,
      /line 4: source: cannot read .*gone\.cl/,
    );
    assertExit(await plan("--benchmark", saved(), "--benchmark", saved()), 2, /both make custom\.scale/);
  });

  it("drop-ins join a standard run, and a broken one costs only itself", async () => {
    const folder = scratch();
    saved(MANIFEST, KERNEL, folder, "Good");
    assert.equal((await metrics("--benchmark-dir", folder)).at(-1), "custom.good");
    assert.ok(!(await metrics("--benchmark-dir", folder, "--profile", "quick")).includes("custom.good"));
    assert.deepEqual(
      await metrics("--benchmark-dir", folder, "--benchmark", saved(), "--only", "memory.read"),
      ["memory.read", "custom.scale"],
    );
    saved("nonsense", KERNEL, folder, "broken");
    const outcome = await plan("--benchmark-dir", folder, "--only", "custom.*");
    assertExit(outcome, 1, /broken\.ini, line 1/);
    assert.deepEqual(
      outcome.results.map(({ metric }) => metric),
      ["custom.good"],
    );
  });
});
