-- A hold is told when it begins and when it ends. A go is told once, unless a hold comes between. Both concern every host of the cohort.
CREATE OR REPLACE FUNCTION note_rollout_alerts() RETURNS void LANGUAGE sql AS $$
    WITH lifted AS (
        DELETE FROM announced_rollouts a
        WHERE decision = 'hold' AND id NOT IN (SELECT id FROM rollout_alerts WHERE decision = 'hold') RETURNING *)
    INSERT INTO alerts (event, finding, audience)
    SELECT 'resolved', coalesce(r.finding, l.finding || '{"state": "withdrawn"}'), l.audience
    FROM lifted l LEFT JOIN rollout_alerts r USING (id) ORDER BY id;

    WITH told AS (
        INSERT INTO announced_rollouts AS a
        SELECT id, decision, finding, coalesce((
            SELECT jsonb_agg(DISTINCT jsonb_build_object('level', (decision = 'hold')::integer, 'labels', h.labels))
            FROM device_histories p JOIN hosts h ON h.id = p.host_id WHERE p.cohort_id = r.cohort_id), '[{"level": 1}]')
        FROM rollout_alerts r
        WHERE decision <> 'wait' AND is_recent
          AND NOT EXISTS (SELECT FROM announced_rollouts WHERE (id, decision) = (r.id, r.decision))
        ON CONFLICT (id) DO UPDATE SET (decision, finding, audience) = (excluded.decision, excluded.finding, excluded.audience) RETURNING *)
    INSERT INTO alerts (event, finding, audience)
    SELECT CASE decision WHEN 'hold' THEN 'opened' ELSE 'cleared' END, finding, audience FROM told ORDER BY decision DESC, id;
$$;
