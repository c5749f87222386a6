-- A simulated past for the enrolled hosts: four devices of one model each, :metrics metrics, a run on each of :runs days.
-- Written straight into the tables, because importing 30 million values would take most of the benchmark's time.
-- One series in a thousand is slow, from the start or from some day on.
SET synchronous_commit = off;
SET work_mem = '256MB';
SELECT setseed(0.5);
SELECT ensure_partition(now() - make_interval(days => day)) FROM generate_series(0, :runs + 1) day;

INSERT INTO devices (host_id, uid, platform, model, type, driver, last_run_at, ranked_at)
SELECT id, 'gpu' || n, 'Simulated', 'Simulated GPU', 'gpu', '1.0', now() - interval '1 day', now() - interval '1 day'
FROM hosts, generate_series(0, 3) n ORDER BY id, n;

INSERT INTO runs (host_id, id, device_id, started_at, device, context)
SELECT host_id, gen_random_uuid(), id, last_run_at - make_interval(days => day),
       jsonb_build_object('uid', uid, 'platform', platform, 'model', model, 'type', type,
                          'driver', CASE WHEN day > (40 + host_id % 20) * least(:runs, 100) / 100 THEN '0.9' ELSE driver END),
       '{"agent": "0.1.0", "os": "Simulated", "kernel": "6.1", "profile": "standard"}'
FROM devices, generate_series(0, :runs - 1) day ORDER BY id, day DESC;
INSERT INTO run_ids SELECT id, host_id, '' FROM runs;
ANALYZE devices, runs;

INSERT INTO series (host_id, device_id, metric, method, unit, better, run_id, time, ranked_at, status, value, spread)
SELECT d.host_id, d.id, CASE m WHEN 0 THEN 'memory.read' WHEN 1 THEN 'compute.fp32' ELSE 'simulated.metric_' || m END, 1,
       'GB/s', 'higher', r.id, r.started_at, r.started_at, 'ok',
       (1000 + 100 * m) * (1 + 0.006 * (random() + random() + random() - 1.5)) * CASE WHEN random() < 0.001 THEN 0.8 ELSE 1 END, 0.001
FROM devices d JOIN runs r ON (r.host_id, r.device_id, r.started_at) = (d.host_id, d.id, d.last_run_at), generate_series(0, :metrics - 1) m
ORDER BY d.id, m;
ANALYZE series;

INSERT INTO measurements (host_id, series_id, time, run_id, value, spread, status)
SELECT s.host_id, s.id, r.started_at, r.id,
       s.value * (1 + 0.004 * (random() + random() + random() - 1.5))
               * CASE WHEN s.id % 2000 = 0 AND r.started_at < s.time - make_interval(days => :runs / 5) THEN 1.1 ELSE 1 END, 0.001, 'ok'
FROM (SELECT * FROM series ORDER BY host_id, id) s,
     LATERAL (SELECT id, started_at FROM runs WHERE (host_id, device_id) = (s.host_id, s.device_id) ORDER BY started_at) r;

VACUUM ANALYZE;
INSERT INTO changed_devices SELECT host_id, id, true FROM devices;
