-- The parts of a variance by name, as spreads and as shares of the whole.
CREATE OR REPLACE FUNCTION variance_parts(VARIADIC parts double precision[]) RETURNS TABLE (spreads json, shares json) LANGUAGE sql STABLE AS $$
    SELECT json_object_agg(name, spread), json_object_agg(name, round(share::numeric, 4)::real)
    FROM (SELECT *, spread ^ 2 / nullif(sum(spread ^ 2) OVER (), 0) AS share
          FROM unnest('{within_run,between_runs,between_devices,between_hosts,between_drivers}'::text[], parts)
               AS part (name, spread)) shared
$$;
