-- Agents that stay: their check-ins, the runs that are asked of them, disturbed runs, and changes of key.

ALTER TABLE runs ADD COLUMN disturbed text; -- why; such a run arrives excluded
ALTER TABLE hosts ADD COLUMN released_until timestamptz; -- till then, another key may take the name
ALTER TABLE host_keys ADD COLUMN replaced_by bytea; -- in a rotation

-- Each host as of its latest check-in.
CREATE TABLE agents (
    host_id        bigint PRIMARY KEY REFERENCES hosts,
    challenge      uuid NOT NULL DEFAULT gen_random_uuid(), -- what the next check-in must hold; good for one
    checked_in_at  timestamptz,
    version        text,
    spooled        integer,
    notices        jsonb NOT NULL DEFAULT '[]',
    -- of its daemon, which other commands' check-ins leave alone
    daemon_seen_at timestamptz,
    check_in_s     integer,
    next_run_at    timestamptz,
    quiet_until    timestamptz
) WITH (fillfactor = 50);

CREATE TABLE run_requests (
    host_id    bigint NOT NULL REFERENCES hosts,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    device_id  bigint, -- NULL for all of the host's
    metrics    jsonb NOT NULL, -- globs; none for what the agent usually measures
    profile    text,
    finding_id text, -- the suspected finding that made the server ask; NULL if an admin did
    token_id   bigint REFERENCES tokens ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL DEFAULT now() + interval '1 day',
    sent_at    timestamptz,
    done_at    timestamptz,
    refusal    text,
    PRIMARY KEY (host_id, id)
);
CREATE INDEX run_requests_by_expiry ON run_requests (host_id, expires_at);

CREATE FUNCTION request_state(request run_requests) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN request.refusal IS NOT NULL THEN 'refused' WHEN request.done_at IS NOT NULL THEN 'done'
            WHEN request.expires_at <= now() THEN 'expired' WHEN request.sent_at IS NOT NULL THEN 'sent' ELSE 'waiting' END;

-- A daemon does not check in while it measures, which can take an hour.
CREATE FUNCTION has_daemon(agent agents) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(agent.daemon_seen_at > now() - make_interval(secs => 3.0 * agent.check_in_s + 3600), false);

-- One request for each device with a suspected finding: `most_a_day` for a device, and three for one finding.
CREATE FUNCTION request_reruns(host bigint, most_a_day integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO run_requests (host_id, device_id, metrics, finding_id)
    SELECT host, wanted.*
    FROM (SELECT s.device_id,
                 jsonb_agg(DISTINCT CASE WHEN s.metric LIKE 'health.%' THEN 'memory.read' ELSE s.metric END), min(f.id)
          FROM signals s JOIN findings f ON f.id = s.finding_id
          WHERE s.host_id = host AND s.until IS NULL AND s.metric <> '' AND f.state = 'suspected'
            AND (SELECT count(*) FROM run_requests r
                 WHERE (r.host_id, r.device_id, r.finding_id) = (host, s.device_id, f.id)) < 3
          GROUP BY s.device_id) wanted
    WHERE (SELECT count(*) FILTER (WHERE r.finding_id IS NOT NULL) < most_a_day AND count(*) FILTER (WHERE r.done_at IS NULL) = 0
           FROM run_requests r
           WHERE r.host_id = host AND r.expires_at > now() AND coalesce(r.device_id, wanted.device_id) = wanted.device_id)
      -- Until the host's latest runs are analysed, the suspicion may already be settled.
      AND NOT EXISTS (SELECT FROM changed_devices c WHERE c.host_id = host)
$$;

-- `report` holds the checked fields of the document. Gives the next challenge, and the open requests; those are NULL
-- if the report did not hold the right challenge, and was not taken.
CREATE FUNCTION check_in(host bigint, report jsonb, reruns integer, OUT next_challenge uuid, OUT requests json)
LANGUAGE plpgsql AS $$
DECLARE
    daemon jsonb := report->'daemon';
BEGIN
    UPDATE agents SET challenge = gen_random_uuid(), checked_in_at = now(), version = report->>'agent',
                      spooled = (report->>'spooled')::numeric, notices = report->'notices'
    WHERE host_id = host AND challenge::text = report->>'challenge' RETURNING challenge INTO next_challenge;
    IF NOT FOUND THEN
        INSERT INTO agents (host_id) VALUES (host) ON CONFLICT DO NOTHING;
        SELECT challenge INTO next_challenge FROM agents WHERE host_id = host;
        RETURN;
    END IF;
    requests := '[]';
    IF daemon IS NULL THEN
        RETURN;
    END IF;
    UPDATE agents SET daemon_seen_at = now(), check_in_s = (daemon->>'check_in_s')::numeric,
                      next_run_at = (daemon->>'next_run_at')::timestamptz, quiet_until = (daemon->>'quiet_until')::timestamptz
    WHERE host_id = host;
    UPDATE run_requests r SET done_at = now(), refusal = d.refusal
    FROM jsonb_to_recordset(report->'done') AS d (id numeric, refusal text)
    WHERE (r.host_id, r.id) = (host, d.id::bigint) AND r.done_at IS NULL;
    IF coalesce((report->>'spooled')::numeric, 0) = 0 THEN
        PERFORM request_reruns(host, reruns);
    END IF;
    UPDATE run_requests SET sent_at = now() WHERE host_id = host AND expires_at > now() AND sent_at IS NULL;
    requests := array_to_json(ARRAY(
        SELECT json_build_object('id', r.id, 'metrics', r.metrics, 'profile', r.profile, 'device',
                                 CASE WHEN d.id IS NOT NULL THEN json_build_object('uid', d.uid, 'platform', d.platform) END)
        FROM run_requests r LEFT JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id)
        WHERE r.host_id = host AND r.expires_at > now() AND r.done_at IS NULL ORDER BY r.id LIMIT 100));
END $$;

-- True if the change is new, false if it has been made before, and NULL if the old key is not a live one.
CREATE FUNCTION rotate_key(old_key bytea, new_key bytea) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    old host_keys;
BEGIN
    PERFORM commit_durably();
    SELECT * INTO old FROM host_keys WHERE public_key = old_key FOR UPDATE;
    IF old.replaced_by = new_key THEN
        RETURN false;
    ELSIF NOT FOUND OR old.revoked_at IS NOT NULL THEN
        RETURN NULL;
    END IF;
    UPDATE host_keys SET revoked_at = now(), replaced_by = new_key WHERE public_key = old_key;
    INSERT INTO host_keys (public_key, host_id, token_id) VALUES (new_key, old.host_id, old.token_id) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE 'key: this key has been used before' USING ERRCODE = 'CF409';
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION enrol_host(new_key bytea, new_name text, new_labels jsonb, by_token bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    named  hosts;
    is_new boolean;
    held   record;
BEGIN
    PERFORM commit_durably();
    INSERT INTO hosts AS h (name, labels) VALUES (new_name, coalesce(new_labels, '{}'))
    ON CONFLICT (name) DO UPDATE SET labels = coalesce(new_labels, h.labels)
    RETURNING * INTO named;

    IF named.released_until > now() AND NOT EXISTS (SELECT FROM host_keys WHERE public_key = new_key) THEN
        UPDATE host_keys SET revoked_at = now() WHERE host_id = named.id AND revoked_at IS NULL;
        UPDATE hosts SET released_until = NULL WHERE id = named.id;
    END IF;
    INSERT INTO host_keys (public_key, host_id, token_id) VALUES (new_key, named.id, by_token)
    ON CONFLICT DO NOTHING;
    is_new := FOUND;

    SELECT k.host_id, k.revoked_at, h.name INTO held
    FROM host_keys k JOIN hosts h ON h.id = k.host_id WHERE k.public_key = new_key;
    IF NOT FOUND THEN
        RAISE 'host: another key holds the name "%"; if the machine was re-imaged, an admin can free the name with '
              '"clfleet-server release"', new_name USING ERRCODE = 'CF409';
    ELSIF held.revoked_at IS NOT NULL THEN
        RAISE 'Clfleet-Key: this key has been revoked' USING ERRCODE = 'CF409';
    ELSIF held.host_id <> named.id THEN
        RAISE 'host: this key is already enrolled as "%"', held.name USING ERRCODE = 'CF409';
    END IF;
    RETURN is_new;
END $$;

DROP FUNCTION record_results;
CREATE FUNCTION record_results(host bigint, device bigint, run uuid, started timestamptz, ranked timestamptz,
                               results run_result[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    clash record;
BEGIN
    SELECT r.index, s.metric, s.method, s.unit, s.better,
           CASE WHEN s.unit <> r.unit THEN 'unit' ELSE 'better' END AS field INTO clash
    FROM unnest(results) r
    JOIN series s ON (s.host_id, s.device_id, s.metric, s.method) = (host, device, r.metric, r.method::integer)
    WHERE (s.unit, s.better) <> (r.unit, r.better) ORDER BY r.index LIMIT 1;
    IF FOUND THEN
        RAISE 'results[%].%: this device''s % at method % is in %, % is better; a change needs a new method',
            clash.index, clash.field, clash.metric, clash.method, clash.unit, clash.better USING ERRCODE = 'CF422';
    END IF;

    INSERT INTO series AS s (host_id, device_id, metric, method, unit, better, description, run_id, time,
                             ranked_at, status, value, low, high, spread, reason)
    SELECT host, device, metric, method, unit, better, description, run, started,
           ranked, status, value, low, high, spread, reason
    FROM unnest(results)
    ON CONFLICT (host_id, device_id, metric, method) DO UPDATE
    SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason) =
        (excluded.description, excluded.run_id, excluded.time, excluded.ranked_at, excluded.status,
         excluded.value, excluded.low, excluded.high, excluded.spread, excluded.reason)
    WHERE (excluded.ranked_at, excluded.run_id) > (s.ranked_at, s.run_id);

    INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason)
    SELECT host, s.id, started, run, r.value, r.low, r.high, r.spread, r.status, r.reason
    FROM unnest(results) r
    JOIN series s ON (s.host_id, s.device_id, s.metric, s.method) = (host, device, r.metric, r.method::integer);
END $$;

CREATE OR REPLACE FUNCTION ingest_run(host bigint, run jsonb, digest bytea, run_key bytea, run_signature bytea,
                                      run_body bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    run_id     uuid := run->>'id';
    started    timestamptz := run->>'started_at';
    run_device bigint;
    -- A disturbed run ranks below every clean one, so it gives a latest result only where there is no other.
    ranked     timestamptz := least(started, now()) - CASE WHEN run ? 'disturbed' THEN interval '1000 years' ELSE '0' END;
BEGIN
    PERFORM commit_durably();
    -- First, so that nobody waits for its lock while holding a row that its holder needs.
    PERFORM ensure_partition(started);
    IF NOT claim_run_id(run_id, host, digest) THEN
        RETURN false;
    END IF;
    run_device := record_device(host, run->'device', started);
    INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body,
                      disturbed, excluded_at)
    VALUES (host, run_id, run_device, started, run->'device', coalesce(run->'context', '{}'), run->'health',
            run_key, run_signature, run_body, run->>'disturbed', CASE WHEN run ? 'disturbed' THEN now() END);
    PERFORM record_results(host, run_device, run_id, started, ranked,
                           ARRAY(SELECT jsonb_populate_recordset(NULL::run_result, run->'results')));
    INSERT INTO changed_devices VALUES (host, run_device);
    RETURN true;
END $$;

-- Helpers of the read queries.

-- An agent goes on missing a device that an admin has retired. A notice names it as "UID on PLATFORM".
CREATE FUNCTION standing_notices(agent agents) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(notice), '[]') FROM jsonb_array_elements(agent.notices) notice
        WHERE NOT EXISTS (SELECT FROM devices d WHERE d.host_id = agent.host_id AND d.retired_at IS NOT NULL
                                                  AND d.uid || ' on ' || d.platform = notice->>'subject'));

-- A busy device is a lab at work, and no trouble.
CREATE FUNCTION has_trouble(agent agents) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN agent.notices @? '$[*] ? (@.kind != "busy")' THEN standing_notices(agent) @? '$[*] ? (@.kind != "busy")' ELSE false END;
