-- Finds a device's latest results anew, after a run's rank has changed. It locks the device's row first, as ingest does.
CREATE OR REPLACE FUNCTION rank_latest(host bigint, device bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids    uuid[];
    starts timestamptz[];
    ranks  timestamptz[];
BEGIN
    PERFORM FROM devices WHERE (host_id, id) = (host, rank_latest.device) FOR NO KEY UPDATE;
    SELECT array_agg(id), array_agg(started_at), array_agg(rank) INTO ids, starts, ranks
    FROM (SELECT id, started_at, run_rank(started_at, received_at, counts_at, excluded_at IS NOT NULL) AS rank
          FROM runs WHERE (host_id, device_id) = (host, rank_latest.device) ORDER BY rank DESC, id DESC) ranked;
    UPDATE series SET ranked_at = r.rank FROM unnest(ids, ranks) AS r (run, rank)
    WHERE (host_id, device_id, run_id) = (host, rank_latest.device, r.run) AND ranked_at <> r.rank;
    UPDATE series s SET (run_id, time, ranked_at, status, value, low, high, spread, reason, reason_code) =
        (m.run_id, m.time, m.rank, m.status, m.value, m.low, m.high, m.spread, m.reason, m.reason_code)
    FROM series own, LATERAL (
        SELECT found.*, r.rank FROM unnest(ids, starts, ranks) WITH ORDINALITY AS r (id, started, rank, place), LATERAL (
            SELECT * FROM measurements WHERE (host_id, series_id, time, run_id) = (host, own.id, r.started, r.id) OFFSET 0) found
        ORDER BY r.place LIMIT 1) m
    WHERE (own.host_id, own.device_id) = (host, rank_latest.device) AND (s.host_id, s.id) = (host, own.id)
      AND (m.rank, m.run_id) > (s.ranked_at, s.run_id);
END $$;
