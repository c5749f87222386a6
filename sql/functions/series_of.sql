-- A device's series, of one metric or with NULL of all. The functions named *_of read one host's rows, which on Citus are on one
-- worker, so any query may call them.
CREATE OR REPLACE FUNCTION series_of(host bigint, this_device bigint, this_metric text) RETURNS SETOF series LANGUAGE plpgsql STABLE ROWS 10 AS $$
BEGIN
    IF this_metric IS NULL THEN
        RETURN QUERY SELECT * FROM series WHERE (host_id, device_id) = (host, this_device);
    ELSE
        RETURN QUERY SELECT * FROM series WHERE (host_id, device_id, metric) = (host, this_device, this_metric);
    END IF;
END $$;
