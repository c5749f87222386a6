-- The latest results that speak for a device as it is. It is public, like report_devices.
CREATE OR REPLACE VIEW report_latest AS
SELECT l.time, l.device_id, h.name AS host, l.uid AS device, l.platform, l.model, l.driver, l.metric, l.method, l.unit,
       l.better, l.status, l.value, l.low, l.high, l.run_id AS run
FROM latest_results l JOIN hosts h ON h.id = l.host_id
WHERE l.is_current;
