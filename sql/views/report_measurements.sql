-- Each result of a run that is not excluded. It is public, like report_devices.
CREATE OR REPLACE VIEW report_measurements AS
SELECT m.time, d.id AS device_id, h.name AS host, d.uid AS device, d.platform, r.device->>'model' AS model,
       r.device->>'driver' AS driver, s.metric, s.method, s.unit, s.better, m.status, m.value, m.low, m.high, m.run_id AS run
FROM measurements m JOIN series s ON (s.host_id, s.id) = (m.host_id, m.series_id)
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
JOIN runs r ON (r.host_id, r.id) = (m.host_id, m.run_id)
WHERE r.excluded_at IS NULL;
