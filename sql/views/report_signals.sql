-- Each device and metric of a finding. It is public, like report_devices.
CREATE OR REPLACE VIEW report_signals AS
SELECT f.id AS finding, f.kind, CASE WHEN s.until IS NULL THEN f.state ELSE 'resolved' END AS state, d.id AS device_id,
       h.name AS host, d.uid AS device, d.platform, d.model, nullif(s.metric, '') AS metric, s.change, s.since, s.until
FROM findings f JOIN signals s ON s.finding_id = f.id
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id;
