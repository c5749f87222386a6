-- Removes the measurements that an import added, and the runs, series, devices and hosts that have nothing else.
CREATE OR REPLACE FUNCTION undo_import(this_import bigint, actor jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    noted imports;
    host  bigint;
    own   uuid[];
BEGIN
    -- The locks of imports and of retention.
    PERFORM commit_durably(), pg_advisory_xact_lock(8470003), pg_advisory_xact_lock(8470008);
    SELECT * INTO noted FROM imports WHERE id = this_import;
    IF NOT FOUND THEN
        RAISE 'there is no import %', this_import USING ERRCODE = 'CF404';
    ELSIF noted.runs IS NULL THEN
        RAISE 'import % %', this_import, CASE WHEN noted.undone_at IS NULL THEN 'cannot be undone, since retention has summarised some of it'
                                              ELSE 'is undone already' END USING ERRCODE = 'CF409';
    END IF;
    CREATE TEMPORARY TABLE gone_devices (host_id bigint, device_id bigint) ON COMMIT DROP;
    -- A merge may have moved the runs to other hosts.
    FOR host, own IN SELECT host_id, array_agg(id) FROM run_ids WHERE id IN (SELECT unnest(noted.runs)) GROUP BY 1 ORDER BY 1 LOOP
        INSERT INTO gone_devices SELECT host, unnest(remove_imported(host, own, noted.id, noted.first_at, noted.last_at));
    END LOOP;
    DELETE FROM hosts h WHERE id IN (SELECT host_id FROM gone_devices) AND labels = '{}' AND id NOT IN (
        SELECT host_id FROM devices UNION ALL SELECT host_id FROM host_keys UNION ALL SELECT host_id FROM former_names
        UNION ALL SELECT host_id FROM run_requests UNION ALL SELECT target_id FROM merges
        UNION ALL SELECT host_id FROM silences WHERE host_id IS NOT NULL UNION ALL SELECT host_id FROM events WHERE host_id IS NOT NULL
        UNION ALL SELECT host_id FROM pinned_references WHERE host_id IS NOT NULL);

    -- Last, since analysis waits from here on. A finding that loses all of its signals is gone.
    PERFORM reword_findings(ARRAY(SELECT DISTINCT host_id FROM gone_devices));
    DELETE FROM signals WHERE (host_id, device_id) IN (SELECT * FROM gone_devices);
    DELETE FROM chosen_signals WHERE (host_id, device_id) IN (SELECT * FROM gone_devices);
    DELETE FROM retired_signals WHERE (host_id, device_id) IN (SELECT * FROM gone_devices);
    UPDATE imports SET runs = NULL, undone_at = now() WHERE id = this_import;
    PERFORM audit(actor, 'undo import', jsonb_build_object('import', noted.id, 'file', noted.file, 'measurements', noted.measurements));
    RETURN json_build_object('id', noted.id, 'file', noted.file, 'measurements', noted.measurements,
                             'removed_devices', (SELECT count(*) FROM gone_devices));
END $$;
