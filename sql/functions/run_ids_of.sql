-- What a device's runs are chosen by; see series_of.sql. `time` is when each counts.
CREATE OR REPLACE FUNCTION run_ids_of(host bigint, this_device bigint)
RETURNS TABLE (id uuid, "time" timestamptz, started_at timestamptz, is_excluded boolean) LANGUAGE plpgsql STABLE ROWS 100 AS $$
BEGIN
    RETURN QUERY SELECT r.id, coalesce(r.counts_at, r.started_at), r.started_at, r.excluded_at IS NOT NULL
    FROM runs r WHERE (r.host_id, r.device_id) = (host, this_device);
END $$;
