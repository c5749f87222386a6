-- Moves the results of some runs from one device to its twin on another host. A series whose latest run is not on its host any
-- more ranks below all, so that rank_latest finds it another.
CREATE OR REPLACE FUNCTION move_results(source bigint, this_device bigint, target bigint, twin bigint, moving uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    s    series;
    held series;
BEGIN
    FOR s IN SELECT * FROM series_of(source, this_device, NULL) LOOP
        CONTINUE WHEN s.run_id <> ALL (moving)
                  AND NOT EXISTS (SELECT 1 FROM measurements WHERE (host_id, series_id) = (source, s.id) AND run_id = ANY (moving));
        s.ranked_at := CASE WHEN s.run_id = ANY (moving) THEN s.ranked_at ELSE '-infinity' END;
        held := keep_series(target, twin, s);
        INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason, reason_code, import_id)
        SELECT target, held.id, time, run_id, value, low, high, spread, status, reason, reason_code, import_id
        FROM measurements WHERE (host_id, series_id) = (source, s.id) AND run_id = ANY (moving);
        DELETE FROM measurements WHERE (host_id, series_id) = (source, s.id) AND run_id = ANY (moving);
    END LOOP;
    UPDATE series SET ranked_at = '-infinity' WHERE (host_id, device_id) = (source, this_device) AND run_id = ANY (moving);
END $$;
