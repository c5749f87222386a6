-- A device's last three results of a metric in a period, the newest first: a value, or null for a failure; see series_of.sql.
CREATE OR REPLACE FUNCTION last_results_of(host bigint, this_device bigint, this_metric text, this_method integer, since timestamptz,
                                           last timestamptz) RETURNS float8[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT m.value FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
        JOIN runs r ON (r.host_id, r.id) = (m.host_id, m.run_id)
        WHERE (s.host_id, s.device_id, s.metric, s.method) = (host, this_device, this_metric, this_method) AND r.excluded_at IS NULL
          AND coalesce(r.counts_at, m.time) BETWEEN since AND last AND m.status IN ('ok', 'failed', 'timeout') ORDER BY m.time DESC LIMIT 3);
END $$;
