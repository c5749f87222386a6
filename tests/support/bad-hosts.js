// Hosts that send far more than any agent does. `send` posts one such run; `store` leaves 20 as an earlier release stored them.
import { simulatedResult, simulatedRun } from "./server.js";

const RUNS = 20;
const ofHost = (host) => `host_id = (SELECT id FROM hosts WHERE name = '${host.name}')`;
const runOf = (day, changes) =>
  simulatedRun({ started_at: new Date(Date.now() - (RUNS - day) * 86_400_000).toISOString(), ...changes });
const fields = (count, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [i.toString(36), value]));

/** With a regression half way. Then gives each run that `value` as its `column`. */
async function storeWith(server, host, column, value) {
  for (let day = 0; day < RUNS; day++)
    await host.report(
      runOf(day, { results: [simulatedResult({ value: (day < RUNS / 2 ? 1000 : 700) + (day % 3) })] }),
    );
  await server.sql(`DO $$ DECLARE large jsonb := (${value}); own bigint := (SELECT id FROM hosts WHERE name = '${host.name}'); BEGIN
      UPDATE runs SET ${column} = large WHERE host_id = own;
      INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE host_id = own;
    END $$`);
}

/** Makes the text only once, since that takes a while. */
function sender(changes) {
  let text;
  return (host) => host.post((text ??= JSON.stringify(runOf(RUNS, changes()))));
}

export const BAD_HOSTS = {
  "300,000 health fields": {
    send: sender(() => ({ health: fields(300_000, 1) })),
    store: (server, host) =>
      storeWith(
        server,
        host,
        "health",
        "SELECT jsonb_object_agg(to_hex(i), i) FROM generate_series(1, 300000) i",
      ),
  },
  "a context of 3 MB": {
    send: sender(() => ({ context: fields(100, "x".repeat(30_000)) })),
    store: (server, host) =>
      storeWith(
        server,
        host,
        "context",
        "SELECT jsonb_object_agg(i, repeat(md5(i::text), 1000)) FROM generate_series(1, 100) i",
      ),
  },
  "1,000 new metrics in each run": {
    send: (host, day = RUNS) => {
      const prefix = Math.random();
      return host.post(
        runOf(day, {
          results: Array.from({ length: 1000 }, (_, i) => simulatedResult({ metric: `m${prefix}.${i}` })),
        }),
      );
    },
    async store(server, host) {
      const limit = await server.sql("SELECT pg_get_functiondef('most_metrics'::regproc)");
      await server.sql(limit.replace(/\d+$/, "20000"));
      for (let day = 0; day < RUNS; day++) await this.send(host, day);
      await server.sql(
        `${limit}; INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE ${ofHost(host)}`,
      );
    },
  },
};
