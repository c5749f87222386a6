-- What analysis has found. These lists are ordered by meaning and not by a key, so their cursor is a row number.

-- name: list_findings
-- Within a state, the silenced ones come last.
WITH page AS (
    SELECT f.*, q.until AS silenced_until FROM findings f LEFT JOIN silenced_findings q ON q.finding_id = f.id
    WHERE finding_passes($1, f.id, f.kind, f.state) AND time_passes($1, f.since, f.until)
      AND (NOT f.is_routine OR $1::jsonb ?| '{state,id}')
      AND ($1::jsonb - '{id,kind,state,from,to,signals,form,limit,cursor}'::text[] = '{}' OR f.id IN (
          SELECT s.finding_id FROM signals s
          JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
          WHERE metric_passes($1, s.metric) AND id_passes($1, d.id)
            AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)))
    ORDER BY state_rank(f.state), q.until IS NOT NULL, f.severity DESC, f.id OFFSET $2 LIMIT $3)
SELECT $2 + row_number() OVER (ORDER BY state_rank(f.state), f.silenced_until IS NOT NULL, f.severity DESC, f.id),
CASE WHEN $1::jsonb->>'form' = 'brief' THEN json_build_object(
    'id', f.id, 'kind', f.kind, 'state', f.state, 'title', f.title, 'since', rfc3339(f.since), 'why', f.why,
    'note', c.note, 'last_note', chosen.last_note, 'silenced_until', rfc3339(f.silenced_until))
ELSE json_build_object(
    'id', f.id, 'kind', f.kind, 'state', f.state, 'title', f.title, 'severity', f.severity, 'level', level_name(level_of(f.kind)),
    'since', rfc3339(f.since), 'until', rfc3339(f.until), 'hosts', f.hosts, 'devices', f.devices,
    'routine', f.is_routine, 'strength', f.strength, 'evidence', f.evidence, 'changes', f.changes, 'cause', f.cause, 'why', f.why,
    'next_step', f.next_step, 'run', f.run_id, 'note', c.note, 'chosen_at', rfc3339(c.made_at), 'last_note', chosen.last_note,
    'history', coalesce(chosen.history, '[]'), 'silenced_until', rfc3339(f.silenced_until),
    'has_lapsed', coalesce(c.state <> 'open' AND f.state IN ('open', 'suspected'), false),
    'signal_count', (SELECT max(place) + 1 FROM signals WHERE finding_id = f.id),
    'signals', (
        SELECT coalesce(json_agg(json_build_object(
            'device_id', d.id, 'host', h.name, 'uid', d.uid, 'platform', d.platform, 'model', d.model,
            'metric', nullif(s.metric, ''), 'unit', nullif(s.unit, ''), 'shape', s.shape, 'since', rfc3339(s.since),
            'until', rfc3339(s.until), 'runs', s.runs, 'peers', s.peers, 'change', s.change, 'low', s.low,
            'high', s.high, 'value', s.value, 'reference', s.reference, 'driver_from', nullif(s.driver_from, ''),
            'driver_to', nullif(s.driver_to, ''), 'area', s.area, 'reason_code', nullif(s.failure, ''),
            'trait', nullif(s.trait, ''), 'trait_value', nullif(s.trait_value, '')) ORDER BY s.place), '[]')
        FROM signals s JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
        WHERE s.finding_id = f.id
          AND s.place < coalesce(($1::jsonb->>'signals')::integer, CASE WHEN $1::jsonb ? 'id' THEN 1000 ELSE 20 END))) END
FROM page f LEFT JOIN choices c ON c.id = f.choice_id, LATERAL (
    SELECT json_agg(item ORDER BY id) AS history,
           (array_agg(item ORDER BY id DESC) FILTER (WHERE note IS NOT NULL AND undone_at IS NULL))[1] AS last_note
    FROM choices_of(f.id), json_build_object(
        'id', id, 'time', rfc3339(made_at), 'by', actor_name(actor), 'action', choice_action(state), 'note', note,
        'undone_at', rfc3339(undone_at), 'undone_by', actor_name(undone_by)) item) chosen
ORDER BY 1;

-- name: export_findings
-- $1 filter, $2 limit, $3 the last finding sent. Gives the key, then the CSV's columns. A page holds whole findings,
-- so that an analysis between two pages cannot tear one.
WITH matching AS NOT MATERIALIZED (
    SELECT f.id, f.kind, CASE WHEN s.until IS NULL THEN f.state ELSE 'resolved' END AS state, h.name, d.uid, d.model,
           s.metric, s.change, s.since, s.driver_from, s.driver_to, s.place
    FROM findings f JOIN signals s ON s.finding_id = f.id
    JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
    WHERE f.id > $3 AND finding_passes($1, f.id, f.kind, CASE WHEN s.until IS NULL THEN f.state ELSE 'resolved' END)
      AND (NOT f.is_routine OR $1::jsonb ?| '{state,id}')
      AND time_passes($1, s.since, s.until) AND metric_passes($1, s.metric) AND id_passes($1, d.id)
      AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver))
SELECT id, id, kind, state, name, uid, model, metric, round(change::numeric, 5)::double precision, rfc3339(since),
       driver_from, driver_to
FROM matching
WHERE id <= (SELECT max(id) FROM (SELECT id FROM matching ORDER BY id LIMIT $2) page)
ORDER BY matching.id, place;

-- name: list_cohorts
SELECT row_number() OVER (ORDER BY model, platform, id), json_build_object(
    'id', id, 'model', model, 'platform', platform, 'compute_units', compute_units, 'memory_bytes', memory_bytes,
    'devices', devices)
FROM cohorts WHERE cohort_passes($1, id, model, platform)
ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: list_variances
SELECT row_number() OVER (ORDER BY c.model, c.platform, c.id, m.metric, m.method, m.unit), json_build_object(
    'cohort', c.id, 'model', c.model, 'platform', c.platform, 'metric', m.metric, 'method', m.method, 'unit', m.unit,
    'better', m.better, 'devices', v.devices, 'hosts', v.hosts, 'runs', v.runs, 'typical', v.typical,
    'spread', parts.spreads, 'share', parts.shares,
    'detectable', json_build_object('one_run', v.least_dip, 'step', v.least_step, 'outlier', v.least_outlier),
    'noisiest', v.noisiest,
    'left_out', json_build_object('outliers', v.outliers, 'hosts', v.outlier_hosts, 'failed', v.failed),
    'with_outliers', json_build_object('spread', whole.spreads, 'share', whole.shares))
FROM variances v JOIN cohorts c ON c.id = v.cohort_id JOIN measures m ON m.id = v.measure_id,
     variance_parts(v.within_run, v.between_runs, v.between_devices, v.between_hosts, v.between_drivers) parts,
     variance_parts(v.within_run, v.between_runs, v.all_between_devices, v.all_between_hosts, v.between_drivers) whole
WHERE cohort_passes($1, c.id, c.model, c.platform) AND metric_passes($1, m.metric)
ORDER BY 1 OFFSET $2 LIMIT $3;
