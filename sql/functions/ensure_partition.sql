-- Creates the partition of `measurements` for the month of that moment, unless it is there.
CREATE OR REPLACE FUNCTION ensure_partition(moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_day timestamp := date_trunc('month', moment AT TIME ZONE 'UTC');
    partition text := to_char(first_day, '"measurements_"YYYY_MM');
BEGIN
    IF to_regclass(partition) IS NOT NULL THEN
        RETURN;
    END IF;
    -- This lock, and ATTACH, hold up other creators but no reader or writer. PARTITION OF would stop all.
    LOCK TABLE ONLY measurements IN SHARE UPDATE EXCLUSIVE MODE;
    IF to_regclass(partition) IS NULL THEN
        EXECUTE format('CREATE TABLE %I (LIKE measurements INCLUDING ALL)', partition);
        EXECUTE format('ALTER TABLE measurements ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', partition,
                       to_char(first_day, 'YYYY-MM-DD"Z"'),
                       to_char(first_day + interval '1 month', 'YYYY-MM-DD"Z"'));
    END IF;
END $$;
