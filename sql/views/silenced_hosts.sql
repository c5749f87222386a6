-- The hosts that are silenced now, and until when.
CREATE OR REPLACE VIEW silenced_hosts AS
SELECT host AS host_id, max(s.until) AS until FROM silences s, hosts_under(s.host_id, s.label) host
WHERE s.ended_at IS NULL AND s.until > now() GROUP BY host;
