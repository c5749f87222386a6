-- Runs that arrive after a device's newest run, and are dated before it, are late uploads or come from a clock that is
-- behind. If the agent says that its clock is wrong, they count at their arrival. If it does not, they do so only where
-- their dates would hide a fault: the newest run arrived on time, they are over a day older and in order, and the last of
-- them is worse. That is a guess, which the next run confirms or takes back.
CREATE OR REPLACE FUNCTION redate_runs(host bigint, device bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    has_notice boolean := EXISTS (SELECT FROM agents WHERE host_id = host AND notices @? '$[*] ? (@.kind == "clock")');
    newest     record;
    late       record;
    is_changed boolean;
    is_behind  boolean;
BEGIN
    PERFORM commit_durably();
    PERFORM FROM devices WHERE (host_id, id) = (host, redate_runs.device) FOR NO KEY UPDATE;
    UPDATE runs SET counts_at = NULL, is_guessed = false
    WHERE (host_id, device_id) = (host, redate_runs.device) AND counts_at IS NOT NULL AND is_guessed;
    is_changed := FOUND;
    SELECT id, time, started_at, received_at, public_key IS NOT NULL AND received_at < time + interval '1 hour' AS was_on_time
    INTO newest FROM dated_runs WHERE (host_id, device_id) = (host, redate_runs.device) ORDER BY time DESC LIMIT 1;
    IF has_notice OR newest.was_on_time THEN
        SELECT array_agg(id ORDER BY received_at DESC) AS ids, max(started_at) AS started_at,
               array_agg(id ORDER BY received_at) = array_agg(id ORDER BY started_at) AS is_in_order INTO late
        FROM runs WHERE (host_id, device_id) = (host, redate_runs.device) AND public_key IS NOT NULL
                    AND received_at > newest.received_at;
        is_behind := late.ids IS NOT NULL AND (has_notice OR (
            late.is_in_order AND late.started_at < newest.time - interval '1 day' AND
            run_is_worse(host, redate_runs.device, late.ids[1], late.started_at, newest.id, newest.started_at)));
    END IF;
    IF is_behind THEN
        UPDATE runs SET counts_at = received_at, is_guessed = NOT has_notice WHERE host_id = host AND id = ANY (late.ids);
    ELSIF NOT is_changed THEN
        RETURN;
    END IF;
    PERFORM describe_device(host, redate_runs.device);
END $$;
