-- Fails where a run could not be stored. A small update would not, since it finds room in pages and logs that are there already.
-- This takes new room on the disk and leaves nothing behind: the rows do not fit `work_mem`, and go to a temporary file.
CREATE OR REPLACE FUNCTION try_writing() RETURNS void LANGUAGE plpgsql SET work_mem = '64kB' AS $$
DECLARE
    probe constant text := $probe$SELECT count(*) FROM unnest(array_fill(repeat('x', 1000), '{256}'))$probe$;
    problem text;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE 'the database is read-only' USING ERRCODE = 'read_only_sql_transaction';
    END IF;
    EXECUTE probe;
    IF is_distributed() THEN
        SELECT result INTO problem FROM run_command_on_workers('SET work_mem = 64; ' || probe) WHERE NOT success;
    END IF;
    IF problem IS NOT NULL THEN
        RAISE 'a worker of Citus: %', problem USING ERRCODE = 'connection_failure';
    END IF;
END $$;
