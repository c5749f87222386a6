-- For the trigger on_exclusion of `runs`.
CREATE OR REPLACE FUNCTION rank_after_exclusion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM rank_latest(NEW.host_id, NEW.device_id);
    RETURN NULL;
END $$;
