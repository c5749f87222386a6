-- Writes are functions: each is one round trip and one transaction, and its plans are cached without
-- prepared statements, which a pooler in transaction mode would break.
-- SQLSTATE CF409 is a conflict and CF422 a bad document; their messages go to the client.

-- A reply promises that the write is on disk, whatever the database's default.
CREATE FUNCTION commit_durably() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
END $$;

CREATE FUNCTION ensure_partition(moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_day timestamp := date_trunc('month', moment AT TIME ZONE 'UTC');
    partition text := to_char(first_day, '"measurements_"YYYY_MM');
BEGIN
    IF to_regclass(partition) IS NOT NULL THEN
        RETURN;
    END IF;
    -- This lock, and ATTACH, hold up other creators but no reader or writer. PARTITION OF would stop all.
    LOCK TABLE ONLY measurements IN SHARE UPDATE EXCLUSIVE MODE;
    IF to_regclass(partition) IS NULL THEN
        EXECUTE format('CREATE TABLE %I (LIKE measurements INCLUDING ALL)', partition);
        EXECUTE format('ALTER TABLE measurements ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', partition,
                       to_char(first_day, 'YYYY-MM-DD"Z"'),
                       to_char(first_day + interval '1 month', 'YYYY-MM-DD"Z"'));
    END IF;
END $$;

-- True if the key is new. NULL labels leave the host's as they are.
CREATE FUNCTION enrol_host(new_key bytea, new_name text, new_labels jsonb, by_token bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    named_host bigint;
    is_new     boolean;
    held       record;
BEGIN
    PERFORM commit_durably();
    INSERT INTO hosts AS h (name, labels) VALUES (new_name, coalesce(new_labels, '{}'))
    ON CONFLICT (name) DO UPDATE SET labels = coalesce(new_labels, h.labels)
    RETURNING id INTO named_host;

    INSERT INTO host_keys (public_key, host_id, token_id) VALUES (new_key, named_host, by_token)
    ON CONFLICT DO NOTHING;
    is_new := FOUND;

    SELECT k.host_id, k.revoked_at, h.name INTO held
    FROM host_keys k JOIN hosts h ON h.id = k.host_id WHERE k.public_key = new_key;
    IF NOT FOUND THEN
        RAISE 'host: another key holds the name "%"', new_name USING ERRCODE = 'CF409';
    ELSIF held.revoked_at IS NOT NULL THEN
        RAISE 'Clfleet-Key: this key has been revoked' USING ERRCODE = 'CF409';
    ELSIF held.host_id <> named_host THEN
        RAISE 'host: this key is already enrolled as "%"', held.name USING ERRCODE = 'CF409';
    END IF;
    RETURN is_new;
END $$;

-- True if the id is new, false if this host has sent these bytes under it before.
CREATE FUNCTION claim_run_id(run uuid, host bigint, digest bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO run_ids (id, host_id, sha256) VALUES (run, host, digest) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN true;
    ELSIF EXISTS (SELECT FROM run_ids WHERE id = run AND host_id = host AND sha256 = digest) THEN
        RETURN false;
    END IF;
    RAISE 'id: a different run is already stored under %', run USING ERRCODE = 'CF409';
END $$;

-- Also locks the device's row, so that its runs are stored one at a time.
CREATE FUNCTION record_device(host bigint, device jsonb, started timestamptz)
RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO devices AS d (host_id, uid, platform, model, type, driver, compute_units, memory_bytes,
                              last_run_at, ranked_at)
    VALUES (host, device->>'uid', device->>'platform', device->>'model', device->>'type', device->>'driver',
            (device->>'compute_units')::numeric, (device->>'memory_bytes')::numeric,
            started, least(started, now()))
    ON CONFLICT (host_id, uid, platform) DO UPDATE
    SET (model, type, driver, compute_units, memory_bytes, last_run_at, ranked_at) =
        (excluded.model, excluded.type, excluded.driver, excluded.compute_units, excluded.memory_bytes,
         excluded.last_run_at, excluded.ranked_at)
    WHERE excluded.ranked_at >= d.ranked_at;
    RETURN (SELECT id FROM devices
            WHERE host_id = host AND uid = device->>'uid' AND platform = device->>'platform');
END $$;

CREATE TYPE run_result AS (
    index integer, metric text, method numeric, unit text, better text, description text, status text,
    value double precision, low double precision, high double precision, spread double precision, reason text
);

CREATE FUNCTION record_results(host bigint, device bigint, run uuid, started timestamptz, results run_result[])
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
           least(started, now()), status, value, low, high, spread, reason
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

-- `run` holds the checked fields of the document: id, started_at, device, context and results.
-- True if the run is new.
CREATE FUNCTION ingest_run(host bigint, run jsonb, digest bytea, run_key bytea, run_signature bytea,
                           run_body bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    run_id     uuid := run->>'id';
    started    timestamptz := run->>'started_at';
    run_device bigint;
BEGIN
    PERFORM commit_durably();
    -- First, so that nobody waits for its lock while holding a row that its holder needs.
    PERFORM ensure_partition(started);
    IF NOT claim_run_id(run_id, host, digest) THEN
        RETURN false;
    END IF;
    run_device := record_device(host, run->'device', started);
    INSERT INTO runs (host_id, id, device_id, started_at, device, context, public_key, signature, body)
    VALUES (host, run_id, run_device, started, run->'device', coalesce(run->'context', '{}'),
            run_key, run_signature, run_body);
    PERFORM record_results(host, run_device, run_id, started,
                           ARRAY(SELECT jsonb_populate_recordset(NULL::run_result, run->'results')));
    RETURN true;
END $$;
