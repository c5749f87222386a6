-- A time as the server takes it: microseconds since 1970.
CREATE OR REPLACE FUNCTION microseconds(moment timestamptz) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (extract(epoch FROM moment - timestamptz '1970-01-01Z') * 1000000)::bigint;
