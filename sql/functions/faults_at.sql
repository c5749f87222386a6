-- What was wrong with a device at one of its runs, also if it has been retired since. A bad driver is no fault of the hardware.
CREATE OR REPLACE FUNCTION faults_at(host bigint, this_device bigint, moment timestamptz)
RETURNS TABLE (kind text, shape text, metric text, method integer, unit text, value float8, reference float8) LANGUAGE sql STABLE AS $$
    SELECT DISTINCT ON (kind, shape, metric) kind, shape, metric, method, unit, value, reference
    FROM (SELECT * FROM signals UNION ALL SELECT * FROM retired_signals) s
    WHERE (host_id, device_id) = (host, this_device) AND since <= moment AND coalesce(until > moment, true) AND is_confirmed
      AND kind IN ('outlier', 'regression', 'unstable', 'failure', 'health') AND shape NOT IN ('missing', 'shared_key')
    ORDER BY kind, shape, metric, since
$$;
