-- For a server of the first release that runs beside this one. It reads this as a column, and knows no subject but drivers.
CREATE OR REPLACE FUNCTION driver_from(v verdicts) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE v.subject WHEN 'driver' THEN '' ELSE v.subject || ' ' END || v.version_from;
