-- A hold is told when it begins and when it ends. A go is told once, unless a hold comes between.
CREATE OR REPLACE FUNCTION note_rollout_alerts() RETURNS void LANGUAGE sql AS $$
    WITH lifted AS (
        DELETE FROM announced_rollouts a
        WHERE decision = 'hold' AND id NOT IN (SELECT id FROM rollout_alerts WHERE decision = 'hold') RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT 'resolved', coalesce(r.finding, l.finding || '{"state": "withdrawn"}')
    FROM lifted l LEFT JOIN rollout_alerts r USING (id) ORDER BY id;

    WITH told AS (
        INSERT INTO announced_rollouts AS a SELECT id, decision, finding FROM rollout_alerts r
        WHERE decision <> 'wait' AND is_recent
          AND NOT EXISTS (SELECT FROM announced_rollouts WHERE (id, decision) = (r.id, r.decision))
        ON CONFLICT (id) DO UPDATE SET decision = excluded.decision, finding = excluded.finding RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT CASE decision WHEN 'hold' THEN 'opened' ELSE 'cleared' END, finding FROM told ORDER BY decision DESC, id;
$$;
