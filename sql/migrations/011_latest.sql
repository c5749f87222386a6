-- Results say what they exercise and why they failed, and a device's latest result is the one that speaks for it.

ALTER TABLE series ADD COLUMN area text, ADD COLUMN reason_code text;
ALTER TABLE measurements ADD COLUMN reason_code text;
ALTER TYPE run_result ADD ATTRIBUTE area text, ADD ATTRIBUTE reason_code text;

-- The only place that reads an agent's sentence, for the agents that send no code.
CREATE FUNCTION reason_code_of(code text, status text, reason text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce(code, CASE status
    WHEN 'timeout' THEN 'timeout'
    WHEN 'unsupported' THEN 'not_offered'
    WHEN 'failed' THEN CASE WHEN reason LIKE 'the driver % failed %' THEN 'driver'
                            WHEN reason LIKE '%wrong%' THEN 'wrong_result' ELSE 'error' END END);

-- A run from a wrong clock counts at its arrival. `is_guessed` marks a date that later runs may take back.
ALTER TABLE runs ADD COLUMN counts_at timestamptz, ADD COLUMN is_guessed boolean NOT NULL DEFAULT false;
ALTER TABLE devices ADD COLUMN has_guessed_dates boolean NOT NULL DEFAULT false;
UPDATE runs SET counts_at = received_at WHERE public_key IS NOT NULL AND started_at > received_at + interval '1 day';
CREATE INDEX runs_redated ON runs (host_id, device_id, counts_at) WHERE counts_at IS NOT NULL;

-- Each run with the time at which it counts. It has two parts, so that each can follow an index.
CREATE VIEW dated_runs AS
SELECT started_at AS time, * FROM runs WHERE counts_at IS NULL
UNION ALL
SELECT counts_at, * FROM runs WHERE counts_at IS NOT NULL;

-- What "latest" goes by. An excluded run ranks below all others, so a series holds one only where it has no other.
CREATE FUNCTION run_rank(started timestamptz, received timestamptz, counts timestamptz, is_excluded boolean)
RETURNS timestamptz LANGUAGE sql STABLE
RETURN coalesce(counts, least(started, received)) - CASE WHEN is_excluded THEN interval '1000 years' ELSE '0' END;

-- Finds a device's latest results anew, after a run's rank has changed. It locks the device's row first, as ingest does.
CREATE FUNCTION rank_latest(host bigint, device bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids    uuid[];
    starts timestamptz[];
    ranks  timestamptz[];
BEGIN
    PERFORM FROM devices WHERE (host_id, id) = (host, rank_latest.device) FOR NO KEY UPDATE;
    SELECT array_agg(id), array_agg(started_at), array_agg(rank) INTO ids, starts, ranks
    FROM (SELECT id, started_at, run_rank(started_at, received_at, counts_at, excluded_at IS NOT NULL) AS rank
          FROM runs WHERE (host_id, device_id) = (host, rank_latest.device) ORDER BY rank DESC, id DESC) ranked;
    UPDATE series SET ranked_at = ranks[array_position(ids, run_id)]
    WHERE (host_id, device_id) = (host, rank_latest.device) AND ranked_at <> ranks[array_position(ids, run_id)];
    UPDATE series s SET (run_id, time, ranked_at, status, value, low, high, spread, reason, reason_code) =
        (m.run_id, m.time, m.rank, m.status, m.value, m.low, m.high, m.spread, m.reason, m.reason_code)
    FROM series own, LATERAL (
        SELECT found.*, r.rank FROM unnest(ids, starts, ranks) WITH ORDINALITY AS r (id, started, rank, place), LATERAL (
            SELECT * FROM measurements WHERE (host_id, series_id, time, run_id) = (host, own.id, r.started, r.id) OFFSET 0) found
        ORDER BY r.place LIMIT 1) m
    WHERE (own.host_id, own.device_id) = (host, rank_latest.device) AND (s.host_id, s.id) = (host, own.id)
      AND (m.rank, m.run_id) > (s.ranked_at, s.run_id);
END $$;

SELECT rank_latest(host_id, device_id)
FROM (SELECT DISTINCT s.host_id, s.device_id FROM series s JOIN runs r ON (r.host_id, r.id) = (s.host_id, s.run_id)
      WHERE r.excluded_at IS NOT NULL
      UNION SELECT host_id, device_id FROM runs WHERE disturbed IS NOT NULL AND excluded_at IS NULL) misranked;

-- Whether a run's largest loss against another run of its device is over 2%, and larger than its largest gain. A failure
-- is a total loss.
CREATE FUNCTION run_is_worse(host bigint, device bigint, run uuid, started timestamptz, other uuid, other_started timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH speeds AS (
        SELECT s.id, m.run_id,
               CASE WHEN m.status <> 'ok' THEN -1e4 WHEN s.better = 'lower' THEN -ln(greatest(m.value, 1e-30))
                    ELSE ln(greatest(m.value, 1e-30)) END AS level
        FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
        WHERE (s.host_id, s.device_id) = (host, device) AND (m.time, m.run_id) IN ((started, run), (other_started, other))
          AND m.status IN ('ok', 'failed', 'timeout'))
    SELECT coalesce(max(b.level - a.level) > greatest(0.02, max(a.level - b.level)), false)
    FROM speeds a JOIN speeds b USING (id) WHERE (a.run_id, b.run_id) = (run, other)
$$;

-- Runs that arrive after a device's newest run, and are dated before it, are late uploads or come from a clock that is
-- behind. If the agent says that its clock is wrong, they count at their arrival. If it does not, they do so only where
-- their dates would hide a fault: the newest run arrived on time, they are over a day older and in order, and the last of
-- them is worse. That is a guess, which the next run confirms or takes back.
CREATE FUNCTION redate_runs(host bigint, device bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    has_notice boolean := EXISTS (SELECT FROM agents WHERE host_id = host AND notices @? '$[*] ? (@.kind == "clock")');
    newest     record;
    late       record;
    is_changed boolean;
    is_behind  boolean;
BEGIN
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
    UPDATE devices d SET (model, type, driver, compute_units, memory_bytes, last_run_at, ranked_at, has_guessed_dates) =
        (r.device->>'model', coalesce(r.device->>'type', d.type), r.device->>'driver', (r.device->>'compute_units')::numeric,
         (r.device->>'memory_bytes')::numeric, r.time, least(r.time, r.received_at), r.is_guessed)
    FROM (SELECT * FROM dated_runs WHERE (host_id, device_id) = (host, redate_runs.device) ORDER BY time DESC LIMIT 1) r
    WHERE (d.host_id, d.id) = (host, redate_runs.device);
    PERFORM rank_latest(host, redate_runs.device);
    INSERT INTO changed_devices VALUES (host, redate_runs.device);
END $$;

-- An agent learns that its clock is wrong when it checks in, which is after it has sent the run.
CREATE FUNCTION redate_host() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM redate_runs(host_id, id) FROM (SELECT * FROM devices WHERE host_id = NEW.host_id ORDER BY id) own;
    RETURN NULL;
END $$;
CREATE TRIGGER on_wrong_clock AFTER UPDATE OF notices ON agents FOR EACH ROW
WHEN (NEW.notices @? '$[*] ? (@.kind == "clock")' AND NOT OLD.notices @? '$[*] ? (@.kind == "clock")')
EXECUTE FUNCTION redate_host();

CREATE OR REPLACE FUNCTION record_results(host bigint, device bigint, run uuid, started timestamptz, ranked timestamptz,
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
                             ranked_at, status, value, low, high, spread, reason, area, reason_code)
    SELECT host, device, metric, method, unit, better, description, run, started,
           ranked, status, value, low, high, spread, reason, area, reason_code
    FROM unnest(results)
    ON CONFLICT (host_id, device_id, metric, method) DO UPDATE
    SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason, area, reason_code) =
        (excluded.description, excluded.run_id, excluded.time, excluded.ranked_at, excluded.status,
         excluded.value, excluded.low, excluded.high, excluded.spread, excluded.reason, coalesce(excluded.area, s.area),
         excluded.reason_code)
    WHERE (excluded.ranked_at, excluded.run_id) > (s.ranked_at, s.run_id);

    INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason, reason_code)
    SELECT host, s.id, started, run, r.value, r.low, r.high, r.spread, r.status, r.reason, r.reason_code
    FROM unnest(results) r
    JOIN series s ON (s.host_id, s.device_id, s.metric, s.method) = (host, device, r.metric, r.method::integer);
END $$;

-- `run` holds the checked fields of the document, and each array one field of its results. True if the run is new.
-- The host comes from the key, in the same transaction as the write. The plans are made once for a connection, perhaps
-- while the tables are still empty, so they are held to the indexes.
DROP FUNCTION ingest_run;
CREATE FUNCTION ingest_run(run jsonb, digest bytea, run_key bytea, run_signature bytea, run_body bytea,
                           metrics text[], units text[], betters text[], descriptions text[], statuses text[], reasons text[],
                           areas text[], reason_codes text[],
                           methods float8[], measured float8[], lows float8[], highs float8[], spreads float8[])
RETURNS boolean LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    this_run   uuid := run->>'id';
    started    timestamptz := run->>'started_at';
    ranked     timestamptz := run_rank(started, now(), NULL, run ? 'disturbed');
    described  jsonb := run->'device';
    host       bigint;
    run_device bigint;
    stored     integer[];
    is_usual   boolean;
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
      AND NOT has_guessed_dates AND (model, type, driver, compute_units, memory_bytes) IS NOT DISTINCT FROM
          (described->>'model', described->>'type', described->>'driver', (described->>'compute_units')::numeric,
           (described->>'memory_bytes')::numeric)
    RETURNING id INTO run_device;
    is_usual := FOUND;
    IF NOT is_usual THEN
        run_device := record_device(host, described, started);
    END IF;

    -- The usual run is its device's newest and brings no new series. This one statement then stores all of it.
    WITH kept AS (
        INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body,
                          disturbed, excluded_at, counts_at)
        VALUES (host, this_run, run_device, started, described, coalesce(run->'context', '{}'), run->'health',
                run_key, run_signature, run_body, run->>'disturbed', CASE WHEN run ? 'disturbed' THEN now() END,
                CASE WHEN started > now() + interval '1 day' THEN now() END)),
    changed AS (INSERT INTO changed_devices VALUES (host, run_device)),
    advanced AS (
        UPDATE series s SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason, area, reason_code) =
            (descriptions[i], this_run, started, ranked, statuses[i], measured[i], lows[i], highs[i], spreads[i], reasons[i],
             coalesce(areas[i], s.area), reason_codes[i])
        FROM generate_subscripts(metrics, 1) i
        WHERE (s.host_id, s.device_id, s.metric, s.method) = (host, run_device, metrics[i], methods[i]::integer)
          AND (s.unit, s.better) = (units[i], betters[i]) AND (ranked, this_run) > (s.ranked_at, s.run_id)
        RETURNING i, s.id, s.value, s.low, s.high, s.spread, s.status, s.reason, s.reason_code),
    added AS (
        INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status, reason, reason_code)
        SELECT host, id, started, this_run, value, low, high, spread, status, reason, reason_code FROM advanced)
    SELECT coalesce(array_agg(i), '{}') INTO stored FROM advanced;

    IF cardinality(stored) < cardinality(metrics) THEN
        PERFORM record_results(host, run_device, this_run, started, ranked, ARRAY(
            SELECT ROW(i - 1, metrics[i], methods[i], units[i], betters[i], descriptions[i], statuses[i], measured[i], lows[i],
                       highs[i], spreads[i], reasons[i], areas[i], reason_codes[i])::run_result
            FROM generate_subscripts(metrics, 1) i WHERE i <> ALL (stored)));
        -- Only a new series has this run as its latest without having been advanced.
        IF (SELECT count(*) FROM series WHERE (host_id, device_id, run_id) = (host, run_device, this_run)) > cardinality(stored) THEN
            PERFORM check_host_limits(host);
        END IF;
    END IF;
    IF NOT is_usual THEN
        PERFORM redate_runs(host, run_device)
        FROM devices WHERE (host_id, id) = (host, run_device) AND (has_guessed_dates OR ranked_at > least(started, now()));
    END IF;
    RETURN true;
END $$;

CREATE FUNCTION rank_after_exclusion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM rank_latest(NEW.host_id, NEW.device_id);
    RETURN NULL;
END $$;
CREATE TRIGGER on_exclusion AFTER UPDATE OF excluded_at ON runs FOR EACH ROW EXECUTE FUNCTION rank_after_exclusion();
