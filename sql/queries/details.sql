-- One device or one run, as one document.

-- name: show_history
-- $1 filter. A few devices' results for one metric, what changed along them, and their cohorts' bands.
WITH picked AS MATERIALIZED (
    SELECT s.*, h.name AS host, d.uid, d.platform, d.model, p.cohort_id
    FROM devices d JOIN hosts h ON h.id = d.host_id
    JOIN series s ON (s.host_id, s.device_id, s.metric) = (d.host_id, d.id, $1::jsonb->>'metric')
    LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id)
    WHERE id_passes($1, d.id) AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
    ORDER BY h.name, d.uid, d.platform, s.method LIMIT 32)
SELECT json_build_object(
    'series', ARRAY(
        SELECT json_build_object(
            'device_id', s.device_id, 'host', s.host, 'uid', s.uid, 'model', s.model, 'platform', s.platform,
            'metric', s.metric, 'method', s.method, 'unit', s.unit, 'better', s.better,
            'description', left(s.description, 500), 'points', coalesce(past.points, '[]'),
            'drivers', coalesce(past.drivers, '[]'),
            'changes', ARRAY(
                SELECT json_build_object('finding', g.finding_id, 'kind', g.kind, 'shape', g.shape,
                                         'since', rfc3339(g.since), 'until', rfc3339(g.until), 'change', g.change)
                FROM signals g
                WHERE (g.host_id, g.device_id, g.metric, g.method) = (s.host_id, s.device_id, s.metric, s.method)
                  AND g.kind IN ('regression', 'improvement', 'driver_regression') AND g.is_confirmed
                ORDER BY g.since))
        FROM picked s, LATERAL (
            SELECT json_agg(json_build_array(rfc3339(time), value, run_id,
                                             CASE WHEN excluded_at IS NULL THEN status ELSE 'excluded' END) ORDER BY time) AS points,
                   json_agg(json_build_object('time', rfc3339(time), 'from', before, 'to', driver) ORDER BY time)
                       FILTER (WHERE driver <> before) AS drivers
            FROM (SELECT m.*, r.excluded_at, r.driver, lag(r.driver) OVER (ORDER BY m.time) AS before
                  FROM (SELECT * FROM measurements
                        WHERE (host_id, series_id) = (s.host_id, s.id)
                          AND time >= coalesce($1::jsonb->>'from', '-infinity')::timestamptz
                          AND time < coalesce($1::jsonb->>'to', 'infinity')::timestamptz
                        ORDER BY time DESC LIMIT 1000) m,
                  LATERAL (SELECT excluded_at, device->>'driver' AS driver FROM runs
                           WHERE (host_id, id) = (m.host_id, m.run_id) LIMIT 1) r) results) past
        ORDER BY s.host, s.uid, s.platform, s.method),
    'bands', ARRAY(
        SELECT json_build_object('model', m.model, 'platform', m.platform, 'method', m.method, 'unit', m.unit,
                                 'devices', b.devices, 'points', b.band)
        FROM standings b JOIN measures m ON m.id = b.measure_id
        WHERE (b.cohort_id, m.metric, m.method, m.unit) IN (SELECT cohort_id, metric, method, unit FROM picked)));

-- name: show_run
-- $1 id. Gives the document, and the key, signature and bytes to check.
SELECT json_build_object(
    'id', r.id, 'device_id', d.id, 'host', h.name, 'uid', d.uid, 'platform', d.platform, 'model', r.device->>'model',
    'driver', r.device->>'driver', 'started_at', rfc3339(r.started_at), 'received_at', rfc3339(r.received_at),
    'excluded_at', rfc3339(r.excluded_at), 'disturbed', r.disturbed,
    'device', within_limits(r.device), 'context', within_limits(r.context), 'health', within_limits(r.health),
    'key', encode(r.public_key, 'base64'), 'key_revoked_at', rfc3339(k.revoked_at), 'key_was_rotated', k.replaced_by IS NOT NULL,
    'previous', (SELECT id FROM runs WHERE (host_id, device_id) = (r.host_id, r.device_id) AND started_at < r.started_at
                 ORDER BY started_at DESC LIMIT 1),
    'next', (SELECT id FROM runs WHERE (host_id, device_id) = (r.host_id, r.device_id) AND started_at > r.started_at
             ORDER BY started_at LIMIT 1),
    'results', ARRAY(
        SELECT json_build_object('metric', s.metric, 'method', s.method, 'unit', s.unit, 'better', s.better,
                                 'status', m.status, 'value', m.value, 'low', m.low, 'high', m.high, 'reason', m.reason,
                                 'reason_code', reason_code_of(m.reason_code, m.status, m.reason), 'area', s.area)
        FROM series s JOIN measurements m ON (m.host_id, m.series_id, m.time, m.run_id) = (s.host_id, s.id, r.started_at, r.id)
        WHERE (s.host_id, s.device_id) = (r.host_id, r.device_id) ORDER BY s.metric)),
    encode(r.public_key, 'base64'), replace(encode(r.signature, 'base64'), E'\n', ''), convert_from(r.body, 'UTF8')
FROM run_ids i JOIN runs r ON (r.host_id, r.id) = (i.host_id, i.id)
JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id) JOIN hosts h ON h.id = r.host_id
LEFT JOIN host_keys k ON k.public_key = r.public_key
WHERE i.id = $1;
