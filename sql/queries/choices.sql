-- What an admin decides. Each gives no row if there is no such thing.

-- name: lock_analysis
SELECT pg_advisory_xact_lock(analysis_lock()), commit_durably();

-- name: finding_state
-- $1 finding
SELECT state FROM findings WHERE id = $1;

-- name: choose
-- $1 finding, $2 state, $3 note, $4 token. Under the analysis lock.
WITH choice AS (INSERT INTO choices (state, note, token_id) VALUES ($2, $3, $4) RETURNING id)
INSERT INTO chosen_signals
SELECT choice.id, host_id, device_id, kind, metric, since, last, low, value
FROM choice, signals WHERE finding_id = $1 AND until IS NULL;

-- name: exclude_run
-- $1 run, $2 false to take it back
WITH changed AS (
    UPDATE runs r SET excluded_at = CASE WHEN $2 THEN coalesce(excluded_at, now()) END
    FROM run_ids i, commit_durably() WHERE i.id = $1 AND (r.host_id, r.id) = (i.host_id, i.id)
    RETURNING r.host_id, r.device_id)
INSERT INTO changed_devices SELECT * FROM changed RETURNING device_id;

-- name: retire_device
-- $1 device, $2 false to take it back
WITH changed AS (
    UPDATE devices SET retired_at = CASE WHEN $2 THEN coalesce(retired_at, now()) END
    FROM commit_durably() WHERE id = $1 RETURNING host_id, id)
INSERT INTO changed_devices SELECT * FROM changed RETURNING device_id;
