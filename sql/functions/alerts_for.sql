-- The alerts after one of them that a destination with these routes takes.
CREATE OR REPLACE FUNCTION alerts_for(routes jsonb, after bigint) RETURNS SETOF alerts LANGUAGE sql STABLE AS $$
    SELECT * FROM alerts WHERE id > after AND reaches(routes, audience) AND NOT reaches(routes, told)
$$;
