-- The latest 1,000 results of a series in the filter's time, and the changes of driver along them; see series_of.sql.
CREATE OR REPLACE FUNCTION past_of(host bigint, this_series bigint, filter jsonb, OUT points json, OUT drivers json) LANGUAGE plpgsql STABLE AS $$
DECLARE
    since timestamptz := coalesce(filter->>'from', '-infinity');
    until timestamptz := coalesce(filter->>'to', 'infinity');
BEGIN
    SELECT json_agg(json_build_array(rfc3339(time), value, run_id, CASE WHEN excluded_at IS NULL THEN status ELSE 'excluded' END) ORDER BY time),
           json_agg(json_build_object('time', rfc3339(time), 'from', before, 'to', driver) ORDER BY time) FILTER (WHERE driver <> before)
    INTO points, drivers
    FROM (SELECT m.*, r.excluded_at, r.driver, lag(r.driver) OVER (ORDER BY m.time) AS before
          FROM (SELECT * FROM measurements WHERE (host_id, series_id) = (host, this_series) AND time >= since AND time < until
                ORDER BY time DESC LIMIT 1000) m,
          LATERAL (SELECT excluded_at, device->>'driver' AS driver FROM runs WHERE (host_id, id) = (host, m.run_id) LIMIT 1) r) results;
END $$;
