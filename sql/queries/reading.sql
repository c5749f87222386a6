-- A list takes $1 filter, $2 cursor and $3 limit, and gives each item's cursor and its JSON.

-- name: list_devices
SELECT d.id, json_build_object(
    'id', d.id, 'host', h.name, 'labels', h.labels, 'uid', d.uid, 'platform', d.platform, 'model', d.model,
    'type', d.type, 'driver', d.driver, 'compute_units', d.compute_units, 'memory_bytes', d.memory_bytes,
    'last_run_at', rfc3339(d.last_run_at))
FROM devices d
JOIN hosts h ON h.id = d.host_id
WHERE d.id > $2 AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
ORDER BY d.id LIMIT $3;

-- name: list_latest
-- Of a metric that a device has under several methods, the one measured last.
SELECT s.id, json_build_object(
    'device_id', d.id, 'host', h.name, 'uid', d.uid, 'platform', d.platform, 'model', r.device->>'model',
    'driver', r.device->>'driver', 'metric', s.metric, 'method', s.method, 'unit', s.unit, 'better', s.better,
    'description', s.description, 'run', s.run_id, 'time', rfc3339(s.time), 'status', s.status,
    'value', s.value, 'low', s.low, 'high', s.high, 'spread', s.spread, 'reason', s.reason)
FROM series s
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id)
JOIN hosts h ON h.id = s.host_id
JOIN runs r ON (r.host_id, r.id) = (s.host_id, s.run_id)
WHERE s.id > $2 AND metric_passes($1, s.metric)
  AND device_passes($1, h.name, h.labels, d.uid, d.platform, r.device->>'model', r.device->>'driver')
  AND NOT EXISTS (SELECT FROM series newer
                  WHERE (newer.host_id, newer.device_id, newer.metric) = (s.host_id, s.device_id, s.metric)
                    AND (newer.ranked_at, newer.run_id) > (s.ranked_at, s.run_id))
ORDER BY s.id LIMIT $3;

-- name: find_signed_run
-- $1 id
SELECT encode(r.public_key, 'base64'), replace(encode(r.signature, 'base64'), E'\n', ''),
       convert_from(r.body, 'UTF8')
FROM run_ids i
JOIN runs r ON (r.host_id, r.id) = (i.host_id, i.id)
WHERE i.id = $1 AND r.body IS NOT NULL;

-- name: export_measurements
-- $1 filter, $2 limit, $3 to $6 the key of the last row sent. Gives the key, then the CSV's columns.
SELECT m.host_id, m.series_id, rfc3339(m.time), m.run_id,
       rfc3339(m.time), h.name, d.uid, r.device->>'model', s.metric, m.value, s.unit, r.device->>'driver',
       d.platform, s.method, s.better
FROM measurements m
JOIN series s ON (s.host_id, s.id) = (m.host_id, m.series_id)
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id)
JOIN hosts h ON h.id = m.host_id
JOIN runs r ON (r.host_id, r.id) = (m.host_id, m.run_id)
WHERE (m.host_id, m.series_id, m.time, m.run_id) > ($3, $4, $5, $6) AND (s.host_id, s.id) >= ($3, $4)
  AND m.status = 'ok' AND metric_passes($1, s.metric)
  AND device_passes($1, h.name, h.labels, d.uid, d.platform, r.device->>'model', r.device->>'driver')
  AND m.time >= coalesce($1->>'from', '-infinity')::timestamptz
  AND m.time < coalesce($1->>'to', 'infinity')::timestamptz
ORDER BY m.host_id, m.series_id, m.time, m.run_id LIMIT $2;
