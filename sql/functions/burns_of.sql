-- A device's burns; see series_of.sql.
CREATE OR REPLACE FUNCTION burns_of(host bigint, this_device bigint)
RETURNS TABLE (run_id uuid, "time" timestamptz, excluded_at timestamptz, model text, status text, item json) LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
    RETURN QUERY SELECT b.run_id, b.time, b.excluded_at, b.model, b.status, b.item FROM burns b WHERE (host_id, device_id) = (host, this_device);
END $$;
