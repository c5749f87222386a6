-- Each burn, by the result that sums it up. `figures` has the values of its other results.
CREATE OR REPLACE VIEW burns AS
SELECT s.host_id, s.device_id, m.run_id, m.time, r.excluded_at, r.device->>'model' AS model, m.status, m.value AS seconds,
       json_build_object(
           'run', m.run_id, 'started_at', rfc3339(m.time), 'status', m.status, 'seconds', m.value, 'reason', left(m.reason, 1000),
           'excluded_at', rfc3339(r.excluded_at), 'temperature_c', number_in(r.health->'temperature_c'),
           'power_w', number_in(r.health->'power_w'), 'figures', (
               SELECT coalesce(json_object_agg(o.metric, n.value ORDER BY o.metric), '{}')
               FROM series o JOIN measurements n ON (n.host_id, n.series_id, n.time, n.run_id) = (o.host_id, o.id, m.time, m.run_id)
               WHERE (o.host_id, o.device_id) = (s.host_id, s.device_id) AND o.metric LIKE 'burn.%' AND n.value IS NOT NULL)) AS item
FROM series s JOIN measurements m ON (m.host_id, m.series_id) = (s.host_id, s.id)
JOIN runs r ON (r.host_id, r.id) = (m.host_id, m.run_id)
WHERE s.metric = 'burn.passed';
