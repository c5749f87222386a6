-- The first step of analysis, for some hosts with news, in one transaction; see server/refresh/news.h.

-- name: has_news
-- $1 whether bulk counts; $2 the time up to which it was noted
SELECT EXISTS (SELECT FROM due_news WHERE ($1 OR NOT is_bulk) AND noted_at <= $2);

-- name: claim_hosts
-- $1 whether to take bulk; $2 one host, or NULL. Those that have waited longest, and that no other server is working on.
SELECT DISTINCT host_id FROM (
    (SELECT host_id FROM (SELECT host_id FROM due_news WHERE NOT is_bulk AND $2::bigint IS NULL ORDER BY noted_at OFFSET 0) queue
     WHERE pg_try_advisory_xact_lock(8470004, host_id::integer) LIMIT 400)
    UNION ALL
    (SELECT host_id FROM (SELECT host_id FROM due_news WHERE is_bulk AND $1 AND $2 IS NULL ORDER BY host_id OFFSET 0) queue
     WHERE pg_try_advisory_xact_lock(8470004, host_id::integer) LIMIT 100)
    UNION ALL
    SELECT $2 WHERE pg_try_advisory_xact_lock(8470004, $2::integer)) claimed;

-- name: pack_news
-- $1 hosts, $2 the readings to keep, $3 the tolerance of a cohort's memory. Gives for each device: its host, its id, its models,
-- whether its runs were only appended, and whether it is to be judged at once.
WITH taken AS (DELETE FROM changed_devices WHERE host_id = ANY ($1) RETURNING *),
back AS (DELETE FROM set_aside WHERE host_id = ANY ($1))
SELECT host_id, device_id, to_json(models), is_appended, NOT is_bulk AND (SELECT is_judged_at_once(sum(size)) FROM model_reviews)
FROM (SELECT host_id, device_id, count(*), CASE WHEN every(started_at IS NOT NULL) THEN min(started_at) END AS earliest,
             max(started_at) AS latest, every(is_bulk) AS is_bulk
      FROM taken WHERE (SELECT await_workers()) GROUP BY 1, 2 ORDER BY 1, 2) news, pack_device(host_id, device_id, count, earliest, latest, $2, $3);

-- name: list_large_hosts
-- $1 hosts. A series costs as much as 50 of its points.
SELECT host_id FROM series_histories WHERE host_id = ANY ($1) GROUP BY 1 HAVING is_large(sum(length(points) / 12 + 50));

-- name: note_turn
-- $1 an array of [device, model, whether it was judged, whether it has a new fault]. Under the analysis lock.
WITH next AS (UPDATE analysis_state SET turn = turn + 1 RETURNING turn),
packed AS MATERIALIZED (
    SELECT (item->0)::bigint AS device_id, item->>1 AS model, (item->2)::boolean AS is_judged, (item->3)::boolean AS has_fault, turn
    FROM jsonb_array_elements($1) item, next),
devices AS (
    INSERT INTO fresh_devices AS f SELECT device_id, model, turn, CASE WHEN is_judged THEN turn END FROM packed
    ON CONFLICT (device_id, model) DO UPDATE SET turn = excluded.turn, judged_turn = coalesce(excluded.judged_turn, f.judged_turn))
INSERT INTO model_reviews AS m (model, changed_turn, urgent_turn, waiting_since)
SELECT model, turn, CASE WHEN bool_or(has_fault) AND model IN (
                             SELECT c.model FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id WHERE r.is_recent AND r.decision <> 'hold')
                         THEN turn ELSE 0 END, now()
FROM packed GROUP BY model, turn
ON CONFLICT (model) DO UPDATE SET changed_turn = excluded.changed_turn, urgent_turn = greatest(m.urgent_turn, excluded.urgent_turn),
                                  waiting_since = coalesce(m.waiting_since, excluded.waiting_since);

-- name: set_host_aside
-- $1 host, $2 reason
INSERT INTO set_aside (host_id, reason) VALUES ($1, $2) ON CONFLICT (host_id) DO UPDATE SET reason = $2, tried_at = now();
