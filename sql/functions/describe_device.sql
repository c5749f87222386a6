-- Finds a device's latest run and results anew, after its runs or their dates have changed, and has it analysed.
CREATE OR REPLACE FUNCTION describe_device(host bigint, this_device bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE devices d SET (model, type, driver, compute_units, memory_bytes, last_run_at, ranked_at, has_guessed_dates) =
        (r.device->>'model', coalesce(r.device->>'type', d.type), r.device->>'driver', (r.device->>'compute_units')::numeric,
         (r.device->>'memory_bytes')::numeric, r.time, least(r.time, r.received_at), r.is_guessed)
    FROM (SELECT * FROM dated_runs WHERE (host_id, device_id) = (host, this_device) ORDER BY time DESC LIMIT 1) r
    WHERE (d.host_id, d.id) = (host, this_device);
    PERFORM rank_latest(host, this_device);
    INSERT INTO changed_devices VALUES (host, this_device);
END $$;
