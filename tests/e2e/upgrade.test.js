// A database of format 1, made by its migrations, under this release.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { ROOT } from "../support/programs.js";
import { Server, started } from "../support/server.js";

const FORMAT_1 = 10;
const MIGRATIONS = join(ROOT, "sql/migrations");

/** One device loses a fifth on its eleventh day, which an admin has accepted. Its last run is excluded, and still the latest. */
const DATA = `
  INSERT INTO hosts (name) VALUES ('old');
  INSERT INTO devices (host_id, uid, platform, model, driver, last_run_at, ranked_at)
  VALUES (1, 'gpu0', '', 'M', '1.0', '2025-01-20Z', '2025-01-20Z');
  SELECT ensure_partition('2025-01-01Z');
  INSERT INTO runs (host_id, id, device_id, started_at, device, context, excluded_at)
  SELECT 1, gen_random_uuid(), 1, timestamptz '2025-01-01Z' + day * interval '24 hours', '{"model": "M", "driver": "1.0"}', '{}',
         CASE WHEN day = 19 THEN now() END FROM generate_series(0, 19) day;
  INSERT INTO run_ids SELECT id, 1, '' FROM runs;
  INSERT INTO measurements (host_id, series_id, time, run_id, value, status)
  SELECT 1, 1, started_at, id, CASE WHEN excluded_at IS NOT NULL THEN 5 WHEN started_at < '2025-01-11Z' THEN 1000.25 ELSE 800.25 END, 'ok'
  FROM runs;
  INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status, value)
  SELECT 1, 1, 'memory.read', 1, 'GB/s', 'higher', run_id, time, time, status, value FROM measurements WHERE value = 5;
  INSERT INTO device_histories VALUES (1, 1, 'M', '', NULL, NULL, false, now(), timestamptz_send('2025-01-01Z'), '[[0, "1.0"]]', '[]');
  INSERT INTO findings VALUES ('f0ld', '', 'regression', 'accepted', 1, 0.2, '2025-01-11Z', NULL, 1, 1, '', '', '', '[]', '', '', '');
  INSERT INTO signals VALUES ('f0ld', 0, 1, 1, 'regression', 'step', 'memory.read', 'GB/s', 1, '2025-01-11Z', '2025-01-19Z', NULL, 9,
                              true, false, 1, -0.2, -0.2, -0.2, 800, 1000, '', '');
  INSERT INTO choices (state, note) VALUES ('accepted', 'capped');
  INSERT INTO chosen_signals SELECT 1, host_id, device_id, kind, metric, since, last, low, value FROM signals;
  UPDATE analysis_state SET version = 3, analysed_at = now();`;

async function ofFormat1(t) {
  const server = await (await started(t, new Server())).newDatabase();
  await server.sql("CREATE TABLE schema_migrations (version integer PRIMARY KEY, name text NOT NULL)");
  for (const [i, name] of readdirSync(MIGRATIONS).sort().slice(0, FORMAT_1).entries())
    await server.sql(
      `INSERT INTO schema_migrations VALUES (${i + 1}, '${name}'); ${readFileSync(join(MIGRATIONS, name), "utf8")}`,
    );
  await server.sql(DATA);
  return server;
}

it("keeps its values, its findings' ids and its choices, and loses an excluded run as the latest", async (t) => {
  const server = await ofFormat1(t);
  await server.start();
  try {
    await server.analysed();
    assert.deepEqual(
      (await server.items("/api/v1/findings?state=all")).map(({ id, state, note, signals }) => [
        id,
        state,
        note,
        signals[0].area,
      ]),
      [["f0ld", "accepted", "capped", "memory"]],
    );
    assert.equal((await server.items("/api/v1/latest"))[0].value, 800.25);
    assert.equal((await server.read("/api/v1/measurements.csv")).text.trim().split("\n").length, 21);
  } finally {
    await server.stop();
  }
});

it("corrects a time for each step that counted as a speed, and a run that was excluded for 'FALSE'", async (t) => {
  const server = await ofFormat1(t);
  await server.sql(`
    UPDATE runs SET disturbed = 'FALSE' WHERE excluded_at IS NOT NULL;
    INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status, value)
    SELECT 1, 1, other, 1, other, better, run_id, time, time, status, value FROM series, unnest('{ms/step,ns/day}'::text[]) other`);
  await server.succeed("analyse");
  assert.equal(
    await server.sql(
      "SELECT string_agg(concat_ws(' ', unit, better, value), ', ' ORDER BY metric) FROM latest_results",
    ),
    "GB/s higher 5, ms/step lower 5, ns/day higher 5",
  );
});
