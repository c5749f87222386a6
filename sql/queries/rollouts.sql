-- Decisions on rollouts. Each is a list, as in findings.sql.

-- name: list_driver_rollouts
SELECT place, item || jsonb_build_object('driver_from', item->'version_from', 'driver_to', item->'version_to')
FROM list_rollouts($1, '{driver}') ORDER BY place OFFSET $2 LIMIT $3;

-- name: list_other_rollouts
SELECT place, item FROM list_rollouts($1, '{kernel,firmware}') ORDER BY place OFFSET $2 LIMIT $3;
