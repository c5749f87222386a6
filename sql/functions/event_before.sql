-- The text of the last event between a device's last run before `since` and that moment, if it concerns most of a finding's hosts.
-- One at midnight was given as a day, and may have been at any time of that day.
CREATE OR REPLACE FUNCTION event_before(host bigint, this_device bigint, since timestamptz, of_hosts bigint[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    last_good timestamptz;
BEGIN
    IF NOT EXISTS (SELECT FROM events WHERE time <= since AND removed_at IS NULL) THEN
        RETURN NULL;
    END IF;
    SELECT max(time) INTO last_good FROM run_ids_of(host, this_device) WHERE time < since AND NOT is_excluded;
    RETURN (SELECT e.text FROM events e
            WHERE e.removed_at IS NULL AND e.time <= since AND (e.time > last_good OR e.time = date_trunc('day', last_good, 'UTC'))
              AND host IN (SELECT * FROM hosts_under(e.host_id, e.label))
              AND 2 * (SELECT count(*) FROM hosts_under(e.host_id, e.label) one WHERE one = ANY (of_hosts)) > cardinality(of_hosts)
            ORDER BY e.time DESC, e.id DESC LIMIT 1);
END $$;
