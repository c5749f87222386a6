-- Tokens, sign-ins, hosts' keys and the audit log. Lists are as in reading.sql.
-- Secrets arrive as the hex of their SHA-256, so that they never reach PostgreSQL or its log.

-- name: create_token
-- $1 digest, $2 scope, $3 name, $4 lifetime in seconds, $5 uses, $6 actor. Gives its id and its end.
WITH made AS (
    INSERT INTO tokens (sha256, scope, name, expires_at, uses_left)
    VALUES (decode($1, 'hex'), $2, $3, date_trunc('second', now() + make_interval(secs => $4)), $5) RETURNING *)
SELECT id, rfc3339(expires_at),
       audit($6, 'create token', jsonb_build_object('token', id, 'scope', scope, 'name', name, 'uses', uses_left,
                                                    'expires_at', rfc3339(expires_at)))
FROM made;

-- name: use_token
-- $1 digest, $2 the scopes for which this is a use. Gives the id, the scope and the state.
SELECT * FROM use_token(decode($1, 'hex'), $2);

-- name: revoke_token
-- $1 id or NULL, $2 digest, $3 actor
UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 OR sha256 = decode($2, 'hex')
RETURNING id, audit($3, 'revoke token', jsonb_build_object('token', id, 'name', name));

-- name: list_tokens
SELECT t.id, json_build_object(
    'id', t.id, 'name', t.name, 'scope', t.scope, 'state', token_state(t), 'uses_left', t.uses_left,
    'hosts', (SELECT count(DISTINCT host_id) FROM host_keys WHERE token_id = t.id), 'created_at', rfc3339(t.created_at),
    'expires_at', rfc3339(t.expires_at), 'last_used_at', rfc3339(t.last_used_at), 'revoked_at', rfc3339(t.revoked_at))
FROM tokens t WHERE t.id > $2 AND $1::jsonb IS NOT NULL ORDER BY t.id LIMIT $3;

-- name: create_sign_in
-- $1 digest, $2 actor, $3 lifetime in seconds
WITH swept AS (DELETE FROM sign_ins WHERE expires_at < now())
INSERT INTO sign_ins (sha256, token_id, expires_at)
VALUES (decode($1, 'hex'), token_of($2), now() + make_interval(secs => $3)) ON CONFLICT DO NOTHING
RETURNING audit($2, 'sign in', '{}');

-- name: find_sign_in
-- $1 digest. Gives what use_token does. Signing in was the use, so a sign-in outlasts its token's uses.
SELECT t.id, t.scope, 'live' FROM sign_ins s JOIN tokens t ON t.id = s.token_id
WHERE s.sha256 = decode($1, 'hex') AND s.expires_at > now() AND token_state(t) IN ('live', 'used up');

-- name: delete_sign_in
-- $1 digest
DELETE FROM sign_ins WHERE sha256 = decode($1, 'hex');

-- name: is_simulated
SELECT EXISTS (SELECT FROM hosts WHERE labels @> '{"simulated": "yes"}');

-- name: list_hosts
-- By name; the cursor is a row number.
SELECT row_number() OVER (ORDER BY h.name), json_build_object(
    'host', h.name, 'labels', h.labels,
    'state', CASE WHEN k.public_key IS NULL THEN 'imported' WHEN k.revoked_at IS NULL THEN 'enrolled' ELSE 'revoked' END,
    'key', encode(k.public_key, 'base64'), 'token', k.token_id, 'enrolled_at', rfc3339(k.enrolled_at),
    'revoked_at', rfc3339(k.revoked_at), 'devices', d.devices, 'last_run_at', rfc3339(d.last_run_at))
FROM hosts h
LEFT JOIN LATERAL (SELECT * FROM host_keys WHERE host_id = h.id ORDER BY revoked_at DESC LIMIT 1) k ON true,
LATERAL (SELECT count(*) AS devices, max(last_run_at) AS last_run_at FROM devices WHERE host_id = h.id) d
WHERE passes($1, 'host', h.name) AND ($1::jsonb->'label' IS NULL OR h.labels @> ($1::jsonb->'label'))
ORDER BY h.name OFFSET $2 LIMIT $3;

-- name: revoke_host
-- $1 name, $2 actor
SELECT revoke_host($1, $2) WHERE EXISTS (SELECT FROM hosts h JOIN host_keys k ON k.host_id = h.id WHERE h.name = $1);

-- name: release_host
-- $1 name, $2 false to take it back, $3 actor
UPDATE hosts SET released_until = CASE WHEN $2 THEN now() + interval '1 day' END WHERE name = $1
RETURNING audit($3, CASE WHEN $2 THEN 'release host' ELSE 'keep host' END, jsonb_build_object('host', name));

-- name: audit
-- $1 actor, $2 action, $3 subject
SELECT audit($1, $2, $3);

-- name: list_audit
SELECT id, json_build_object('id', id, 'time', rfc3339(date_trunc('second', time)), 'actor', actor, 'action', action, 'subject', subject)
FROM audit_log WHERE id > $2 AND time_passes($1, time, time) ORDER BY id LIMIT $3;
