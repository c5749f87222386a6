-- For the trigger on_wrong_clock of `agents`. An agent learns that its clock is wrong when it checks in, which is after it
-- has sent the run.
CREATE OR REPLACE FUNCTION redate_host() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM redate_runs(host_id, id) FROM (SELECT * FROM devices WHERE host_id = NEW.host_id ORDER BY id) own;
    RETURN NULL;
END $$;
