-- Drops the oldest month that ended before `horizon`, and gives its name; NULL if there is none. Ids stay in run_ids, so
-- that a run which is sent again is not counted twice. So does a run that holds a series' latest result.
CREATE OR REPLACE FUNCTION drop_oldest_month(horizon timestamptz, actor jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    partition text := (SELECT min(c.relname) FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid
                       WHERE i.inhparent = 'measurements'::regclass);
    first_day timestamp := to_date(right(partition, 7), 'YYYY_MM');
    began     timestamptz := first_day AT TIME ZONE 'UTC';
    ended     timestamptz := (first_day + interval '1 month') AT TIME ZONE 'UTC';
BEGIN
    IF (ended <= horizon) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    EXECUTE format('LOCK TABLE %I IN SHARE MODE', partition);
    INSERT INTO daily_summaries AS s
    SELECT host_id, series_id, (time AT TIME ZONE 'UTC')::date, count(value), count(*) FILTER (WHERE status <> 'ok'),
           min(value), avg(value::numeric), max(value)
    FROM measurements m
    WHERE time >= began AND time < ended AND status IN ('ok', 'failed', 'timeout')
      AND NOT EXISTS (SELECT FROM runs r WHERE (r.host_id, r.id) = (m.host_id, m.run_id) AND r.excluded_at IS NOT NULL)
    GROUP BY 1, 2, 3
    ON CONFLICT (host_id, series_id, day) DO UPDATE
    SET measured = s.measured + excluded.measured, failed = s.failed + excluded.failed,
        least = least(s.least, excluded.least), greatest = greatest(s.greatest, excluded.greatest),
        mean = pooled_mean(s.mean, s.measured, excluded.mean, excluded.measured);

    INSERT INTO changed_devices SELECT DISTINCT host_id, device_id, true FROM runs WHERE started_at >= began AND started_at < ended;
    DELETE FROM runs r WHERE started_at < ended AND NOT EXISTS (SELECT FROM series s WHERE (s.host_id, s.run_id) = (r.host_id, r.id));
    UPDATE runs SET body = NULL WHERE started_at < ended AND body IS NOT NULL;
    DELETE FROM merges; -- the new summaries could not be parted again
    UPDATE imports SET runs = NULL WHERE first_at < ended AND runs IS NOT NULL;
    DELETE FROM run_requests WHERE expires_at < ended;
    UPDATE retention_state SET results_before = greatest(results_before, ended);
    -- This stops all use of the measurements until the commit, so it comes last and does not wait long for its turn.
    SET LOCAL lock_timeout = '3s';
    EXECUTE format('DROP TABLE %I', partition);
    PERFORM audit(actor, 'drop month', jsonb_build_object('month', to_char(first_day, 'YYYY-MM')));
    RETURN to_char(first_day, 'YYYY-MM');
END $$;
