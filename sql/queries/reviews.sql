-- The second step of analysis, for some models with news; see server/refresh/review.h. It reads in one transaction, and writes in
-- another.

-- name: review_is_due
-- $1 the turn that must be covered, or NULL for whatever has rested; $2 seconds after which one is due anyway, since silence
-- sends no news. Half of an import would look like missing devices, so the rest is waited for.
-- The second column says whether it is due anyway.
SELECT CASE WHEN $1::bigint IS NOT NULL THEN EXISTS (SELECT FROM due_reviews WHERE reviewed_turn < $1)
            ELSE (is_old OR EXISTS (SELECT FROM due_reviews WHERE has_rested)) AND NOT EXISTS (SELECT FROM due_news WHERE is_bulk) END, is_old
FROM (SELECT analysed_at < now() - make_interval(secs => $2) AS is_old FROM analysis_state) state;

-- name: begin_review
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;

-- name: list_due_models
-- $1 as for review_is_due; $2 one model, or NULL. Gives each, whether it is to be worked out afresh, and whether it is large.
-- The small ones come first.
SELECT model, is_afresh, is_large(size) FROM due_reviews
WHERE CASE WHEN $2::text IS NOT NULL THEN model = $2 WHEN $1::bigint IS NOT NULL THEN reviewed_turn < $1
           ELSE has_rested AND NOT EXISTS (SELECT FROM due_news WHERE is_bulk) END
ORDER BY is_large(size), waiting_since, model LIMIT 200;

-- name: claim_model
-- $1 model. False if another server is reviewing it.
SELECT pg_try_advisory_xact_lock(8470005, hashtext($1));

-- name: lock_models
-- $1 an object whose keys are the models. It is the lock of claim_model again, so one review at a time writes each.
SELECT pg_advisory_xact_lock(8470005, hashtext(key)) FROM jsonb_object_keys($1) key ORDER BY key;

-- name: list_overtaken_models
-- $1 turn. Those that a later review has covered.
SELECT model FROM model_reviews WHERE reviewed_turn > $1;

-- name: forget_cohorts
-- $1 model
DELETE FROM cohorts WHERE model = $1;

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

-- name: copy_norms
COPY norms FROM STDIN;

-- name: assign_cohorts
-- $1 model, $2 an object with an array of devices for each cohort. One that is being packed is left to the next review.
UPDATE device_histories p SET cohort_id = given.cohort
FROM (SELECT host_id, device_id, key AS cohort FROM jsonb_each($2), jsonb_array_elements(value) id, device_histories free
      WHERE free.device_id = id::bigint AND free.model = $1 FOR NO KEY UPDATE OF free SKIP LOCKED) given
WHERE (p.host_id, p.device_id) = (given.host_id, given.device_id);

-- name: end_review
-- $1 an object with each model's size, $2 the turn and $3 the time that it saw. Under the analysis lock. Gives whether it is the
-- latest to have looked at the hosts, and the devices that have been judged since.
WITH sizes AS (SELECT key AS model, value::bigint AS size FROM jsonb_each($1)),
reviewed AS (
    UPDATE model_reviews m
    SET (reviewed_turn, waiting_since, size, took, ended_at) =
        ($2, CASE WHEN changed_turn > $2 THEN $3::timestamptz END, s.size, clock_timestamp() - $3, clock_timestamp())
    FROM sizes s WHERE s.model = m.model),
covered AS (DELETE FROM fresh_devices WHERE turn <= $2 AND model IN (SELECT model FROM sizes)),
back AS (DELETE FROM set_aside WHERE model IN (SELECT model FROM sizes)),
stamped AS (UPDATE analysis_state SET analysed_at = $3 WHERE analysed_at < $3 RETURNING 1)
SELECT EXISTS (SELECT FROM stamped), (SELECT jsonb_object_agg(device_id, true) FROM fresh_devices WHERE judged_turn > $2);

-- name: set_model_aside
-- $1 model, $2 reason. A go rests on runs that have been analysed, so it is taken back.
WITH doubted AS (
    UPDATE rollouts SET decision = 'wait', advice = 'Wait until the model has been analysed again.', reasons = jsonb_build_array(
        jsonb_build_object('code', 'not_analysed', 'message', 'The analysis of this model has failed, so its latest runs are unknown.',
                           'devices', 0, 'first_hosts', '[]'::jsonb, 'metrics', '[]'::jsonb, 'change', NULL))
    WHERE decision = 'go' AND cohort_id IN (SELECT id FROM cohorts WHERE model = $1))
INSERT INTO set_aside (model, reason) VALUES ($1, $2) ON CONFLICT (model) DO UPDATE SET reason = $2, tried_at = now();
