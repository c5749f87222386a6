-- Reads the packed histories; see sql/functions/pack_device.sql. Times travel to the server as microseconds.

-- name: load_devices
-- $1 hosts and $2 devices, or NULL for all; $3 whether with what only the detectors need. The columns `stints` and `spells`
-- hold the periods of one version, and those of the same health readings. Read in binary.
SELECT p.host_id, p.device_id, h.name, d.uid, p.model, p.platform, coalesce(p.compute_units, 0)::bigint,
       coalesce(p.memory_bytes, 0), p.has_agent::integer::bigint, microseconds(p.heard_at), p.times, coalesce(p.cohort_id, ''),
       CASE WHEN $3 THEN p.stints::text END, CASE WHEN $3 THEN p.spells::text END, p.excluded_times,
       CASE WHEN $3 THEN jsonb_build_array(p.traits, h.labels)::text END, CASE WHEN $3 THEN p.machines::text END,
       coalesce(retired.count, 0), coalesce(r.host_id = h.id, h.labels @> r.label, false)::integer::bigint
FROM device_histories p
JOIN devices d ON (d.host_id, d.id) = (p.host_id, p.device_id)
JOIN hosts h ON h.id = p.host_id
LEFT JOIN pinned_references r ON r.model = p.model
LEFT JOIN (SELECT host_id, model, platform, count(*) FROM devices
           WHERE retired_at IS NOT NULL AND $1::bigint[] IS NULL AND $2::bigint[] IS NULL GROUP BY 1, 2, 3) retired
ON (retired.host_id, retired.model, retired.platform) = (p.host_id, p.model, p.platform)
WHERE ($1 IS NULL OR p.host_id = ANY ($1)) AND ($2 IS NULL OR p.device_id = ANY ($2));

-- name: load_measures
-- $1 a model, or $2 hosts. The last columns are the pinned reference's value, if it is from a file, and its tolerance; and
-- how many series there are to read, which need not be counted beyond $3.
SELECT m.id, m.metric, m.method, m.unit, m.better = 'lower',
       (SELECT f.value FROM jsonb_to_recordset(r.figures) AS f (metric text, method integer, unit text, value double precision)
        WHERE (f.metric, f.unit) = (m.metric, m.unit) AND f.method IN (0, m.method) ORDER BY f.method DESC LIMIT 1),
       r.tolerance, used.count
FROM (SELECT m.id, (SELECT count(*) FROM (SELECT FROM series_histories WHERE measure_id = m.id LIMIT $3) few)
      FROM measures m WHERE m.model = $1
      UNION ALL
      SELECT measure_id, count(*) FROM series_histories WHERE host_id = ANY ($2) GROUP BY 1) AS used (measure_id, count)
JOIN measures m ON m.id = used.measure_id LEFT JOIN pinned_references r USING (model)
ORDER BY m.metric COLLATE "C", m.method, m.unit COLLATE "C", m.better, m.id;

-- name: load_series
-- $1 measures; $2 hosts and $3 devices, or NULL for all; $4 about how many of the latest points, or NULL for all. Read in binary.
SELECT measure_id::text, device_id, float4send(coalesce(within_run, 'NaN')), coalesce(microseconds(replaced_at), 0),
       CASE WHEN $4::integer IS NULL THEN points ELSE substr(points, greatest(length(points) + length(tail) - 12 * $4, 0) + 1) END,
       tail, coalesce(area, '')
FROM series_histories
WHERE CASE WHEN $2::bigint[] IS NULL THEN measure_id = ANY ($1::integer[])
           ELSE host_id = ANY ($2) AND measure_id + 0 = ANY ($1) AND ($3::bigint[] IS NULL OR device_id + 0 = ANY ($3)) END;

-- name: load_norms_of_cohorts
-- $1 hosts
SELECT cohort_id || ' ' || measure_id, norms FROM norms
WHERE (cohort_id, measure_id) IN (
    SELECT cohort_id, 0 FROM device_histories WHERE host_id = ANY ($1)
    UNION SELECT p.cohort_id, s.measure_id FROM device_histories p JOIN series_histories s USING (host_id, device_id)
    WHERE p.host_id = ANY ($1) AND s.host_id = ANY ($1));
