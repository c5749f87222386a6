-- The findings that last only on silenced hosts, and when the first of those silences ends.
CREATE OR REPLACE VIEW silenced_findings AS
SELECT s.finding_id, min(q.until) AS until FROM signals s LEFT JOIN silenced_hosts q USING (host_id)
WHERE s.until IS NULL AND EXISTS (SELECT FROM silences WHERE ended_at IS NULL)
GROUP BY s.finding_id HAVING every(q.host_id IS NOT NULL);
