-- Stores the usual ones among some runs in one statement, and gives their places; ingest_run takes the others. The usual run is new,
-- undisturbed and the newest of a device that is as it was. Each of `given` has a run's checked fields and seal, and which of the
-- results are its own. The plans are made once for a connection, perhaps while the tables are empty, so they are held to the indexes.
CREATE OR REPLACE FUNCTION ingest_runs(given jsonb, bodies bytea[], metrics text[], units text[], betters text[], descriptions text[],
                                       statuses text[], reasons text[], areas text[], reason_codes text[],
                                       methods float8[], measured float8[], lows float8[], highs float8[], spreads float8[])
RETURNS bigint[] LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off SET extra_float_digits = 1 AS $$
DECLARE
    places  bigint[];
    partial jsonb;
BEGIN
    IF is_distributed() THEN
        RETURN '{}'; -- its runs belong to several workers
    ELSIF current_setting('synchronous_commit') = 'off' THEN
        PERFORM commit_durably();
    END IF;
    WITH usual AS MATERIALIZED (
        SELECT DISTINCT ON (d.id) o.*, least(o.started_at, now()) AS ranked, d.host_id, d.id AS device_id
        FROM ROWS FROM (jsonb_to_recordset(given) AS (id uuid, started_at timestamptz, device jsonb, context jsonb, health jsonb,
                                                      disturbed text, digest text, key text, signature text, first integer, count integer))
             WITH ORDINALITY AS o (id, started_at, device, context, health, disturbed, digest, key, signature, first, count, place),
        LATERAL (
            -- A device that an import holds must not hold up the others.
            SELECT host_id, id FROM devices
            WHERE host_id = (SELECT host_id FROM host_keys WHERE public_key = decode(o.key, 'base64') AND revoked_at IS NULL)
              AND (uid, platform) = (o.device->>'uid', o.device->>'platform') AND ranked_at <= least(o.started_at, now())
              AND NOT has_guessed_dates AND (model, type, driver, compute_units, memory_bytes) IS NOT DISTINCT FROM
                  (o.device->>'model', o.device->>'type', o.device->>'driver', (o.device->>'compute_units')::numeric,
                   (o.device->>'memory_bytes')::numeric)
            FOR NO KEY UPDATE SKIP LOCKED) d
        WHERE o.disturbed IS NULL AND o.started_at <= now() + interval '1 day'
          AND to_regclass(to_char(o.started_at AT TIME ZONE 'UTC', '"measurements_"YYYY_MM')) IS NOT NULL
        ORDER BY d.id, o.started_at),
    claimed AS (INSERT INTO run_ids SELECT id, host_id, decode(digest, 'hex') FROM usual ON CONFLICT DO NOTHING RETURNING *),
    taken AS (
        UPDATE devices d SET last_run_at = u.started_at, ranked_at = u.ranked
        FROM claimed c JOIN usual u ON (u.id, u.host_id, decode(u.digest, 'hex')) = (c.id, c.host_id, c.sha256)
        WHERE (d.host_id, d.id) = (u.host_id, u.device_id) RETURNING u.*),
    kept AS (
        INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body)
        SELECT host_id, id, device_id, started_at, device, coalesce(context, '{}'), health, decode(key, 'base64'),
               decode(signature, 'base64'), bodies[place] FROM taken),
    changed AS (INSERT INTO changed_devices SELECT host_id, device_id, false, started_at FROM taken),
    results AS MATERIALIZED (
        SELECT t.host_id, t.device_id, t.id AS run_id, t.started_at, t.ranked, r.*
        FROM taken t, unnest(metrics[first:first + count - 1], methods[first:first + count - 1], units[first:first + count - 1],
                             betters[first:first + count - 1], descriptions[first:first + count - 1], statuses[first:first + count - 1],
                             measured[first:first + count - 1], lows[first:first + count - 1], highs[first:first + count - 1],
                             spreads[first:first + count - 1], reasons[first:first + count - 1], areas[first:first + count - 1],
                             reason_codes[first:first + count - 1])
             AS r (metric, method, unit, better, description, status, value, low, high, spread, reason, area, reason_code)),
    advanced AS (
        UPDATE series s SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason, area, reason_code) =
            (r.description, r.run_id, r.started_at, r.ranked, r.status, r.value, r.low, r.high, r.spread, r.reason,
             coalesce(r.area, s.area), r.reason_code)
        FROM results r
        WHERE (s.host_id, s.device_id, s.metric, s.method) = (r.host_id, r.device_id, r.metric, r.method::integer)
          AND (s.unit, s.better) = (r.unit, r.better) AND (r.ranked, r.run_id) > (s.ranked_at, s.run_id)
        RETURNING s.host_id, s.id, s.time, s.run_id, s.value, s.low, s.high, s.spread, s.status, s.reason, s.reason_code, s.metric),
    added AS (
        INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason, reason_code)
        SELECT host_id, id, time, run_id, value, low, high, spread, status, reason, reason_code FROM advanced)
    SELECT array_agg(place), CASE WHEN sum(count) > (SELECT count(*) FROM advanced) THEN (
               SELECT jsonb_agg(r) FROM results r WHERE (run_id, metric) NOT IN (SELECT run_id, metric FROM advanced)) END
    INTO places, partial FROM taken;

    -- What is left over is of new series, or of those that hold a later result.
    IF partial IS NOT NULL THEN
        PERFORM record_results(host_id, device_id, run_id, started_at, ranked, array_agg(jsonb_populate_record(NULL::run_result, item)))
        FROM jsonb_array_elements(partial) item,
             jsonb_to_record(item) AS r (host_id bigint, device_id bigint, run_id uuid, started_at timestamptz, ranked timestamptz)
        GROUP BY host_id, device_id, run_id, started_at, ranked ORDER BY host_id, device_id;
    END IF;
    RETURN places;
END $$;
