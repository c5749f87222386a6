-- Hosts: their list, their keys, and their names and labels. A change gives the API's reply, or no row if there is no such host.

-- name: list_hosts
-- By name; the cursor is a row number.
SELECT row_number() OVER (ORDER BY h.name), json_build_object(
    'host', h.name, 'labels', h.labels,
    'state', CASE WHEN k.public_key IS NULL THEN 'imported' WHEN k.revoked_at IS NULL THEN 'enrolled' ELSE 'revoked' END,
    'key', encode(k.public_key, 'base64'), 'token', k.token_id, 'enrolled_at', rfc3339(k.enrolled_at),
    'revoked_at', rfc3339(k.revoked_at), 'devices', d.devices, 'last_run_at', rfc3339(d.last_run_at),
    'former_names', ARRAY(SELECT name FROM former_names WHERE host_id = h.id ORDER BY name),
    'merged', ARRAY(SELECT source->>'name' FROM merges WHERE target_id = h.id ORDER BY id DESC), 'silenced_until', rfc3339(q.until))
FROM hosts h LEFT JOIN silenced_hosts q ON q.host_id = h.id
LEFT JOIN LATERAL (SELECT * FROM host_keys WHERE host_id = h.id ORDER BY revoked_at DESC LIMIT 1) k ON true,
LATERAL (SELECT count(*) AS devices, max(last_run_at) AS last_run_at FROM devices WHERE host_id = h.id) d
WHERE host_passes($1, h.name, h.labels)
ORDER BY h.name OFFSET $2 LIMIT $3;

-- name: find_present_name
SELECT present_name($1);

-- name: revoke_host
-- $1 name, $2 actor
SELECT json_build_object('revoked', revoke_host($1, $2))
WHERE EXISTS (SELECT FROM hosts h JOIN host_keys k ON k.host_id = h.id WHERE h.name = $1);

-- name: release_host
-- $1 name, $2 false to take it back, $3 actor
UPDATE hosts SET released_until = CASE WHEN $2 THEN now() + interval '1 day' END WHERE id = (SELECT host_named($1))
RETURNING json_build_object('released', $2::boolean),
          audit($3, CASE WHEN $2 THEN 'release host' ELSE 'keep host' END, jsonb_build_object('host', name));

-- name: rename_host
-- $1 name, $2 the new one, $3 actor
SELECT json_build_object('host', $2::text, 'former_name', $1::text) FROM rename_host($1, $2, $3);

-- name: label_host
-- $1 name, $2 the changes, $3 the most labels, $4 actor
SELECT label_host($1, $2, $3, $4);

-- name: merge_hosts
-- $1 name, $2 the host that stays, $3 actor
SELECT merge_hosts($1, $2, $3);

-- name: unmerge_host
-- $1 name, $2 actor
SELECT unmerge_host($1, $2);
