-- Views for Grafana and notebooks; see docs/monitoring.md. They are public: columns may be added, and none may change.
-- Each is a join, which PostgreSQL does not let anyone write through.

CREATE VIEW report_devices AS
SELECT d.id AS device_id, h.name AS host, h.labels, d.uid AS device, d.platform, d.model, d.type, d.driver,
       d.compute_units, d.memory_bytes, d.last_run_at, d.retired_at, p.cohort_id AS cohort
FROM devices d JOIN hosts h ON h.id = d.host_id
LEFT JOIN device_histories p ON (p.host_id, p.device_id) = (d.host_id, d.id);

CREATE VIEW report_runs AS
SELECT r.id AS run, r.started_at AS time, d.id AS device_id, h.name AS host, d.uid AS device, d.platform,
       r.device->>'model' AS model, r.device->>'driver' AS driver, r.public_key IS NOT NULL AS signed,
       r.excluded_at IS NOT NULL AS excluded, r.context, r.health
FROM runs r JOIN devices d ON (d.host_id, d.id) = (r.host_id, r.device_id) JOIN hosts h ON h.id = r.host_id;

CREATE VIEW report_measurements AS
SELECT m.time, d.id AS device_id, h.name AS host, d.uid AS device, d.platform, r.device->>'model' AS model,
       r.device->>'driver' AS driver, s.metric, s.method, s.unit, s.better, m.status, m.value, m.low, m.high, m.run_id AS run
FROM measurements m JOIN series s ON (s.host_id, s.id) = (m.host_id, m.series_id)
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
JOIN runs r ON (r.host_id, r.id) = (m.host_id, m.run_id)
WHERE r.excluded_at IS NULL;

-- Results that speak for a device as it is: not under an older method, not of a card that another model has replaced,
-- and not from an excluded run.
CREATE VIEW report_latest AS
SELECT s.time, s.device_id, h.name AS host, d.uid AS device, d.platform, d.model, r.device->>'driver' AS driver, s.metric,
       s.method, s.unit, s.better, s.status, s.value, s.low, s.high, s.run_id AS run
FROM series s JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id
JOIN runs r ON (r.host_id, r.id) = (s.host_id, s.run_id)
WHERE d.retired_at IS NULL AND r.excluded_at IS NULL AND r.device->>'model' = d.model
  AND NOT EXISTS (SELECT FROM series newer
                  WHERE (newer.host_id, newer.device_id, newer.metric) = (s.host_id, s.device_id, s.metric)
                    AND (newer.ranked_at, newer.run_id, newer.id) > (s.ranked_at, s.run_id, s.id));

-- Sums are in numeric, which no value can overflow.
CREATE VIEW report_daily AS
SELECT days.day, d.id AS device_id, h.name AS host, d.uid AS device, d.platform, s.metric, s.method, s.unit, s.better,
       days.measured, days.failed, days.least AS min, days.mean, days.greatest AS max
FROM series s JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id, LATERAL (
    SELECT day, sum(measured)::integer AS measured, sum(failed)::integer AS failed, min(least) AS least,
           (sum(mean::numeric * measured) / nullif(sum(measured), 0))::double precision AS mean, max(greatest) AS greatest
    FROM (SELECT day, measured, failed, least, mean, greatest FROM daily_summaries WHERE (host_id, series_id) = (s.host_id, s.id)
          UNION ALL
          SELECT (time AT TIME ZONE 'UTC')::date, (status = 'ok')::integer, (status <> 'ok')::integer, value, value, value
          FROM measurements m
          WHERE (host_id, series_id) = (s.host_id, s.id) AND status IN ('ok', 'failed', 'timeout')
            AND NOT EXISTS (SELECT FROM runs r WHERE (r.host_id, r.id) = (m.host_id, m.run_id) AND r.excluded_at IS NOT NULL)) parts
    GROUP BY day) days;

CREATE VIEW report_findings AS
SELECT f.id AS finding, f.kind, f.state, f.severity, f.since, f.until, f.hosts, f.devices, f.title, f.cause, f.next_step, c.note
FROM findings f LEFT JOIN choices c ON c.id = f.choice_id;

CREATE VIEW report_signals AS
SELECT f.id AS finding, f.kind, CASE WHEN s.until IS NULL THEN f.state ELSE 'resolved' END AS state, d.id AS device_id,
       h.name AS host, d.uid AS device, d.platform, d.model, nullif(s.metric, '') AS metric, s.change, s.since, s.until
FROM findings f JOIN signals s ON s.finding_id = f.id
JOIN devices d ON (d.host_id, d.id) = (s.host_id, s.device_id) JOIN hosts h ON h.id = s.host_id;
