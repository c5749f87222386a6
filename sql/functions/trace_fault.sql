-- What a device shows of a fault in a period, for server/views/moves.c.
CREATE OR REPLACE FUNCTION trace_fault(host bigint, this_device bigint, since timestamptz, last timestamptz, fault_kind text, fault_shape text,
                                       fault_metric text, fault_method integer) RETURNS json LANGUAGE sql STABLE STRICT AS $$
    SELECT json_build_object(
        'results', last_results_of(host, this_device, fault_metric, fault_method, since, last),
        'runs', (SELECT count(*) FROM run_ids_of(host, this_device) r, run_of(host, r.id) whole
                 WHERE r.time BETWEEN since AND last AND NOT r.is_excluded AND fault_kind IN ('health', 'unstable')
                   AND (fault_kind = 'unstable' OR whole.health IS NOT NULL OR whole.context ? substr(fault_metric, length('health.') + 1))),
        'is_found', EXISTS (SELECT FROM faults_at(host, this_device, last) f
                            WHERE f.metric = fault_metric AND (f.kind = fault_kind OR ARRAY[f.kind, fault_kind] <@ '{outlier,regression}')
                              AND (f.kind <> 'health' OR f.shape = fault_shape)),
        'is_analysed', NOT EXISTS (SELECT FROM changed_devices WHERE (host_id, device_id) = (host, this_device))
                       AND NOT EXISTS (SELECT FROM fresh_devices WHERE device_id = this_device AND turn IS DISTINCT FROM judged_turn))
$$;
