-- One file, in one transaction: staged in temporary tables under the numbers of server/import/batch.h, then merged.

-- name: ensure_partition
SELECT ensure_partition($1);

-- name: begin_import
-- Imports take turns, since each locks many devices.
DO $$ BEGIN
    PERFORM pg_advisory_xact_lock(8470003), commit_durably();
    SET LOCAL jit = off;
    SET LOCAL work_mem = '64MB';
    CREATE TEMPORARY TABLE staged_devices (device integer, host text, uid text, platform text) ON COMMIT DROP;
    CREATE TEMPORARY TABLE staged_runs (
        run integer, device integer, id uuid, time timestamptz, is_known_by_id boolean, model text, driver text,
        compute_units integer, context jsonb, line integer) ON COMMIT DROP;
    CREATE TEMPORARY TABLE staged_values (
        series integer, run integer, value double precision, status text, reason text, reason_code text, line integer) ON COMMIT DROP;
    -- Each with its latest value.
    CREATE TEMPORARY TABLE staged_series (
        LIKE staged_values, device integer, metric text, method integer, unit text, better text, area text, description text) ON COMMIT DROP;
END $$;

-- name: list_stored_names
-- $1 the file's hosts. Each name after its kind, as server/import/names.h numbers them; the most used first.
SELECT kind, name FROM (
    SELECT 0 AS kind, name, -id AS weight FROM hosts UNION ALL SELECT 0, name, NULL FROM former_names
    UNION ALL SELECT 1, h.name || E'\n' || d.uid, -d.id FROM hosts h JOIN devices d ON d.host_id = h.id
              WHERE lower(h.name) IN (SELECT lower(jsonb_array_elements_text($1)))
    UNION ALL SELECT 2, platform, count(*) FROM devices GROUP BY 2
    UNION ALL SELECT 3, model, count(*) FROM devices GROUP BY 2) names
ORDER BY kind, weight DESC NULLS LAST, name;

-- name: list_stored_measures
-- Those that analysis has seen, the oldest first, and then those that it has yet to see.
WITH pending AS MATERIALIZED (
    SELECT host_id, device_id, metric, method, unit, better FROM series WHERE (host_id, device_id) IN (SELECT host_id, device_id FROM changed_devices))
SELECT model, platform, metric, method, unit, better = 'lower' FROM (
    SELECT id, model, platform, metric, method, unit, better FROM measures m
    WHERE (SELECT true FROM series_histories WHERE measure_id = m.id LIMIT 1)
    UNION ALL
    SELECT DISTINCT NULL::integer, d.model, d.platform, s.metric, s.method, s.unit, s.better
    FROM pending s JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id)) known
ORDER BY id, metric, unit;

-- name: stage_devices
COPY staged_devices FROM STDIN;

-- name: stage_runs
COPY staged_runs FROM STDIN;

-- name: stage_series
COPY staged_series FROM STDIN;

-- name: stage_values
COPY staged_values FROM STDIN;

-- name: import_devices
-- Locks the devices' rows first, as ingest does.
DO $$ DECLARE clash record; BEGIN
    ANALYZE staged_devices, staged_runs, staged_series, staged_values;
    SELECT min(host) AS one, max(host) AS other INTO clash FROM staged_devices WHERE EXISTS (SELECT FROM former_names)
    GROUP BY present_name(host), uid, platform HAVING count(*) > 1 LIMIT 1;
    IF FOUND THEN
        RAISE '"%" and "%" are names of one host, now called "%"; use only one of them in a file', clash.one, clash.other,
            present_name(clash.one) USING ERRCODE = 'CF409';
    END IF;
    UPDATE staged_devices SET host = present_name(host) WHERE host IN (SELECT name FROM former_names);
    INSERT INTO hosts (name) SELECT host FROM staged_devices EXCEPT SELECT name FROM hosts ORDER BY 1
    ON CONFLICT DO NOTHING;
    -- A new device is described as long ago; import_runs brings it up to date.
    INSERT INTO devices AS d (host_id, uid, platform, model, driver, last_run_at, ranked_at)
    SELECT h.id, s.uid, s.platform, '', '', '-infinity', '-infinity'
    FROM staged_devices s JOIN hosts h ON h.name = s.host ORDER BY s.device
    ON CONFLICT (host_id, uid, platform) DO UPDATE SET uid = d.uid WHERE false;
    CREATE TEMPORARY TABLE placed_devices ON COMMIT DROP AS
    SELECT s.device, d.host_id, d.id AS device_id, d.uid, d.platform
    FROM staged_devices s JOIN hosts h ON h.name = s.host
    JOIN devices d ON (d.host_id, d.uid, d.platform) = (h.id, s.uid, s.platform);
    ANALYZE placed_devices;

    -- A run that is known by its figures keeps the time that it first had, or comes just after one that shares it.
    UPDATE staged_runs s SET time = coalesce(
        (SELECT started_at FROM run_of(d.host_id, s.id)),
        (SELECT max(started_at) + interval '1 microsecond' FROM run_ids_of(d.host_id, d.device_id)
         WHERE started_at >= s.time AND started_at < s.time + interval '1 millisecond'),
        s.time)
    FROM placed_devices d WHERE d.device = s.device AND s.is_known_by_id;

    SELECT s.line, r.device->>'model' AS model, r.device->>'driver' AS driver INTO clash
    FROM staged_runs s JOIN placed_devices d USING (device) JOIN runs r ON (r.host_id, r.id) = (d.host_id, s.id)
    WHERE (r.device->>'model', r.device->>'driver') <> (s.model, s.driver) ORDER BY s.line LIMIT 1;
    IF FOUND THEN
        RAISE 'line %: this run is already stored with the model "%" and the driver "%"',
            clash.line, clash.model, clash.driver USING ERRCODE = 'CF409';
    END IF;
END $$;

-- name: import_series
DO $$ DECLARE clash record; BEGIN
    CREATE TEMPORARY TABLE placed_series ON COMMIT DROP AS
    SELECT s.series, t.host_id, t.id AS series_id, false AS is_new, s.line, s.metric, s.method, t.unit, t.better,
           (s.unit, s.better) <> (t.unit, t.better) AS clashes
    FROM staged_series s JOIN placed_devices d USING (device)
    JOIN series t ON (t.host_id, t.device_id, t.metric, t.method) = (d.host_id, d.device_id, s.metric, s.method);
    SELECT * INTO clash FROM placed_series WHERE clashes ORDER BY line LIMIT 1;
    IF FOUND THEN
        RAISE 'line %: this device''s % at method % is stored in %, % is better; a change needs a new method',
            clash.line, clash.metric, clash.method, clash.unit, clash.better USING ERRCODE = 'CF409';
    END IF;
    ANALYZE placed_series;

    UPDATE series t SET (run_id, time, ranked_at, status, value, low, high, spread, reason, reason_code) =
        (r.id, r.time, least(r.time, now()), s.status, s.value, NULL, NULL, NULL, s.reason, s.reason_code)
    FROM placed_series p JOIN staged_series s USING (series) JOIN staged_runs r USING (run)
    WHERE (t.host_id, t.id) = (p.host_id, p.series_id) AND r.time > t.time;

    WITH fresh AS (
        SELECT s.*, d.host_id, d.device_id, r.id AS run_id, r.time
        FROM staged_series s JOIN placed_devices d USING (device) JOIN staged_runs r USING (run)
        WHERE NOT EXISTS (SELECT FROM placed_series p WHERE p.series = s.series)),
    added AS (
        INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status, value, reason, reason_code,
                            area, description)
        SELECT host_id, device_id, metric, method, unit, better, run_id, time, least(time, now()), status, value, reason, reason_code,
               area, description
        FROM fresh ORDER BY host_id, device_id, series
        RETURNING host_id, id, device_id, metric, method)
    INSERT INTO placed_series (series, host_id, series_id, is_new)
    SELECT f.series, a.host_id, a.id, true FROM added a JOIN fresh f USING (device_id, metric, method);
    ANALYZE placed_series;
END $$;

-- name: import_drop_known
-- A value that is stored at that time already, signed or not, is not stored again. Nor is one of a day that retention has
-- summarised: it may be in that summary.
DO $$ DECLARE clash record; BEGIN
    CREATE TEMPORARY TABLE known_values ON COMMIT DROP AS
    WITH offered AS MATERIALIZED (
        SELECT v.*, p.metric, p.host_id, p.series_id, r.time
        FROM staged_values v JOIN placed_series p USING (series) JOIN staged_runs r USING (run) WHERE NOT p.is_new)
    SELECT DISTINCT ON (o.series, o.run) o.series, o.run, o.value, o.line, o.metric, m.value AS stored
    FROM offered o JOIN measurements m USING (host_id, series_id, time) ORDER BY o.series, o.run, abs(m.value - o.value);
    SELECT * INTO clash FROM known_values WHERE NOT coalesce(abs(stored - value) <= 1e-9 * value, stored IS NOT DISTINCT FROM value)
    ORDER BY line LIMIT 1;
    IF FOUND THEN
        RAISE 'line %: % is %, but is already stored as % for this device and time',
            clash.line, clash.metric, coalesce(clash.value::text, 'not measured'), coalesce(clash.stored::text, 'not measured') USING ERRCODE = 'CF409';
    END IF;
    ANALYZE known_values;
    DELETE FROM staged_values v USING known_values k WHERE (v.series, v.run) = (k.series, k.run);
    IF EXISTS (SELECT 1 FROM daily_summaries) THEN
        CREATE TEMPORARY TABLE summarised_values ON COMMIT DROP AS
        WITH offered AS MATERIALIZED (
            SELECT v.series, v.run, p.host_id, p.series_id, (r.time AT TIME ZONE 'UTC')::date AS day
            FROM staged_values v JOIN placed_series p USING (series) JOIN staged_runs r USING (run))
        SELECT series, run FROM offered JOIN daily_summaries USING (host_id, series_id, day);
        DELETE FROM staged_values v USING summarised_values k WHERE (v.series, v.run) = (k.series, k.run);
    END IF;
END $$;

-- name: count_staged
SELECT count(*) FROM staged_values;

-- name: record_import
-- $1 file, $2 format, $3 actor. Gives its id; NULL if it adds nothing.
WITH added AS (SELECT count(*) AS measurements FROM staged_values),
noted AS (
    INSERT INTO imports (file, format, actor, measurements, devices, first_at, last_at, runs)
    SELECT $1, $2, $3, (SELECT * FROM added), count(DISTINCT device), min(time), max(time), array_agg(id)
    FROM staged_runs WHERE run IN (SELECT run FROM staged_values) HAVING count(*) > 0 RETURNING id)
SELECT id, audit($3, 'import', jsonb_build_object('import', id, 'file', $1::text, 'measurements', measurements))
FROM added LEFT JOIN noted ON true;

-- name: import_runs
WITH needed AS MATERIALIZED (
    SELECT r.*, d.host_id, d.device_id, d.uid, d.platform
    FROM staged_runs r JOIN placed_devices d USING (device) WHERE r.run IN (SELECT run FROM staged_values)),
claimed AS (INSERT INTO run_ids SELECT id, host_id, '' FROM needed ON CONFLICT DO NOTHING),
stored AS (
    INSERT INTO runs AS r (host_id, id, device_id, started_at, device, context, disturbed, excluded_at)
    SELECT host_id, id, device_id, time, jsonb_strip_nulls(jsonb_build_object(
        'uid', uid, 'platform', platform, 'model', model, 'driver', driver, 'compute_units', compute_units)), context,
        nullif(context->>'disturbed', ''), CASE WHEN context->>'disturbed' <> '' THEN now() END
    FROM needed ORDER BY host_id, device_id, time
    ON CONFLICT (host_id, id) DO UPDATE SET context = excluded.context || r.context),
latest AS (SELECT DISTINCT ON (device) * FROM needed ORDER BY device, time DESC),
described AS (
    UPDATE devices d SET (model, driver, compute_units, last_run_at, ranked_at) =
        (l.model, l.driver, coalesce(l.compute_units, d.compute_units), l.time, least(l.time, now()))
    FROM latest l WHERE (d.host_id, d.id) = (l.host_id, l.device_id) AND l.time > d.last_run_at)
INSERT INTO changed_devices SELECT host_id, device_id, true FROM latest;

-- name: import_values
-- $1 the import's id
INSERT INTO measurements (host_id, series_id, time, run_id, value, status, reason, reason_code, import_id)
SELECT p.host_id, p.series_id, r.time, r.id, v.value, v.status, v.reason, v.reason_code, $1::integer
FROM staged_values v JOIN placed_series p USING (series) JOIN staged_runs r USING (run)
ORDER BY 1, 2, 3;

-- name: import_ranks
-- The steps above take each series' newest value for its latest, which holds only where no run is excluded.
SELECT rank_latest(host_id, device_id) FROM placed_devices
WHERE (host_id, device_id) IN (SELECT host_id, device_id FROM runs WHERE excluded_at IS NOT NULL
                               UNION ALL SELECT host_id, device_id FROM runs WHERE counts_at IS NOT NULL);

-- name: update_statistics
-- After a large import, the planner would else take the tables for as small as they were.
ANALYZE hosts, devices, runs, series, measurements;

-- name: list_imports
-- As in maintenance.sql; the newest first.
SELECT row_number() OVER (ORDER BY id DESC), json_build_object(
    'id', id, 'time', rfc3339(imported_at), 'file', file, 'format', format, 'by', actor_name(actor), 'measurements', measurements,
    'devices', devices, 'from', rfc3339(first_at), 'to', rfc3339(last_at),
    'state', CASE WHEN undone_at IS NOT NULL THEN 'undone' WHEN runs IS NULL THEN 'summarised' ELSE 'stored' END)
FROM imports WHERE time_passes($1, imported_at, imported_at) ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: undo_import
-- $1 id, $2 actor
SELECT undo_import($1, $2);
