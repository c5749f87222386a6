-- The number of the advisory lock under which findings are written, whichever server or command does it.
CREATE OR REPLACE FUNCTION analysis_lock() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 8470002;
