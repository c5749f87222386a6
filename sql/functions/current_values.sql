-- The latest values that speak for some devices, whose hosts are given too. Without a metric in the filter, the headline ones. A hash
-- join would read every device for each call.
CREATE OR REPLACE FUNCTION current_values(hosts bigint[], devices bigint[], filter jsonb)
RETURNS TABLE (device_id bigint, metric text, unit text, value double precision)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET enable_hashjoin = off AS $$
BEGIN
    RETURN QUERY
    SELECT l.device_id, l.metric, l.unit, l.value FROM latest_results l
    WHERE l.host_id = ANY (hosts) AND l.device_id + 0 = ANY (devices) AND l.is_current
      AND CASE WHEN filter ? 'metric' THEN metric_passes(filter, l.metric) ELSE l.metric = ANY (
          '{memory.read,memory.write,memory.copy,memory.triad,memory.latency,compute.fp16,compute.fp32,compute.fp64,
            transfer.to_device,transfer.to_host,launch.roundtrip}') END;
END $$;
