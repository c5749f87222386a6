-- Keeps uploads, imports, retention and the packing of news away from two hosts, in the order in which those take their own locks.
CREATE OR REPLACE FUNCTION lock_hosts(one bigint, other bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM commit_durably(), pg_advisory_xact_lock(8470003), pg_advisory_xact_lock(8470008);
    PERFORM pg_advisory_xact_lock(8470004, host::integer) FROM (SELECT unnest(ARRAY[one, other]) ORDER BY 1) AS both_hosts (host);
    PERFORM FROM devices WHERE host_id IN (one, other) ORDER BY host_id, id FOR UPDATE;
    PERFORM FROM hosts WHERE id IN (one, other) ORDER BY id FOR UPDATE;
END $$;
