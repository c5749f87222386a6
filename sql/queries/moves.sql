-- name: load_moves
-- $1 filter. The moves of the cards that its devices have held, the newest first, for server/views/moves.c.
WITH stays AS MATERIALIZED (
    SELECT DISTINCT s.* FROM devices d JOIN hosts h ON h.id = d.host_id, stays_of(d.host_id, d.id) s
    WHERE id_passes($1, d.id) AND passes($1, 'host', h.name)),
described AS MATERIALIZED (
    SELECT s.*, d.model, d.platform, row_number() OVER (PARTITION BY card, d.platform ORDER BY since) AS number,
           json_build_object('device_id', d.id, 'host', h.name, 'uid', d.uid, 'slot', s.slot, 'since', rfc3339(s.since),
                             'last', rfc3339(s.last), 'runs', s.runs) AS item
    FROM stays s JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id)
SELECT json_build_object(
    'card', old.card, 'model', old.model, 'from', old.item, 'to', new.item, 'successor', successor.item,
    -- A machine that was enrolled again under another name takes all of its cards along, in their slots.
    'may_be_one_machine', old.slot IS NOT DISTINCT FROM new.slot
        AND NOT EXISTS (SELECT FROM devices WHERE host_id = old.host_id AND last_run_at > old.last + interval '1 hour')
        AND NOT EXISTS (SELECT FROM devices d, run_ids_of(d.host_id, d.id) r WHERE d.host_id = new.host_id AND r.time < old.last),
    -- Where a uid names the slot, the card before may have left a finding. That counts only if this card's own result shows it.
    'arrived_with', ARRAY(
        SELECT DISTINCT f.metric
        FROM faults_at(new.host_id, new.device_id, new.last) f,
             last_results_of(new.host_id, new.device_id, f.metric, f.method, new.since, new.last) results
        WHERE NOT EXISTS (SELECT FROM faults_at(new.host_id, new.device_id, new.since - interval '1 microsecond') earlier
                          WHERE (earlier.kind, earlier.metric) = (f.kind, f.metric))
           OR f.kind = 'health' OR (f.kind = 'failure' AND cardinality(results) > 0 AND results[1] IS NULL)
           OR (f.kind IN ('outlier', 'regression') AND abs(results[1] - f.value) < abs(results[1] - f.reference))
        ORDER BY 1),
    'faults', ARRAY(
        SELECT json_build_object(
            'kind', f.kind, 'shape', f.shape, 'metric', f.metric, 'unit', f.unit, 'value', f.value, 'reference', f.reference,
            'card', trace_fault(new.host_id, new.device_id, new.since, new.last, f.kind, f.shape, f.metric, f.method),
            'slot', trace_fault(old.host_id, successor.id, successor.since, successor.last, f.kind, f.shape, f.metric, f.method))
        FROM (SELECT DISTINCT ON (metric, kind IN ('outlier', 'regression'), CASE kind WHEN 'health' THEN shape END) * FROM (
                  SELECT * FROM faults_at(old.host_id, old.device_id, old.last)
                  UNION ALL
                  -- Where a uid names the slot, the next card ends an outlier without a trace, so the results must show it.
                  SELECT 'outlier', 'level', m.metric, m.method, m.unit, results[1], v.typical
                  FROM device_histories p JOIN variances v USING (cohort_id) JOIN measures m ON m.id = v.measure_id,
                       last_results_of(old.host_id, old.device_id, m.metric, m.method, old.since, old.last) results
                  WHERE (p.host_id, p.device_id) = (old.host_id, successor.id) AND successor.id = old.device_id AND cardinality(results) = 3
                    AND (SELECT every(CASE m.better WHEN 'lower' THEN v.typical < result * (1 - v.least_outlier)
                                                    ELSE result < v.typical * (1 - v.least_outlier) END) FROM unnest(results) result)
              ) known ORDER BY metric, kind IN ('outlier', 'regression'), CASE kind WHEN 'health' THEN shape END, kind DESC LIMIT 100) f))
FROM described old JOIN described new ON (new.card, new.platform, new.number) = (old.card, old.platform, old.number + 1)
-- The next card in the old slot. Without slots, that is only known where one card has come.
LEFT JOIN LATERAL (
    SELECT * FROM (
        SELECT d.id, min(r.time) AS since, max(r.time) AS last, count(*) OVER () AS candidates,
               json_build_object('device_id', d.id, 'host', old.item->'host', 'uid', d.uid, 'slot', old.slot, 'since', rfc3339(min(r.time)),
                                 'last', rfc3339(max(r.time)), 'runs', count(*)) AS item
        FROM devices d, card_runs_of(d.host_id, d.id, old.last) r
        WHERE (d.host_id, d.model, d.platform) = (old.host_id, old.model, old.platform) AND r.card <> old.card
          AND (d.id = old.device_id OR (r.slot IS NOT DISTINCT FROM old.slot
                                        AND NOT EXISTS (SELECT FROM run_ids_of(d.host_id, d.id) WHERE time <= old.last)))
        GROUP BY d.id, d.uid, r.card) others
    WHERE candidates = 1 OR old.slot IS NOT NULL OR id = old.device_id ORDER BY since LIMIT 1) successor ON true
WHERE NOT $1::jsonb ? 'host' OR $1::jsonb->>'host' IN (old.item->>'host', new.item->>'host')
ORDER BY new.since DESC, old.card LIMIT 50;
