-- Secrets arrive as the hex of their SHA-256, so that they never reach PostgreSQL or its log.

-- name: create_token
-- $1 digest, $2 scope
INSERT INTO tokens (sha256, scope) SELECT decode($1, 'hex'), $2 FROM commit_durably() ON CONFLICT DO NOTHING;

-- name: find_token
-- $1 digest
SELECT id, scope FROM tokens WHERE sha256 = decode($1, 'hex');

-- name: create_sign_in
-- $1 digest, $2 token, $3 lifetime in seconds
WITH swept AS (DELETE FROM sign_ins WHERE expires_at < now())
INSERT INTO sign_ins (sha256, token_id, expires_at)
VALUES (decode($1, 'hex'), $2, now() + make_interval(secs => $3)) ON CONFLICT DO NOTHING;

-- name: find_sign_in
-- $1 digest
SELECT t.id, t.scope FROM sign_ins s JOIN tokens t ON t.id = s.token_id
WHERE s.sha256 = decode($1, 'hex') AND s.expires_at > now();

-- name: delete_sign_in
-- $1 digest
DELETE FROM sign_ins WHERE sha256 = decode($1, 'hex');

-- name: is_simulated
SELECT EXISTS (SELECT FROM hosts WHERE labels @> '{"simulated": "yes"}');
