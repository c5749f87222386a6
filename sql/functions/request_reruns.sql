-- One request for each device with a suspected finding: `most_a_day` for a device, and three for one finding. Only
-- an admin asks for a burn.
CREATE OR REPLACE FUNCTION request_reruns(host bigint, most_a_day integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO run_requests (host_id, device_id, metrics, finding_id)
    SELECT host, wanted.*
    FROM (SELECT s.device_id,
                 jsonb_agg(DISTINCT CASE WHEN s.metric LIKE 'health.%' THEN 'memory.read' ELSE s.metric END), min(f.id)
          FROM signals s JOIN findings f ON f.id = s.finding_id
          WHERE s.host_id = host AND s.until IS NULL AND s.metric <> '' AND s.metric NOT LIKE 'burn.%' AND f.state = 'suspected'
            AND (SELECT count(*) FROM run_requests r
                 WHERE (r.host_id, r.device_id, r.finding_id) = (host, s.device_id, f.id)) < 3
          GROUP BY s.device_id) wanted
    WHERE (SELECT count(*) FILTER (WHERE r.finding_id IS NOT NULL) < most_a_day AND count(*) FILTER (WHERE r.done_at IS NULL) = 0
           FROM run_requests r
           WHERE r.host_id = host AND r.expires_at > now() AND coalesce(r.device_id, wanted.device_id) = wanted.device_id)
      AND NOT EXISTS (SELECT FROM silenced_hosts WHERE host_id = host)
      -- Until the host's latest runs are analysed, the suspicion may already be settled.
      AND NOT EXISTS (SELECT FROM changed_devices c WHERE c.host_id = host)
      AND NOT EXISTS (SELECT FROM fresh_devices f WHERE f.device_id = wanted.device_id AND f.turn IS DISTINCT FROM f.judged_turn)
$$;
