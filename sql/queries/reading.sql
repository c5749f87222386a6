-- A list takes $1 filter, $2 cursor and $3 limit, and gives each item's cursor and its JSON.

-- name: list_devices
SELECT d.id, json_build_object(
    'id', d.id, 'host', h.name, 'labels', h.labels, 'uid', d.uid, 'platform', d.platform, 'model', d.model,
    'type', d.type, 'driver', d.driver, 'compute_units', d.compute_units, 'memory_bytes', d.memory_bytes,
    'last_run_at', rfc3339(d.last_run_at), 'retired_at', rfc3339(d.retired_at), 'cohort', p.cohort_id)
FROM devices d
JOIN hosts h ON h.id = d.host_id
LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id)
WHERE d.id > $2 AND id_passes($1, d.id) AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
ORDER BY d.id LIMIT $3;

-- name: list_latest
SELECT l.id, json_build_object(
    'device_id', l.device_id, 'host', h.name, 'uid', l.uid, 'platform', l.platform, 'model', l.model, 'driver', l.driver,
    'metric', l.metric, 'method', l.method, 'unit', l.unit, 'better', l.better, 'description', l.description,
    'run', l.run_id, 'time', rfc3339(l.time), 'status', l.status, 'value', l.value, 'low', l.low, 'high', l.high,
    'spread', l.spread, 'reason', l.reason, 'reason_code', reason_code_of(l.reason_code, l.status, l.reason),
    'area', l.area, 'disturbed', l.disturbed)
FROM latest_results l JOIN hosts h ON h.id = l.host_id
WHERE l.id > $2 AND id_passes($1, l.device_id) AND metric_passes($1, l.metric)
  AND device_passes($1, h.name, h.labels, l.uid, l.platform, l.model, l.driver)
ORDER BY l.id LIMIT $3;

-- name: list_runs
-- The newest first; the cursor is a row number. It gives a little more than a page may hold; see server/handlers/reading.c.
WITH page AS (
    SELECT r.host_id, r.id, r.started_at, h.name, d.uid, d.platform
    FROM runs r
    JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id)
    JOIN hosts h ON h.id = r.host_id
    WHERE id_passes($1, d.id)
      AND device_passes($1, h.name, h.labels, d.uid, d.platform, r.device->>'model', r.device->>'driver')
      AND (NOT $1 ? 'left_out' OR (r.excluded_at IS NOT NULL AND (r.disturbed IS NULL) = ($1->>'left_out' = 'by_admin')))
      AND r.started_at >= coalesce($1->>'from', '-infinity')::timestamptz
      AND r.started_at < coalesce($1->>'to', 'infinity')::timestamptz
    ORDER BY r.started_at DESC, r.id OFFSET $2 LIMIT $3),
items AS MATERIALIZED (
    SELECT $2 + row_number() OVER (ORDER BY p.started_at DESC, p.id) AS place, json_build_object(
        'id', r.id, 'device_id', r.device_id, 'host', p.name, 'uid', p.uid, 'platform', p.platform,
        'model', r.device->>'model', 'driver', r.device->>'driver', 'started_at', rfc3339(r.started_at),
        'signed', r.public_key IS NOT NULL, 'excluded_at', rfc3339(r.excluded_at), 'disturbed', r.disturbed,
        'context', within_limits(r.context), 'health', within_limits(r.health)) AS item
    FROM page p JOIN runs r ON (r.host_id, r.id) = (p.host_id, p.id))
SELECT place, item FROM (SELECT *, sum(octet_length(item::text)) OVER (ORDER BY place) AS bytes FROM items) counted
WHERE bytes < 6 * 1024 * 1024 OR $3 IS NULL ORDER BY 1;

-- name: list_readings
-- By device. A retired one is there only if it is asked for by its id.
SELECT d.id, json_build_object('device_id', d.id, 'host', h.name, 'uid', d.uid, 'model', d.model, 'runs', recent_health_of(d.host_id, d.id, $1))
FROM devices d JOIN hosts h ON h.id = d.host_id
WHERE d.id > $2 AND id_passes($1, d.id) AND passes($1, 'host', h.name) AND (d.retired_at IS NULL OR $1 ? 'device_id')
ORDER BY d.id LIMIT $3;

-- name: find_signed_run
-- $1 id
SELECT encode(r.public_key, 'base64'), replace(encode(r.signature, 'base64'), E'\n', ''),
       convert_from(r.body, 'UTF8')
FROM run_ids i, run_of(i.host_id, i.id) r
WHERE i.id = $1 AND r.body IS NOT NULL;

-- name: export_measurements
-- $1 filter, $2 limit, $3 to $6 the key of the last row sent
SELECT * FROM export_measurements($1, $2, $3, $4, $5, $6);

-- name: list_days
-- The cursor is a row number.
SELECT row_number() OVER (ORDER BY device_id, metric, method, day), json_build_object(
    'day', to_char(day, 'YYYY-MM-DD'), 'device_id', device_id, 'host', host, 'uid', device, 'platform', platform, 'metric', metric,
    'method', method, 'unit', unit, 'better', better, 'measured', measured, 'failed', failed, 'min', min, 'mean', mean, 'max', max)
FROM report_daily
WHERE id_passes($1, device_id) AND passes($1, 'host', host) AND passes($1, 'device', device) AND metric_passes($1, metric)
  AND time_passes($1, day::timestamp AT TIME ZONE 'UTC', day::timestamp AT TIME ZONE 'UTC')
ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: list_burns
-- The newest first; the cursor is a row number.
SELECT $2 + row_number() OVER (ORDER BY time DESC, uid, run_id), item
FROM (SELECT b.time, d.uid, b.run_id,
             b.item::jsonb || jsonb_build_object('device_id', d.id, 'host', h.name, 'uid', d.uid, 'model', b.model) AS item
      FROM burns b JOIN devices d ON (d.host_id, d.id) = (b.host_id, b.device_id) JOIN hosts h ON h.id = b.host_id
      WHERE id_passes($1, d.id) AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
        AND time_passes($1, b.time, b.time)
      ORDER BY b.time DESC, d.uid, b.run_id OFFSET $2 LIMIT $3) page
ORDER BY 1;
