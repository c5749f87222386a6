-- For each card of a device that has also been in another host: its stays in each host, in order. An identity that is shared is no
-- card's, as with cloned virtual machines: one on many devices, on two hosts within minutes, or going back and forth.
CREATE OR REPLACE FUNCTION stays_of(host bigint, this_device bigint)
RETURNS TABLE (card text, host_id bigint, device_id bigint, since timestamptz, last timestamptz, runs bigint, slot text)
LANGUAGE sql STABLE ROWS 2 AS $$
    WITH holders AS MATERIALIZED (
        SELECT own.card, held.host_id, held.device_id, count(*) OVER (PARTITION BY own.card) AS devices,
               bool_or(held.host_id <> host) OVER (PARTITION BY own.card) AS has_moved
        FROM cards own JOIN devices d ON (d.host_id, d.id) = (own.host_id, own.device_id),
        LATERAL (SELECT * FROM cards WHERE cards.card = own.card LIMIT 20) held JOIN devices o ON (o.host_id, o.id) = (held.host_id, held.device_id)
        WHERE (own.host_id, own.device_id) = (host, this_device) AND o.platform = d.platform),
    seen AS (
        SELECT h.card, h.host_id, h.device_id, r.time, r.slot, h.host_id IS DISTINCT FROM lag(h.host_id) OVER in_order AS is_new,
               r.time - lag(r.time) OVER in_order AS pause
        FROM (SELECT * FROM holders WHERE has_moved AND devices <= 8 OFFSET 0) h, card_runs_of(h.host_id, h.device_id, '-infinity') r
        WHERE r.card = h.card WINDOW in_order AS (PARTITION BY h.card ORDER BY r.time, h.host_id)),
    stays AS MATERIALIZED (
        SELECT card, host_id, (array_agg(device_id ORDER BY time DESC))[1] AS device_id, min(time) AS since, max(time) AS last,
               count(*) AS runs, (array_agg(slot ORDER BY time DESC))[1] AS slot,
               count(*) OVER (PARTITION BY card, host_id) > 2 OR bool_or(is_new AND pause < interval '5 minutes') AS is_shared
        FROM (SELECT *, sum(is_new::integer) OVER (PARTITION BY card ORDER BY time, host_id) AS number FROM seen) numbered
        GROUP BY card, number, host_id)
    SELECT card, host_id, device_id, since, last, runs, slot FROM stays
    WHERE card NOT IN (SELECT card FROM stays WHERE is_shared) ORDER BY card, since
$$;
