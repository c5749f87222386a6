-- Whether a run's largest loss against another run of its device is over 2%, and larger than its largest gain. A failure
-- is a total loss.
CREATE OR REPLACE FUNCTION run_is_worse(host bigint, device bigint, run uuid, started timestamptz, other uuid, other_started timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH speeds AS (
        SELECT s.id, m.run_id,
               CASE WHEN m.status <> 'ok' THEN -1e4 WHEN s.better = 'lower' THEN -ln(greatest(m.value, 1e-30))
                    ELSE ln(greatest(m.value, 1e-30)) END AS level
        FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
        WHERE (s.host_id, s.device_id) = (host, device) AND (m.time, m.run_id) IN ((started, run), (other_started, other))
          AND m.status IN ('ok', 'failed', 'timeout'))
    SELECT coalesce(max(b.level - a.level) > greatest(0.02, max(a.level - b.level)), false)
    FROM speeds a JOIN speeds b USING (id) WHERE (a.run_id, b.run_id) = (run, other)
$$;
