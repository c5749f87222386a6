-- The outbox; see sql/migrations/008_alerts.sql. $1 is the digest of a destination's URL.

-- name: note_alerts
SELECT lock_alerts(), note_rollout_alerts(), note_alerts();

-- name: note_trouble_alerts
SELECT note_trouble_alerts();

-- name: register_webhook
-- A new destination hears what happens from now on.
INSERT INTO webhooks (sha256, sent_to) SELECT decode($1, 'hex'), coalesce(max(id), 0) FROM alerts ON CONFLICT DO NOTHING;

-- name: lease_message
-- $2 the lease in seconds. Gives the message's id, the number of this try, and its alerts.
SELECT w.message_id, w.tries, (
    SELECT json_agg(json_build_object('event', event, 'time', rfc3339(date_trunc('second', time)), 'finding', finding) ORDER BY id)
    FROM alerts WHERE id > w.sent_to AND id <= w.sending_to)
FROM lease_message(decode($1, 'hex'), make_interval(secs => $2)) w;

-- name: finish_message
-- $2 the message
UPDATE webhooks SET sent_to = sending_to, sending_to = NULL, message_id = NULL, tries = 0, not_before = now()
FROM commit_durably() WHERE sha256 = decode($1, 'hex') AND message_id = $2;

-- name: postpone_message
-- $2 the message, $3 seconds
UPDATE webhooks SET not_before = now() + make_interval(secs => $3) WHERE sha256 = decode($1, 'hex') AND message_id = $2;

-- name: sweep_alerts
DELETE FROM alerts WHERE time < now() - interval '90 days';
