-- Stores a run's results, also those of new series and those that are not the latest.
CREATE OR REPLACE FUNCTION record_results(host bigint, device bigint, run uuid, started timestamptz, ranked timestamptz,
                                          results run_result[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    clash record;
    known bigint := (SELECT count(*) FROM series WHERE (host_id, device_id) = (host, device));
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

    IF (SELECT count(*) FROM series WHERE (host_id, device_id) = (host, device)) > known THEN
        PERFORM check_host_limits(host);
    END IF;
END $$;
