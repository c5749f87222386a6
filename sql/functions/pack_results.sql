-- A row for each of a device's first `most` series, with the points of the `counted` runs if it has any; see pack_runs. A
-- point is a time and a value, or one of the codes in server/analysis/fleet.h.
CREATE OR REPLACE FUNCTION pack_results(host bigint, this_device bigint, most integer, first_start timestamptz,
                                        last_start timestamptz, counted uuid[], moved jsonb)
RETURNS TABLE (metric text, method integer, unit text, better text, area text, within_run real, points bytea, last_at timestamptz)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    others uuid[] := ARRAY(SELECT id FROM runs WHERE (host_id, device_id) = (host, this_device)
                                                 AND started_at BETWEEN first_start AND last_start
                           EXCEPT SELECT unnest(counted));
BEGIN
    RETURN QUERY
    SELECT s.metric, s.method, s.unit, s.better, s.area,
           (CASE WHEN s.spread > 1e-30 THEN least(s.spread, 1e30) WHEN s.spread >= 0 THEN 0 END)::real, p.*
    FROM (SELECT * FROM series WHERE (host_id, device_id) = (host, this_device) ORDER BY id + 0 LIMIT most) s, LATERAL (
        SELECT string_agg(timestamptz_send(time) || float4send(value), ''), max(time)
        FROM (SELECT coalesce((moved->>m.run_id::text)::timestamptz, m.time) AS time,
                     (CASE WHEN m.value > 1e30 THEN 1e30 WHEN m.value > 1e-30 THEN m.value WHEN m.status = 'ok' THEN 0
                           WHEN m.status = 'timeout' THEN -2 WHEN m.status <> 'failed' THEN -3
                           ELSE CASE reason_code_of(m.reason_code, m.status, m.reason)
                                WHEN 'wrong_result' THEN -4 WHEN 'driver' THEN -5 ELSE -1 END END)::real AS value
              FROM measurements m
              WHERE (m.host_id, m.series_id) = (host, s.id) AND m.time BETWEEN first_start AND last_start
                AND m.status <> 'skipped' AND m.run_id <> ALL (others)
              ORDER BY 1, 2) results) p;
END $$;
