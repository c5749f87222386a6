-- Each run. It is public, like report_devices.
CREATE OR REPLACE VIEW report_runs AS
SELECT r.id AS run, r.started_at AS time, d.id AS device_id, h.name AS host, d.uid AS device, d.platform,
       r.device->>'model' AS model, r.device->>'driver' AS driver, r.public_key IS NOT NULL AS signed,
       r.excluded_at IS NOT NULL AS excluded, r.context, r.health
FROM runs r JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id) JOIN hosts h ON h.id = r.host_id;
