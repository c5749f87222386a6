-- Counts and names across the fleet. Each takes $1 filter, and is a list (see reading.sql) or gives one document.

-- name: show_summary
-- The time narrows only the counts of hosts, devices and models: what has not been heard of in it must not be overlooked.
WITH unmeasured AS MATERIALIZED (
    SELECT d.host AS name, d.id AS device_id
    FROM device_histories p JOIN fleet($1::jsonb - 'from') d ON (d.host_id, d.id) = (p.host_id, p.device_id) WHERE NOT p.is_measured
    UNION ALL
    SELECT h.name, NULL FROM hosts h JOIN host_keys k ON k.host_id = h.id AND k.revoked_at IS NULL
    WHERE h.id IN (SELECT * FROM picked_hosts($1)) AND NOT EXISTS (SELECT FROM devices WHERE host_id = h.id)),
troubled AS MATERIALIZED (SELECT * FROM troubled_hosts)
SELECT json_build_object(
    'hosts', counted.hosts, 'devices', counted.devices, 'models', counted.models,
    'silent_hosts', (
        SELECT count(*) FROM (SELECT host_id FROM silent_hosts WHERE NOT is_accepted UNION SELECT host_id FROM troubled WHERE is_silent) silent
        WHERE host_id IN (SELECT * FROM picked_hosts($1)) AND host_id NOT IN (SELECT host_id FROM silenced_hosts)),
    'troubled_hosts', (SELECT count(*) FROM troubled WHERE host_id IN (SELECT * FROM picked_hosts($1))),
    'silenced_hosts', (SELECT count(*) FROM silenced_hosts WHERE host_id IN (SELECT * FROM picked_hosts($1))),
    'unmeasured', (
        SELECT json_build_object('devices', count(device_id), 'hosts', count(*) - count(device_id),
                                 'first_hosts', ARRAY(SELECT DISTINCT name FROM unmeasured ORDER BY name LIMIT 5)) FROM unmeasured),
    'findings', (
        SELECT json_build_object('open', count(*) FILTER (WHERE state = 'open'),
                                 'silenced', count(*) FILTER (WHERE state = 'open' AND id IN (SELECT finding_id FROM silenced_findings)),
                                 'suspected', count(*) FILTER (WHERE state = 'suspected'),
                                 'routine', count(*) FILTER (WHERE is_routine),
                                 'acknowledged', count(*) FILTER (WHERE state = 'acknowledged'),
                                 'notice', count(*) FILTER (WHERE state = 'notice'))
        FROM findings WHERE until IS NULL AND ($1::jsonb - 'from' = '{}' OR id IN (
            SELECT s.finding_id FROM signals s
            JOIN fleet($1::jsonb - 'from') d ON (d.host_id, d.id) = (s.host_id, s.device_id)))),
    'held_rollouts', (
        SELECT count(*) FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id
        WHERE r.decision = 'hold' AND r.is_recent AND cohort_passes($1, c.id, c.model, c.platform)),
    'enrolled_hosts', (SELECT count(*) FROM hosts), 'has_runs', EXISTS (SELECT FROM devices),
    'last_run_at', (SELECT rfc3339(max(ranked_at)) FROM devices),
    'analysed_at', (SELECT rfc3339(analysed_at) FROM analysis_state),
    'is_analysed', NOT EXISTS (SELECT FROM changed_devices) AND NOT EXISTS (SELECT FROM model_reviews WHERE reviewed_turn < changed_turn),
    'analysis_troubles', (SELECT count(*) FROM analysis_troubles))
FROM (SELECT count(DISTINCT host_id) AS hosts, count(*) AS devices, count(DISTINCT model COLLATE "C") AS models
      FROM fleet($1)) counted;

-- name: list_analysis_troubles
SELECT row_number() OVER (ORDER BY since, code, subject),
       json_build_object('code', code, 'subject', nullif(subject, ''), 'since', rfc3339(since), 'message', message, 'next_step', next_step)
FROM analysis_troubles WHERE $1::jsonb IS NOT NULL ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: show_facets
-- What can be filtered by. A label that differs from host to host would fill the list, so only the commonest stay.
SELECT json_build_object(
    'models', ARRAY(SELECT model FROM devices WHERE retired_at IS NULL GROUP BY model ORDER BY count(*) DESC, model LIMIT 500),
    'drivers', ARRAY(SELECT driver FROM devices WHERE retired_at IS NULL AND driver <> '' AND passes($1, 'model', model)
                     GROUP BY driver ORDER BY driver LIMIT 500),
    'labels', ARRAY(SELECT label FROM (SELECT key || '=' || value AS label FROM hosts, jsonb_each_text(labels)
                                       GROUP BY key, value ORDER BY count(*) DESC, key, value LIMIT 200) commonest
                    ORDER BY label));

-- name: show_search
WITH asked AS (SELECT lower($1::jsonb->>'q') AS q)
SELECT json_build_object(
    'hosts', ARRAY(SELECT name FROM hosts WHERE strpos(lower(name), q) > 0 OR id IN (SELECT host_id FROM former_names WHERE lower(name) = q)
                   ORDER BY length(name), name LIMIT 6),
    'devices', ARRAY(
        SELECT json_build_object('id', d.id, 'host', h.name, 'uid', d.uid, 'model', d.model, 'platform', d.platform)
        FROM devices d JOIN hosts h ON h.id = d.host_id WHERE strpos(lower(h.name || ' ' || d.uid), q) > 0
        ORDER BY length(h.name), h.name, d.uid LIMIT 8),
    'models', ARRAY(SELECT DISTINCT model FROM cohorts WHERE strpos(lower(model), q) > 0 ORDER BY 1 LIMIT 4),
    'drivers', ARRAY(SELECT driver FROM (SELECT DISTINCT driver FROM devices) d WHERE strpos(lower(driver), q) > 0
                     ORDER BY 1 LIMIT 4),
    'labels', ARRAY(SELECT DISTINCT key || '=' || value FROM hosts, jsonb_each_text(labels)
                    WHERE strpos(lower(key || '=' || value), q) > 0 ORDER BY 1 LIMIT 4),
    'findings', ARRAY(SELECT json_build_object('id', id, 'title', title) FROM findings
                      WHERE id = q OR (until IS NULL AND strpos(lower(title), q) > 0)
                      ORDER BY state_rank(state), severity DESC LIMIT 4))
FROM asked;

-- name: list_measures
SELECT row_number() OVER (ORDER BY m.metric), json_build_object(
    'metric', m.metric, 'model', (array_agg(m.model ORDER BY s.devices DESC, m.model))[1])
FROM standings s JOIN measures m ON m.id = s.measure_id
WHERE s.devices > 0 AND cohort_passes($1, s.cohort_id, m.model, m.platform)
  AND ($1::jsonb->>'host' IS NULL OR m.id IN (
      SELECT measure_id FROM series_histories p JOIN hosts h ON h.id = p.host_id WHERE h.name = $1::jsonb->>'host'))
GROUP BY m.metric ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: list_driver_use
SELECT row_number() OVER (ORDER BY model, platform, driver), json_build_object(
    'model', model, 'platform', platform, 'driver', driver, 'devices', sum(devices), 'hosts', count(*),
    'share', round(sum(devices) / sum(sum(devices)) OVER (PARTITION BY model, platform), 4))
FROM (SELECT model, platform, driver, count(*) AS devices FROM fleet($1) GROUP BY model, platform, driver, host_id) by_host
GROUP BY model, platform, driver ORDER BY 1 OFFSET $2 LIMIT $3;
