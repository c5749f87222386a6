-- For a run whose id could not be claimed: passes if its host has sent these bytes under it before, and else says why not.
-- The first copy may be on this machine's disk alone, if PostgreSQL was stopped while it waited for a standby. So the
-- second writes too: its commit then waits until the standby has both.
CREATE OR REPLACE FUNCTION confirm_repeat(run uuid, run_key bytea, digest bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    host bigint := (SELECT host_id FROM host_keys WHERE public_key = run_key AND revoked_at IS NULL);
BEGIN
    IF host IS NULL THEN
        RAISE 'Clfleet-Key: this key is not enrolled here, or has been revoked' USING ERRCODE = 'CF401';
    END IF;
    UPDATE run_ids SET sha256 = digest WHERE id = run AND host_id = host AND sha256 = digest;
    IF NOT FOUND THEN
        RAISE 'id: a different run is already stored under %', run USING ERRCODE = 'CF409';
    END IF;
END $$;
