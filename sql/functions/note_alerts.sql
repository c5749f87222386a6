-- Puts the findings that have opened or ended into the outbox. One that is gone was merged into another, or lost the runs
-- that showed it.
CREATE OR REPLACE FUNCTION note_alerts() RETURNS void LANGUAGE sql AS $$
    WITH ended AS (
        DELETE FROM announced a
        WHERE NOT EXISTS (SELECT FROM findings f WHERE f.id = a.finding_id AND f.state NOT IN ('resolved', 'accepted'))
        RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT 'resolved', coalesce((SELECT describe_finding(f) FROM findings f WHERE f.id = finding_id),
                                finding || '{"state": "withdrawn"}')
    FROM ended ORDER BY finding_id;

    WITH opened AS (
        INSERT INTO announced SELECT f.id, describe_finding(f) FROM findings f
        WHERE f.state = 'open' AND NOT EXISTS (SELECT FROM announced WHERE finding_id = f.id)
        RETURNING finding)
    INSERT INTO alerts (event, finding) SELECT 'opened', finding FROM opened ORDER BY finding->'severity' DESC;
$$;
