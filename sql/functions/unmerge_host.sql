-- Undoes the merge of a host. It gets back all that it had, and the runs that its keys have signed since.
CREATE OR REPLACE FUNCTION unmerge_host(source_name text, actor jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    noted  merges;
    old    hosts;
    target bigint;
    moving uuid[];
BEGIN
    PERFORM lock_hosts((source->>'id')::bigint, target_id) FROM merges WHERE source->>'name' = source_name ORDER BY id DESC LIMIT 1;
    SELECT * INTO noted FROM merges WHERE source->>'name' = source_name ORDER BY id DESC LIMIT 1;
    old := jsonb_populate_record(NULL::hosts, noted.source);
    target := noted.target_id;
    IF old.id IS NULL THEN
        RAISE 'there is no merge of % to undo; a merge can be undone until retention drops another month', source_name USING ERRCODE = 'CF404';
    ELSIF EXISTS (SELECT FROM hosts WHERE name = source_name) THEN
        RAISE 'there is a host % again; rename it first', source_name USING ERRCODE = 'CF409';
    ELSIF EXISTS (SELECT FROM merges WHERE id > noted.id AND target IN (target_id, (source->>'id')::bigint)) THEN
        RAISE 'the later merge of % must be undone first', (
            SELECT source->>'name' FROM merges WHERE target IN (target_id, (source->>'id')::bigint) ORDER BY id DESC LIMIT 1) USING ERRCODE = 'CF409';
    END IF;
    INSERT INTO hosts (id, name, labels, created_at) OVERRIDING SYSTEM VALUE VALUES (old.id, old.name, old.labels, old.created_at);

    WITH RECURSIVE own (public_key) AS (
        SELECT unnest(noted.keys) UNION SELECT replaced_by FROM host_keys JOIN own USING (public_key) WHERE replaced_by IS NOT NULL)
    UPDATE host_keys SET host_id = old.id WHERE public_key IN (SELECT * FROM own);
    UPDATE agents SET host_id = old.id WHERE host_id = target AND EXISTS (SELECT FROM host_keys WHERE host_id = old.id AND revoked_at IS NULL);
    -- If an admin has revoked the merged host since, both stay revoked.
    UPDATE host_keys k SET revoked_at = NULL
    WHERE public_key = noted.revoked_key AND EXISTS (
        SELECT FROM host_keys WHERE host_id IN (old.id, target) AND host_id <> k.host_id AND revoked_at IS NULL);
    noted.keys := ARRAY(SELECT public_key FROM host_keys WHERE host_id = old.id);
    moving := noted.runs || ARRAY(SELECT id FROM runs WHERE host_id = target AND public_key = ANY (noted.keys));

    DELETE FROM daily_summaries WHERE host_id = target;
    PERFORM move_runs(target, old.id, moving), place_summaries(noted.id, old.id, target);
    UPDATE devices d SET retired_at = was.retired_at
    FROM jsonb_to_recordset(noted.moved->'devices') AS was (host_id bigint, uid text, platform text, retired_at timestamptz)
    WHERE (d.host_id, d.uid, d.platform) = (was.host_id, was.uid, was.platform) AND coalesce(d.retired_at < noted.merged_at, true);
    UPDATE silences SET host_id = old.id WHERE noted.moved->'silences' @> to_jsonb(id);
    UPDATE events SET host_id = old.id WHERE noted.moved->'events' @> to_jsonb(id);
    UPDATE pinned_references SET host_id = old.id WHERE host_id = target AND noted.moved->'models' ? model;
    UPDATE former_names SET host_id = old.id WHERE host_id = target AND noted.moved->'names' ? name;
    DELETE FROM former_names WHERE name = source_name;
    UPDATE hosts SET labels = labels - ARRAY(SELECT jsonb_array_elements_text(noted.moved->'labels')) WHERE id = target;
    DELETE FROM merges WHERE id = noted.id;
    INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE host_id = target;
    PERFORM audit(actor, 'undo merge', jsonb_build_object('host', source_name, 'from', name)) FROM hosts WHERE id = target;
    RETURN json_build_object('host', source_name, 'into', (SELECT name FROM hosts WHERE id = target), 'merged', false,
                             'runs', (SELECT count(DISTINCT id) FROM unnest(moving) id), 'revoked_key', NULL);
END $$;
