-- The daily summaries of a series, or NULL if it has none; see series_of.sql.
CREATE OR REPLACE FUNCTION summaries_of(host bigint, this_series bigint) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_agg(jsonb_build_object('day', day, 'measured', measured, 'failed', failed, 'least', s.least, 'mean', mean,
                                                'greatest', s.greatest))
            FROM daily_summaries s WHERE (host_id, series_id) = (host, this_series));
END $$;
