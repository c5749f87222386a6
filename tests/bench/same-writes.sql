-- For pgbench: the rows that one run writes, into the same tables, as one prepared statement that checks
-- nothing. Hosts and devices have the ids 1 to :hosts.
\set host random(1, :hosts)
WITH claimed AS (INSERT INTO run_ids VALUES (gen_random_uuid(), :host, sha256('')) RETURNING id),
device AS (UPDATE devices SET last_run_at = now(), ranked_at = now() WHERE host_id = :host RETURNING id),
run AS (
    INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body)
    SELECT :host, claimed.id, device.id, now(), '$DEVICE', '$CONTEXT', $HEALTH, sha256(''), sha512(''), '$BODY' FROM claimed, device),
latest AS (
    INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status, value, low, high, spread)
    SELECT :host, device.id, metric, method, 'GB/s', 'higher', claimed.id, now(), now(), 'ok', 1000 + random(), 999, 1002, 0.001
    FROM claimed, device, unnest('$METRICS'::text[], '$METHODS'::integer[]) AS m (metric, method)
    ON CONFLICT (host_id, device_id, metric, method) DO UPDATE
    SET (run_id, time, ranked_at, status, value, low, high, spread) =
        (excluded.run_id, excluded.time, excluded.ranked_at, excluded.status, excluded.value, excluded.low, excluded.high, excluded.spread)
    RETURNING *),
changed AS (INSERT INTO changed_devices SELECT :host, id, false, now() FROM device)
INSERT INTO measurements (host_id, series_id, time, run_id, value, low, high, spread, status)
SELECT host_id, id, time, run_id, value, low, high, spread, status FROM latest;
