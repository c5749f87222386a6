-- One host's part of undo_import, whose runs here are `own`. Gives the devices that are gone.
CREATE OR REPLACE FUNCTION remove_imported(host bigint, own uuid[], this_import integer, first_at timestamptz, last_at timestamptz)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    no_run      constant uuid := '00000000-0000-0000-0000-000000000000';
    touched     bigint[] := ARRAY(SELECT DISTINCT device_id FROM runs WHERE host_id = host AND id = ANY (own));
    gone        bigint[] := '{}';
    emptied     uuid[];
    this_device bigint;
BEGIN
    PERFORM FROM devices WHERE host_id = host ORDER BY id FOR UPDATE;
    DELETE FROM measurements WHERE host_id = host AND time BETWEEN first_at AND last_at AND import_id = this_import;
    emptied := ARRAY(SELECT DISTINCT run_id FROM measurements WHERE host_id = host AND time BETWEEN first_at AND last_at);
    emptied := ARRAY(SELECT unnest(own) EXCEPT SELECT unnest(emptied));
    DELETE FROM runs WHERE host_id = host AND id = ANY (emptied);
    DELETE FROM run_ids WHERE id = ANY (emptied);
    -- These rank below all, so that describe_device finds each its latest result anew.
    UPDATE series SET (run_id, time, ranked_at, status, value, reason, reason_code) =
        (no_run, 'epoch', '-infinity', 'skipped', NULL, 'its import was undone', NULL)
    WHERE host_id = host AND run_id = ANY (own);
    FOREACH this_device IN ARRAY touched LOOP
        PERFORM describe_device(host, this_device);
        DELETE FROM series s WHERE (host_id, device_id, run_id) = (host, this_device, no_run)
                               AND NOT EXISTS (SELECT FROM daily_summaries d WHERE d.host_id = host AND (d.host_id, d.series_id) = (s.host_id, s.id));
        CONTINUE WHEN EXISTS (SELECT FROM series_of(host, this_device, NULL)) OR EXISTS (SELECT FROM run_ids_of(host, this_device));
        DELETE FROM devices WHERE (host_id, id) = (host, this_device);
        gone := gone || this_device;
    END LOOP;
    RETURN gone;
END $$;
