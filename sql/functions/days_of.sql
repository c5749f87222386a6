-- The days of a series in the filter's time that past_of leaves out: those that retention has summarised, and those before `shown`,
-- the first result that it gives. Each is [day, least, mean, greatest, values, failures].
CREATE OR REPLACE FUNCTION days_of(host bigint, this_series bigint, filter jsonb, shown timestamptz) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    since     timestamptz := coalesce(filter->>'from', '-infinity');
    first_day date := since AT TIME ZONE 'UTC';
    until     timestamp := coalesce(filter->>'to', 'infinity')::timestamptz AT TIME ZONE 'UTC';
    excluded  uuid[] := ARRAY(SELECT id FROM runs WHERE host_id = host AND excluded_at IS NOT NULL);
BEGIN
    RETURN (SELECT coalesce(json_agg(json_build_array(to_char(day, 'YYYY-MM-DD'), low, mean, high, measured, failed) ORDER BY day), '[]')
            FROM (SELECT day, s.least AS low, mean, s.greatest AS high, measured, failed FROM daily_summaries s
                  WHERE (host_id, series_id) = (host, this_series) AND day >= first_day AND day < until
                  UNION ALL
                  SELECT (time AT TIME ZONE 'UTC')::date, min(value), avg(value::numeric), max(value), count(value), count(*) - count(value)
                  FROM measurements
                  WHERE (host_id, series_id) = (host, this_series) AND time >= since AND time < shown
                    AND status IN ('ok', 'failed', 'timeout') AND run_id <> ALL (excluded)
                  GROUP BY 1) days);
END $$;
