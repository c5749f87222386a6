-- Each day of each series, also past retention. It is public, like report_devices. Sums are in numeric, which no value can
-- overflow.
CREATE OR REPLACE VIEW report_daily AS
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
