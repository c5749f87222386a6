-- The readings of a device's last 15 runs that count in the filter's time, the newest first; see series_of.sql. An import has its
-- readings in its context.
CREATE OR REPLACE FUNCTION recent_health_of(host bigint, this_device bigint, filter jsonb) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
    since timestamptz := coalesce(filter->>'from', '-infinity');
    until timestamptz := coalesce(filter->>'to', 'infinity');
BEGIN
    RETURN (SELECT coalesce(json_agg(json_build_object(
                'id', id, 'started_at', rfc3339(started_at), 'health', within_limits(health),
                'context', CASE WHEN health IS NULL THEN within_limits(context) ELSE '{}' END) ORDER BY time DESC), '[]')
            FROM (SELECT * FROM dated_runs
                  WHERE (host_id, device_id) = (host, this_device) AND excluded_at IS NULL AND time >= since AND time < until
                  ORDER BY time DESC LIMIT 15) r);
END $$;
