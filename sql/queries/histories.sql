-- The packed histories that analysis reads; see sql/migrations/004_analysis.sql. All run under the analysis lock.

-- name: take_changed_devices
-- $1 whether to take every device. Gives the devices, a few hundred to a row.
WITH taken AS (DELETE FROM changed_devices RETURNING host_id, device_id),
changed AS (
    SELECT * FROM taken
    UNION SELECT host_id, id FROM devices WHERE $1)
SELECT array_agg(host_id), array_agg(device_id)
FROM (SELECT *, row_number() OVER (ORDER BY host_id, device_id) / 200 AS batch FROM changed) numbered
GROUP BY batch;

-- name: forget_histories
-- $1 hosts, $2 devices. Gives the models and platforms that they had.
WITH changed AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]) AS c (host_id, device_id)),
series_gone AS (DELETE FROM series_histories s USING changed c WHERE (s.host_id, s.device_id) = (c.host_id, c.device_id)),
gone AS (
    DELETE FROM device_histories d USING changed c WHERE (d.host_id, d.device_id) = (c.host_id, c.device_id)
    RETURNING model, platform)
SELECT DISTINCT * FROM gone;

-- name: pack_histories
-- $1 hosts, $2 devices, $3 the most runs to keep, $4 the readings to keep; see server/analysis/readings.h. Gives the models
-- and platforms that the devices have.
WITH changed AS MATERIALIZED (
    SELECT d.* FROM unnest($1::bigint[], $2::bigint[]) AS c (host_id, id) JOIN devices d USING (host_id, id)
    WHERE d.retired_at IS NULL),
wanted AS MATERIALIZED (SELECT * FROM jsonb_to_recordset($4) AS w (name text, low numeric, high numeric)),
-- A card of another model in the same slot starts afresh.
kept AS MATERIALIZED (
    SELECT d.host_id, d.id AS device_id, r.id AS run_id, r.started_at, r.received_at, r.excluded_at IS NULL AS counts,
           r.public_key IS NOT NULL AS is_signed, r.time, r.device->>'driver' AS driver,
           left(r.context->>'kernel', 255) AS kernel,
           left(coalesce(r.health->>'firmware', r.context->>'firmware', r.context->>'vbios', r.device->>'firmware'), 255) AS firmware,
           left(r.context->>'hostname', 255) AS hostname, left(r.context->>'boot_id', 255) AS boot_id,
           -- An ordinary value of a gauge is kept as `low`, or each run would be a period of its own.
           CASE WHEN r.health IS NOT NULL OR r.context ?| (SELECT array_agg(name) FROM wanted) THEN (
               SELECT jsonb_object_agg(name, CASE WHEN number_in(reading) BETWEEN low AND high THEN to_jsonb(low) ELSE reading END)
               FROM (SELECT *, coalesce(r.health->name, r.context->name) AS reading FROM wanted OFFSET 0) found
               WHERE reading <> 'null') END AS readings
    FROM changed d, LATERAL (
        SELECT * FROM dated_runs WHERE (host_id, device_id) = (d.host_id, d.id) AND device->>'model' = d.model
        ORDER BY time DESC, id LIMIT $3) r),
edges AS (
    SELECT *, ARRAY[driver, kernel, firmware] IS DISTINCT FROM lag(ARRAY[driver, kernel, firmware]) OVER w AS has_new_version,
           readings IS DISTINCT FROM lag(readings) OVER w AS has_new_readings
    FROM kept WHERE counts WINDOW w AS (PARTITION BY device_id ORDER BY time, driver, readings)),
-- The planner expects one device, and would otherwise work each of these out anew for every device.
versions AS MATERIALIZED (
    SELECT device_id, jsonb_agg(jsonb_build_array(microseconds(time), driver, kernel, firmware) ORDER BY time, driver) AS periods
    FROM edges WHERE has_new_version GROUP BY device_id),
machines AS MATERIALIZED (
    SELECT device_id, jsonb_agg(machine ORDER BY place) AS machines
    FROM (SELECT device_id, row_number() OVER (PARTITION BY device_id ORDER BY max(time) DESC, name, value) AS place,
                 jsonb_build_array(name, value, microseconds(min(time)), microseconds(max(time)), count(*)) AS machine
          FROM kept, LATERAL (VALUES ('hostname', hostname), ('boot_id', boot_id)) AS mark (name, value)
          WHERE is_signed AND value IS NOT NULL GROUP BY device_id, name, value) seen
    WHERE place <= 6 GROUP BY device_id),
traits AS MATERIALIZED (
    SELECT l.device_id, jsonb_strip_nulls(coalesce(own.traits, '{}') || jsonb_build_object(
        'driver', nullif(l.driver, ''), 'firmware', l.firmware, 'pci_address', left(coalesce(r.device->>'pci_address', r.context->>'pci_address'), 255),
        'part_number', left(coalesce(r.health->>'part_number', r.context->>'part_number', r.device->>'part_number'), 255),
        'power_limit_w', round(number_in(coalesce(r.health->'power_limit_w', r.context->'power_limit_w')))::text,
        'numa_node', round(number_in(coalesce(r.health->'numa_node', r.context->'numa_node')))::text,
        'governor', left(coalesce(r.health->>'governor', r.context->>'governor'), 255))) AS traits
    FROM (SELECT DISTINCT ON (device_id) * FROM kept WHERE counts ORDER BY device_id, time DESC, run_id) l
    JOIN runs r ON (r.host_id, r.id) = (l.host_id, l.run_id), LATERAL (
        SELECT jsonb_object_agg(left(key, 64), left(value, 100)) AS traits
        FROM (SELECT * FROM jsonb_each_text(r.context - '{hostname,boot_id,profile,agent}'::text[] - ARRAY(SELECT name FROM wanted))
              LIMIT 24) few) own),
health AS MATERIALIZED (
    SELECT device_id, jsonb_agg(item ORDER BY number) AS periods
    FROM (SELECT device_id, number,
                 jsonb_build_array(microseconds(min(time)), microseconds(max(time)), count(*), readings) AS item
          FROM (SELECT *, sum(has_new_readings::integer) OVER (PARTITION BY device_id ORDER BY time, driver, readings) AS number
                FROM edges WHERE readings IS NOT NULL) numbered
          GROUP BY device_id, number, readings) grouped
    GROUP BY device_id),
attendance AS (
    SELECT device_id, string_agg(timestamptz_send(time), '' ORDER BY time) AS times, min(started_at) AS earliest,
           coalesce(string_agg(timestamptz_send(time), '' ORDER BY time) FILTER (WHERE NOT counts), '') AS excluded_times,
           (array_agg(is_signed ORDER BY time DESC))[1] AS has_agent,
           (array_agg(received_at ORDER BY time DESC))[1] AS heard_at,
           coalesce(array_agg(run_id) FILTER (WHERE NOT counts), '{}') AS excluded,
           jsonb_object_agg(run_id, time) FILTER (WHERE time <> started_at) AS moved
    FROM kept GROUP BY device_id),
packed_devices AS (
    INSERT INTO device_histories
    SELECT d.host_id, d.id, d.model, d.platform, d.compute_units, d.memory_bytes, a.has_agent, a.heard_at, a.times,
           coalesce(t.periods, '[]'), coalesce(p.periods, '[]'), NULL, a.excluded_times, coalesce(x.traits, '{}'),
           coalesce(m.machines, '[]')
    FROM changed d JOIN attendance a ON a.device_id = d.id
    LEFT JOIN versions t ON t.device_id = d.id LEFT JOIN health p ON p.device_id = d.id
    LEFT JOIN traits x ON x.device_id = d.id LEFT JOIN machines m ON m.device_id = d.id),
scope AS MATERIALIZED (
    SELECT d.host_id, d.id, d.model, d.platform, a.earliest, a.moved,
           a.excluded || ARRAY(SELECT id FROM runs WHERE (host_id, device_id) = (d.host_id, d.id)
                                 AND started_at >= a.earliest AND device->>'model' <> d.model) AS left_out
    FROM changed d JOIN attendance a ON a.device_id = d.id),
packed AS MATERIALIZED (
    SELECT s.host_id, s.device_id, d.model, d.platform, s.metric, s.method, s.unit, s.better, s.spread, s.area, p.*
    FROM scope d JOIN series s ON (s.host_id, s.device_id) = (d.host_id, d.id), LATERAL (
        SELECT string_agg(timestamptz_send(time) || float4send(value), '') AS points, max(time) AS time
        FROM (SELECT coalesce((d.moved->>m.run_id::text)::timestamptz, m.time) AS time,
                     (CASE WHEN m.value > 1e30 THEN 1e30 WHEN m.value > 1e-30 THEN m.value WHEN m.status = 'ok' THEN 0
                           WHEN m.status = 'timeout' THEN -2 WHEN m.status <> 'failed' THEN -3
                           ELSE CASE reason_code_of(m.reason_code, m.status, m.reason)
                                WHEN 'wrong_result' THEN -4 WHEN 'driver' THEN -5 ELSE -1 END END)::real AS value
              FROM measurements m
              WHERE (m.host_id, m.series_id) = (s.host_id, s.id) AND m.time >= d.earliest AND m.status <> 'skipped'
                AND m.run_id <> ALL (d.left_out)
              ORDER BY 1, 2) results) p
    WHERE p.points IS NOT NULL),
new_measures AS (
    INSERT INTO measures (model, platform, metric, method, unit, better)
    SELECT model, platform, metric, method, unit, better FROM packed
    EXCEPT SELECT model, platform, metric, method, unit, better FROM measures WHERE model IN (SELECT model FROM changed)
    RETURNING *),
packed_series AS (
    INSERT INTO series_histories
    SELECT p.host_id, p.device_id, m.id, CASE WHEN p.spread > 1e-30 THEN least(p.spread, 1e30) WHEN p.spread >= 0 THEN 0 END,
           nullif(max(p.time) OVER (PARTITION BY p.device_id, p.metric), p.time), p.points, p.area
    FROM packed p
    JOIN (SELECT * FROM measures WHERE model IN (SELECT model FROM changed) UNION ALL SELECT * FROM new_measures) m
    USING (model, platform, metric, method, unit, better))
SELECT DISTINCT model, platform FROM changed;

-- name: load_devices
-- The columns `stints` and `spells` hold the periods of one version, and those of the same health readings.
-- Read in binary.
SELECT p.host_id, p.device_id, h.name, d.uid, p.model, p.platform, coalesce(p.compute_units, 0)::bigint,
       coalesce(p.memory_bytes, 0), p.has_agent::integer::bigint, microseconds(p.heard_at), p.times, p.stints::text,
       p.spells::text, coalesce(p.cohort_id, ''), p.excluded_times, p.traits::text, h.labels::text, p.machines::text,
       coalesce(retired.count, 0), coalesce(r.host_id = h.id, h.labels @> r.label, false)::integer::bigint
FROM device_histories p
JOIN devices d ON (d.host_id, d.id) = (p.host_id, p.device_id)
JOIN hosts h ON h.id = p.host_id
LEFT JOIN pinned_references r ON r.model = p.model
LEFT JOIN (SELECT host_id, model, platform, count(*) FROM devices WHERE retired_at IS NOT NULL GROUP BY 1, 2, 3) retired
ON (retired.host_id, retired.model, retired.platform) = (p.host_id, p.model, p.platform)
ORDER BY h.name COLLATE "C", d.uid COLLATE "C", p.platform COLLATE "C";

-- name: load_measures
-- $1 model, $2 platform. The last columns are the pinned reference's value, if it is from a file, and its tolerance.
SELECT m.id, m.metric, m.method, m.unit, m.better = 'lower',
       (SELECT f.value FROM jsonb_to_recordset(r.figures) AS f (metric text, method integer, unit text, value double precision)
        WHERE (f.metric, f.unit) = (m.metric, m.unit) AND f.method IN (0, m.method) ORDER BY f.method DESC LIMIT 1),
       r.tolerance
FROM measures m LEFT JOIN pinned_references r USING (model)
WHERE (m.model, m.platform) = ($1, $2) ORDER BY m.metric COLLATE "C", m.method, m.unit COLLATE "C", m.better;

-- name: load_series
-- $1 measure. Read in binary.
SELECT device_id, float4send(coalesce(within_run, 'NaN')), coalesce(microseconds(replaced_at), 0), points,
       coalesce(area, '')
FROM series_histories WHERE measure_id = $1;
