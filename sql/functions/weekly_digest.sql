-- How the last seven days went for the hosts that a destination's weekly routes pick, at every level. A finding counts as new if it
-- was announced in that time, since its first run may be much older.
CREATE OR REPLACE FUNCTION weekly_digest(routes jsonb) RETURNS jsonb LANGUAGE sql STABLE AS $$
    WITH week AS MATERIALIZED (
        SELECT now() - interval '168 hours' AS since, jsonb_agg(route || '{"level": 0}') AS routes
        FROM jsonb_array_elements(routes) route WHERE route ? 'weekly'),
    picked AS MATERIALIZED (
        SELECT h.id FROM hosts h, week
        WHERE reaches(week.routes, jsonb_build_array(jsonb_build_object('level', 0, 'labels', h.labels)))),
    own AS MATERIALIZED (
        SELECT d.host_id, p.cohort_id, d.ranked_at >= week.since AND coalesce(p.is_measured, false) AS is_measured
        FROM week, devices d LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id)
        WHERE d.retired_at IS NULL AND d.host_id IN (SELECT id FROM picked)),
    lasting AS MATERIALIZED (
        SELECT f AS whole, f.id, f.severity, f.kind, CASE WHEN q.finding_id IS NULL THEN f.state ELSE 'silenced' END AS state
        FROM findings f LEFT JOIN silenced_findings q ON q.finding_id = f.id
        WHERE f.state IN ('open', 'acknowledged')
          AND f.id IN (SELECT finding_id FROM signals WHERE until IS NULL AND host_id IN (SELECT id FROM picked))),
    told AS MATERIALIZED (
        SELECT DISTINCT event, finding->>'id' AS id FROM alerts, week
        WHERE time >= week.since AND reaches(week.routes, audience) AND finding->>'kind' NOT IN ('rollout', 'analysis'))
    SELECT jsonb_build_object(
        'from', rfc3339(date_trunc('second', since)), 'to', rfc3339(date_trunc('second', now())),
        'hosts', (SELECT count(DISTINCT host_id) FROM own), 'devices', (SELECT count(*) FROM own),
        'measured', (SELECT count(*) FROM own WHERE is_measured),
        'opened', (SELECT count(*) FROM told WHERE event = 'opened'), 'ended', (SELECT count(*) FROM told WHERE event = 'resolved'),
        'open', (SELECT count(*) FROM lasting WHERE state = 'open'),
        'acknowledged', (SELECT count(*) FROM lasting WHERE state = 'acknowledged'),
        'silenced', (SELECT count(*) FROM lasting WHERE state = 'silenced'),
        'troubled_hosts', (SELECT count(*) FROM troubled_hosts WHERE host_id IN (SELECT id FROM picked)),
        'held_rollouts', (SELECT count(*) FROM rollouts WHERE decision = 'hold' AND is_recent AND cohort_id IN (SELECT cohort_id FROM own)),
        'analysis_troubles', (SELECT count(*) FROM analysis_troubles),
        'findings', ARRAY(SELECT describe_finding(whole) FROM lasting WHERE state = 'open'
                          ORDER BY level_of(kind) DESC, severity DESC, id LIMIT 10))
    FROM week
$$;
