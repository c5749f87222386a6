-- The fleet's families of /metrics, as sheets of server/export: $1 filter, $2 limit, $3 the last key. Each gives a key,
-- the labels and the value.

-- name: gauge_findings
SELECT 1, kind, state, (SELECT count(*) FROM findings f WHERE (f.kind, f.state) = (k.kind, s.state))
FROM unnest('{outlier,regression,improvement,driver_regression,unstable,failure,health,silent}'::text[]) k (kind),
     unnest('{open,suspected,acknowledged}'::text[]) s (state)
WHERE $1::jsonb IS NOT NULL AND $3 < 1 LIMIT $2;

-- name: gauge_rollouts
SELECT 1, c.model, c.platform, c.id, r.subject, r.version_from, r.version_to, r.decision, r.moved
FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id
WHERE r.is_recent AND cohort_passes($1, c.id, c.model, c.platform) AND $3 < 1 LIMIT $2;

-- name: gauge_device_findings
SELECT d.id, d.host, d.uid, d.platform, d.model, f.kind, f.state, count(DISTINCT f.id)
FROM (SELECT * FROM fleet($1) d
      WHERE id > $3 AND EXISTS (SELECT FROM signals s JOIN findings f ON f.id = s.finding_id
                                WHERE (s.host_id, s.device_id) = (d.host_id, d.id) AND s.until IS NULL AND f.state IN ('open', 'acknowledged'))
      ORDER BY id LIMIT $2) d
JOIN signals s ON (s.host_id, s.device_id) = (d.host_id, d.id) AND s.until IS NULL
JOIN findings f ON f.id = s.finding_id AND f.state IN ('open', 'acknowledged')
GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1;

-- name: gauge_devices
SELECT id, host, uid, platform, model, driver, 1 FROM fleet($1) WHERE id > $3 ORDER BY id LIMIT $2;

-- name: gauge_host_labels
SELECT id, name, labels FROM hosts WHERE id > $3 AND id IN (SELECT * FROM picked_hosts($1)) ORDER BY id LIMIT $2;

-- name: gauge_silences
SELECT h.id, h.name, floor(extract(epoch FROM q.until)) FROM silenced_hosts q JOIN hosts h ON h.id = q.host_id
WHERE h.id > $3 AND h.id IN (SELECT * FROM picked_hosts($1)) ORDER BY h.id LIMIT $2;

-- name: gauge_last_runs
SELECT id, f.host, f.uid, f.platform, f.model, floor(extract(epoch FROM d.ranked_at))
FROM fleet($1) f JOIN devices d USING (host_id, id) WHERE id > $3 AND isfinite(d.ranked_at) ORDER BY id LIMIT $2;

-- name: gauge_results
-- A page is a tenth as many devices as others have rows. One without a value gives a row that is not printed, so that a
-- page is empty only at the end.
WITH page AS MATERIALIZED (SELECT * FROM fleet($1) WHERE id > $3 ORDER BY id LIMIT $2 / 10)
SELECT d.id, d.host, d.uid, d.platform, d.model, s.metric, s.unit, s.value
FROM page d
LEFT JOIN current_values(ARRAY(SELECT DISTINCT host_id FROM page), ARRAY(SELECT id FROM page), $1) s ON s.device_id = d.id
ORDER BY d.id, s.metric;

-- name: gauge_server
-- In the order of server/handlers/health.c.
SELECT (SELECT count(*) FROM (SELECT device_id FROM changed_devices UNION SELECT device_id FROM fresh_devices) waiting),
       floor(extract(epoch FROM now() - least(now(), (SELECT min(noted_at) FROM changed_devices),
                                              (SELECT min(waiting_since) FROM model_reviews)))),
       (SELECT floor(extract(epoch FROM greatest(analysed_at, '1970-01-01Z'))) FROM analysis_state),
       (SELECT count(*) FROM analysis_troubles),
       (SELECT count(*) FROM host_keys WHERE revoked_at IS NULL),
       (SELECT count(*) FROM agents a WHERE has_trouble(a)),
       (SELECT count(*) FROM tokens t WHERE token_state(t) = 'live' AND last_used_at > now() - interval '7 days'
                                        AND expires_at < now() + interval '14 days'),
       (SELECT coalesce(max((SELECT count(*) FROM alerts_for(routes, sent_to))), 0) FROM webhooks WHERE encode(sha256, 'hex') = ANY ($1));
