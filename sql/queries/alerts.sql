-- The outbox; see sql/migrations/008_alerts.sql. $1 is the digest of a destination's URL or address.

-- name: note_alerts
SELECT lock_alerts(), note_rollout_alerts(), note_alerts();

-- name: note_trouble_alerts
SELECT note_trouble_alerts();

-- name: end_lapsed_silences
-- What they held back is told now.
WITH lapsed AS (UPDATE silences SET ended_at = until WHERE ended_at IS NULL AND until <= now() RETURNING 1)
SELECT lock_alerts(), note_alerts() WHERE EXISTS (SELECT FROM lapsed);

-- name: register_destination
-- $2 its routes. A new destination hears what happens from now on.
INSERT INTO webhooks AS w (sha256, sent_to, routes, weekly_due_at)
SELECT decode($1, 'hex'), coalesce(max(id), 0), $2, CASE WHEN $2::jsonb @? '$[*].weekly' THEN next_monday() END FROM alerts
ON CONFLICT (sha256) DO UPDATE
SET routes = excluded.routes,
    weekly_due_at = CASE WHEN excluded.weekly_due_at IS NOT NULL THEN coalesce(w.weekly_due_at, excluded.weekly_due_at) END;

-- name: lease_message
-- $2 the lease in seconds. Gives the message's id, the number of this try, and the weekly digest if that is what it is.
SELECT message_id, tries, weekly FROM lease_message(decode($1, 'hex'), make_interval(secs => $2));

-- name: load_message_alerts
-- $2 the message. It is a statement of its own, since the lease may cover alerts that came after its statement began.
SELECT json_agg(json_build_object('event', event, 'time', rfc3339(date_trunc('second', time)), 'finding', finding) ORDER BY a.id)
FROM webhooks w, alerts_for(w.routes, w.sent_to) a WHERE w.sha256 = decode($1, 'hex') AND w.message_id = $2 AND a.id <= w.sending_to;

-- name: finish_message
-- $2 the message
UPDATE webhooks SET sent_to = sending_to, sending_to = NULL, message_id = NULL, weekly = NULL, tries = 0, not_before = now()
FROM commit_durably() WHERE sha256 = decode($1, 'hex') AND message_id = $2;

-- name: postpone_message
-- $2 the message, $3 seconds
UPDATE webhooks SET not_before = now() + make_interval(secs => $3) WHERE sha256 = decode($1, 'hex') AND message_id = $2;

-- name: describe_destination
-- $2 its routes. Gives how many hosts those pick, how many alerts wait, and how often the next has been tried.
SELECT (SELECT sum(count) FROM (SELECT labels, count(*) FROM hosts GROUP BY labels) alike
        WHERE reaches($2, jsonb_build_array(jsonb_build_object('level', 3, 'labels', labels)))),
       (SELECT count(*) FROM webhooks w, alerts_for(w.routes, w.sent_to) WHERE sha256 = decode($1, 'hex')),
       (SELECT tries FROM webhooks WHERE sha256 = decode($1, 'hex'));

-- name: show_weekly_digest
-- $1 routes
SELECT weekly_digest($1);

-- name: sweep_alerts
DELETE FROM alerts WHERE time < now() - interval '90 days';
