-- The id of the host that an admin means. It fails if there is none.
CREATE OR REPLACE FUNCTION host_named(given text) RETURNS bigint LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    host    bigint := (SELECT id FROM hosts WHERE name = given);
    renamed text := (SELECT h.name FROM former_names f JOIN hosts h ON h.id = f.host_id WHERE f.name = given);
BEGIN
    IF host IS NULL THEN
        RAISE 'there is no host %; %', given, coalesce('it is now called ' || renamed, '"clfleet-server host list" has their names')
            USING ERRCODE = 'CF404';
    END IF;
    RETURN host;
END $$;
