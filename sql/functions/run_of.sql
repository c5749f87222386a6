-- One run; see series_of.sql.
CREATE OR REPLACE FUNCTION run_of(host bigint, run uuid) RETURNS SETOF runs LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
    RETURN QUERY SELECT * FROM runs WHERE (host_id, id) = (host, run);
END $$;
