-- Writes the daily summaries that a merge has noted: those of its source for one host, and those of its target for the other, which
-- may be the same.
CREATE OR REPLACE FUNCTION place_summaries(merge bigint, source bigint, target bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    noted merged_series;
    host  bigint;
    held  series;
BEGIN
    FOR noted IN SELECT * FROM merged_series WHERE merge_id = merge LOOP
        host := CASE WHEN noted.is_source THEN source ELSE target END;
        held := keep_series(host, (SELECT id FROM devices WHERE (host_id, uid, platform) = (host, noted.uid, noted.platform)),
                            jsonb_populate_record(NULL::series, noted.series));
        INSERT INTO daily_summaries AS s
        SELECT host, held.id, days.* FROM jsonb_to_recordset(noted.days)
            AS days (day date, measured integer, failed integer, least float8, mean float8, greatest float8)
        ON CONFLICT (host_id, series_id, day) DO UPDATE
        SET measured = s.measured + excluded.measured, failed = s.failed + excluded.failed,
            least = least(s.least, excluded.least), greatest = greatest(s.greatest, excluded.greatest),
            mean = pooled_mean(s.mean, s.measured, excluded.mean, excluded.measured);
    END LOOP;
END $$;
