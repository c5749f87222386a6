// Simulated hosts that keep sending, for tests in which something dies meanwhile.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./programs.js";
import { simulatedResult, simulatedRun } from "./server.js";

export const UNLIMITED = ["--host-rate", "0"];
const HOSTS = 6;
const METRICS = ["memory.read", "memory.write", "compute.fp32"];

/** Hosts that send run after run, each again and again until it is acknowledged, as agents do. */
export async function startLoad(t, server) {
  const hosts = await Promise.all(Array.from({ length: HOSTS }, () => server.newHost()));
  const acknowledged = [];
  const answers = new Set();
  let isOver = false;
  let isAbandoned = false;
  t.after(() => (isAbandoned = true));
  async function keepSending(host) {
    while (!isOver && !isAbandoned) {
      const run = simulatedRun({
        started_at: new Date().toISOString(),
        results: METRICS.map((metric) => simulatedResult({ metric })),
      });
      for (let status; status !== 200 && status !== 201 && !isAbandoned; await sleep(status < 300 ? 0 : 50)) {
        const reply = await host.post(run).catch(() => ({ status: "none", headers: {} }));
        status = reply.status;
        answers.add(status === 503 && !reply.headers["retry-after"] ? "503 without Retry-After" : status);
      }
      acknowledged.push(run.id);
    }
  }
  const sending = hosts.map(keepSending);
  return {
    answers,
    async advance(count = 30) {
      const goal = acknowledged.length + count;
      await until(() => acknowledged.length >= goal);
    },
    async assertAllStoredOnce(database, ...mayAnswer) {
      isOver = true;
      await Promise.all(sending);
      const stored = await database.sql("SELECT run_id, count(*) FROM measurements GROUP BY 1 ORDER BY 1");
      assert.deepEqual(
        stored.split("\n"),
        acknowledged.sort().map((id) => `${id}|${METRICS.length}`),
      );
      assert.match(
        await server.succeed("verify"),
        new RegExp(`Checked ${acknowledged.length} signed runs: 0 problems`),
      );
      await server.analysed();
      assert.equal(
        await database.sql("SELECT sum(length(points || tail)) / 12 FROM series_histories"),
        String(METRICS.length * acknowledged.length),
      );
      assert.deepEqual(
        [...answers].filter((answer) => ![200, 201, ...mayAnswer].includes(answer)),
        [],
        server.process.stderr,
      );
    },
  };
}
