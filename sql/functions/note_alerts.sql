-- Puts the findings that have opened or ended into the outbox. One that is gone was merged into another, or lost the runs
-- that showed it. A silenced host adds nobody to a finding's audience, and those who join that later hear of the finding then.
CREATE OR REPLACE FUNCTION note_alerts() RETURNS void LANGUAGE sql AS $$
    WITH ended AS (
        DELETE FROM announced a
        WHERE NOT EXISTS (SELECT FROM findings f WHERE f.id = a.finding_id AND f.state NOT IN ('resolved', 'accepted'))
        RETURNING *)
    INSERT INTO alerts (event, finding, audience)
    SELECT 'resolved', coalesce((SELECT describe_finding(f) FROM findings f WHERE f.id = finding_id),
                                finding || '{"state": "withdrawn"}'), audience
    FROM ended ORDER BY finding_id;

    WITH grown AS MATERIALIZED (
        SELECT id, jsonb_agg(part) AS audience
        FROM (SELECT f.id, jsonb_build_object('level', level_of(f.kind), 'labels', h.labels) AS part
              FROM findings f, LATERAL (SELECT DISTINCT host_id FROM signals WHERE finding_id = f.id AND until IS NULL) s
              JOIN hosts h ON h.id = s.host_id
              WHERE f.state = 'open' AND h.id NOT IN (SELECT host_id FROM silenced_hosts)
              EXCEPT SELECT finding_id, jsonb_array_elements(audience) FROM announced) parts
        GROUP BY id),
    opened AS (
        INSERT INTO announced AS a SELECT id, describe_finding(f), g.audience FROM grown g JOIN findings f USING (id)
        ON CONFLICT (finding_id) DO UPDATE SET finding = excluded.finding, audience = a.audience || excluded.audience
        RETURNING finding_id, finding)
    INSERT INTO alerts (event, finding, audience, told)
    SELECT 'opened', o.finding, g.audience, coalesce(earlier.audience, '[]')
    FROM opened o JOIN grown g ON g.id = o.finding_id LEFT JOIN announced earlier USING (finding_id)
    WHERE earlier.audience IS NULL
       OR EXISTS (SELECT FROM webhooks w WHERE reaches(w.routes, g.audience) AND NOT reaches(w.routes, earlier.audience))
    ORDER BY o.finding->'severity' DESC;
$$;
