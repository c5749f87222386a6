-- A reply promises that the write is on disk, whatever the database's default, and all of it. Citus would commit on one worker and
-- then on the coordinator, which a crash can part; it uses two phases only if it has read a table of its own on the coordinator first.
CREATE OR REPLACE FUNCTION commit_durably() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    IF is_distributed() THEN
        PERFORM 1 FROM two_phase_commit;
    END IF;
END $$;
