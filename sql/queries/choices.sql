-- What an admin decides. Each change gives the API's reply, or no row if there is no such thing.

-- name: finding_state
-- $1 finding. Gives its state, and the latest of its choices that stands.
SELECT state, (SELECT max(id) FROM choices_of($1) WHERE undone_at IS NULL) FROM findings WHERE id = $1;

-- name: choose
-- $1 finding, $2 state, $3 note, $4 actor. Under the analysis lock.
WITH choice AS (
    INSERT INTO choices (state, note, token_id, finding_id, actor) VALUES ($2, $3, token_of($4), $1, $4)
    RETURNING id, audit($4, choice_action(state), jsonb_build_object('finding', $1::text, 'note', note)))
INSERT INTO chosen_signals
SELECT choice.id, host_id, device_id, kind, metric, since, last, low, value
FROM choice, signals WHERE finding_id = $1 AND until IS NULL;

-- name: undo_choice
-- $1 finding, $2 choice, $3 actor. Under the analysis lock.
UPDATE choices SET undone_at = now(), undone_by = $3 WHERE id = $2
RETURNING audit($3, 'undo ' || choice_action(state), jsonb_build_object('finding', $1::text));

-- name: exclude_run
-- $1 run, $2 false to take it back, $3 actor
SELECT json_build_object('excluded', $2::boolean) FROM exclude_run($1, $2, $3) id WHERE id IS NOT NULL;

-- name: retire_device
-- $1 device, $2 false to take it back, $3 actor
WITH changed AS (
    UPDATE devices d SET retired_at = CASE WHEN $2 THEN coalesce(retired_at, now()) END
    FROM hosts h WHERE d.id = $1 AND h.id = d.host_id
    RETURNING d.host_id, d.id, d.retired_at = now() AS is_new,
              audit($3, CASE WHEN $2 THEN 'retire' ELSE 'restore' END, jsonb_build_object('host', h.name, 'device', d.uid, 'device_id', d.id))),
forgotten AS (DELETE FROM retired_signals s USING changed c WHERE (s.host_id, s.device_id) = (c.host_id, c.id) AND NOT $2),
kept AS (INSERT INTO retired_signals SELECT s.* FROM signals s JOIN changed c ON (s.host_id, s.device_id) = (c.host_id, c.id) WHERE c.is_new)
INSERT INTO changed_devices SELECT host_id, id FROM changed RETURNING json_build_object('retired', $2::boolean, 'device_id', device_id);

-- name: list_retired_devices
-- A list, as in findings.sql: the latest first.
SELECT row_number() OVER (ORDER BY d.retired_at DESC, d.id), json_build_object(
    'device_id', d.id, 'host', h.name, 'uid', d.uid, 'platform', d.platform, 'model', d.model, 'last_run_at', rfc3339(d.last_run_at),
    'retired_at', rfc3339(d.retired_at))
FROM devices d JOIN hosts h ON h.id = d.host_id
WHERE d.retired_at IS NOT NULL AND id_passes($1, d.id) AND device_passes($1, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
ORDER BY 1 OFFSET $2 LIMIT $3;
