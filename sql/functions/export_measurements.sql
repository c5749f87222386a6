-- The next `wanted` measurements that pass the filter, after the key of the last one: first the key, then the CSV's columns. It goes
-- host by host, and OFFSET 0 keeps a host's series as the outer loop, so that a page reads no further than it gives.
CREATE OR REPLACE FUNCTION export_measurements(filter jsonb, wanted bigint, last_host bigint, last_series bigint, last_time timestamptz,
                                               last_run uuid)
RETURNS TABLE (host_key bigint, series_key bigint, time_key text, run_key uuid, "time" text, host text, uid text, model text, metric text,
               value double precision, unit text, driver text, platform text, method integer, better text, disturbed text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    since     timestamptz := coalesce(filter->>'from', '-infinity');
    until     timestamptz := coalesce(filter->>'to', 'infinity');
    of_device jsonb := filter - 'model' - 'driver'; -- those two are each run's own
    this_host bigint;
    host_name text;
    own       jsonb;
    given     bigint;
BEGIN
    FOR this_host, host_name, own IN
        SELECT h.id, h.name, d.* FROM hosts h, LATERAL (
            SELECT jsonb_object_agg(d.id, jsonb_build_array(d.uid, d.platform)) AS devices FROM devices d
            WHERE d.host_id = h.id AND id_passes(filter, d.id) AND device_passes(of_device, h.name, h.labels, d.uid, d.platform, NULL, NULL)) d
        WHERE h.id >= last_host AND passes(filter, 'host', h.name) AND d.devices IS NOT NULL ORDER BY h.id
    LOOP
        RETURN QUERY
        SELECT this_host, s.id, rfc3339(m.time), m.run_id, rfc3339(m.time), host_name, own->s.device_id::text->>0, r.model, s.metric, m.value,
               s.unit, r.driver, own->s.device_id::text->>1, s.method, s.better, r.disturbed
        FROM (SELECT * FROM series s WHERE s.host_id = this_host AND (this_host > last_host OR s.id >= last_series)
                                       AND own ? s.device_id::text AND metric_passes(filter, s.metric) ORDER BY s.id OFFSET 0) s, LATERAL (
            SELECT m.time, m.run_id, m.value FROM measurements m
            WHERE (m.host_id, m.series_id) = (this_host, s.id) AND m.status = 'ok' AND m.time >= since AND m.time < until
              AND (this_host, s.id, m.time, m.run_id) > (last_host, last_series, last_time, last_run) OFFSET 0) m, LATERAL (
            SELECT r.device->>'model' AS model, r.device->>'driver' AS driver, r.disturbed FROM runs r
            WHERE (r.host_id, r.id) = (this_host, m.run_id) OFFSET 0) r
        WHERE passes(filter, 'model', r.model) AND passes(filter, 'driver', r.driver)
        ORDER BY s.id, m.time, m.run_id LIMIT wanted;
        GET DIAGNOSTICS given = ROW_COUNT;
        wanted := wanted - given;
        EXIT WHEN wanted <= 0;
    END LOOP;
END $$;
