-- Silences and events. Lists are as in reading.sql, with a row number for the cursor. A change gives the API's reply.

-- name: list_silences
-- Those in force first, and then the newest.
SELECT row_number() OVER (ORDER BY ends_at > now() DESC, s.id DESC), json_build_object(
    'id', s.id, 'host', h.name, 'label', s.label, 'until', rfc3339(s.until), 'reason', s.reason, 'by', actor_name(s.actor),
    'created_at', rfc3339(s.created_at), 'hosts', (SELECT count(*) FROM hosts_under(s.host_id, s.label)),
    'state', CASE WHEN ends_at > now() THEN 'active' WHEN ends_at < s.until THEN 'ended' ELSE 'expired' END)
FROM silences s LEFT JOIN hosts h ON h.id = s.host_id, coalesce(s.ended_at, s.until) AS ends_at
WHERE NOT $1::jsonb ?| '{host,label}' OR EXISTS (SELECT FROM hosts_under(s.host_id, s.label) host WHERE host IN (SELECT * FROM picked_hosts($1)))
ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: add_silence
-- $1 host, $2 label, $3 until, $4 reason, $5 actor
INSERT INTO silences (host_id, label, until, reason, actor) VALUES (host_named($1), check_label($2), $3, $4, $5)
RETURNING json_build_object('id', id, 'until', rfc3339(until), 'hosts', (SELECT count(*) FROM hosts_under(host_id, label))),
          audit($5, 'silence', jsonb_build_object('silence', id, 'host', $1::text, 'label', label, 'until', rfc3339(until), 'reason', reason));

-- name: end_silence
-- $1 id, $2 false to take it back, $3 actor. One whose time is over is left to end_lapsed_silences.
UPDATE silences SET ended_at = CASE WHEN until <= now() THEN ended_at WHEN $2 THEN coalesce(ended_at, now()) END WHERE id = $1
RETURNING json_build_object('id', id, 'ended', $2 OR until <= now()),
          audit($3, CASE WHEN $2 THEN 'end silence' ELSE 'resume silence' END, jsonb_build_object('silence', id, 'reason', reason));

-- name: list_events
-- The newest first.
SELECT row_number() OVER (ORDER BY e.time DESC, e.id DESC), json_build_object(
    'id', e.id, 'host', h.name, 'label', e.label, 'time', rfc3339(e.time), 'text', e.text, 'by', actor_name(e.actor))
FROM events e LEFT JOIN hosts h ON h.id = e.host_id
WHERE e.removed_at IS NULL AND time_passes($1, e.time, e.time)
  AND (NOT $1::jsonb ?| '{host,label}' OR EXISTS (SELECT FROM hosts_under(e.host_id, e.label) host WHERE host IN (SELECT * FROM picked_hosts($1))))
ORDER BY 1 OFFSET $2 LIMIT $3;

-- name: add_event
-- $1 host, $2 label, $3 time or NULL for now, $4 text, $5 actor
INSERT INTO events (host_id, label, time, text, actor)
VALUES (host_named($1), check_label($2), coalesce($3, date_trunc('second', now())), $4, $5)
RETURNING json_build_object('id', id, 'time', rfc3339(time), 'hosts', (SELECT count(*) FROM hosts_under(host_id, label))),
          audit($5, 'add event', jsonb_build_object('event', id, 'host', $1::text, 'label', label, 'time', rfc3339(time), 'text', text)),
          reword_findings(ARRAY(SELECT * FROM hosts_under(host_id, label)));

-- name: remove_event
-- $1 id, $2 false to take it back, $3 actor
UPDATE events SET removed_at = CASE WHEN $2 THEN coalesce(removed_at, now()) END WHERE id = $1
RETURNING json_build_object('id', id, 'removed', $2::boolean),
          audit($3, CASE WHEN $2 THEN 'remove event' ELSE 'restore event' END, jsonb_build_object('event', id, 'text', text)),
          reword_findings(ARRAY(SELECT * FROM hosts_under(host_id, label)));
