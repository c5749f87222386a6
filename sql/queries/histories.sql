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
-- $1 hosts, $2 devices, $3 the most runs to keep. Gives the models and platforms that they have.
WITH changed AS MATERIALIZED (
    SELECT d.* FROM unnest($1::bigint[], $2::bigint[]) AS c (host_id, id) JOIN devices d USING (host_id, id)
    WHERE d.retired_at IS NULL),
-- A card of another model in the same slot starts afresh. A run from a clock that is far ahead counts at its
-- arrival, or it would stay the latest for ever.
kept AS MATERIALIZED (
    SELECT d.host_id, d.id AS device_id, r.*
    FROM changed d, LATERAL (
        SELECT id AS run_id, started_at, received_at, excluded_at IS NULL AS counts, public_key IS NOT NULL AS is_signed,
               CASE WHEN public_key IS NOT NULL AND started_at > received_at + interval '1 day' THEN received_at
                    ELSE started_at END AS time,
               device->>'driver' AS driver,
               -- A share that is high enough is capped, or each run would be a spell of its own.
               (SELECT jsonb_object_agg(name, CASE WHEN name = 'memory_share_percent' AND health->name >= '60' THEN '60'
                                                   ELSE coalesce(health->name, context->name) END)
                FROM unnest('{ecc_uncorrected,throttle,pcie_width,pcie_max_width,pcie_generation,pcie_max_generation,
                              memory_share_percent}'::text[]) name
                WHERE coalesce(health->>name, context->>name) IS NOT NULL) AS readings
        FROM runs WHERE (host_id, device_id) = (d.host_id, d.id) AND device->>'model' = d.model
        ORDER BY started_at DESC, id LIMIT $3) r),
edges AS (
    SELECT *, driver IS DISTINCT FROM lag(driver) OVER w AS starts_stint,
           readings IS DISTINCT FROM lag(readings) OVER w AS starts_spell
    FROM kept WHERE counts WINDOW w AS (PARTITION BY device_id ORDER BY time, driver, readings)),
stints AS (
    SELECT device_id, jsonb_agg(jsonb_build_array(microseconds(time), driver) ORDER BY time, driver) AS stints
    FROM edges WHERE starts_stint GROUP BY device_id),
spells AS (
    SELECT device_id, jsonb_agg(spell ORDER BY number) AS spells
    FROM (SELECT device_id, number,
                 jsonb_build_array(microseconds(min(time)), microseconds(max(time)), count(*), readings) AS spell
          FROM (SELECT *, sum(starts_spell::integer) OVER (PARTITION BY device_id ORDER BY time, driver, readings) AS number
                FROM edges WHERE readings IS NOT NULL) numbered
          GROUP BY device_id, number, readings) grouped
    GROUP BY device_id),
attendance AS (
    SELECT device_id, string_agg(timestamptz_send(time), '' ORDER BY time) AS times, min(started_at) AS earliest,
           (array_agg(is_signed ORDER BY time DESC))[1] AS has_agent,
           (array_agg(received_at ORDER BY time DESC))[1] AS heard_at,
           coalesce(array_agg(run_id) FILTER (WHERE NOT counts), '{}') AS excluded,
           jsonb_object_agg(run_id, time) FILTER (WHERE time <> started_at) AS moved
    FROM kept GROUP BY device_id),
packed_devices AS (
    INSERT INTO device_histories
    SELECT d.host_id, d.id, d.model, d.platform, d.compute_units, d.memory_bytes, a.has_agent, a.heard_at, a.times,
           coalesce(t.stints, '[]'), coalesce(p.spells, '[]')
    FROM changed d JOIN attendance a ON a.device_id = d.id
    LEFT JOIN stints t ON t.device_id = d.id LEFT JOIN spells p ON p.device_id = d.id),
scope AS MATERIALIZED (
    SELECT d.host_id, d.id, d.model, d.platform, a.earliest, a.moved,
           a.excluded || ARRAY(SELECT id FROM runs WHERE (host_id, device_id) = (d.host_id, d.id)
                                 AND started_at >= a.earliest AND device->>'model' <> d.model) AS left_out
    FROM changed d JOIN attendance a ON a.device_id = d.id),
packed AS MATERIALIZED (
    SELECT s.host_id, s.device_id, d.model, d.platform, s.metric, s.method, s.unit, s.better, s.spread, s.time, p.*
    FROM scope d JOIN series s ON (s.host_id, s.device_id) = (d.host_id, d.id), LATERAL (
        SELECT string_agg(timestamptz_send(time) || float4send(value), '') AS points
        FROM (SELECT coalesce((d.moved->>m.run_id::text)::timestamptz, m.time) AS time,
                     (CASE WHEN m.value > 1e30 THEN 1e30 WHEN m.value > 1e-30 THEN m.value WHEN m.status = 'ok' THEN 0
                           WHEN m.status = 'failed' THEN -1 WHEN m.status = 'timeout' THEN -2 ELSE -3 END)::real AS value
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
           nullif(max(p.time) OVER (PARTITION BY p.device_id, p.metric), p.time), p.points
    FROM packed p
    JOIN (SELECT * FROM measures WHERE model IN (SELECT model FROM changed) UNION ALL SELECT * FROM new_measures) m
    USING (model, platform, metric, method, unit, better))
SELECT DISTINCT model, platform FROM changed;

-- name: load_devices
-- Read in binary.
SELECT p.host_id, p.device_id, h.name, d.uid, p.model, p.platform, coalesce(p.compute_units, 0)::bigint,
       coalesce(p.memory_bytes, 0), p.has_agent::integer::bigint, microseconds(p.heard_at), p.times, p.stints::text,
       p.spells::text, coalesce(p.cohort_id, '')
FROM device_histories p
JOIN devices d ON (d.host_id, d.id) = (p.host_id, p.device_id)
JOIN hosts h ON h.id = p.host_id
ORDER BY h.name COLLATE "C", d.uid COLLATE "C", p.platform COLLATE "C";

-- name: load_measures
-- $1 model, $2 platform
SELECT id, metric, method, unit, better = 'lower' FROM measures WHERE (model, platform) = ($1, $2);

-- name: load_series
-- $1 measure. Read in binary.
SELECT device_id, float4send(coalesce(within_run, 'NaN')), coalesce(microseconds(replaced_at), 0), points
FROM series_histories WHERE measure_id = $1;
