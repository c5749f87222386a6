-- What both steps of analysis use; see server/refresh/pass.h. Times travel to the server as microseconds.

-- name: read_analysis_state
-- Gives the version of the methods, the turn, the time, whether the fleet is large, and the last turn that is urgent.
SELECT version, turn, microseconds(clock_timestamp()), models.*
FROM analysis_state, (SELECT is_large(sum(size)), coalesce(max(urgent_turn), 0) FROM model_reviews) models;

-- name: show_analysis
-- How far it has got, for a command on another machine that waits for it.
SELECT json_build_object(
    'time', rfc3339(clock_timestamp()), 'turn', turn, 'news_since', (SELECT rfc3339(min(noted_at)) FROM due_news),
    'reviewed_turn', (SELECT coalesce(min(reviewed_turn), turn) FROM due_reviews), 'is_large', is_large, 'urgent_turn', urgent_turn)
FROM analysis_state, (SELECT is_large(sum(size)), coalesce(max(urgent_turn), 0) AS urgent_turn FROM model_reviews) models
WHERE $1::jsonb IS NOT NULL;

-- name: tune_analysis
-- Compiling these queries costs more than it saves.
SELECT set_config('jit', 'off', true), set_config('work_mem', '32MB', true), set_config('enable_mergejoin', 'off', true),
       set_config('random_page_cost', '1.1', true), set_config('max_parallel_workers_per_gather', '0', true);

-- name: lock_analysis
SELECT pg_advisory_xact_lock(analysis_lock());

-- name: stamp_analysis
-- $1 the version of the methods. Under the analysis lock. Gives a row if it is new, and fails if a newer release analyses.
UPDATE analysis_state SET version = $1 WHERE version <> $1 RETURNING 1;

-- name: start_afresh
-- Under the analysis lock. Has every device packed anew, every model reviewed, and every finding written again.
WITH next AS (UPDATE analysis_state SET turn = turn + 1 RETURNING turn),
models AS (UPDATE model_reviews SET (changed_turn, afresh_turn, waiting_since) = (turn, turn, now()) FROM next),
untried AS (UPDATE set_aside SET tried_at = '-infinity'),
unwritten AS (UPDATE findings SET digest = '')
INSERT INTO changed_devices SELECT host_id, id, true FROM devices;

-- name: forget_norms
DELETE FROM norms;

-- name: load_findings
SELECT id, digest FROM findings;

-- name: load_signals
-- $1 hosts, or NULL for all; $2 whether only those that last
SELECT finding_id, device_id, kind, shape, metric, unit, method, microseconds(since), microseconds(last),
       microseconds(until), runs, is_confirmed, is_weak, peers, change, low, high, value, reference, driver_from,
       driver_to, area, failure, trait, trait_value, normal_areas, is_routine
FROM signals WHERE ($1::bigint[] IS NULL OR host_id = ANY ($1)) AND (NOT $2 OR until IS NULL);

-- name: load_choices
SELECT c.id, c.state, s.device_id, s.kind, s.metric, microseconds(s.since), microseconds(s.last), s.low, s.value
FROM choices c JOIN chosen_signals s ON s.choice_id = c.id WHERE c.undone_at IS NULL ORDER BY c.id;

-- name: load_circumstances
-- $1 an array of [host, device, since, metric, all of the finding's hosts]
SELECT c.*, event_before((item->0)::bigint, (item->1)::bigint, (item->>2)::timestamptz, ARRAY(SELECT DISTINCT jsonb_array_elements(item->4)::bigint))
FROM jsonb_array_elements($1) WITH ORDINALITY AS a (item, place),
     circumstances_of((item->0)::bigint, (item->1)::bigint, (item->>2)::timestamptz, item->>3) c
ORDER BY place;

-- name: forget_findings
-- $1 an object whose keys are their ids
WITH ids AS (SELECT jsonb_object_keys($1) AS id),
gone AS (DELETE FROM signals USING ids WHERE finding_id = ids.id)
DELETE FROM findings USING ids WHERE findings.id = ids.id;

-- name: copy_findings
COPY findings FROM STDIN;

-- name: copy_signals
COPY signals FROM STDIN;
