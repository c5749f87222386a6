-- `changes` has a value for each label to set, and null for each to remove. Gives the labels, and the changes that undo these.
CREATE OR REPLACE FUNCTION label_host(host_name text, changes jsonb, most integer, actor jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    host    bigint := host_named(host_name);
    old     jsonb;
    changed jsonb;
BEGIN
    SELECT labels INTO old FROM hosts WHERE id = host FOR NO KEY UPDATE;
    changed := jsonb_strip_nulls(old || changes);
    IF (SELECT count(*) FROM jsonb_object_keys(changed)) > most THEN
        RAISE 'labels: a host may have at most %', most USING ERRCODE = 'CF422';
    END IF;
    UPDATE hosts SET labels = changed WHERE id = host;
    INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE host_id = host;
    PERFORM audit(actor, 'label host', jsonb_build_object('host', host_name, 'from', old, 'to', changed)), reword_findings(ARRAY[host]);
    RETURN json_build_object('host', host_name, 'labels', changed,
                             'previous', (SELECT coalesce(jsonb_object_agg(key, old->key), '{}') FROM jsonb_object_keys(changes) key));
END $$;
