-- A host has one live key. Of two hosts that become one, this gives the key that must end: that of the one which was there first.
-- It fails if that one has been heard since the other came, because the two are then different machines.
CREATE OR REPLACE FUNCTION key_to_end(one bigint, other bigint) RETURNS bytea LANGUAGE plpgsql STABLE AS $$
DECLARE
    live record;
BEGIN
    SELECT array_agg(host_id ORDER BY since) AS hosts, array_agg(public_key ORDER BY since) AS keys, max(since) AS replaced_at INTO live
    FROM host_keys k, LATERAL (SELECT min(enrolled_at) AS since FROM host_keys WHERE host_id = k.host_id) first
    WHERE host_id IN (one, other) AND revoked_at IS NULL HAVING count(*) = 2;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    one := live.hosts[1];
    IF greatest((SELECT checked_in_at FROM agents WHERE host_id = one),
                (SELECT max(received_at) FROM runs WHERE host_id = one AND public_key IS NOT NULL)) > live.replaced_at THEN
        RAISE 'the agents of both hosts have reported at the same time, so they seem to be two machines; if they are not, revoke the key '
              'that is no longer used, and merge again' USING ERRCODE = 'CF409';
    END IF;
    RETURN live.keys[1];
END $$;
