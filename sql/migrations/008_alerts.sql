-- The outbox. Analysis fills it in the transaction that changes the findings, and any server empties it.

-- The findings whose opening has been told and whose end has not.
CREATE TABLE announced (
    finding_id text PRIMARY KEY,
    finding    jsonb NOT NULL -- as it was told, for the case that it is withdrawn
);

-- Written only under the analysis lock, so ids become visible in their order.
CREATE TABLE alerts (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time    timestamptz NOT NULL DEFAULT now(),
    event   text NOT NULL CHECK (event IN ('opened', 'resolved')),
    finding jsonb NOT NULL
);

-- How far each destination has got.
CREATE TABLE webhooks (
    sha256         bytea PRIMARY KEY, -- of its URL, which is a secret
    sent_to        bigint NOT NULL,   -- the last alert that it has taken
    sending_to     bigint,            -- the last of the message under way, which every try repeats unchanged
    message_id     uuid,
    tries          integer NOT NULL DEFAULT 0,
    not_before     timestamptz NOT NULL DEFAULT now(), -- a sender's lease, or the pause after a failure
    minute_began   timestamptz NOT NULL DEFAULT '-infinity',
    sent_in_minute integer NOT NULL DEFAULT 0
);

CREATE FUNCTION describe_finding(f findings) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'id', f.id, 'kind', f.kind, 'state', f.state, 'title', f.title, 'severity', f.severity, 'since', rfc3339(f.since),
    'until', rfc3339(f.until), 'hosts', f.hosts, 'devices', f.devices, 'evidence', f.evidence, 'cause', f.cause,
    'why', f.why, 'next_step', f.next_step,
    'first_hosts', ARRAY(SELECT name FROM hosts WHERE id IN (SELECT host_id FROM signals WHERE finding_id = f.id)
                         ORDER BY name LIMIT 20));

-- A finding that is gone was merged into another, or lost the runs that showed it.
CREATE FUNCTION note_alerts() RETURNS void LANGUAGE sql AS $$
    WITH ended AS (
        DELETE FROM announced a
        WHERE NOT EXISTS (SELECT FROM findings f WHERE f.id = a.finding_id AND f.state NOT IN ('resolved', 'accepted'))
        RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT 'resolved', coalesce((SELECT describe_finding(f) FROM findings f WHERE f.id = finding_id),
                                finding || '{"state": "withdrawn"}')
    FROM ended ORDER BY finding_id;

    WITH opened AS (
        INSERT INTO announced SELECT f.id, describe_finding(f) FROM findings f
        WHERE f.state = 'open' AND NOT EXISTS (SELECT FROM announced WHERE finding_id = f.id)
        RETURNING finding)
    INSERT INTO alerts (event, finding) SELECT 'opened', finding FROM opened ORDER BY finding->'severity' DESC;
$$;

INSERT INTO announced SELECT f.id, describe_finding(f) FROM findings f WHERE f.state IN ('open', 'acknowledged');

-- Leases the destination's next message to the caller, and gives its row; or nothing. Five alerts in a minute go one by
-- one. More are a storm: they go as one digest, and whatever follows waits for the next minute.
CREATE FUNCTION lease_message(destination bytea, lease interval) RETURNS SETOF webhooks LANGUAGE plpgsql AS $$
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
