-- The requests that pass the filter. One for a whole host passes wherever one of its devices does.
CREATE OR REPLACE FUNCTION picked_requests(filter jsonb) RETURNS SETOF run_requests LANGUAGE sql STABLE AS $$
    SELECT r.* FROM run_requests r
    WHERE r.host_id IN (SELECT * FROM picked_hosts(filter))
      AND (NOT filter ?| '{device,device_id,model,platform,driver,from}' OR EXISTS (
          SELECT FROM fleet(filter) f WHERE f.host_id = r.host_id AND f.id = coalesce(r.device_id, f.id)))
$$;
