-- `run` holds the checked fields of the document, and each array one field of its results. True if the run is new.
-- The host comes from the key, in the same transaction as the write. The plans are made once for a connection, perhaps
-- while the tables are still empty, so they are held to the indexes.
CREATE OR REPLACE FUNCTION ingest_run(run jsonb, digest bytea, run_key bytea, run_signature bytea, run_body bytea,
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
    IF current_setting('synchronous_commit') = 'off' OR is_distributed() THEN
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
    changed AS (INSERT INTO changed_devices VALUES (host, run_device, false, CASE WHEN started <= now() + interval '1 day' THEN started END)),
    advanced AS (
        UPDATE series s SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason, area, reason_code) =
            (r.description, this_run, started, ranked, r.status, r.value, r.low, r.high, r.spread, r.reason,
             coalesce(r.area, s.area), r.reason_code)
        FROM unnest(metrics, methods, units, betters, descriptions, statuses, measured, lows, highs, spreads, reasons, areas, reason_codes)
             WITH ORDINALITY AS r (metric, method, unit, better, description, status, value, low, high, spread, reason, area, reason_code, i)
        WHERE (s.host_id, s.device_id, s.metric, s.method) = (host, run_device, r.metric, r.method::integer)
          AND (s.unit, s.better) = (r.unit, r.better) AND (ranked, this_run) > (s.ranked_at, s.run_id)
        RETURNING r.i, s.id, s.value, s.low, s.high, s.spread, s.status, s.reason, s.reason_code),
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
