-- What server/views reads. The first two take $1 filter, and are read in binary.

-- name: load_members
SELECT id, host_id, host, uid, driver, coalesce(labels->>substr($1::jsonb->>'split', length('label:') + 1), '')
FROM fleet($1::jsonb - 'from');

-- name: load_boards
-- $2 whether to look a description up
SELECT s.cohort_id, m.model, m.platform, coalesce(c.compute_units, 0)::bigint, coalesce(c.memory_bytes, 0), m.metric,
       m.method::bigint, m.unit, m.better, s.knows_noise::integer::bigint,
       CASE WHEN $2 THEN (
           SELECT left(r.description, 500) FROM (SELECT host_id, device_id FROM series_histories WHERE measure_id = m.id LIMIT 1) p
           JOIN series_of(p.host_id, p.device_id, m.metric) r ON r.method = m.method) END,
       s.places, s.shown_noises, coalesce(v.least_outlier, 0)::text
FROM standings s JOIN measures m ON m.id = s.measure_id JOIN cohorts c ON c.id = s.cohort_id
LEFT JOIN variances v ON (v.cohort_id, v.measure_id) = (s.cohort_id, s.measure_id)
WHERE s.devices > 0 AND cohort_passes($1, c.id, c.model, c.platform) AND metric_passes($1, m.metric)
  AND (NOT $1::jsonb ?| '{host,device_id}' OR c.id IN (
      SELECT p.cohort_id FROM fleet($1::jsonb - 'from') d JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id)))
ORDER BY m.metric COLLATE "C", m.method, m.unit, m.better, c.id;

-- name: load_sides
-- $1 filter, with `of` as an array. Gives for each side that exists: its place, its devices, its run if it is one,
-- its heading, and the signed run that its curves come from.
WITH asked AS (
    SELECT place, split_part(item, ':', 1) AS kind, substr(item, strpos(item, ':') + 1) AS name
    FROM jsonb_array_elements_text($1::jsonb->'of') WITH ORDINALITY AS a (item, place)),
named AS MATERIALIZED (
    SELECT a.*, d.host_id, d.id, NULL::uuid AS run
    FROM asked a JOIN hosts h ON a.kind = 'host' AND h.name = a.name JOIN devices d ON d.host_id = h.id AND d.retired_at IS NULL
    UNION ALL
    SELECT a.*, d.host_id, d.id, NULL FROM asked a JOIN devices d ON d.id = CASE WHEN a.kind = 'device' THEN a.name::bigint END
    UNION ALL
    SELECT a.*, r.host_id, r.device_id, r.id
    FROM asked a JOIN run_ids i ON i.id = CASE WHEN a.kind = 'run' THEN a.name::uuid END, run_of(i.host_id, i.id) r),
candidates AS MATERIALIZED (
    SELECT n.*, d.uid, d.model, d.platform, coalesce(d.type, 'gpu') AS type FROM named n JOIN devices d USING (host_id, id)),
-- A host stands for its devices of one model: the one asked for, or of that type, or that the others have too.
ranked AS (
    SELECT c.*, dense_rank() OVER (PARTITION BY place ORDER BY
        c.model IS DISTINCT FROM $1::jsonb->>'model', c.platform IS DISTINCT FROM $1::jsonb->>'platform',
        c.type <> coalesce((SELECT min(type) FROM candidates WHERE model = $1::jsonb->>'model'),
                           (SELECT min(type) FROM candidates WHERE kind <> 'host'), 'gpu'),
        (SELECT count(DISTINCT place) FROM candidates o WHERE (o.model, o.platform) = (c.model, c.platform)) DESC,
        c.model, c.platform) AS rank
    FROM candidates c),
chosen AS MATERIALIZED (
    SELECT c.*, r.started_at, r.device,
           (within_limits(r.device) - 'uid') || within_limits(r.context) || coalesce(within_limits(r.health), '{}') AS setup
    FROM ranked c, run_of(c.host_id, coalesce(c.run, (SELECT id FROM run_ids_of(c.host_id, c.id) ORDER BY is_excluded, time DESC LIMIT 1))) r
    WHERE rank = 1)
SELECT c.place, c.ids, c.run, json_build_object(
    'of', c.kind || ':' || c.name, 'kind', c.kind, 'host', h.name, 'model', c.model, 'platform', c.platform,
    'devices', c.devices, 'device_id', c.id, 'uid', c.uid, 'run', c.run, 'time', rfc3339(c.started_at),
    'choices', ARRAY(SELECT DISTINCT jsonb_build_object('model', model, 'platform', platform) FROM candidates WHERE place = c.place),
    'setup', (SELECT json_object_agg(key, seen) FROM (
                  SELECT key, left(string_agg(DISTINCT value, ', '), 300) AS seen
                  FROM (SELECT key, CASE WHEN jsonb_typeof(value) = 'number' THEN trim_scale(value::numeric)::text
                                         ELSE value #>> '{}' END AS value
                        FROM chosen o, jsonb_each(o.setup) WHERE o.place = c.place
                        UNION ALL SELECT 'label ' || key, value FROM jsonb_each_text(h.labels)) pairs
                  GROUP BY key) merged)),
    -- A quick run has no curves, so this is the run that most of the latest results come from.
    (SELECT convert_from(body, 'UTF8') FROM run_of(c.host_id, coalesce(c.run, (
        SELECT mode() WITHIN GROUP (ORDER BY run_id) FROM series_of(c.host_id, c.id, NULL)))))
FROM (SELECT place, kind, name, run, host_id, min(device->>'model') AS model, min(platform) AS platform, count(*) AS devices,
             string_agg(id::text, ',') AS ids, (array_agg(id ORDER BY uid))[1] AS id, min(uid) AS uid, max(started_at) AS started_at
      FROM chosen GROUP BY place, kind, name, run, host_id) c
JOIN hosts h ON h.id = c.host_id
ORDER BY c.place;

-- name: load_run_results
-- $1 run
SELECT m.metric, m.method, m.unit, m.better, left(m.description, 500), m.status, m.value, m.spread
FROM run_ids i, run_of(i.host_id, i.id) r, results_of(r.host_id, r.device_id, r.id, r.started_at) m
WHERE i.id = $1;
