// What `run` prints for a person. Sensors and faults are simulated.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Agent, faulty, ROUNDTRIP, simulatedGpu } from "../support/agent.js";

const ALL_PASSED = /passed the checks, and none failed/;

async function report(args, env) {
  const { stdout } = await new Agent().command(["run", ...args], env);
  const [lead, table] = stdout.split(/^ +metric +median.*\n/m);
  return { lead, table };
}

describe("the report", () => {
  const MIXED = [
    "--profile",
    "quick",
    "--only",
    "transfer.to_device,launch.roundtrip,launch.batched,matrix.fp16",
  ];

  it("leads with the headline figures, groups the rest, and keeps the notes for --verbose", async () => {
    const { lead, table } = await report(MIXED);
    assert.match(
      lead,
      /^ +Transfers to it +[\d.]+ GB\/s\n +3 results passed the checks, and none failed\.$/m,
    );
    assert.deepEqual(table.match(/^ {2}\S.*|(?<=^ {4})\S+/gm), [
      ...["  Matrix units", "matrix.fp16", "  Transfers", "transfer.to_device"],
      ...["  Launches", "launch.roundtrip", "launch.batched"],
    ]);
    assert.match((await report([...MIXED, "--verbose"])).table, /Note on launch\.batched: A kernel costs/);
  });

  it("leads with a wrong result, or with what was not measured", async () => {
    for (const [fault, pattern] of [
      ["skip-some", /FAULT in launch\.roundtrip: wrong result/],
      ["memory-taken", /Not measured: launch\.roundtrip: /],
    ]) {
      const { lead } = await report(ROUNDTRIP, faulty(fault, "count"));
      assert.match(lead, pattern);
      assert.doesNotMatch(lead, ALL_PASSED);
    }
    assert.doesNotMatch((await report(ROUNDTRIP, faulty("no-compiler"))).lead, ALL_PASSED);
  });

  it("leads with a fault that only the sensors show, which a power cap is not", async () => {
    const faults = async (readings) => {
      const { lead } = await report(ROUNDTRIP, simulatedGpu(readings).env);
      return [lead.match(/(?<=FAULT: ).*/g), ALL_PASSED.test(lead)];
    };
    assert.deepEqual(await faults({ lanes: 16, most_lanes: 16, throttle: 0x4, uncorrected: 0 }), [
      null,
      true,
    ]);
    assert.deepEqual(await faults({ lanes: 4, most_lanes: 16, throttle: 0x40, uncorrected: 2 }), [
      [
        "it has 2 uncorrected ECC errors.",
        "it is held back by heat.",
        "it has a PCIe link of 4 lanes, not 16.",
      ],
      false,
    ]);
  });
});
