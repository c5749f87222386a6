-- Check-ins, requests and keys. Lists are as in reading.sql.

-- name: check_in
-- $1 host, $2 checked fields, $3 re-runs a day. Sent twice, it is refused, and the agent tries again.
SELECT next_challenge, requests, rfc3339(now()) FROM check_in($1, $2, $3);

-- name: rotate_key
-- $1 old key, $2 new key
SELECT rotate_key(decode($1, 'base64'), decode($2, 'base64'));

-- name: load_norms
-- $1 host. For each series that an agent still measures: its key, what a baseline repeats of it, the least losses that
-- stand out, the value before a regression that lasts, and whether its place in the cohort has been accepted.
SELECT concat_ws(' ', d.id, m.method, m.metric),
       json_build_object('uid', d.uid, 'platform', d.platform, 'model', d.model, 'type', d.type, 'metric', m.metric,
                         'method', m.method, 'unit', m.unit, 'better', m.better),
       v.least_dip, v.least_outlier, lasting.before, coalesce(lasting.is_accepted, false)
FROM fleet(jsonb_build_object('host', $1::text)) f
JOIN devices d USING (host_id, id)
JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id) AND p.has_agent
JOIN series_histories s ON (s.host_id, s.device_id) = (d.host_id, d.id) AND s.replaced_at IS NULL
JOIN measures m ON m.id = s.measure_id
LEFT JOIN variances v ON (v.cohort_id, v.measure_id) = (p.cohort_id, m.id), LATERAL (
    SELECT (array_agg(g.reference ORDER BY g.since) FILTER (
                WHERE g.kind IN ('regression', 'driver_regression') AND n.state <> 'accepted'))[1] AS before,
           bool_or(n.state = 'accepted') AS is_accepted
    FROM signals g JOIN findings n ON n.id = g.finding_id
    WHERE (g.host_id, g.device_id, g.metric, g.method) = (d.host_id, d.id, m.metric, m.method) AND g.until IS NULL) lasting
ORDER BY d.id, m.metric;

-- name: load_host_findings
-- $1 host id. Its devices' parts in the findings that last, the worst first, and its retired devices.
SELECT json_build_object(
    'findings', ARRAY(
        SELECT json_build_object('id', f.id, 'state', f.state, 'title', f.title, 'uid', d.uid, 'platform', d.platform,
                                 'kind', s.kind, 'shape', s.shape, 'metric', s.metric, 'area', s.area,
                                 'reason_code', nullif(s.failure, ''), 'value', s.value, 'reference', s.reference, 'change', s.change)
        FROM signals s JOIN findings f ON f.id = s.finding_id JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id)
        WHERE s.host_id = $1 AND s.until IS NULL AND d.retired_at IS NULL AND f.state <> 'suspected'
          AND s.kind NOT IN ('silent', 'improvement') AND (s.kind <> 'pattern' OR s.metric LIKE 'health.%')
        ORDER BY s.kind NOT IN ('failure', 'health'), f.severity DESC, f.id, s.place LIMIT 1000),
    'retired', ARRAY(SELECT json_build_object('uid', uid, 'platform', platform) FROM devices
                     WHERE host_id = $1 AND retired_at IS NOT NULL ORDER BY id));

-- name: count_targets
-- $1 filter
SELECT json_build_object('hosts', count(DISTINCT host_id)) FROM request_targets($1, NULL);

-- name: create_requests
-- $1 filter, $2 metrics, $3 profile, $4 actor, $5 the seconds of a burn, $6 the most hosts to ask, or else none is. Where the same is
-- still open, that one stands for it. Gives the counts, and the first hosts that have no daemon or do not allow the burn.
WITH keyed AS MATERIALIZED (SELECT * FROM request_targets($1, $5)),
enrolled AS MATERIALIZED (SELECT * FROM keyed WHERE allows),
counted AS MATERIALIZED (
    SELECT count(DISTINCT host_id) AS hosts, count(*) AS requests, coalesce(count(DISTINCT host_id) <= $6::bigint, true) AS is_meant FROM enrolled),
made AS (
    INSERT INTO run_requests (host_id, device_id, metrics, profile, token_id, burn_s)
    SELECT host_id, device_id, $2, $3, token_of($4), $5 FROM enrolled t, counted, commit_durably()
    WHERE is_meant AND NOT EXISTS (
        SELECT FROM run_requests r WHERE r.host_id = t.host_id AND r.expires_at > now() AND r.done_at IS NULL
          AND (r.device_id, r.metrics, r.profile, r.burn_s) IS NOT DISTINCT FROM (t.device_id, $2::jsonb, $3::text, $5))
    RETURNING id),
unwilling AS MATERIALIZED (SELECT name FROM hosts WHERE id IN (SELECT host_id FROM keyed WHERE NOT allows)),
absent AS MATERIALIZED (
    SELECT h.name FROM hosts h LEFT JOIN agents a ON a.host_id = h.id
    WHERE h.id IN (SELECT host_id FROM enrolled) AND NOT has_daemon(a))
SELECT json_build_object(
    'hosts', hosts, 'requests', requests, 'new', (SELECT count(*) FROM made), 'ids', ARRAY(SELECT id FROM made ORDER BY id),
    'hosts_without_daemon', (SELECT count(*) FROM absent),
    'first_without_daemon', ARRAY(SELECT name FROM absent ORDER BY name LIMIT 5),
    'hosts_not_allowing', (SELECT count(*) FROM unwilling),
    'first_not_allowing', ARRAY(SELECT name FROM unwilling ORDER BY name LIMIT 5)),
    CASE WHEN hosts > 0 AND is_meant THEN audit($4, 'request runs', $1::jsonb || jsonb_build_object(
        'metrics', $2::jsonb, 'profile', $3::text, 'burn_s', $5, 'hosts', hosts)) END
FROM counted;

-- name: cancel_requests
-- $1 filter, $2 an array of ids or NULL, $3 false to take it back, $4 actor
WITH changed AS (
    UPDATE run_requests SET is_cancelled = $3, done_at = CASE WHEN $3 THEN now() END
    WHERE expires_at > now() AND CASE WHEN $3 THEN done_at IS NULL ELSE is_cancelled END
      AND (host_id, id) IN (SELECT host_id, id FROM picked_requests($1))
      AND ($2::jsonb IS NULL OR id IN (SELECT jsonb_array_elements($2)::numeric))
    RETURNING host_id, id)
SELECT json_build_object('hosts', count(DISTINCT host_id), 'ids', coalesce(array_agg(id ORDER BY id), '{}')),
       CASE WHEN count(*) > 0 THEN audit($4, CASE WHEN $3 THEN 'cancel requests' ELSE 'resume requests' END,
                                         $1::jsonb || jsonb_build_object('requests', count(*))) END
FROM changed;

-- name: list_requests
-- The newest first; the cursor is a row number.
SELECT row_number() OVER (ORDER BY r.id DESC), json_build_object(
    'id', r.id, 'host', h.name, 'device_id', d.id, 'uid', d.uid, 'platform', d.platform, 'model', d.model,
    'metrics', r.metrics, 'profile', r.profile, 'burn_s', r.burn_s, 'finding', r.finding_id, 'state', request_state(r), 'refusal', r.refusal,
    'created_at', rfc3339(r.created_at), 'expires_at', rfc3339(r.expires_at), 'done_at', rfc3339(r.done_at))
FROM picked_requests($1) r JOIN hosts h ON h.id = r.host_id
LEFT JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id)
ORDER BY r.id DESC OFFSET $2 LIMIT $3;

-- name: list_agents
-- Every enrolled host, by name; the cursor is a row number. Notices about a retired device are left out.
WITH troubled AS MATERIALIZED (SELECT * FROM troubled_hosts), silenced AS MATERIALIZED (SELECT * FROM silenced_hosts),
page AS (
    SELECT * FROM hosts h WHERE id IN (SELECT * FROM picked_hosts($1)) AND EXISTS (SELECT FROM host_keys k WHERE k.host_id = h.id)
    ORDER BY name OFFSET $2 LIMIT $3)
SELECT $2 + row_number() OVER (ORDER BY h.name), json_build_object(
    'host', h.name, 'labels', h.labels, 'version', a.version, 'checked_in_at', rfc3339(a.checked_in_at),
    'daemon', has_daemon(a), 'next_run_at', CASE WHEN has_daemon(a) THEN rfc3339(a.next_run_at) END,
    'quiet_until', CASE WHEN a.quiet_until > now() THEN rfc3339(a.quiet_until) END, 'spooled', a.spooled,
    'released_until', CASE WHEN h.released_until > now() THEN rfc3339(h.released_until) END,
    'revoked', NOT EXISTS (SELECT FROM host_keys k WHERE k.host_id = h.id AND k.revoked_at IS NULL),
    'allowed_burn_s', coalesce(a.allowed_burn_s, 0), 'notices', standing_notices(a),
    'silent', coalesce(t.is_silent, false), 'silenced_until', rfc3339(q.until))
FROM page h LEFT JOIN agents a ON a.host_id = h.id LEFT JOIN troubled t ON t.host_id = h.id LEFT JOIN silenced q ON q.host_id = h.id
ORDER BY 1;
