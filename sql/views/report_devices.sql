-- Each device. The views named report_* are for Grafana and notebooks; see docs/monitoring.md. They are public: columns may
-- be added at the end, and none may change. Each is a join, which PostgreSQL does not let anyone write through.
CREATE OR REPLACE VIEW report_devices AS
SELECT d.id AS device_id, h.name AS host, h.labels, d.uid AS device, d.platform, d.model, d.type, d.driver,
       d.compute_units, d.memory_bytes, d.last_run_at, d.retired_at, p.cohort_id AS cohort
FROM devices d JOIN hosts h ON h.id = d.host_id
LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id);
