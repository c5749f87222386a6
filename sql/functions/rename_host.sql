-- The old name stays known, for imports and for an agent that enrols again.
CREATE OR REPLACE FUNCTION rename_host(old_name text, new_name text, actor jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    host bigint := host_named(old_name);
BEGIN
    IF EXISTS (SELECT FROM hosts WHERE name = new_name) THEN
        RAISE 'there is a host % already; if the two are one machine, merge them', new_name USING ERRCODE = 'CF409';
    END IF;
    UPDATE hosts SET name = new_name WHERE id = host;
    DELETE FROM former_names WHERE name IN (old_name, new_name);
    INSERT INTO former_names VALUES (old_name, host);
    INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE host_id = host;
    PERFORM audit(actor, 'rename host', jsonb_build_object('host', old_name, 'to', new_name)), reword_findings(ARRAY[host]);
END $$;
