-- The devices that the pages count: those that pass the filter and are not retired.
CREATE OR REPLACE FUNCTION fleet(filter jsonb)
RETURNS TABLE (host_id bigint, id bigint, host text, labels jsonb, uid text, platform text, model text, driver text)
LANGUAGE sql STABLE AS $$
    SELECT d.host_id, d.id, h.name, h.labels, d.uid, d.platform, d.model, d.driver
    FROM devices d JOIN hosts h ON h.id = d.host_id
    WHERE d.retired_at IS NULL AND id_passes(filter, d.id) AND time_passes(filter, d.last_run_at, d.last_run_at)
      AND device_passes(filter, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
$$;
