-- Tokens that end, hosts that can be revoked, the audit log, and limits on what one host may store.
-- SQLSTATE CF401 is a token or a key that is not good for the request.

ALTER TABLE tokens
    ADD COLUMN name         text,
    ADD COLUMN expires_at   timestamptz,
    ADD COLUMN uses_left    integer CHECK (uses_left >= 0), -- NULL for any number
    ADD COLUMN last_used_at timestamptz, -- to within an hour, so that reading seldom writes
    ADD COLUMN revoked_at   timestamptz;

CREATE TABLE audit_log (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time    timestamptz NOT NULL DEFAULT now(),
    actor   jsonb NOT NULL, -- see server/admin/actor.h
    action  text NOT NULL,
    subject jsonb NOT NULL
);

-- Called by the statement that acts, so that neither stands without the other.
CREATE FUNCTION audit(actor jsonb, action text, subject jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM commit_durably();
    INSERT INTO audit_log (actor, action, subject) VALUES (actor, action, jsonb_strip_nulls(subject));
    RETURN true;
END $$;

CREATE FUNCTION token_of(actor jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN (actor->>'token')::bigint;

CREATE FUNCTION token_state(token tokens) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN token.revoked_at IS NOT NULL THEN 'revoked' WHEN token.expires_at <= now() THEN 'expired'
            WHEN token.uses_left = 0 THEN 'used up' ELSE 'live' END;

-- Gives no row for an unknown token. If it is live and has one of the scopes, it is used once.
CREATE FUNCTION use_token(digest bytea, scopes text[]) RETURNS TABLE (token_id bigint, held text, state text)
LANGUAGE plpgsql AS $$
DECLARE
    token tokens;
BEGIN
    SELECT * INTO token FROM tokens WHERE sha256 = digest;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    token_id := token.id; held := token.scope; state := token_state(token);
    IF state = 'live' AND held = ANY (scopes) AND
       (token.uses_left IS NOT NULL OR coalesce(token.last_used_at < now() - interval '1 hour', true)) THEN
        UPDATE tokens SET uses_left = uses_left - 1, last_used_at = now() WHERE id = token.id AND coalesce(uses_left, 1) > 0;
        state := CASE WHEN FOUND THEN 'live' ELSE 'used up' END;
    END IF;
    RETURN NEXT;
END $$;

-- Only a new key uses the token, so a host whose receipt was lost can ask again with a token that is used up.
DROP FUNCTION enrol_host;
CREATE FUNCTION enrol_host(new_key bytea, new_name text, new_labels jsonb, actor jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    named hosts;
    held  host_keys;
BEGIN
    PERFORM commit_durably();
    INSERT INTO hosts AS h (name, labels) VALUES (new_name, coalesce(new_labels, '{}'))
    ON CONFLICT (name) DO UPDATE SET labels = coalesce(new_labels, h.labels)
    RETURNING * INTO named;

    SELECT * INTO held FROM host_keys WHERE public_key = new_key;
    IF held.token_id IS DISTINCT FROM token_of(actor) AND token_of(actor) IS NOT NULL THEN
        UPDATE tokens SET uses_left = uses_left - (held.host_id IS NULL)::integer, last_used_at = now()
        WHERE id = token_of(actor) AND coalesce(uses_left, 1) > 0;
        IF NOT FOUND THEN
            RAISE 'Authorization: the token is used up; ask an admin for a new one' USING ERRCODE = 'CF401';
        END IF;
    END IF;
    IF held.revoked_at IS NOT NULL THEN
        RAISE 'Clfleet-Key: this key has been revoked; delete key.pem in the agent''s state folder, and enrol again'
            USING ERRCODE = 'CF409';
    ELSIF held.host_id <> named.id THEN
        RAISE 'host: this key is already enrolled as "%"', (SELECT name FROM hosts WHERE id = held.host_id) USING ERRCODE = 'CF409';
    ELSIF held.host_id = named.id THEN
        RETURN false;
    END IF;

    -- A revoked key holds the name too, or whoever has a token could write to that host's history.
    IF named.released_until > now() THEN
        UPDATE host_keys SET revoked_at = now() WHERE host_id = named.id AND revoked_at IS NULL;
        UPDATE hosts SET released_until = NULL WHERE id = named.id;
    ELSIF EXISTS (SELECT FROM host_keys WHERE host_id = named.id) THEN
        RAISE 'host: another key holds the name "%"; if the machine was re-imaged, an admin can free the name with '
              '"clfleet-server release"', new_name USING ERRCODE = 'CF409';
    END IF;
    INSERT INTO host_keys (public_key, host_id, token_id) VALUES (new_key, named.id, token_of(actor)) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE 'host: this key is already enrolled under another name' USING ERRCODE = 'CF409';
    END IF;
    RETURN audit(actor, 'enroll', jsonb_build_object('host', new_name, 'key', encode(new_key, 'base64')));
END $$;
CREATE INDEX host_keys_by_host ON host_keys (host_id);

-- A rotation that commits meanwhile brings a key that the update could not see, so it is repeated until none is live.
CREATE FUNCTION revoke_host(host_name text, actor jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    host bigint;
BEGIN
    UPDATE hosts SET released_until = NULL WHERE name = host_name RETURNING id INTO host;
    WHILE EXISTS (SELECT FROM host_keys WHERE host_id = host AND revoked_at IS NULL) LOOP
        UPDATE host_keys SET revoked_at = now() WHERE host_id = host AND revoked_at IS NULL;
    END LOOP;
    UPDATE agents SET notices = '[]', daemon_seen_at = NULL WHERE host_id = host; -- or its last notices would stand for ever
    RETURN audit(actor, 'revoke host', jsonb_build_object('host', host_name));
END $$;

-- For a run whose id could not be claimed: passes if its host has sent these bytes under it before, and else says why not.
-- The first copy may be on this machine's disk alone, if PostgreSQL was stopped while it waited for a standby. So the
-- second writes too: its commit then waits until the standby has both.
DROP FUNCTION claim_run_id;
CREATE FUNCTION confirm_repeat(run uuid, run_key bytea, digest bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    host bigint := (SELECT host_id FROM host_keys WHERE public_key = run_key AND revoked_at IS NULL);
BEGIN
    IF host IS NULL THEN
        RAISE 'Clfleet-Key: this key is not enrolled here, or has been revoked' USING ERRCODE = 'CF401';
    END IF;
    UPDATE run_ids SET sha256 = digest WHERE id = run AND host_id = host AND sha256 = digest;
    IF NOT FOUND THEN
        RAISE 'id: a different run is already stored under %', run USING ERRCODE = 'CF409';
    END IF;
END $$;

-- Called when a run has added series. The lock makes a host's runs count one after the other.
CREATE FUNCTION check_host_limits(host bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM hosts WHERE id = host FOR NO KEY UPDATE;
    IF (SELECT count(*) FROM devices WHERE host_id = host) > 1000 THEN
        RAISE 'device: a host may have 1000 devices, and this would be one more' USING ERRCODE = 'CF422';
    ELSIF (SELECT count(*) FROM series WHERE host_id = host) > 20000 THEN
        RAISE 'results: a host may have 20000 series (a device, a metric and a method), and these would be more'
            USING ERRCODE = 'CF422';
    END IF;
END $$;

-- `run` holds the checked fields of the document, and each array one field of its results. True if the run is new.
-- The host comes from the key, in the same transaction as the write. The plans are made once for a connection, perhaps
-- while the tables are still empty, so they are held to the indexes.
DROP FUNCTION ingest_run;
CREATE FUNCTION ingest_run(run jsonb, digest bytea, run_key bytea, run_signature bytea, run_body bytea,
                           metrics text[], units text[], betters text[], descriptions text[], statuses text[], reasons text[],
                           methods float8[], measured float8[], lows float8[], highs float8[], spreads float8[])
RETURNS boolean LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    this_run   uuid := run->>'id';
    started    timestamptz := run->>'started_at';
    -- A disturbed run ranks below every clean one, so it gives a latest result only where there is no other.
    ranked     timestamptz := least(started, now()) - CASE WHEN run ? 'disturbed' THEN interval '1000 years' ELSE '0' END;
    described  jsonb := run->'device';
    host       bigint;
    run_device bigint;
    stored     integer[];
BEGIN
        -- Every call costs as much as a small statement, so the usual case is tried here, and the rest left to the helpers.
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM commit_durably();
    END IF;
    -- First, so that nobody waits for its lock while holding a row that its holder needs.
    IF to_regclass(to_char(started AT TIME ZONE 'UTC', '"measurements_"YYYY_MM')) IS NULL THEN
        PERFORM ensure_partition(started);
    END IF;
    INSERT INTO run_ids (id, host_id, sha256)
    SELECT this_run, host_id, digest FROM host_keys WHERE public_key = run_key AND revoked_at IS NULL
    ON CONFLICT DO NOTHING RETURNING host_id INTO host;
    IF NOT FOUND THEN
        PERFORM confirm_repeat(this_run, run_key, digest);
        RETURN false;
    END IF;
    UPDATE devices SET last_run_at = started, ranked_at = least(started, now())
    WHERE (host_id, uid, platform) = (host, described->>'uid', described->>'platform') AND ranked_at <= least(started, now())
      AND (model, type, driver, compute_units, memory_bytes) IS NOT DISTINCT FROM
          (described->>'model', described->>'type', described->>'driver', (described->>'compute_units')::numeric,
           (described->>'memory_bytes')::numeric)
    RETURNING id INTO run_device;
    IF NOT FOUND THEN
        run_device := record_device(host, described, started);
    END IF;

-- The usual run is its device's newest and brings no new series. This one statement then stores all of it.
    WITH kept AS (
        INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body,
                          disturbed, excluded_at)
        VALUES (host, this_run, run_device, started, described, coalesce(run->'context', '{}'), run->'health',
                run_key, run_signature, run_body, run->>'disturbed', CASE WHEN run ? 'disturbed' THEN now() END)),
    changed AS (INSERT INTO changed_devices VALUES (host, run_device)),
    advanced AS (
        UPDATE series s SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason) =
            (descriptions[i], this_run, started, ranked, statuses[i], measured[i], lows[i], highs[i], spreads[i], reasons[i])
        FROM generate_subscripts(metrics, 1) i
        WHERE (s.host_id, s.device_id, s.metric, s.method) = (host, run_device, metrics[i], methods[i]::integer)
          AND (s.unit, s.better) = (units[i], betters[i]) AND (ranked, this_run) > (s.ranked_at, s.run_id)
        RETURNING i, s.id, s.value, s.low, s.high, s.spread, s.status, s.reason),
    added AS (
        INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason)
        SELECT host, id, started, this_run, value, low, high, spread, status, reason FROM advanced)
    SELECT coalesce(array_agg(i), '{}') INTO stored FROM advanced;
    IF cardinality(stored) = cardinality(metrics) THEN
        RETURN true;
    END IF;

    PERFORM record_results(host, run_device, this_run, started, ranked, ARRAY(
        SELECT ROW(i - 1, metrics[i], methods[i], units[i], betters[i], descriptions[i], statuses[i], measured[i], lows[i],
                   highs[i], spreads[i], reasons[i])::run_result
        FROM generate_subscripts(metrics, 1) i WHERE i <> ALL (stored)));
    -- Only a new series has this run as its latest without having been advanced.
    IF (SELECT count(*) FROM series WHERE (host_id, device_id, run_id) = (host, run_device, this_run)) > cardinality(stored) THEN
        PERFORM check_host_limits(host);
    END IF;
    RETURN true;
END $$;

-- LZ4 packs a body several times as fast as the default does, where PostgreSQL was built with it.
DO $$ BEGIN
    ALTER TABLE runs ALTER COLUMN body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END $$;
