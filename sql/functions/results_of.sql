-- A run's results; see series_of.sql.
CREATE OR REPLACE FUNCTION results_of(host bigint, this_device bigint, run uuid, started timestamptz)
RETURNS SETOF run_result LANGUAGE plpgsql STABLE ROWS 50 AS $$
BEGIN
    RETURN QUERY
    SELECT 0, s.metric, s.method::numeric, s.unit, s.better, s.description, m.status, m.value, m.low, m.high, m.spread, m.reason, s.area, m.reason_code
    FROM series s JOIN measurements m ON (m.host_id, m.series_id, m.time, m.run_id) = (s.host_id, s.id, started, run)
    WHERE (s.host_id, s.device_id) = (host, this_device);
END $$;
