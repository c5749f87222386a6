-- On Citus, a commit shows on the coordinator before it does on a worker: by a moment, or after a crash until it is recovered.
-- This waits for those that show so far, so that analysis never takes the news of a run that it cannot read.
CREATE OR REPLACE FUNCTION await_workers() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    committed  text[];
    is_reached boolean;
    is_behind  boolean := is_distributed();
BEGIN
    IF is_behind THEN
        committed := ARRAY(SELECT gid FROM pg_dist_transaction);
    END IF;
    WHILE is_behind LOOP
        SELECT every(success), bool_or(string_to_array(result, ' ') && committed) INTO is_reached, is_behind
        FROM run_command_on_workers('SELECT string_agg(gid, '' '') FROM pg_prepared_xacts');
        IF NOT is_reached THEN
            RAISE 'a worker of Citus cannot be reached' USING ERRCODE = 'connection_failure';
        END IF;
        PERFORM pg_sleep(0.05) WHERE is_behind;
    END LOOP;
    RETURN true;
END $$;
