// Findings about the matrix units, and about a host's devices at work together, on simulated runs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { findingsOf } from "../support/history.js";
import { Server, simulatedResult } from "../support/server.js";

const AREAS = {
  "memory.read": "memory",
  "compute.fp32": "compute",
  "matrix.fp16": "matrix",
  "matrix.int8": "matrix",
  "transfer.to_device": "link",
  "together.transfer.to_device": "link",
  "together.compute.fp32": "compute",
  "together.matrix.fp16": "matrix",
};

describe("findings about a node", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** Three runs of each host. The first host's results get what `change` gives for them. */
  async function findings(model, hosts, change, health) {
    for (let i = 0; i < hosts; i++) {
      const host = await server.newHost(`${model}-${i}`);
      for (let run = 0; run < 3; run++) {
        const results = Object.entries(AREAS).map(([metric, area]) => {
          const value = 1000 + ((i + run) % 3);
          return simulatedResult({ metric, area, value, ...(i === 0 && change(metric, value)) });
        });
        const started_at = new Date(Date.now() - (3 - run) * 3_600_000).toISOString();
        await host.report({ started_at, device: { model }, results, health: i === 0 ? health : undefined });
      }
    }
    await server.succeed("findings");
    return findingsOf(server, model);
  }
  const slowIn = (pattern) => (metric, value) => pattern.test(metric) && { value: 0.55 * value };
  const told = (found) =>
    found.map(({ state, kind, cause, why }) => `${state} ${kind} ${cause}: ${why}`).join("\n");

  it("slow matrix units on a card that is otherwise normal are a cause of their own", async () => {
    assert.equal(
      told(await findings("units", 8, slowIn(/matrix/), { matrix_share_percent: 46 })),
      "open outlier matrix: Work on the matrix units is slow. Measured as usual: memory, arithmetic, transfers.",
    );
  });

  it("a lone card is judged by its share of the limit, apart from its memory", async () => {
    const found = await findings("lone", 1, () => ({}), {
      matrix_share_percent: 46,
      memory_share_percent: 40,
    });
    assert.deepEqual(found.map(({ state, cause }) => `${state} ${cause}`).sort(), [
      "open matrix",
      "open memory",
    ]);
    assert.match(found.find(({ cause }) => cause === "matrix").title, /matrix units far below their limit/);
    assert.deepEqual(await findings("sound", 1, () => ({}), { matrix_share_percent: 84 }), []);
  });

  it("slowness that shows only with all devices at work points at what they share", async () => {
    assert.match(
      told(await findings("switch", 8, slowIn(/together.transfer/))),
      /^open outlier link: .*PCIe switch[^\n]*$/,
    );
    assert.match(
      told(await findings("supply", 8, slowIn(/together.(compute|matrix)/))),
      /^open outlier host: .*power supply[^\n]*$/,
    );
    assert.doesNotMatch(told(await findings("lanes", 8, slowIn(/transfer/))), /switch/);
  });

  it("a slower instruction, a fuller host and a kernel that could not be verified are no faults", async () => {
    const other = (metric, value) =>
      ({
        "matrix.fp16": { value: 0.6 * value, method: 101 },
        "matrix.int8": { value: undefined, status: "unsupported", reason: "no", reason_code: "unverified" },
        "together.transfer.to_device": { value: 0.5 * value, method: 8001 },
      })[metric];
    assert.deepEqual(await findings("other", 8, other), []);
  });
});
