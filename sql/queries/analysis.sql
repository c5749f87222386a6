-- One pass of analysis, all in one transaction. Times travel to the server as microseconds.

-- name: analysis_is_due
-- $1 the version of the methods, $2 seconds after which it is due anyway, since silence sends no news
SELECT EXISTS (SELECT FROM changed_devices) OR version <> $1 OR analysed_at < now() - make_interval(secs => $2)
FROM analysis_state;

-- name: begin_analysis
-- $1 whether to wait for the lock. Gives whether it is held. Compiling these queries costs more than it saves.
SELECT CASE WHEN $1 THEN (SELECT true FROM pg_advisory_xact_lock(analysis_lock()))
            ELSE pg_try_advisory_xact_lock(analysis_lock()) END,
       set_config('jit', 'off', true), set_config('work_mem', '32MB', true),
       set_config('enable_mergejoin', 'off', true), set_config('random_page_cost', '1.1', true);

-- name: stamp_analysis
-- $1 the version of the methods. Gives the time, and whether the last pass had another version.
UPDATE analysis_state SET version = $1, analysed_at = clock_timestamp()
RETURNING microseconds(analysed_at), (SELECT version FROM analysis_state) <> $1;

-- name: forget_cohorts
-- $1 model, $2 platform
DELETE FROM cohorts WHERE (model, platform) = ($1, $2);

-- name: copy_cohorts
COPY cohorts FROM STDIN;

-- name: copy_variances
COPY variances FROM STDIN;

-- name: copy_verdicts
COPY verdicts FROM STDIN;

-- name: copy_rollouts
COPY rollouts FROM STDIN;

-- name: copy_standings
COPY standings FROM STDIN;

-- name: assign_cohorts
-- $1 an array of [host, device, cohort]
UPDATE device_histories SET cohort_id = given->>2 FROM jsonb_array_elements($1) given
WHERE (host_id, device_id) = ((given->0)::bigint, (given->1)::bigint);

-- name: load_findings
SELECT id, digest FROM findings;

-- name: load_signals
SELECT finding_id, device_id, kind, shape, metric, unit, method, microseconds(since), microseconds(last),
       microseconds(until), runs, is_confirmed, is_weak, peers, change, low, high, value, reference, driver_from,
       driver_to, area, failure, trait, trait_value, normal_areas, is_routine
FROM signals;

-- name: load_choices
SELECT c.id, c.state, s.device_id, s.kind, s.metric, microseconds(s.since), microseconds(s.last), s.low, s.value
FROM choices c JOIN chosen_signals s ON s.choice_id = c.id ORDER BY c.id;

-- name: load_circumstances
-- $1 an array of [host, device, since, metric]. Gives for each, in order: the set-up of the three runs before
-- `since`, and of the two from then on; the first of those; and the reason why the metric failed in it. A burn
-- runs hotter than other runs, so a metric's runs are compared only with their like.
WITH asked AS (
    SELECT place, (item->0)::bigint AS host, (item->1)::bigint AS device, (item->>2)::timestamptz AS since,
           item->>3 AS metric, CASE WHEN item->>3 NOT LIKE 'health.%' AND item->>3 <> '' THEN item->>3 LIKE 'burn.%' END AS is_burn
    FROM jsonb_array_elements($1) WITH ORDINALITY AS a (item, place))
SELECT before.setups, after.setups, after.run,
       (SELECT left(m.reason, 300) FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
        WHERE (s.host_id, s.device_id, s.metric) = (a.host, a.device, a.metric)
          AND (m.time, m.run_id) = (after.started_at, after.run) AND m.reason IS NOT NULL LIMIT 1)
FROM asked a, LATERAL (
    SELECT coalesce(jsonb_agg(setup ORDER BY time), '[]') AS setups
    FROM (SELECT time, context || coalesce(health, '{}') || jsonb_build_object('driver', r.device->'driver') AS setup
          FROM dated_runs r WHERE (host_id, device_id) = (a.host, a.device) AND time < a.since AND excluded_at IS NULL
            AND (coalesce(context->>'profile' = 'burn', false) = a.is_burn) IS NOT FALSE
          ORDER BY time DESC LIMIT 3) r) before, LATERAL (
    SELECT coalesce(jsonb_agg(setup ORDER BY time), '[]') AS setups, (array_agg(id ORDER BY time))[1] AS run,
           (array_agg(started_at ORDER BY time))[1] AS started_at
    FROM (SELECT id, time, started_at, context || coalesce(health, '{}') || jsonb_build_object('driver', r.device->'driver') AS setup
          FROM dated_runs r WHERE (host_id, device_id) = (a.host, a.device) AND time >= a.since AND excluded_at IS NULL
            AND (time = a.since OR (coalesce(context->>'profile' = 'burn', false) = a.is_burn) IS NOT FALSE)
          ORDER BY time LIMIT 2) r) after
ORDER BY a.place;

-- name: forget_findings
-- $1 an object whose keys are their ids
WITH ids AS (SELECT jsonb_object_keys($1) AS id),
gone AS (DELETE FROM signals USING ids WHERE finding_id = ids.id)
DELETE FROM findings USING ids WHERE findings.id = ids.id;

-- name: copy_findings
COPY findings FROM STDIN;

-- name: copy_signals
COPY signals FROM STDIN;
