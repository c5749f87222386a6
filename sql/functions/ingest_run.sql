-- Stores any run; ingest_runs is quicker for the usual ones.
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
    counts     timestamptz := CASE WHEN started > now() + interval '1 day' THEN now() END;
    described  jsonb := run->'device';
    host       bigint;
    run_device bigint;
BEGIN
    PERFORM commit_durably();
    -- First, so that nobody waits for its lock while holding a row that its holder needs.
    PERFORM ensure_partition(started);
    INSERT INTO run_ids (id, host_id, sha256)
    SELECT this_run, host_id, digest FROM host_keys WHERE public_key = run_key AND revoked_at IS NULL
    ON CONFLICT DO NOTHING RETURNING host_id INTO host;
    IF NOT FOUND THEN
        PERFORM confirm_repeat(this_run, run_key, digest);
        RETURN false;
    END IF;
    run_device := record_device(host, described, started);
    INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body,
                      disturbed, excluded_at, counts_at)
    VALUES (host, this_run, run_device, started, described, coalesce(run->'context', '{}'), run->'health',
            run_key, run_signature, run_body, run->>'disturbed', CASE WHEN run ? 'disturbed' THEN now() END, counts);
    INSERT INTO changed_devices VALUES (host, run_device, false, CASE WHEN counts IS NULL THEN started END);
    PERFORM record_results(host, run_device, this_run, started, ranked, ARRAY(
        SELECT ROW(i - 1, metrics[i], methods[i], units[i], betters[i], descriptions[i], statuses[i], measured[i], lows[i],
                   highs[i], spreads[i], reasons[i], areas[i], reason_codes[i])::run_result
        FROM generate_subscripts(metrics, 1) i));
    PERFORM redate_runs(host, run_device)
    FROM devices WHERE (host_id, id) = (host, run_device) AND (has_guessed_dates OR ranked_at > least(started, now()));
    RETURN true;
END $$;
