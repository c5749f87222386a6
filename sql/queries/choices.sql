-- What an admin decides. Each gives no row if there is no such thing.

-- name: finding_state
-- $1 finding
SELECT state FROM findings WHERE id = $1;

-- name: choose
-- $1 finding, $2 state, $3 note, $4 actor. Under the analysis lock.
WITH choice AS (
    INSERT INTO choices (state, note, token_id) VALUES ($2, $3, token_of($4))
    RETURNING id, audit($4, CASE state WHEN 'open' THEN 'reopen' WHEN 'accepted' THEN 'accept' ELSE 'acknowledge' END,
                        jsonb_build_object('finding', $1::text, 'note', note)))
INSERT INTO chosen_signals
SELECT choice.id, host_id, device_id, kind, metric, since, last, low, value
FROM choice, signals WHERE finding_id = $1 AND until IS NULL;

-- name: exclude_run
-- $1 run, $2 false to take it back, $3 actor
SELECT id FROM exclude_run($1, $2, $3) id WHERE id IS NOT NULL;

-- name: retire_device
-- $1 device, $2 false to take it back, $3 actor
WITH changed AS (
    UPDATE devices d SET retired_at = CASE WHEN $2 THEN coalesce(retired_at, now()) END
    FROM hosts h WHERE d.id = $1 AND h.id = d.host_id
    RETURNING d.host_id, d.id, audit($3, CASE WHEN $2 THEN 'retire' ELSE 'restore' END,
                                     jsonb_build_object('host', h.name, 'device', d.uid, 'device_id', d.id)))
INSERT INTO changed_devices SELECT host_id, id FROM changed RETURNING device_id;
