-- Gives one host everything of another, which then is gone. Where both have a label, the target's value stays.
CREATE OR REPLACE FUNCTION merge_hosts(source_name text, target_name text, actor jsonb) RETURNS json LANGUAGE plpgsql
SET extra_float_digits = 1 AS $$
#variable_conflict use_variable
DECLARE
    source bigint := host_named(source_name);
    target bigint := host_named(target_name);
    noted  merges;
    host   bigint;
BEGIN
    IF source = target THEN
        RAISE 'a host cannot be merged into itself' USING ERRCODE = 'CF422';
    END IF;
    PERFORM lock_hosts(source, target);
    noted.runs := ARRAY(SELECT id FROM runs WHERE host_id = source);
    noted.revoked_key := key_to_end(source, target);
    INSERT INTO merges (source, target_id, runs, keys, revoked_key, moved)
    SELECT to_jsonb(s), t.id, noted.runs, ARRAY(SELECT public_key FROM host_keys WHERE host_id = s.id), noted.revoked_key, jsonb_build_object(
        'labels', ARRAY(SELECT key FROM jsonb_object_keys(s.labels) key WHERE NOT t.labels ? key),
        'names', ARRAY(SELECT name FROM former_names WHERE host_id = s.id), 'silences', ARRAY(SELECT id FROM silences WHERE host_id = s.id),
        'events', ARRAY(SELECT id FROM events WHERE host_id = s.id), 'models', ARRAY(SELECT model FROM pinned_references WHERE host_id = s.id),
        'devices', ARRAY(SELECT jsonb_build_object('host_id', host_id, 'uid', uid, 'platform', platform, 'retired_at', retired_at)
                         FROM devices WHERE host_id IN (s.id, t.id)))
    FROM hosts s, hosts t WHERE (s.id, t.id) = (host_named(source_name), host_named(target_name)) RETURNING * INTO noted;
    FOREACH host IN ARRAY ARRAY[source, target] LOOP
        INSERT INTO merged_series
        SELECT noted.id, host = source, d.uid, d.platform, to_jsonb(s), summarised.days
        FROM devices d, series_of(host, d.id, NULL) s, summaries_of(host, s.id) summarised (days) WHERE d.host_id = host AND days IS NOT NULL;
        DELETE FROM daily_summaries WHERE host_id = host;
    END LOOP;

    UPDATE host_keys SET revoked_at = now() WHERE public_key = noted.revoked_key;
    DELETE FROM agents WHERE host_id = CASE WHEN EXISTS (SELECT FROM host_keys WHERE host_id = source AND revoked_at IS NULL) THEN target ELSE source END;
    UPDATE agents SET host_id = target WHERE host_id = source;
    UPDATE host_keys SET host_id = target WHERE host_id = source;
    PERFORM move_runs(source, target, noted.runs), place_summaries(noted.id, target, target), check_host_limits(target);
    UPDATE run_ids SET host_id = target WHERE host_id = source; -- of the runs that retention has dropped
    UPDATE run_requests SET host_id = target WHERE host_id = source;
    UPDATE silences SET host_id = target WHERE host_id = source;
    UPDATE events SET host_id = target WHERE host_id = source;
    UPDATE pinned_references SET host_id = target WHERE host_id = source;
    UPDATE former_names SET host_id = target WHERE host_id = source;
    INSERT INTO former_names VALUES (source_name, target) ON CONFLICT (name) DO UPDATE SET host_id = excluded.host_id;
    UPDATE hosts SET labels = (noted.source->'labels') || labels WHERE id = target;
    DELETE FROM set_aside WHERE host_id = source;
    DELETE FROM hosts WHERE id = source;
    INSERT INTO changed_devices SELECT host_id, id FROM devices WHERE host_id = target;
    PERFORM audit(actor, 'merge host', jsonb_build_object('host', source_name, 'into', target_name, 'runs', cardinality(noted.runs)));
    RETURN json_build_object('host', source_name, 'into', target_name, 'merged', true, 'runs', cardinality(noted.runs),
                             'revoked_key', encode(noted.revoked_key, 'base64'));
END $$;
