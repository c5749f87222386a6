-- The word for what level_of gives.
CREATE OR REPLACE FUNCTION level_name(level integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN ('{info,warning,critical}'::text[])[level + 1];
