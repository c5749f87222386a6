-- One device or one run, as one document.

-- name: show_history
-- $1 filter. A few devices' results for one metric, what changed along them, and their cohorts' bands.
WITH picked AS MATERIALIZED (
    SELECT s.*, h.name AS host, d.uid, d.platform, d.model, p.cohort_id
    FROM devices d JOIN hosts h ON h.id = d.host_id
    LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id), series_of(d.host_id, d.id, $1::jsonb->>'metric') s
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
        FROM picked s, past_of(s.host_id, s.id, $1) past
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
    'previous', (SELECT id FROM run_ids_of(r.host_id, r.device_id) WHERE started_at < r.started_at ORDER BY started_at DESC LIMIT 1),
    'next', (SELECT id FROM run_ids_of(r.host_id, r.device_id) WHERE started_at > r.started_at ORDER BY started_at LIMIT 1),
    'results', ARRAY(
        SELECT json_build_object('metric', metric, 'method', method, 'unit', unit, 'better', better, 'status', status, 'value', value,
                                 'low', low, 'high', high, 'reason', reason,
                                 'reason_code', reason_code_of(reason_code, status, reason), 'area', area)
        FROM results_of(r.host_id, r.device_id, r.id, r.started_at) ORDER BY metric)),
    encode(r.public_key, 'base64'), replace(encode(r.signature, 'base64'), E'\n', ''), convert_from(r.body, 'UTF8')
FROM run_ids i CROSS JOIN run_of(i.host_id, i.id) r
JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id) JOIN hosts h ON h.id = r.host_id
LEFT JOIN host_keys k ON k.public_key = r.public_key
WHERE i.id = $1;
