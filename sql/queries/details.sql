-- One device or one run, as one document.

-- name: show_history
-- $1 filter. A few devices' results for one metric, what changed along them, and their cohorts' bands. A lone device's card brings
-- along what it read on the hosts where it was before.
WITH asked AS MATERIALIZED (
    SELECT d.host_id, d.id, $1::jsonb AS period, false AS is_earlier FROM devices d JOIN hosts h ON h.id = d.host_id
    WHERE id_passes($1, d.id) AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)),
stays AS MATERIALIZED (SELECT a.id, s.* FROM asked a, stays_of(a.host_id, a.id) s WHERE $1::jsonb ? 'follow' AND (SELECT count(*) FROM asked) = 1),
found AS MATERIALIZED (
    SELECT s.*, h.name AS host, d.uid, d.platform, d.model, p.cohort_id, a.period, a.is_earlier
    FROM (SELECT * FROM asked
          UNION ALL
          SELECT host_id, device_id, jsonb_build_object(
              'from', greatest(since, ($1::jsonb->>'from')::timestamptz), 'to', least(last + interval '1 microsecond', ($1::jsonb->>'to')::timestamptz)), true
          FROM stays WHERE device_id <> id AND since < (SELECT max(since) FROM stays own WHERE own.card = stays.card AND own.device_id = own.id)) a
    JOIN devices d USING (host_id, id) JOIN hosts h ON h.id = d.host_id
    LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id), series_of(d.host_id, d.id, $1::jsonb->>'metric') s),
picked AS MATERIALIZED (SELECT * FROM found ORDER BY is_earlier, host, uid, platform, method LIMIT 32)
SELECT json_build_object(
    'total', (SELECT count(*) FROM found),
    'events', ARRAY(
        SELECT json_build_object('id', e.id, 'time', rfc3339(e.time), 'text', e.text) FROM events e
        WHERE e.removed_at IS NULL AND time_passes($1, e.time, e.time)
          AND EXISTS (SELECT FROM hosts_under(e.host_id, e.label) host WHERE host IN (SELECT host_id FROM asked))
        ORDER BY e.time DESC LIMIT 200),
    'series', ARRAY(
        SELECT json_build_object(
            'device_id', s.device_id, 'host', s.host, 'uid', s.uid, 'model', s.model, 'platform', s.platform,
            'metric', s.metric, 'method', s.method, 'unit', s.unit, 'better', s.better,
            'description', left(s.description, 500), 'points', coalesce(past.points, '[]'),
            'days', days_of(s.host_id, s.id, s.period, (past.points->0->>0)::timestamptz), 'drivers', coalesce(past.drivers, '[]'),
            'changes', ARRAY(
                SELECT json_build_object('finding', g.finding_id, 'kind', g.kind, 'shape', g.shape,
                                         'since', rfc3339(g.since), 'until', rfc3339(g.until), 'change', g.change)
                FROM signals g
                WHERE (g.host_id, g.device_id, g.metric, g.method) = (s.host_id, s.device_id, s.metric, s.method)
                  AND g.kind IN ('regression', 'improvement', 'driver_regression') AND g.is_confirmed
                ORDER BY g.since))
        FROM picked s, past_of(s.host_id, s.id, s.period) past
        ORDER BY s.is_earlier, s.host, s.uid, s.platform, s.method),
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
