-- Leases the destination's next message to the caller, and gives its row; or nothing. Five alerts in a minute go one by
-- one. More are a storm: they go as one digest, and whatever follows waits for the next minute. The weekly digest goes when no alert waits.
CREATE OR REPLACE FUNCTION lease_message(destination bytea, lease interval) RETURNS SETOF webhooks LANGUAGE plpgsql AS $$
DECLARE
    most_singles constant integer := 5;
    newest  bigint := (SELECT max(id) FROM alerts);
    hook    webhooks;
    waiting bigint[];
BEGIN
    SELECT * INTO hook FROM webhooks
    WHERE sha256 = destination AND not_before <= now() AND (sent_to < newest OR weekly_due_at <= now() OR sending_to IS NOT NULL)
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM commit_durably();
    IF hook.sending_to IS NULL THEN
        waiting := ARRAY(SELECT id FROM alerts_for(hook.routes, hook.sent_to) ORDER BY id LIMIT 1000);
        hook.weekly := NULL;
        IF hook.minute_began <= now() - interval '1 minute' THEN
            hook.minute_began := now(); hook.sent_in_minute := 0;
        END IF;
        IF waiting = '{}' AND hook.weekly_due_at <= now() THEN
            hook.sending_to := hook.sent_to; hook.weekly := weekly_digest(hook.routes); hook.weekly_due_at := next_monday();
        ELSIF waiting = '{}' THEN
            UPDATE webhooks SET sent_to = greatest(sent_to, newest) WHERE sha256 = destination;
            RETURN;
        ELSIF hook.sent_in_minute > most_singles THEN
            UPDATE webhooks SET not_before = minute_began + interval '1 minute' WHERE sha256 = destination;
            RETURN;
        ELSIF hook.sent_in_minute + cardinality(waiting) <= most_singles THEN
            hook.sending_to := waiting[1]; hook.sent_in_minute := hook.sent_in_minute + 1;
        ELSE
            hook.sending_to := waiting[cardinality(waiting)]; hook.sent_in_minute := most_singles + 1; hook.minute_began := now();
        END IF;
        hook.message_id := gen_random_uuid();
    END IF;
    RETURN QUERY
    UPDATE webhooks SET (sending_to, message_id, minute_began, sent_in_minute, weekly, weekly_due_at, tries, not_before) =
        (hook.sending_to, hook.message_id, hook.minute_began, hook.sent_in_minute, hook.weekly, hook.weekly_due_at, tries + 1, now() + lease)
    WHERE sha256 = destination RETURNING *;
END $$;
