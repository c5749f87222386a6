-- The hosts that pass a filter of the list of agents: by their own name and labels, by any of their devices, and by their troubles.
CREATE OR REPLACE FUNCTION picked_hosts(filter jsonb) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    SELECT h.id FROM hosts h
    WHERE host_passes(filter, h.name, h.labels)
      AND (NOT filter ?| '{device,device_id,model,platform,driver}' OR h.id IN (SELECT host_id FROM fleet(filter - 'from')))
      AND (NOT filter ? 'with' OR h.id IN (SELECT host_id FROM troubled_hosts))
$$;
