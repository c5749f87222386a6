// The matrix kernels: compiled for every real target, and run on matrix units that the fake driver simulates.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { Agent, faulty, SMOKE } from "../support/agent.js";
import { built, PLAIN_AGENT, ROOT, run, scratch, succeed } from "../support/programs.js";

const PRODUCTS_A_TILE = 34;
const kernel = (name) => readFileSync(join(ROOT, "kernels", name), "utf8");
const count = (text, pattern) => text.match(pattern)?.length ?? 0;

describe("compiled for its hardware", () => {
  const source = join(scratch(), "matrix.cl");
  let instructions;
  before(async () => {
    writeFileSync(source, kernel("prelude.cl") + kernel("matrix.cl"));
    instructions = (await succeed(built("sanitize/tests/matrix-instructions"), []))
      .trim()
      .split("\n")
      .map((line) => line.split("\t"))
      .map(([name, chips, options]) => ({ name, chips: chips.split(" "), options }));
  });

  /** Each instruction of a maker's, with each of these chips that it is meant for. */
  function* pairs(prefix, known) {
    const own = instructions.filter(({ chips }) => chips[0].startsWith(prefix));
    assert.ok(own.length > 0);
    for (const instruction of own) {
      const patterns = instruction.chips.map((chip) => new RegExp(`^${chip.replaceAll("?", ".")}$`));
      const chips = Object.keys(known).filter((chip) => patterns.some((pattern) => pattern.test(chip)));
      assert.ok(chips.length > 0, `no chip has ${instruction.name}`);
      for (const target of new Set(chips.map((chip) => known[chip]))) yield [instruction, target];
    }
  }
  const clang = (options, ...target) =>
    succeed("clang-19", ["-cl-std=CL1.2", "-O3", "-S", "-o", "-", ...target, ...options.split(" "), source]);

  it("AMD's kernels keep every product, and keep their sums in registers", async () => {
    // This compiler is older than gfx950, whose instructions here are those of gfx942.
    const known = { gfx908: "gfx908", gfx90a: "gfx90a", gfx942: "gfx942", gfx950: "gfx942" };
    for (const [{ name, options }, chip] of pairs("gfx", {
      ...known,
      gfx1100: "gfx1100",
      gfx1201: "gfx1201",
    })) {
      const code = await clang(options, "-target", "amdgcn-amd-amdhsa", `-mcpu=${chip}`, "-nogpulib");
      assert.equal(count(code, /^\s+v_(mfma|wmma)_/gm), 2 * PRODUCTS_A_TILE, `${name} on ${chip}`);
      assert.match(code, /\.private_segment_fixed_size: 0\b/, `${name} on ${chip}`);
      // On gfx908 the compiler counts 32 spills, none of which goes to memory.
      if (chip !== "gfx908") assert.match(code, /\.vgpr_spill_count: 0\b/, `${name} on ${chip}`);
    }
  });

  it("NVIDIA's kernels keep every product", async () => {
    const known = Object.fromEntries(
      ["sm_70", "sm_75", "sm_80", "sm_89", "sm_90"].map((chip) => [chip, "sm_90"]),
    );
    for (const [{ name, options }] of pairs("sm_", known)) {
      const code = await clang(options, "-target", "nvptx64-nvidia-nvcl", "-fasm");
      assert.equal(
        code.split(`${name} `).length - 1,
        (name.startsWith("wgmma") ? 1 : 2) * PRODUCTS_A_TILE,
        name,
      );
    }
  });

  it("Intel's kernels keep every product", async () => {
    for (const [{ name, options }, chip] of pairs("xmx", { xmx8: "dg2", xmx16: "pvc" })) {
      const folder = scratch();
      const { code, stdout } = await run(
        "ocloc",
        [
          "compile",
          "-file",
          source,
          "-device",
          chip,
          "-options",
          `-Dcl_intel_subgroup_matrix_multiply_accumulate ${options}`,
        ],
        { IGC_ShaderDumpEnable: "1", IGC_DumpToCustomDir: folder },
        { cwd: folder },
      );
      assert.equal(code, 0, stdout);
      const listing = readdirSync(folder).find((file) => /simd\d+_entry.*\.asm$/.test(file));
      const dpas = count(readFileSync(join(folder, listing), "utf8"), /^\s+dpas\.8x8 /gm);
      assert.equal(dpas, 2 * PRODUCTS_A_TILE, `${name} on ${chip}`);
    }
  });
});

describe("on simulated matrix units", () => {
  const posing = (chip, fault) => ({ ...faulty(fault, "matrix"), FAKE_DRIVER_CHIP: chip });
  const measure = (chip, fault, only = "matrix.int8", agent = new Agent()) =>
    agent.measure([...SMOKE, "--only", only], posing(chip, fault));
  const outcomeOf = ({ code, results: [{ status, reason_code, value }] }) => [
    code,
    status,
    reason_code,
    value,
  ];

  it("every format verifies, and the result names its instruction", async () => {
    const { results } = await measure("gfx942:xnack-", "matrix-units", "matrix.*", new Agent(PLAIN_AGENT));
    assert.deepEqual(
      results.map(
        ({ metric, unit, area, method, instruction, reason }) =>
          reason ?? [metric, unit, area, method, instruction].join(" "),
      ),
      [
        "matrix.fp16 GFLOP/s matrix 1 mfma_f32_32x32x8f16",
        "matrix.bf16 GFLOP/s matrix 1 mfma_f32_32x32x8bf16_1k",
        "matrix.tf32 GFLOP/s matrix 1 mfma_f32_32x32x4_xf32",
        "matrix.fp64 GFLOP/s matrix 1 mfma_f64_16x16x4f64",
        "matrix.fp8 GFLOP/s matrix 1 mfma_f32_32x32x16_fp8_fp8",
        "matrix.int8 GOP/s matrix 1 mfma_i32_32x32x16_i8",
      ],
    );
  });

  it("where the best instruction is refused, the next one serves, in a series of its own", async () => {
    const [{ instruction, method, notes }] = (await measure("sm_90", "matrix-units", "matrix.fp8")).results;
    assert.deepEqual([instruction, method], ["mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", 101]);
    assert.match(notes.join(), /slower instruction than the device has\. wgmma/);
  });

  it("a type that a chip lacks, or would run on its vector units, is unsupported", async () => {
    for (const [chip, metric] of [
      ["sm_86", "matrix.fp64"],
      ["sm_80", "matrix.fp8"],
      ["sm_75", "matrix.fp16"], // with a name like a GTX 1660's
      ["sm_61", "matrix.int8"],
      ["gfx1030", "matrix.fp16"],
      [undefined, "matrix.fp16"],
    ])
      assert.deepEqual(
        outcomeOf(await measure(chip, "matrix-units", metric)),
        [0, "unsupported", "not_offered", undefined],
        chip,
      );
  });

  it("one wrong bit in one product fails a kernel that is known to work", async () => {
    assert.deepEqual(outcomeOf(await measure("sm_80", "matrix-units,one-wrong-product")), [
      1,
      "failed",
      "wrong_result",
      undefined,
    ]);
  });

  it("the same wrong answer from every unit fails only the architecture that has given the right one", async () => {
    const fault = "matrix-units,all-wrong-products";
    assert.deepEqual(outcomeOf(await measure("sm_90", fault)), [1, "failed", "wrong_result", undefined]);
    assert.deepEqual(outcomeOf(await measure("sm_80", fault)), [0, "unsupported", "unverified", undefined]);
  });

  it("a kernel that has never run on hardware condemns no card, however it fails", async () => {
    for (const fault of [
      "none",
      "matrix-units,one-wrong-product",
      "matrix-units,watchdog",
      "matrix-units,crash",
    ]) {
      const outcome = await measure("gfx942", fault, "matrix.int8,launch.roundtrip");
      assert.deepEqual(outcomeOf(outcome), [0, "unsupported", "unverified", undefined], fault);
      assert.equal(outcome.results[1].status, "ok", fault);
    }
  });
});
