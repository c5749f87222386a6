-- The card and the slot in each of a device's runs that count after a moment; see series_of.sql.
CREATE OR REPLACE FUNCTION card_runs_of(host bigint, this_device bigint, after timestamptz)
RETURNS TABLE ("time" timestamptz, card text, slot text) LANGUAGE plpgsql STABLE ROWS 100 AS $$
BEGIN
    RETURN QUERY
    SELECT r.time, card_of(r.device, r.context, r.health), coalesce(r.device->>'pci_address', within_limits(r.context)->>'pci_address')
    FROM dated_runs r WHERE (r.host_id, r.device_id) = (host, this_device) AND r.time > after AND r.excluded_at IS NULL;
END $$;
