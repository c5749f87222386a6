-- The rollouts of some subjects, as a list: holds first, and then the newest. In speed, a move is as bad as its worst metric,
-- and clear only if most metrics are and no reason names a likely loss. The filter `metric` narrows that verdict, and never
-- the decision.
CREATE OR REPLACE FUNCTION list_rollouts(filter jsonb, subjects text[]) RETURNS TABLE (place bigint, item jsonb) LANGUAGE sql STABLE AS $$
    SELECT row_number() OVER (ORDER BY r.decision <> 'hold', r.since DESC, c.model, c.id, r.subject, r.version_from, r.version_to),
           describe_decision(r) || jsonb_build_object(
               'cohort', c.id, 'model', c.model, 'platform', c.platform, 'verdict', speed.verdict, 'since', rfc3339(r.since),
               'moved', r.moved, 'hosts', r.hosts, 'stayed', coalesce(speed.stayed, 0), 'metrics', coalesce(speed.metrics, '[]'))
    FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id, LATERAL (
        SELECT CASE WHEN bool_or(v.verdict = 'slower') THEN 'slower' WHEN bool_or(v.verdict = 'faster') THEN 'faster'
                    WHEN avg((v.verdict = 'no_change')::integer) >= 0.5
                     AND NOT bool_or(v.verdict = 'not_enough_data' AND v.high < 0 AND r.reasons @> jsonb_build_array(
                         jsonb_build_object('metrics', jsonb_build_array(m.metric))))
                    THEN 'no_change' ELSE 'not_enough_data' END AS verdict,
               max(v.stayed) AS stayed, jsonb_agg(jsonb_build_object(
                   'metric', m.metric, 'method', m.method, 'unit', m.unit, 'better', m.better, 'verdict', v.verdict,
                   'change', v.change, 'low', v.low, 'high', v.high, 'uncorrected', v.uncorrected, 'before', v.before,
                   'moved', v.moved, 'stayed', v.stayed) ORDER BY m.metric, m.method) AS metrics
        FROM verdicts v JOIN measures m ON m.id = v.measure_id
        WHERE (v.cohort_id, v.subject, v.version_from, v.version_to) = (r.cohort_id, r.subject, r.version_from, r.version_to)
          AND metric_passes(filter, m.metric)) speed
    WHERE r.subject = ANY (subjects) AND passes(filter, 'subject', r.subject) AND cohort_passes(filter, c.id, c.model, c.platform)
      AND (speed.metrics IS NOT NULL OR NOT filter ? 'metric') AND passes(filter, 'version_to', r.version_to)
      AND (passes(filter, 'driver', r.version_from) OR passes(filter, 'driver', r.version_to))
      AND (passes(filter, 'version', r.version_from) OR passes(filter, 'version', r.version_to))
$$;
