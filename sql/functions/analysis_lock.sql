-- The number of the advisory lock under which only one analysis runs at a time, whichever server or command starts it.
CREATE OR REPLACE FUNCTION analysis_lock() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 8470002;
