-- Excludes a run, or takes that back. Gives its device; NULL if there is no such run.
CREATE OR REPLACE FUNCTION exclude_run(run uuid, is_excluded boolean, actor jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    host        bigint := (SELECT host_id FROM run_ids WHERE id = run);
    moment      timestamptz := now();
    this_device bigint;
BEGIN
    PERFORM commit_durably();
    UPDATE runs SET excluded_at = CASE WHEN is_excluded THEN coalesce(excluded_at, moment) END
    WHERE (host_id, id) = (host, run) RETURNING device_id INTO this_device;
    IF FOUND THEN
        PERFORM rank_latest(host, this_device); -- the trigger on_exclusion is for a server of the first release
        PERFORM audit(actor, CASE WHEN is_excluded THEN 'exclude' ELSE 'include' END, jsonb_build_object('run', run));
        INSERT INTO changed_devices VALUES (host, this_device);
    END IF;
    RETURN this_device;
END $$;
