-- The set-up of a device's three runs before `since`, and of the two from then on; the first of those; and the reason why
-- `failed`, a metric or '', failed in it. A burn runs hotter than other runs, so a metric's runs are compared only with their like.
CREATE OR REPLACE FUNCTION circumstances_of(host bigint, this_device bigint, since timestamptz, failed text,
                                            OUT before jsonb, OUT after jsonb, OUT run uuid, OUT why text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_burn boolean := CASE WHEN failed NOT LIKE 'health.%' AND failed <> '' THEN failed LIKE 'burn.%' END;
    started timestamptz;
BEGIN
    WITH own AS NOT MATERIALIZED (
        SELECT id, time, started_at,
               within_limits(context) || coalesce(within_limits(health), '{}') || jsonb_build_object('driver', device->'driver') AS setup
        FROM dated_runs WHERE (host_id, device_id) = (host, this_device) AND excluded_at IS NULL
          AND (time = since OR is_burn IS NULL OR coalesce(within_limits(context)->>'profile' = 'burn', false) = is_burn))
    SELECT (SELECT coalesce(jsonb_agg(setup ORDER BY time), '[]') FROM (SELECT * FROM own WHERE time < since ORDER BY time DESC LIMIT 3) r),
           coalesce(jsonb_agg(setup ORDER BY time), '[]'), (array_agg(id ORDER BY time))[1], (array_agg(started_at ORDER BY time))[1]
    INTO before, after, run, started FROM (SELECT * FROM own WHERE time >= since ORDER BY time LIMIT 2) r;
    IF failed <> '' THEN
        SELECT left(m.reason, 300) INTO why FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
        WHERE (s.host_id, s.device_id, s.metric) = (host, this_device, failed) AND (m.time, m.run_id) = (started, run)
          AND m.reason IS NOT NULL LIMIT 1;
    END IF;
END $$;
