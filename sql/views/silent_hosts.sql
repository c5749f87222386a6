-- The hosts whose runs have stopped coming.
CREATE OR REPLACE VIEW silent_hosts AS
SELECT s.host_id, every(f.state = 'accepted') AS is_accepted FROM signals s JOIN findings f ON f.id = s.finding_id
WHERE s.shape = 'host_silent' AND s.until IS NULL GROUP BY s.host_id;
