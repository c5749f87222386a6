-- `report` holds the checked fields of the document. Gives the next challenge, and the open requests; those are NULL
-- if the report did not hold the right challenge, and was not taken.
CREATE OR REPLACE FUNCTION check_in(host bigint, report jsonb, reruns integer, OUT next_challenge uuid, OUT requests json)
LANGUAGE plpgsql AS $$
DECLARE
    daemon jsonb := report->'daemon';
BEGIN
    UPDATE agents SET challenge = gen_random_uuid(), checked_in_at = now(), version = report->>'agent',
                      spooled = (report->>'spooled')::numeric, notices = report->'notices'
    WHERE host_id = host AND challenge::text = report->>'challenge' RETURNING challenge INTO next_challenge;
    IF NOT FOUND THEN
        INSERT INTO agents (host_id) VALUES (host) ON CONFLICT DO NOTHING;
        SELECT challenge INTO next_challenge FROM agents WHERE host_id = host;
        RETURN;
    END IF;
    requests := '[]';
    IF daemon IS NULL THEN
        RETURN;
    END IF;
    UPDATE agents SET daemon_seen_at = now(), check_in_s = (daemon->>'check_in_s')::numeric,
                      allowed_burn_s = coalesce((daemon->>'allowed_burn_s')::numeric, 0),
                      next_run_at = (daemon->>'next_run_at')::timestamptz, quiet_until = (daemon->>'quiet_until')::timestamptz
    WHERE host_id = host;
    UPDATE run_requests r SET done_at = now(), refusal = d.refusal, is_cancelled = false -- it may have been too late to cancel
    FROM jsonb_to_recordset(report->'done') AS d (id numeric, refusal text)
    WHERE (r.host_id, r.id) = (host, d.id::bigint) AND (r.done_at IS NULL OR r.is_cancelled);
    IF coalesce((report->>'spooled')::numeric, 0) = 0 THEN
        PERFORM request_reruns(host, reruns);
    END IF;
    UPDATE run_requests SET sent_at = now() WHERE host_id = host AND expires_at > now() AND sent_at IS NULL;
    requests := array_to_json(ARRAY(
        SELECT jsonb_build_object('id', r.id, 'metrics', r.metrics, 'profile', r.profile, 'device',
                                  CASE WHEN d.id IS NOT NULL THEN json_build_object('uid', d.uid, 'platform', d.platform) END)
               || jsonb_strip_nulls(jsonb_build_object('burn_s', r.burn_s))
        FROM run_requests r LEFT JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id)
        WHERE r.host_id = host AND r.expires_at > now() AND r.done_at IS NULL ORDER BY r.id LIMIT 100));
END $$;
