-- Gives a device's series of the same metric and method as `s`. That is made from `s` if need be, and takes its result if that is later.
CREATE OR REPLACE FUNCTION keep_series(host bigint, this_device bigint, s series) RETURNS series LANGUAGE plpgsql AS $$
DECLARE
    held series;
BEGIN
    INSERT INTO series AS t (host_id, device_id, metric, method, unit, better, description, run_id, time,
                             ranked_at, status, value, low, high, spread, reason, area, reason_code)
    VALUES (host, this_device, s.metric, s.method, s.unit, s.better, s.description, s.run_id, s.time,
            s.ranked_at, s.status, s.value, s.low, s.high, s.spread, s.reason, s.area, s.reason_code)
    ON CONFLICT (host_id, device_id, metric, method) DO UPDATE
    SET (description, run_id, time, ranked_at, status, value, low, high, spread, reason, area, reason_code) =
        (excluded.description, excluded.run_id, excluded.time, excluded.ranked_at, excluded.status,
         excluded.value, excluded.low, excluded.high, excluded.spread, excluded.reason, coalesce(excluded.area, t.area), excluded.reason_code)
    WHERE (excluded.ranked_at, excluded.run_id) > (t.ranked_at, t.run_id);
    SELECT * INTO held FROM series_of(host, this_device, s.metric) WHERE method = s.method;
    IF (held.unit, held.better) <> (s.unit, s.better) THEN
        RAISE '% at method % is in % (% is better) on one host, and in % (% is better) on the other',
            s.metric, s.method, s.unit, s.better, held.unit, held.better USING ERRCODE = 'CF409';
    END IF;
    RETURN held;
END $$;
