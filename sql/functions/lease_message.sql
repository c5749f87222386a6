-- Leases the destination's next message to the caller, and gives its row; or nothing. Five alerts in a minute go one by
-- one. More are a storm: they go as one digest, and whatever follows waits for the next minute.
CREATE OR REPLACE FUNCTION lease_message(destination bytea, lease interval) RETURNS SETOF webhooks LANGUAGE plpgsql AS $$
DECLARE
    most_singles constant integer := 5;
    hook    webhooks;
    waiting bigint[];
BEGIN
    SELECT * INTO hook FROM webhooks
    WHERE sha256 = destination AND not_before <= now() AND sent_to < (SELECT max(id) FROM alerts) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM commit_durably();
    IF hook.sending_to IS NULL THEN
        waiting := ARRAY(SELECT id FROM alerts WHERE id > hook.sent_to ORDER BY id LIMIT 1000);
        IF hook.minute_began <= now() - interval '1 minute' THEN
            hook.minute_began := now(); hook.sent_in_minute := 0;
        ELSIF hook.sent_in_minute > most_singles THEN
            UPDATE webhooks SET not_before = minute_began + interval '1 minute' WHERE sha256 = destination;
            RETURN;
        END IF;
        IF hook.sent_in_minute + cardinality(waiting) <= most_singles THEN
            hook.sending_to := waiting[1]; hook.sent_in_minute := hook.sent_in_minute + 1;
        ELSE
            hook.sending_to := waiting[cardinality(waiting)]; hook.sent_in_minute := most_singles + 1; hook.minute_began := now();
        END IF;
        hook.message_id := gen_random_uuid();
    END IF;
    RETURN QUERY
    UPDATE webhooks SET (sending_to, message_id, minute_began, sent_in_minute, tries, not_before) =
        (hook.sending_to, hook.message_id, hook.minute_began, hook.sent_in_minute, tries + 1, now() + lease)
    WHERE sha256 = destination RETURNING *;
END $$;
