-- Whether a run's largest loss against another run of its device is over 2%, and larger than its largest gain. A failure
-- is a total loss.
CREATE OR REPLACE FUNCTION run_is_worse(host bigint, device bigint, run uuid, started timestamptz, other uuid, other_started timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH speeds AS (
        SELECT r.id AS run_id, metric, method,
               CASE WHEN status <> 'ok' THEN -1e4 WHEN better = 'lower' THEN -ln(greatest(value, 1e-30)) ELSE ln(greatest(value, 1e-30)) END AS level
        FROM (VALUES (run, started), (other, other_started)) AS r (id, time), results_of(host, device, r.id, r.time)
        WHERE status IN ('ok', 'failed', 'timeout'))
    SELECT coalesce(max(b.level - a.level) > greatest(0.02, max(a.level - b.level)), false)
    FROM speeds a JOIN speeds b USING (metric, method) WHERE (a.run_id, b.run_id) = (run, other)
$$;
